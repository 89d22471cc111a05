// aclnnSwigluGroup from a program with no torch.
#include <cmath>

#include "aclnn_swiglu_group.h"
#include "device_tensor.h"

int main() {
  Session session;
  const std::vector<float> input = {1, -2, 3, 4, 0.5f, 6, -7, 8};
  DeviceTensor<float> x(input, {2, 4}, ACL_FLOAT), weight({2, -1}, {2}, ACL_FLOAT);
  DeviceTensor<float> transposed_y(std::vector<float>(4), {2, 2}, ACL_FLOAT, {1, 2});
  EXPECT(RUN(aclnnSwigluGroup, x, weight, nullptr, -1.0, transposed_y) == 0);
  for (int t = 0; t < 2; ++t) {
    for (int j = 0; j < 2; ++j) {
      const double gate = input[4 * t + j], up = input[4 * t + 2 + j];
      const double want = gate / (1 + std::exp(-gate)) * up * weight.values()[t];
      EXPECT(std::fabs(transposed_y.values()[2 * j + t] - want) < 1e-6 * std::fabs(want));
    }
  }

  DeviceTensor<float> y(std::vector<float>(4), {2, 2}, ACL_FLOAT), odd(input, {8, 1}, ACL_FLOAT);
  DeviceTensor<float> integers(input, {2, 4}, ACL_INT32);
  EXPECT(RUN(aclnnSwigluGroup, nullptr, nullptr, nullptr, -1.0, y) == 161001 &&
         last_error_has("x is null"));
  EXPECT(RUN(aclnnSwigluGroup, integers, nullptr, nullptr, -1.0, y) == 161002 &&
         last_error_has("x has dtype int32"));
  EXPECT(RUN(aclnnSwigluGroup, odd, nullptr, nullptr, -1.0, y) == 561002 && last_error_has("even"));
  EXPECT(RUN(aclnnSwigluGroup, x, y, nullptr, -1.0, y) == 561002 && last_error_has("weight"));
  EXPECT(RUN(aclnnSwigluGroup, x, nullptr, nullptr, 0.0, y) == 561002 &&
         last_error_has("clamp_limit"));

  uint64_t size;
  aclOpExecutor *once, *repeatable;
  EXPECT(aclnnSwigluGroupGetWorkspaceSize(x, nullptr, nullptr, -1, y, &size, &once) == 0);
  EXPECT(aclnnSwigluGroupGetWorkspaceSize(x, nullptr, nullptr, -1, y, &size, &repeatable) == 0);
  EXPECT(aclSetAclOpExecutorRepeatable(repeatable) == 0 && size == 0);
  for (int run = 0; run < 2; ++run) {
    EXPECT((aclnnSwigluGroup(nullptr, 0, once, nullptr) == 0) == (run == 0));
    EXPECT(aclnnSwigluGroup(nullptr, 0, repeatable, nullptr) == 0);
  }
  EXPECT(aclDestroyAclOpExecutor(repeatable) == 0 && aclDestroyAclOpExecutor(repeatable) != 0);
}
