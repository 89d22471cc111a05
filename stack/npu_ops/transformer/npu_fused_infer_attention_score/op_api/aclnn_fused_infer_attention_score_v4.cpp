#include "aclnn_fused_infer_attention_score_v4.h"

#include "infer_arguments.h"
#include "kernels/attention_checks.h"
#include "opdev/plan.h"

using namespace cann;

namespace {

Tensor only_tensor(const aclTensorList* handle, const char* name) {
  const std::vector<Tensor> tensors = read_tensor_list(handle, name, kPlain);
  require(tensors.size() == 1, kInvalid, name, " has ", tensors.size(),
          " tensors, but only a list of one is implemented");
  return tensors[0];
}

void refuse(const void* given, const char* name) {
  require(given == nullptr, kInvalid, name, " is not implemented");
}

// One tensor may hold the key's numbers and then the value's.
void unstack(const Tensor& both, Tensor& of_key, Tensor& of_value) {
  if (!both) return;
  both.require_that(both.rank() > 0 && both.shape[0] == 2, kInvalid, "its first size must be 2");
  of_key = both.selected(0, 0);
  of_value = both.selected(0, 1);
}

void attend(const AttentionArgs& args) {
  require_blocks_in_cache(args);
  dispatch::attention(args);
  fill_padding(args.out, args.sequences, 0);
  for_each_padding(args.log_sum, args.sequences, [](const Matrix& rows) {
    for (int64_t row = 0; row < rows.rows(); ++row) rows.at<float>(row) = kInfinity;
  });
}

}  // namespace

aclnnStatus aclnnFusedInferAttentionScoreV4GetWorkspaceSize(
    const aclTensor* query, const aclTensorList* key, const aclTensorList* value,
    const aclTensor* pseShift, const aclTensor* attenMask, const aclIntArray* actualSeqLengths,
    const aclIntArray* actualSeqLengthsKv, const aclTensor* deqScale1, const aclTensor* quantScale1,
    const aclTensor* deqScale2, const aclTensor* quantScale2, const aclTensor* quantOffset2,
    const aclTensor* antiquantScale, const aclTensor* antiquantOffset, const aclTensor* blockTable,
    const aclTensor* queryPaddingSize, const aclTensor* kvPaddingSize,
    const aclTensor* keyAntiquantScale, const aclTensor* keyAntiquantOffset,
    const aclTensor* valueAntiquantScale, const aclTensor* valueAntiquantOffset,
    const aclTensor* keySharedPrefix, const aclTensor* valueSharedPrefix,
    const aclIntArray* actualSharedPrefixLen, const aclTensor* queryRope, const aclTensor* keyRope,
    const aclTensor* /*keyRopeAntiquantScale*/, const aclTensor* dequantScaleQuery,
    const aclTensor* learnableSink, int64_t numHeads, double scaleValue, int64_t preTokens,
    int64_t nextTokens, char* inputLayout, int64_t numKeyValueHeads, int64_t sparseMode,
    int64_t innerPrecise, int64_t blockSize, int64_t antiquantMode, bool softmaxLseFlag,
    int64_t keyAntiquantMode, int64_t valueAntiquantMode, int64_t queryQuantMode,
    const aclTensor* attentionOut, const aclTensor* softmaxLse, uint64_t* workspaceSize,
    aclOpExecutor** executor) {
  return plan_operator("npu_fused_infer_attention_score", workspaceSize, executor, [&](Plan& plan) {
    InferAttentionRequest request{input(query, "query"),
                                  only_tensor(key, "key"),
                                  only_tensor(value, "value"),
                                  output(attentionOut, "out"),
                                  softmaxLseFlag ? output(softmaxLse, "softmax_lse") : Tensor(),
                                  optional_input(pseShift, "pse_shift"),
                                  optional_input(attenMask, "atten_mask"),
                                  optional_input(blockTable, "block_table"),
                                  optional_input(queryRope, "query_rope"),
                                  optional_input(keyRope, "key_rope"),
                                  optional_input(learnableSink, "learnable_sink"),
                                  optional_input(keyAntiquantScale, "key_antiquant_scale"),
                                  optional_input(keyAntiquantOffset, "key_antiquant_offset"),
                                  optional_input(valueAntiquantScale, "value_antiquant_scale"),
                                  optional_input(valueAntiquantOffset, "value_antiquant_offset"),
                                  optional_input(quantScale2, "quant_scale2"),
                                  optional_input(quantOffset2, "quant_offset2"),
                                  optional_integers(actualSeqLengths, "actual_seq_lengths"),
                                  optional_integers(actualSeqLengthsKv, "actual_seq_lengths_kv"),
                                  inputLayout,
                                  scaleValue,
                                  numHeads,
                                  numKeyValueHeads,
                                  preTokens,
                                  nextTokens,
                                  sparseMode,
                                  blockSize,
                                  keyAntiquantMode,
                                  valueAntiquantMode};
    refuse(deqScale1, "dequant_scale1");
    refuse(quantScale1, "quant_scale1");
    refuse(deqScale2, "dequant_scale2");
    refuse(dequantScaleQuery, "dequant_scale_query");
    refuse(queryPaddingSize, "query_padding_size");
    refuse(kvPaddingSize, "kv_padding_size");
    refuse(keySharedPrefix, "key_shared_prefix");
    refuse(valueSharedPrefix, "value_shared_prefix");
    require(optional_integers(actualSharedPrefixLen, "actual_shared_prefix_len").empty(), kInvalid,
            "actual_shared_prefix_len is not implemented");
    require(queryQuantMode == 0, kInvalid, "query_quant_mode ", queryQuantMode,
            " is not implemented");
    require(innerPrecise >= 0 && innerPrecise <= 3, kInvalid, "inner_precise is ", innerPrecise,
            ", but it must be from 0 to 3");
    if (!request.key_scale && !request.value_scale) {
      unstack(optional_input(antiquantScale, "antiquant_scale"), request.key_scale,
              request.value_scale);
      unstack(optional_input(antiquantOffset, "antiquant_offset"), request.key_offset,
              request.value_offset);
      request.key_mode = request.value_mode = antiquantMode;
    }
    plan.launch([args = check_infer_attention(request)] { attend(args); });
  });
}

CANN_DEFINE_LAUNCH(aclnnFusedInferAttentionScoreV4);
