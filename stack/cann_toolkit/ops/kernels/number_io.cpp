#include "ops/kernels/number_io.h"

#include <algorithm>

#include "opdev/parallel.h"
#include "ops/kernels/float_writer.h"
#include "ops/kernels/general.h"

namespace cann::CANN_ISA {
namespace {

using ops::data_of;

template <class T, class F>
const float* read_with(const T* from, int64_t count, float* tile, F widen) {
  for_each_vector(count,
                  [=](int64_t j, auto lanes) { store(tile + j, widen(from + j, lanes), lanes); });
  return tile;
}

// False if a value is beyond int32, which leaves the result unfinished.
template <class T>
bool write_truncated(const float* values, T* to, int64_t count) {
  VecI beyond{};
  for_each_vector(count, [&beyond, values, to](int64_t j, auto lanes) {
    const VecF value = load(values + j, lanes);
    const VecI fits = abs(value) < 0x1p31f, whole = to_int(fits ? value : VecF{});
    beyond |= ~fits;
    if constexpr (sizeof(T) == 1) store_bytes(to + j, (VecU)whole & 0xFF, lanes);
    if constexpr (sizeof(T) == 4) store_raw(to + j, whole, lanes);
    if constexpr (sizeof(T) == 8) {
      const Pair halves = interleave({(VecF)whole, (VecF)(whole >> 31)});
      store_raw(to + j, halves.first, part_of(lanes, 0, kLanes / 2));
      store_raw(to + j + kLanes / 2, halves.second, part_of(lanes, kLanes / 2, kLanes / 2));
    }
  });
  return !any(beyond);
}

}  // namespace

const float* read_numbers(const Tensor& tensor, int64_t offset, int64_t count, float* tile) {
  const auto plain = [](const auto* from, auto lanes) { return load(from, lanes); };
  switch (tensor.dtype) {
    case ACL_FLOAT:
    case ACL_FLOAT16:
    case ACL_BF16:
      return read_floats(tensor, offset, count, tile);
    case ACL_INT8:
      return read_with(data_of<int8_t>(tensor) + offset, count, tile, plain);
    case ACL_INT32:
      return read_with(data_of<int32_t>(tensor) + offset, count, tile, plain);
    case ACL_UINT8:
    case ACL_BOOL:
      return read_with(data_of<uint8_t>(tensor) + offset, count, tile,
                       [most = splat(tensor.dtype == ACL_BOOL ? 1u : 255u)](auto from, auto lanes) {
                         return to_float((VecI)min(load_bytes(from, lanes), most));
                       });
    case ACL_INT64: {
      const int64_t* from = data_of<int64_t>(tensor) + offset;
      int64_t j = 0;
      for (; j + kLanes <= count; j += kLanes)
        store(tile + j, __builtin_convertvector(load_raw<Vector<int64_t>>(from + j), VecF));
      for (; j < count; ++j) tile[j] = static_cast<float>(from[j]);
      return tile;
    }
    default:
      ops::read_elements(tensor, offset, 1, count, tile);
      return tile;
  }
}

void write_numbers(const float* values, const Tensor& tensor, int64_t offset, int64_t count) {
  bool done = false;
  switch (tensor.dtype) {
    case ACL_FLOAT:
    case ACL_FLOAT16:
    case ACL_BF16:
      return write_floats(values, tensor, offset, count);
    case ACL_BOOL:
      return for_each_vector(count,
                             [=, to = data_of<uint8_t>(tensor) + offset](int64_t j, auto lanes) {
                               store_bytes(to + j, (VecU)(load(values + j, lanes) != 0) & 1, lanes);
                             });
    case ACL_INT8:
    case ACL_UINT8:
      done = write_truncated(values, data_of<uint8_t>(tensor) + offset, count);
      break;
    case ACL_INT32:
      done = write_truncated(values, data_of<int32_t>(tensor) + offset, count);
      break;
    case ACL_INT64:
      done = write_truncated(values, data_of<int64_t>(tensor) + offset, count);
      break;
    default:
      break;
  }
  if (!done) ops::write_elements(values, tensor, offset, 1, count);
}

void cast_through_floats(const CopyArgs& args) {
  constexpr int64_t kTile = 1024;
  const int64_t total = args.from.numel();
  parallel_rows(ceil_div(total, kTile), kTile, [&](int64_t begin, int64_t end) {
    alignas(64) float tile[kTile];
    const FloatWriter writer(args.to, args.from.data() != args.to.data());
    for (int64_t first = begin * kTile; begin < end; ++begin, first += kTile) {
      const int64_t count = std::min(kTile, total - first);
      const float* const values = read_numbers(args.from, first, count, tile);
      writer.streams() ? writer.write(values, first, count)
                       : write_numbers(values, args.to, first, count);
    }
  });
}

}  // namespace cann::CANN_ISA
