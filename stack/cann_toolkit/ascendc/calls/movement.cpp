// Calls that move elements within UB, and compute nothing.
#include "ascendc/calls/repeats.h"
#include "ascendc/engine/library.h"

namespace softnpu {
namespace {

int64_t offset_at(Call& call, const Local& offsets, int64_t lane) {
  uint32_t offset;
  std::memcpy(&offset, call.read(offsets, lane * sizeof offset, sizeof offset), sizeof offset);
  return offset;
}

// The built-in patterns of GatherMask: 1 and 2 take one of two, 3 to 6 one of four, and 7 all.
bool pattern_takes(uint64_t pattern, int64_t lane) {
  if (pattern <= 2) return uint64_t(lane % 2) == pattern - 1;
  return pattern == 7 || uint64_t(lane % 4) == pattern - 3;
}

void collect_view(Call& call, Collected& collected, const Local& from, int bytes, const View& view,
                  int axis, int64_t first) {
  const int64_t size = view.sizes[axis], stride = view.from_strides[axis];
  if (axis + 1 < view.rank) {
    for (int64_t i = 0; i < size; ++i) {
      collect_view(call, collected, from, bytes, view, axis + 1, first + i * stride);
    }
    return;
  }
  const uint8_t* line = call.read(from, first * bytes, ((size - 1) * stride + 1) * bytes);
  if (stride == 1) return collected.append(line, size * bytes);
  for (int64_t i = 0; i < size; ++i) collected.append(line + i * stride * bytes, bytes);
}

}  // namespace

void fill_blocks(const Caller& caller, const Operand& to, const Local& from, int repeats) {
  Call call(caller, Pipe::kVector);
  call.require_aligned(to.local);
  call.require_aligned(from);
  const int bytes = width_of(to.type) / 8;
  Collected block(call);
  for (int64_t i = 0; i < repeats * 8; ++i) {
    const uint8_t* element = call.read(from, i * bytes, bytes);
    while (block.size() < kBlockBytes) block.append(element, bytes);
    block.store(to.local, (i / 8 * to.repeat_stride + i % 8 * to.block_stride) * kBlockBytes);
  }
}

void gather(const Caller& caller, const Operand& to, const Local& from, const Local& offsets,
            int64_t base, const Lanes& lanes) {
  Call call(caller, Pipe::kVector);
  call.require_aligned(to.local);
  call.require_aligned(offsets);
  const int bytes = width_of(to.type) / 8;
  Collected collected(call);
  Repeats(call, &to, 1, lanes).for_each_run([&](const Run& run) {
    for (int64_t lane = run.lane; lane < run.lane + run.count; ++lane) {
      collected.append(call.read(from, base + offset_at(call, offsets, lane), bytes), bytes);
    }
    collected.store(to.local, run.first[0] * bytes);
  });
}

void scatter(const Caller& caller, const Local& to, const Operand& from, const Local& offsets,
             int64_t base, const Lanes& lanes) {
  Call call(caller, Pipe::kVector);
  call.require_aligned(from.local);
  call.require_aligned(offsets);
  const int bytes = width_of(from.type) / 8;
  Repeats(call, &from, 1, lanes).for_each_run([&](const Run& run) {
    for (int64_t i = 0; i < run.count; ++i) {
      call.move(to, base + offset_at(call, offsets, run.lane + i), from.local,
                (run.first[0] + i) * bytes, bytes);
    }
  });
}

void gather_blocks(const Caller& caller, const Operand& to, const Local& from, const Local& offsets,
                   int repeats) {
  Call call(caller, Pipe::kVector);
  call.require_aligned(to.local);
  for (int64_t i = 0; i < repeats * 8; ++i) {
    call.move(to.local, (i / 8 * to.repeat_stride + i % 8 * to.block_stride) * kBlockBytes, from,
              offset_at(call, offsets, i), kBlockBytes);
  }
}

uint64_t compress(const Caller& caller, const Local& to, const Operand& from,
                  const Operand& pattern, int64_t per_repeat, int repeats) {
  Call call(caller, Pipe::kVector);
  call.require_aligned(to);
  call.require_aligned(from.local);
  if (pattern.is_scalar && (pattern.scalar < 1 || pattern.scalar > 7)) {
    call.refuse(text("gets the pattern ", pattern.scalar), "use one from 1 to 7");
  }
  const int bytes = width_of(from.type) / 8, per_block = kBlockBytes / bytes;
  Collected kept(call);
  for (int64_t repeat = 0; repeat < repeats; ++repeat) {
    const int64_t first_bit = repeat * pattern.repeat_stride * kBlockBytes * 8;
    const Elements bits = read_elements(call, pattern, first_bit, per_repeat);
    for (int64_t lane = 0; lane < per_repeat; ++lane) {
      if (!(pattern.is_scalar ? pattern_takes(pattern.scalar, lane) : bits.get(lane))) continue;
      const int64_t block = repeat * from.repeat_stride + lane / per_block * from.block_stride;
      const int64_t offset = block * kBlockBytes + lane % per_block * bytes;
      kept.append(call.read(from.local, offset, bytes), bytes);
    }
  }
  const uint64_t count = kept.size() / bytes;
  kept.store(to, 0);
  call.core.settings.mask_counts = false;
  return count;
}

void transpose_blocks(const Caller& caller, const BlockTranspose& transpose) {
  constexpr int kBlocks = BlockTranspose::kBlocks;
  Call call(caller, Pipe::kVector);
  const int bytes = transpose.element_bytes;
  const int from_half = bytes == 1 && transpose.from_high_half ? kBlocks : 0;
  const int to_half = bytes == 1 && transpose.to_high_half ? kBlocks : 0;
  // With elements of 4 bytes, a column of 16 fills two blocks.
  const int blocks_per_column = bytes == 4 ? 2 : 1, per_block = kBlocks / blocks_per_column;
  std::vector<Collected> results(kBlocks, Collected(call));
  for (int64_t repeat = 0; repeat < transpose.repeats; ++repeat) {
    // A card applies the strides once even to a single repeat.
    const int64_t steps = transpose.repeats == 1 ? 1 : repeat;
    for (int row = 0; row < kBlocks; ++row) {
      call.require_aligned(transpose.from[row]);
      const uint8_t* block =
          call.read(transpose.from[row], steps * transpose.from_stride * kBlockBytes, kBlockBytes);
      for (int column = 0; column < per_block; ++column) {
        Collected& result = results[column * blocks_per_column + row / per_block];
        result.append(block + from_half + column * bytes, bytes);
      }
    }
    for (int i = 0; i < kBlocks; ++i) {
      call.require_aligned(transpose.to[i]);
      results[i].store(transpose.to[i], steps * transpose.to_stride * kBlockBytes + to_half);
    }
  }
}

void interleave(const Caller& caller, const Local (&to)[2], const Local (&from)[2],
                int element_bytes, int64_t count, bool undo) {
  Call call(caller, Pipe::kVector);
  const uint8_t* sources[] = {call.read(from[0], 0, count * element_bytes),
                              call.read(from[1], 0, count * element_bytes)};
  Collected results[] = {Collected(call), Collected(call)};
  for (int64_t i = 0; i < 2 * count; ++i) {
    const uint8_t* element = undo ? sources[i / count] + i % count * element_bytes
                                  : sources[i % 2] + i / 2 * element_bytes;
    results[undo ? i % 2 : i / count].append(element, element_bytes);
  }
  results[0].store(to[0], 0);
  results[1].store(to[1], 0);
}

void copy_view(const Caller& caller, const Local& to, const Local& from, int element_bytes,
               const View& view) {
  LibraryCall call(caller);
  int64_t bytes = element_bytes;
  for (int axis = 0; axis < view.rank; ++axis) {
    bytes *= view.sizes[axis];
    if (bytes == 0) return;
    call.locate(to, 0, bytes, true);
  }
  Collected collected(call);
  collect_view(call, collected, from, element_bytes, view, 0, 0);
  collected.store(to, 0);
}

}  // namespace softnpu
