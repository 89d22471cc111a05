// aclnnCast. It reaches FP8, FP4 and HiFloat8 through float32, with the baseline's encoders.
#include <algorithm>
#include <cmath>

#include "opdev/parallel.h"
#include "ops/node.h"
#include "standard_functions.h"

#define CANN_ISA baseline
#include "simd/hifloat8.h"
#include "simd/minifloat.h"

namespace cann::standard {
namespace {

using namespace baseline;

bool is_small_float(aclDataType dtype) {
  return is_fp8(dtype) || is_fp4(dtype) || dtype == ACL_HIFLOAT8;
}

// Unlike a quantiser, a cast keeps NaN and overflows, in the formats that can say so.
VecU encode(VecF values, aclDataType dtype) {
  if (dtype == ACL_HIFLOAT8) {
    const VecF quiet = values == values ? values : splat(kNaN);
    return HiFloat8Rounding<kOverflowToInfinity>::of({quiet, quiet}).codes().first;
  }
  const VecU codes = MinifloatEncoder(minifloat_format(dtype))(values) & 0xFF;
  if (is_fp4(dtype)) return codes & 0xF;
  // Half a step above the largest value. There the tie goes to the even code.
  const VecI overflows = dtype == ACL_FLOAT8_E5M2 ? abs(values) >= 61440.0f : abs(values) > 464.0f;
  return values != values ? splat(0x7Fu) : overflows ? codes + 1 : codes;
}

float decode(uint8_t code, aclDataType dtype) {
  if (dtype == ACL_HIFLOAT8) return decode_hifloat8(splat(uint32_t{code}))[0];
  if (is_fp4(dtype)) return decode_fp4(splat(code & 0xFu), minifloat_format(dtype))[0];
  if (dtype == ACL_FLOAT8_E4M3FN && (code & 0x7F) == 0x7F) return kNaN;
  const uint8_t codes[kLanes] = {code};
  return (dtype == ACL_FLOAT8_E5M2 ? load_e5m2(codes) : load_e4m3(codes))[0];
}

// A byte holds two 4-bit codes, the first in its low half.
Tensor bytes_of(const Tensor& x) {
  Tensor bytes = x.packed();
  x.require_that(!is_fp4(x.dtype) || bytes.shape.before(-1) == x.shape.before(-1), kInvalid,
                 "its last dimension must have stride 1");
  bytes.dtype = ACL_UINT8;
  return bytes;
}

Tensor decoded(Program& program, const Tensor& x) {
  const Tensor values = program.temporary(x.shape, ACL_FLOAT);
  program.add_step({program.dense(bytes_of(x)), values}, [dtype = x.dtype](const Tensors& bound) {
    float table[256];
    for (int code = 0; code < 256; ++code) table[code] = decode(code, dtype);
    const uint8_t* from = ops::data_of<uint8_t>(bound[0]);
    float* to = ops::data_of<float>(bound[1]);
    parallel_rows(bound[1].numel(), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        to[i] = table[is_fp4(dtype) ? from[i / 2] >> i % 2 * 4 : from[i]];
    });
  });
  return values;
}

Tensor encoded_bytes(Program& program, const Tensor& values, const Shape& shape,
                     aclDataType dtype) {
  const Tensor bytes = program.temporary(shape, ACL_UINT8);
  program.add_step({program.dense(values), bytes}, [dtype](const Tensors& bound) {
    const int64_t total = bound[0].numel(), per_byte = 8 / bits_of(dtype);
    const float* from = ops::data_of<float>(bound[0]);
    uint8_t* to = ops::data_of<uint8_t>(bound[1]);
    parallel_rows(ceil_div(total, kLanes), kLanes, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
        const int count = std::min<int64_t>(kLanes, total - first);
        const VecU codes = encode(load(from + first, Partial{count}), dtype);
        for (int i = 0; i < count; i += per_byte)
          to[(first + i) / per_byte] = per_byte == 2 ? codes[i] | codes[i + 1] << 4 : codes[i];
      }
    });
  });
  return bytes;
}

}  // namespace

void Cast(Program& program, const Tensor& self, aclDataType dtype, const Tensor& out) {
  out.require_dtype({dtype});
  out.require_shape(self.shape);
  const Tensor values = is_small_float(self.dtype) ? decoded(program, self) : self;
  require_number(values);
  if (is_small_float(dtype)) {
    const Tensor bytes = bytes_of(out);
    return program.store(
        encoded_bytes(program, program.cast(values, ACL_FLOAT), bytes.shape, dtype), bytes);
  }
  require_number(out);
  program.store(program.cast(values, dtype), out);
}

}  // namespace cann::standard
