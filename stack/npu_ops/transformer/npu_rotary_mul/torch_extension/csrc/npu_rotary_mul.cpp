#include <algorithm>

#include "aclnnop/aclnn_rotary_position_embedding.h"
#include "aclnnop/aclnn_rotary_position_embedding_grad.h"
#include "aclnnop/aclnn_rotary_position_embedding_v2.h"
#include "cann_ops_nn/wrapper.h"

namespace cann_ops_nn {

namespace {

int64_t mode_code(const std::string& mode) {
  constexpr const char* kModes[] = {"half", "interleave", "quarter", "interleave-half"};
  const auto found = std::find(std::begin(kModes), std::end(kModes), mode);
  CANN_CHECK(found != std::end(kModes), "rotary_mode is '", mode,
             "', but it must be 'half', 'interleave', 'quarter' or 'interleave-half'");
  return found - kModes;
}

// The operator refuses whatever is left with another dtype.
Tensor cast_like(const Tensor& table, const Tensor& x) {
  const bool differs = table.scalar_type() != x.scalar_type();
  const bool is_narrow_float = table.is_floating_point() && table.scalar_type() != at::kDouble;
  return differs && is_narrow_float && x.is_floating_point() ? table.to(x.scalar_type()) : table;
}

bool broadcasts_to(const Tensor& table, const Tensor& x) {
  bool fits = table.dim() <= x.dim();
  for (int64_t i = 1; fits && i <= table.dim(); ++i)
    fits = table.size(-i) == 1 || table.size(-i) == x.size(-i);
  return fits;
}

bool are_float16(std::initializer_list<Tensor> tensors) {
  return std::all_of(tensors.begin(), tensors.end(),
                     [](const Tensor& tensor) { return tensor.scalar_type() == at::kHalf; });
}

}  // namespace

Tensor npu_rotary_mul(const Tensor& x, const Tensor& r1, const Tensor& r2,
                      const std::string& rotary_mode, const OptionalTensor& rotate) {
  const int64_t mode = mode_code(rotary_mode);
  const Tensor cos = cast_like(r1, x), sin = cast_like(r2, x);
  Tensor y = empty(x, x.sizes());
  if (rotate) {
    ACLNN_CMD(aclnnRotaryPositionEmbeddingV2, x, cos, sin, mode, rotate, y);
  } else {
    ACLNN_CMD(aclnnRotaryPositionEmbedding, x, cos, sin, mode, y);
  }
  return y;
}

std::tuple<Tensor, Tensor, Tensor> npu_rotary_mul_backward(const Tensor& grad, const Tensor& x,
                                                           const Tensor& r1, const Tensor& r2,
                                                           const std::string& rotary_mode) {
  check_rank(grad, "grad", 1);
  Tensor cos = cast_like(r1, grad), sin = cast_like(r2, grad);
  // The operator sums over whole rows that both tables share. Torch sums over anything else.
  const bool shares_rows = r1.sizes() == r2.sizes() && r1.dim() > 0 && r1.size(-1) == grad.size(-1);
  // Its float16 results could overflow where a wider table's gradient, or torch's sum, does not.
  const bool is_final =
      shares_rows && r1.scalar_type() == at::kHalf && r2.scalar_type() == at::kHalf;
  if (!is_final && are_float16({grad, x, cos, sin})) {
    const auto wide = [](const Tensor& tensor) { return tensor.to(at::kFloat); };
    const auto [dx, dcos, dsin] =
        npu_rotary_mul_backward(wide(grad), wide(x), wide(cos), wide(sin), rotary_mode);
    return {dx.to(at::kHalf), dcos.to(r1.scalar_type()), dsin.to(r2.scalar_type())};
  }
  if (!shares_rows && broadcasts_to(r1, grad) && broadcasts_to(r2, grad)) {
    cos = cos.expand_as(grad), sin = sin.expand_as(grad);
  }
  Tensor dx = empty(grad, grad.sizes()), dcos = empty(grad, cos.sizes()),
         dsin = empty(grad, sin.sizes());
  ACLNN_CMD(aclnnRotaryPositionEmbeddingGrad, grad, cos, sin, x, mode_code(rotary_mode), dx, dcos,
            dsin);
  const auto like = [](const Tensor& table, const Tensor& gradient) {
    return gradient.sum_to_size(table.sizes()).to(table.scalar_type());
  };
  return {dx, like(r1, dcos), like(r2, dsin)};
}

Tensor input_grad(const Tensor& grad, const Tensor& r1, const Tensor& r2,
                  const std::string& rotary_mode) {
  const Tensor cos = cast_like(r1, grad), sin = cast_like(r2, grad), none;
  Tensor dx = empty(grad, grad.sizes());
  ACLNN_CMD(aclnnRotaryPositionEmbeddingGrad, grad, cos, sin, none, mode_code(rotary_mode), dx,
            none, none);
  return dx;
}

CANN_KERNELS(CANN_KERNEL(npu_rotary_mul), CANN_KERNEL(npu_rotary_mul_backward),
             CANN_OVERLOAD("_npu_rotary_mul_input_grad", input_grad));

}  // namespace cann_ops_nn
