// Between registers and UB. Addresses are raw, so each is checked against the buffer that holds it.
#include "ascendc/machine/call.h"
#include "ascendc/registers/lanes.h"

namespace softnpu {
namespace {

// The end of UB that the compiler keeps for itself. A load may run into it.
constexpr int64_t kReservedBytes = 8 << 10;

class RegisterCall : public Call {
 public:
  explicit RegisterCall(const Caller& who) : Call(who, Pipe::kVector) { require_950(); }

  // A load has no mask, so it often runs past its buffer. That is harmless.
  const uint8_t* load(const void* address, int64_t bytes, int alignment) {
    Local place = buffer_around(address);
    require_aligned(place, alignment);
    const int64_t offset = place.address - core.unified.begin;
    if (offset < 0 || offset + bytes > core.unified.end - core.unified.begin + kReservedBytes) {
      read(place, 0, bytes);
    }
    read(place, 0, std::min<int64_t>(bytes, place.end - place.address));
    return place.address;
  }

  Local target(void* address, int alignment) const {
    const Local place = buffer_around(address);
    require_aligned(place, alignment);
    return place;
  }
};

// The bytes of memory that a load of `size` bytes of lanes reads.
int bytes_read(Distribution distribution, int size) {
  // clang-format off
  switch (distribution.kind) {
    case Distribution::kDense:    return size;
    case Distribution::kOne:      return distribution.element_bytes;
    case Distribution::kWidened:  return size / distribution.lane_bytes * distribution.element_bytes;
    case Distribution::kToBlocks: return 8 * distribution.element_bytes;
    case Distribution::kTwice:    return size / 2;
    default:                      return 2 * size;
  }
  // clang-format on
}

// The element of memory that a lane gets.
int element_for(Distribution distribution, int lane) {
  // clang-format off
  switch (distribution.kind) {
    case Distribution::kOne:        return 0;
    case Distribution::kToBlocks:   return lane * distribution.element_bytes / kBlockBytes;
    case Distribution::kTwice:      return lane / 2;
    case Distribution::kEveryOther:
    case Distribution::kAlternate:  return lane * 2;
    default:                        return lane;
  }
  // clang-format on
}

void spread(const Register& to, const uint8_t* from, Distribution distribution) {
  RegisterLanes result = RegisterLanes::zeros(to);
  const int size = distribution.element_bytes;
  const int step = distribution.kind == Distribution::kWidened ? distribution.lane_bytes : size;
  if (distribution.kind == Distribution::kDense) {
    std::memcpy(result.data(), from, result.size());
  } else {
    for (int lane = 0; lane < result.size() / step; ++lane) {
      std::memcpy(result.data() + lane * step, from + element_for(distribution, lane) * size, size);
    }
  }
  result.commit();
}

bool takes_block(const Predicate& mask, int block) {
  return static_cast<uint32_t>(mask.words[block / 2] >> block % 2 * 32) != 0;
}

}  // namespace

void load_register(const Caller& caller, const Register& to, const Register& second,
                   const void* from, Distribution distribution, bool aligned) {
  const int bytes = bytes_read(distribution, to.is_pair ? 2 * kRepeatBytes : kRepeatBytes);
  const uint8_t* source =
      RegisterCall(caller).load(from, bytes, aligned ? std::min(bytes, kBlockBytes) : 1);
  spread(to, source, distribution);
  if (second.bytes != nullptr) spread(second, source + distribution.element_bytes, distribution);
}

void store_register(const Caller& caller, void* to, const Register& from, const Register& second,
                    Distribution distribution, const Predicate& mask) {
  RegisterCall call(caller);
  RegisterLanes source(from);
  const int size = distribution.element_bytes;
  if (distribution.kind == Distribution::kOne) {
    return call.store(call.target(to, size), 0, source.data(), size);
  }
  uint8_t packed[4 * kRepeatBytes];
  if (distribution.kind == Distribution::kAlternate) {
    RegisterLanes odd(second);
    for (int at = 0; at < source.size(); at += size) {
      std::memcpy(packed + 2 * at, source.data() + at, size);
      std::memcpy(packed + 2 * at + size, odd.data() + at, size);
    }
    return call.store(call.target(to, kBlockBytes), 0, packed, 2 * source.size());
  }

  const int lane_bytes =
      distribution.kind == Distribution::kWidened ? distribution.lane_bytes : size;
  const int count = source.size() / lane_bytes, step = std::max(kRepeatBytes / count, 1);
  const uint8_t* values = source.data();
  if (lane_bytes != size) {
    for (int i = 0; i < count; ++i) std::memcpy(packed + i * size, values + i * lane_bytes, size);
    values = packed;
  }
  const Local place = call.target(to, kBlockBytes);
  if (is_full(mask, step)) return call.store(place, 0, values, count * size);
  for (int begin = 0, end; begin < count; begin = end + 1) {
    for (end = begin; end < count && mask[end * step];) ++end;
    call.store(place, begin * size, values + begin * size, (end - begin) * size);
  }
}

void store_first_bytes(const Caller& caller, void* to, const Register& from, int64_t bytes) {
  RegisterCall call(caller);
  RegisterLanes source(from);
  call.store(call.target(to, 1), 0, source.data(), std::min<int64_t>(bytes, source.size()));
}

void load_blocks(const Caller& caller, const Register& to, const void* from, int64_t stride,
                 const Predicate& mask) {
  RegisterCall call(caller);
  RegisterLanes result = RegisterLanes::zeros(to);
  for (int block = 0; block < 8; ++block) {
    if (!takes_block(mask, block)) continue;
    const uint8_t* source = static_cast<const uint8_t*>(from) + block * stride * kBlockBytes;
    std::memcpy(result.data() + block * kBlockBytes, call.load(source, kBlockBytes, kBlockBytes),
                kBlockBytes);
  }
  result.commit();
}

void store_blocks(const Caller& caller, void* to, const Register& from, int64_t stride,
                  const Predicate& mask) {
  RegisterCall call(caller);
  const Local place = call.target(to, kBlockBytes);
  for (int block = 0; block < 8; ++block) {
    if (!takes_block(mask, block)) continue;
    call.store(place, block * stride * kBlockBytes, from.bytes + block * kBlockBytes, kBlockBytes);
  }
}

void gather_register(const Caller& caller, const Register& to, const void* base, int element_bytes,
                     const Register& indices, const Predicate& mask) {
  RegisterCall call(caller);
  RegisterLanes places(indices), result = RegisterLanes::zeros(to);
  const int count = std::min(result.count(), places.count());
  const auto is_on = [&](int lane) { return mask[lane * result.step()]; };
  // One check covers all that lies between the least index and the greatest.
  uint64_t least = UINT32_MAX, greatest = 0;
  for (int i = 0; i < count; ++i) {
    if (!is_on(i)) continue;
    least = std::min(least, places.get(i) & UINT32_MAX);
    greatest = std::max(greatest, places.get(i) & UINT32_MAX);
  }
  const auto* elements = static_cast<const uint8_t*>(base);
  if (least <= greatest) {
    call.load(elements + least * element_bytes, (greatest - least + 1) * element_bytes, 1);
  }
  for (int i = 0; i < count; ++i) {
    if (!is_on(i)) continue;
    std::memcpy(result.data() + i * result.lane_bytes(),
                elements + (places.get(i) & UINT32_MAX) * element_bytes, element_bytes);
  }
  result.commit();
}

void scatter_register(const Caller& caller, void* base, const Register& from,
                      const Register& indices, const Predicate& mask) {
  RegisterCall call(caller);
  RegisterLanes source(from), places(indices);
  const int size = source.lane_bytes(), count = std::min(source.count(), places.count());
  // Indices have at least 16 bits, so of bytes only the even ones are stored.
  const int spacing = size == 1 ? 2 : 1;
  const Local place = call.target(base, 1);
  for (int i = 0; i < count; ++i) {
    if (!mask[i * spacing * source.step()]) continue;
    call.store(place, (places.get(i) & UINT32_MAX) * size, source.data() + i * spacing * size,
               size);
  }
}

void gather_register_blocks(const Caller& caller, const Register& to, const void* base,
                            const Register& indices, const Predicate& mask) {
  RegisterCall call(caller);
  RegisterLanes offsets(indices), result = RegisterLanes::zeros(to);
  for (int block = 0; block < 8; ++block) {
    if (!mask[block * offsets.step()]) continue;
    const uint8_t* source = static_cast<const uint8_t*>(base) + offsets.get(block);
    std::memcpy(result.data() + block * kBlockBytes, call.load(source, kBlockBytes, kBlockBytes),
                kBlockBytes);
  }
  result.commit();
}

}  // namespace softnpu
