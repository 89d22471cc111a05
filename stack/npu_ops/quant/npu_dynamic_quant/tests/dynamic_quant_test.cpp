// The older entry points of npu_dynamic_quant, and the int4 result that only C has.
#include "aclnn_dynamic_quant.h"
#include "aclnn_dynamic_quant_v2.h"
#include "aclnn_dynamic_quant_v3.h"
#include "device_tensor.h"

int main() {
  Session session;
  // In bfloat16: {7, -2} and {1, 14}.
  DeviceTensor<uint16_t> x({0x40E0, 0xC000, 0x3F80, 0x4160}, {2, 2}, ACL_BF16);
  DeviceTensor<uint8_t> int4({0, 0}, {2, 2}, ACL_INT4);
  DeviceTensor<int8_t> transposed({0, 0, 0, 0}, {2, 2}, ACL_INT8, {1, 2});
  DeviceTensor<float> scale({0, 0}, {2}, ACL_FLOAT);

  EXPECT(RUN(aclnnDynamicQuant, x, nullptr, int4, scale) == 0);
  EXPECT(int4.values() == std::vector<uint8_t>({0xE7, 0x70}) &&
         scale.values() == std::vector<float>({1, 2}));
  EXPECT(RUN(aclnnDynamicQuantV2, x, nullptr, nullptr, ACL_INT8, transposed, scale, nullptr) == 0);
  EXPECT(transposed.values() == std::vector<int8_t>({127, 9, -36, 127}));
  EXPECT(RUN(aclnnDynamicQuantV3, x, nullptr, nullptr, ACL_INT8, true, "perchannel", transposed,
             scale, nullptr) == 0);
  EXPECT(transposed.values() == std::vector<int8_t>({127, 18, -18, 127}));

  EXPECT(RUN(aclnnDynamicQuant, x, nullptr, nullptr, scale) == 161001 &&
         last_error_has("y is null"));
  EXPECT(RUN(aclnnDynamicQuantV3, x, nullptr, nullptr, ACL_INT8, true, nullptr, transposed, scale,
             scale) == 161002 &&
         last_error_has("offset must be null"));
  EXPECT(RUN(aclnnDynamicQuantV3, x, nullptr, nullptr, ACL_INT8, false, nullptr, transposed, scale,
             nullptr) == 161002 &&
         last_error_has("offset must not be null"));
}
