#include "ascendc/engine/copies.h"

#include <cstring>

#include "ascendc/machine/call.h"
#include "common/numbers.h"

namespace softnpu {
namespace {

constexpr int64_t kMostPieces = 4095, kMostPieceBytes = (1 << 21) - 1;

void require_valid(const Call& call, const Pieces& pieces, const Padding* padding) {
  if (!call.checks()) return;
  const int arch = call.core.arch();
  if (pieces.count > kMostPieces && arch != kArch950) {
    call.refuse(text("gets a blockCount of ", pieces.count, ", but at most 4095 are allowed"));
  }
  if (padding == nullptr) return;
  if (arch == kArch310P || arch == kArch910) {
    call.refuse("does not exist on this chip", "use DataCopy, with whole blocks");
  }
  if (pieces.bytes > kMostPieceBytes) {
    call.refuse(text("gets a blockLen of ", pieces.bytes, ", but at most 2097151 is allowed"));
  }
  if (std::max(padding->left, padding->right) * padding->element_bytes > kBlockBytes) {
    call.refuse("gets a padding of more than 32 bytes");
  }
}

// Calls body(from, to) with the offsets of each turn of SetLoopModePara's two loops.
template <class Body>
void for_each_turn(const LoopMode& loop, Body body) {
  for (int64_t outer = 0; outer < loop.outer_count; ++outer) {
    for (int64_t inner = 0; inner < loop.inner_count; ++inner) {
      body(outer * loop.outer_from + inner * loop.inner_from,
           outer * loop.outer_to + inner * loop.inner_to);
    }
  }
}

// Pieces with no gap on either side are one piece.
Pieces joined(const Pieces& pieces, bool packed_in_unified) {
  if (!packed_in_unified || pieces.from_gap != 0 || pieces.to_gap != 0) return pieces;
  return {1, pieces.count * pieces.bytes};
}

void load(Call& call, const Local& to, int64_t to_offset, const Global& from, int64_t from_offset,
          int64_t bytes) {
  uint8_t* target = call.write(to, to_offset, bytes);
  const MarkedParts undefined = call.read_global(from, from_offset, target, bytes);
  if (call.checks()) call.core.undefined.replace(bits_at(target, bytes), undefined);
}

void fill(Call& call, const Local& to, int64_t offset, int64_t bytes, int element_bytes,
          uint64_t value) {
  std::vector<uint8_t> values(bytes);
  for (int64_t i = 0; i < bytes; ++i) values[i] = value >> 8 * (i % element_bytes);
  call.store(to, offset, values.data(), bytes);
}

// Fills what lies around the `bytes` of a piece, whose first block is at `offset`.
void pad_piece(Call& call, const Local& to, int64_t offset, int64_t bytes, const Padding& padding) {
  const int size = padding.element_bytes;
  const int64_t left = padding.left * size, end = left + bytes;
  const int64_t rest = cann::round_up(end + padding.right * size, kBlockBytes) - end;
  if (left + rest == 0) return;
  const Settings& settings = call.core.settings;
  const bool has_sides = padding.left > 0 || padding.right > 0;
  // Ascend 950 pads the rest of the block whenever it has a value.
  if ((has_sides || call.core.arch() == kArch950) &&
      (padding.has_value || settings.has_pad_value)) {
    const uint64_t value = padding.has_value ? padding.value : settings.pad_value;
    fill(call, to, offset, left, size, value);
    fill(call, to, offset + end, rest, size, value);
  } else if (has_sides) {
    call.leave_undefined(to, offset, left);
    call.leave_undefined(to, offset + end, rest);
  } else {
    uint64_t first = 0;
    std::memcpy(&first, to.address + offset, std::min<int64_t>(size, bytes));
    fill(call, to, offset + end, rest, size, first);
    if (!padding.has_value) return;
    call.core.report({Level::kWarning, "truncated", call.caller,
                      "has isPad but no padding, so the rest of the last block repeats the first "
                      "element, and does not hold paddingValue",
                      text("set rightPadding to ", rest / size)});
  }
}

// Calls body(from, to, is_padding) for each place of the dimensions from `axis` down to 1.
template <class Body>
void for_each_line(const StridedCopy& copy, int axis, int64_t from, int64_t to, bool is_padding,
                   Body& body) {
  if (axis == 0) return body(from, to, is_padding);
  const StridedCopy::Dimension& dimension = copy.dimensions[axis];
  for (int64_t i = 0; i < dimension.left + dimension.size + dimension.right; ++i) {
    const int64_t nearest = std::clamp<int64_t>(i - dimension.left, 0, dimension.size - 1);
    for_each_line(copy, axis - 1, from + nearest * dimension.from_stride,
                  to + i * dimension.to_stride, is_padding || nearest != i - dimension.left, body);
  }
}

}  // namespace

int64_t whole_blocks(const Caller& caller, int64_t bytes) {
  const int64_t moved = bytes / kBlockBytes * kBlockBytes;
  if (moved == bytes) return moved;
  Core::current().report({Level::kWarning, "truncated", caller,
                          text("moves only ", moved, " of its ", bytes,
                               " bytes, since it works on whole blocks of 32"),
                          "use DataCopyPad"});
  return moved;
}

void copy_in(const Caller& caller, const Local& to, const Global& from, const Pieces& asked,
             const Padding* padding) {
  if (asked.count == 0 || asked.bytes == 0) return;
  Call call(caller, Pipe::kIn);
  require_valid(call, asked, padding);
  call.require_aligned(to);
  const bool compact = padding && padding->compact;
  const int64_t left = padding && !compact ? padding->left * padding->element_bytes : 0;
  const int64_t right = padding && !compact ? padding->right * padding->element_bytes : 0;
  const Pieces pieces =
      joined(asked, compact || (left + right == 0 && asked.bytes % kBlockBytes == 0));
  const int64_t room = cann::round_up(left + pieces.bytes + right, kBlockBytes);
  const int64_t step = compact ? pieces.bytes : room + pieces.to_gap;
  for_each_turn(call.core.settings.loop_in, [&](int64_t from_offset, int64_t to_offset) {
    for (int64_t i = 0; i < pieces.count; ++i) {
      load(call, to, to_offset + i * step + left, from,
           from_offset + i * (pieces.bytes + pieces.from_gap), pieces.bytes);
      if (padding && !compact) pad_piece(call, to, to_offset + i * step, pieces.bytes, *padding);
    }
    if (!compact) return;
    Padding at_end = *padding;
    at_end.left = at_end.right = 0;
    pad_piece(call, to, to_offset, pieces.count * pieces.bytes, at_end);
  });
}

void copy_out(const Caller& caller, const Global& to, const Local& from, const Pieces& asked,
              const Padding* padding) {
  if (asked.count == 0 || asked.bytes == 0) return;
  Call call(caller, Pipe::kOut);
  require_valid(call, asked, padding);
  call.require_aligned(from);
  const bool compact = padding && padding->compact;
  const Pieces pieces = joined(asked, compact || asked.bytes % kBlockBytes == 0);
  const int64_t step =
      compact ? pieces.bytes : cann::round_up(pieces.bytes, kBlockBytes) + pieces.from_gap;
  for_each_turn(call.core.settings.loop_out, [&](int64_t from_offset, int64_t to_offset) {
    for (int64_t i = 0; i < pieces.count; ++i) {
      const uint8_t* source = call.read(from, from_offset + i * step, pieces.bytes);
      call.write_global(to, to_offset + i * (pieces.bytes + pieces.to_gap), source, pieces.bytes,
                        call.core.undefined.parts_of(bits_at(source, pieces.bytes), caller));
    }
  });
}

void copy_within(const Caller& caller, const Local& to, const Local& from, const Pieces& pieces) {
  if (pieces.count == 0 || pieces.bytes == 0) return;
  Call call(caller, Pipe::kVector);
  require_valid(call, pieces, nullptr);
  call.require_aligned(to);
  call.require_aligned(from);
  for (int64_t i = 0; i < pieces.count; ++i) {
    call.move(to, i * (pieces.bytes + pieces.to_gap), from, i * (pieces.bytes + pieces.from_gap),
              pieces.bytes);
  }
}

void copy_in(const Caller& caller, const Local& to, const Global& from, const StridedCopy& copy) {
  Call call(caller, Pipe::kIn);
  call.require_950();
  for (const StridedCopy::Dimension& dimension : copy.dimensions) {
    if (dimension.size == 0) return;
  }
  const int size = copy.element_bytes;
  const StridedCopy::Dimension& inner = copy.dimensions[0];
  const bool is_dense = inner.from_stride == 1 && inner.to_stride == 1;
  auto copy_line = [&](int64_t from_first, int64_t to_first, bool is_padding) {
    for (int64_t i = 0, count; i < inner.left + inner.size + inner.right; i += count) {
      const int64_t nearest = std::clamp<int64_t>(i - inner.left, 0, inner.size - 1);
      const int64_t target = (to_first + i * inner.to_stride) * size;
      const bool is_inside = nearest == i - inner.left;
      count = is_dense && is_inside ? inner.size : 1;
      if ((is_padding || !is_inside) && !copy.pad_with_nearest) {
        fill(call, to, target, count * size, size, copy.value);
      } else {
        load(call, to, target, from, (from_first + nearest * inner.from_stride) * size,
             count * size);
      }
    }
  };
  for_each_line(copy, StridedCopy::kMaxRank - 1, 0, 0, false, copy_line);
}

void fill_global(const Caller& caller, const Global& to, int64_t count, int element_bytes,
                 uint64_t value) {
  constexpr int64_t kChunkBytes = 16 << 10;
  // A card fills spare UB, waits for that, and copies it out. The copies are not left pending.
  Core::current().order.barrier(Pipe::kOut);
  {
    Call call(caller, Pipe::kOut);
    const int64_t bytes = call.bound_global(to, 0, count * element_bytes, true);
    std::vector<uint8_t> values(std::min(bytes, kChunkBytes));
    for (size_t i = 0; i < values.size(); ++i) values[i] = value >> 8 * (i % element_bytes);
    for (int64_t done = 0; done < bytes; done += kChunkBytes) {
      call.write_global(to, done, values.data(), std::min(kChunkBytes, bytes - done), {});
    }
  }
  PipeOrder& order = Core::current().order;
  order.acquire(Pipe::kScalar, order.release(Pipe::kOut));
}

void get_value(const Caller& caller, const Local& from, void* value, int bytes) {
  Call call(caller, Pipe::kScalar);
  const uint8_t* source = call.read(from, 0, bytes);
  std::memcpy(value, source, bytes);
  if (const std::optional<Caller> first_reader = call.undefined_in(source, bytes)) {
    call.core.report({Level::kWarning, "uninitialised", caller,
                      "reads a value that nothing has set", "fill the tensor first",
                      *first_reader == caller ? Caller{} : *first_reader,
                      "first reads the memory that it comes from"});
  }
}

void set_value(const Caller& caller, const Local& to, const void* value, int bytes) {
  Call(caller, Pipe::kScalar).store(to, 0, value, bytes);
}

void get_value(const Caller& caller, const Global& from, void* value, int bytes) {
  Call(caller, Pipe::kScalar).read_global(from, 0, static_cast<uint8_t*>(value), bytes);
}

void set_value(const Caller& caller, const Global& to, const void* value, int bytes) {
  Call(caller, Pipe::kScalar).write_global(to, 0, static_cast<const uint8_t*>(value), bytes, {});
}

void* reference_to(const Caller& caller, const Local& element, int bytes) {
  Call call(caller, Pipe::kScalar);
  auto* address = const_cast<uint8_t*>(call.read(element, 0, bytes));
  call.core.undefined.clear(bits_at(address, bytes));
  return address;
}

void* reference_to(const Caller& caller, const Global& element, int bytes) {
  const Call call(caller, Pipe::kScalar);
  if (call.bound_global(element, 0, bytes, false) == bytes) return element.address;
  poison(reinterpret_cast<uint8_t*>(&call.core.nowhere), sizeof call.core.nowhere);
  return &call.core.nowhere;
}

}  // namespace softnpu
