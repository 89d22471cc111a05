// One thread's share of a float result. A large one is streamed: see simd/stream.h.
#pragma once

#include "ops/kernels/float_io.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {

class FloatWriter {
 public:
  // Streaming gains nothing where the result lies over an input, whose lines were just read.
  FloatWriter(const Tensor& tensor, bool may_stream);

  bool streams() const { return streams_; }
  // Where the elements from `offset` on can be computed, so that they need no write(). Or null.
  float* direct(int64_t offset) const {
    return tensor_.dtype == ACL_FLOAT && !streams_ ? ops::data_of<float>(tensor_) + offset
                                                   : nullptr;
  }
  void write(const float* values, int64_t offset, int64_t count) const;

 private:
  const Tensor& tensor_;
  Streaming streaming_;
  bool streams_;
};

}  // namespace cann::CANN_ISA
