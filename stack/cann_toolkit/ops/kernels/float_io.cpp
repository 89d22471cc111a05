#include "ops/kernels/float_io.h"

#include <algorithm>

#include "ops/elements.h"
#include "ops/kernels/float_writer.h"
#include "simd/prefetch.h"

namespace cann::CANN_ISA {
namespace {

// Memory would idle while the caller works on its tile. From 2 to 8 KiB, the gain is the same.
constexpr int64_t kBytesAhead = 4096;

template <class From, class To>
void convert(const From* from, To* to, int64_t count) {
  for_each_vector(count,
                  [&](int64_t j, auto lanes) { store(to + j, load(from + j, lanes), lanes); });
}

}  // namespace

const float* read_floats(const Tensor& tensor, int64_t offset, int64_t count, float* tile) {
  if (tensor.dtype == ACL_FLOAT) return ops::data_of<float>(tensor) + offset;
  with_16_bit_type(tensor.dtype, [&](auto type) {
    const auto* from = ops::data_of<decltype(type)>(tensor) + offset;
    for_each_vector(count, [=](int64_t j, auto lanes) {
      prefetch_pair(from + j, kBytesAhead);
      store(tile + j, load(from + j, lanes), lanes);
    });
  });
  return tile;
}

void write_floats(const float* values, const Tensor& tensor, int64_t offset, int64_t count) {
  with_float_type(tensor.dtype, [&](auto type) {
    convert(values, ops::data_of<decltype(type)>(tensor) + offset, count);
  });
}

FloatWriter::FloatWriter(const Tensor& tensor, bool may_stream)
    : tensor_(tensor),
      streaming_(may_stream && ops::is_kernel_float(tensor.dtype) ? ops::bytes_of(tensor) : 0),
      streams_(streaming_.suits(tensor.data())) {}

void FloatWriter::write(const float* values, int64_t offset, int64_t count) const {
  if (!streams_) return write_floats(values, tensor_, offset, count);
  with_float_type(tensor_.dtype, [&](auto type) {
    auto* const to = ops::data_of<decltype(type)>(tensor_) + offset;
    constexpr int64_t kLine = 64 / sizeof(type);
    // Only whole cache lines are streamed.
    const int64_t head = std::min(count, (kLine - offset % kLine) % kLine);
    const int64_t end = count - (count - head) % kLine;
    convert(values, to, head);
    for (int64_t j = head; j < end; j += kLanes) store(to + j, load(values + j), Streamed{});
    convert(values + end, to + end, count - end);
  });
}

ColumnValues::ColumnValues(const Node& node, int index, int64_t columns, float otherwise)
    : tensor_(node.optional_input(index)),
      constant_(!tensor_ || node.is_constant(index)),
      values_(columns + kLanes, otherwise) {
  tensor_.require_dtype(kFloatTypes);
  tensor_.require_that(tensor_.numel() == 1 || tensor_.numel() == columns, kInvalid,
                       "it must have 1 or ", columns, " elements");
  if (tensor_ && constant_) read();
}

void ColumnValues::read() {
  const int64_t count = tensor_.numel();
  convert(read_floats(tensor_, 0, count, values_.data()), values_.data(), count);
  if (count == 1) std::fill(values_.begin() + 1, values_.end(), values_[0]);
}

}  // namespace cann::CANN_ISA
