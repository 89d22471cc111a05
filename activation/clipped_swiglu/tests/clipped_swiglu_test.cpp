// Both C entries, and the statuses that tell the errors apart.
#include <cmath>

#include "aclnn_clipped_swiglu.h"
#include "aclnn_clipped_swiglu_v2.h"
#include "device_tensor.h"

int main() {
  Session session;
  DeviceTensor<float> x({9, -9}, {1, 2}, ACL_FLOAT), y({0}, {1, 1}, ACL_FLOAT);
  EXPECT(RUN(aclnnClippedSwiglu, x, nullptr, -1, 0.5, 2.0, 1.0, true, y) == 0);
  EXPECT(std::fabs(y.values()[0] + 2 / (1 + std::exp(-1.0))) < 1e-6);
  EXPECT(RUN(aclnnClippedSwigluV2, x, nullptr, -1, 0.5, 2.0, 1.0, true, 1, y) == 0);
  EXPECT(y.values()[0] == -4);

  DeviceTensor<int64_t> too_many(std::vector<int64_t>(8193), {8193}, ACL_INT64);
  EXPECT(RUN(aclnnClippedSwiglu, x, nullptr, -1, 0.5, 2.0, 1.0, true, nullptr) == 161001);
  EXPECT(RUN(aclnnClippedSwiglu, x, nullptr, 2, 0.5, 2.0, 1.0, true, y) == 161002);
  EXPECT(RUN(aclnnClippedSwiglu, x, nullptr, -1, 0.5, 2.0, 1.0, true, x) == 161002);
  EXPECT(RUN(aclnnClippedSwigluV2, x, nullptr, -1, 0.5, 2.0, 1.0, true, 2, y) == 161002);
  EXPECT(RUN(aclnnClippedSwiglu, x, nullptr, -1, 0.5, 0.0, 1.0, true, y) == 561002);
  EXPECT(RUN(aclnnClippedSwiglu, x, too_many, -1, 0.5, 2.0, 1.0, true, y) == 561002);
}
