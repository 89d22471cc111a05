#include "cann_ops_nn/wrapper.h"
#include "aclnn_probe.h"

namespace cann_ops_nn {

Tensor absent(const Tensor& x);
Tensor hifloat4(const Tensor& x);

Tensor probe(const Tensor& x, const OptionalTensor& optional, const std::optional<Tensors>& list,
             const std::optional<at::Scalar>& scalar, const std::optional<Ints>& integers,
             const std::string& text, int64_t code, bool from_cpu) {
  const Tensor other = from_cpu ? x.cpu() : optional.value_or(Tensor());
  const std::array<bool, 2> flags{true, false};
  const aclDataType dtype = code < 0 ? ConvertToAclDataType(x.scalar_type()) : GetAclDataType(code);
  ACLNN_CMD(aclnnProbe, TensorWrapper{x, dtype}, other, list, scalar, integers, flags, text,
            x.scalar_type(), 0.5f);
  return empty(x, {});
}

CANN_KERNELS(CANN_KERNEL(probe), CANN_OVERLOAD("probe.absent", absent),
             CANN_OVERLOAD("probe.hifloat4", hifloat4));

}  // namespace cann_ops_nn
