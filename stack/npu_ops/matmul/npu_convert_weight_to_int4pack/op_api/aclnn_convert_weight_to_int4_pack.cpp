#include "aclnn_convert_weight_to_int4_pack.h"

#include "../op_kernel/pack_nibbles.h"
#include "opdev/plan.h"

using namespace cann;

aclnnStatus aclnnConvertWeightToINT4PackGetWorkspaceSize(const aclTensor* weight,
                                                         aclTensor* weightInt4Pack,
                                                         uint64_t* workspaceSize,
                                                         aclOpExecutor** executor) {
  return plan_operator("npu_convert_weight_to_int4pack", workspaceSize, executor, [&](Plan& plan) {
    const Tensor values = input(weight, "weight");
    const Tensor out = output(weightInt4Pack, "weightInt4Pack");
    values.require_dtype({ACL_INT32, ACL_FLOAT});
    values.require_rank(2, 3);
    values.require_not_empty();
    if (values.dtype == ACL_FLOAT || values.rank() == 3)
      require_a5("a weight of float32 or rank 3");
    out.require_dtype({values.dtype, values.dtype == ACL_FLOAT ? ACL_FLOAT4_E2M1 : ACL_INT4});
    const int64_t per_element = bits_of(out.dtype) / 4;
    const int64_t multiple = per_element > 1 ? per_element : 2;
    values.require_that(values.shape[-1] % multiple == 0, kInvalid, multiple,
                        " must divide its last dimension");
    out.require_shape(values.shape.with(-1, values.shape[-1] / per_element));
    out.require_that(per_element > 1 || out.strides[-1] == 1, kInvalid,
                     "its last stride must be 1");
    const PackNibblesArgs args{Matrix(values), Matrix(out.packed())};
    plan.launch([args] { dispatch::pack_nibbles(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnConvertWeightToINT4Pack);
