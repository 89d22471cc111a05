#include "opapi/standard/cube_math.h"

#include "opdev/parallel.h"
#include "ops/node.h"

namespace cann::standard {
namespace {

enum CubeMathType { kKeepDtype, kAllowFp32DownPrecision, kUseFp16, kUseHf32, kUseFp32Add };

// HF32 is float32 with its low 12 bits rounded off, ties away from zero.
void round_to_hf32(const Tensors& tensors) {
  const uint32_t* from = ops::data_of<uint32_t>(tensors[0]);
  uint32_t* to = ops::data_of<uint32_t>(tensors[1]);
  parallel_rows(tensors[0].numel(), 1, [=](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const bool is_nan = (from[i] & 0x7FFFFFFF) > 0x7F800000;
      to[i] = is_nan ? from[i] : (from[i] + 0x800) & ~0xFFFu;
    }
  });
}

}  // namespace

void require_cube_math_type(int8_t type) {
  require(type >= kKeepDtype && type <= kUseFp32Add, kInvalid, "cubeMathType is ", type,
          ", but it must be 0 to 4");
}

Tensor cube_operand(Program& program, const Tensor& x, aclDataType dtype, int8_t type) {
  require_cube_math_type(type);
  x.require_dtype(kFloatTypes);
  // A transposed weight is converted as it lies, since the product takes any strides.
  if (!x.is_contiguous() && x.rank() >= 2 && x.transposed(-1, -2).is_contiguous())
    return cube_operand(program, x.transposed(-1, -2), dtype, type).transposed(-1, -2);
  const bool is_rounded =
      x.dtype == ACL_FLOAT && (type == kAllowFp32DownPrecision || type == kUseHf32);
  // A card only warns about a type that does not suit the product, and then ignores it.
  const bool is_narrowed = type == kUseFp16 && dtype != ACL_BF16;
  if (!is_rounded) return program.cast(x, is_narrowed ? ACL_FLOAT16 : dtype);
  Tensor rounded = program.temporary(x.shape, ACL_FLOAT);
  rounded.name = x.name;
  program.add_step({program.dense(x), rounded}, round_to_hf32);
  return rounded;
}

}  // namespace cann::standard
