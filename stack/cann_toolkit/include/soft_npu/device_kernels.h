// What the PyTorch device runs in place of torch's own CPU code, from libopapi_math.so. Private to
// the device: it is not part of the C interface. A call that takes a stream submits its work there.
#ifndef SOFT_NPU_DEVICE_KERNELS_H_
#define SOFT_NPU_DEVICE_KERNELS_H_

#include "aclnn/aclnn_base.h"
#include "aclnnop/aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

// out = alpha * left * right + beta * addend, for [M, K] and [K, N], or a batch of each. The addend
// is optional and broadcasts; it may be `out` itself.
ACLNN_API aclnnStatus softNpuPrivateMatmul(const aclTensor* left, const aclTensor* right,
                                           const aclTensor* addend, float alpha, float beta,
                                           aclTensor* out, aclrtStream stream);

typedef struct {
  const aclTensor *query, *key, *value;  // [B, N, S, D]
  const aclTensor* shift;                // Optional. Added to the scaled scores; it broadcasts.
  bool causal;                           // From the top left.
  float scale;
  const aclTensor *out, *logSumExp;  // The second is float32 [B, N, S].
} softNpuPrivateAttentionCall;

ACLNN_API aclnnStatus softNpuPrivateAttention(const softNpuPrivateAttentionCall* call,
                                              aclrtStream stream);
ACLNN_API aclnnStatus softNpuPrivateAttentionGrad(const softNpuPrivateAttentionCall* call,
                                                  const aclTensor* gradOut, aclTensor* gradQuery,
                                                  aclTensor* gradKey, aclTensor* gradValue,
                                                  aclrtStream stream);

typedef struct {
  void *parameter, *average, *square;  // Dense, and of one float type.
  const void* gradient;
  int64_t count;
  aclDataType dtype;
  double stepSize, correction;
} softNpuPrivateAdamTensor;

// The formula is in kernels/adam.cpp.
typedef struct {
  const softNpuPrivateAdamTensor* tensors;
  size_t tensorCount;
  double decay, l2, beta1, beta2, eps;
} softNpuPrivateAdamCall;

enum { SOFT_NPU_TWISTER_WORDS = 624 };

typedef struct {
  uint32_t *state, *used;  // A Mersenne Twister's words, and how many of them have been drawn.
  double probability;
  void* out;  // Dense, and of a float type or bool.
  int64_t count;
  aclDataType dtype;
} softNpuPrivateBernoulliCall;

// These run at once, as a part of the work that their caller has submitted.
ACLNN_API aclnnStatus softNpuPrivateAdam(const softNpuPrivateAdamCall* call);
ACLNN_API aclnnStatus softNpuPrivateBernoulli(const softNpuPrivateBernoulliCall* call);

#ifdef __cplusplus
}
#endif

#endif  // SOFT_NPU_DEVICE_KERNELS_H_
