// Both entry points of swiglu_group_quant from a program with no torch.
#include "aclnn_swiglu_group_quant.h"
#include "aclnn_swiglu_group_quant_v2.h"
#include "device_tensor.h"

int main() {
  Session session;
  using Bytes = std::vector<uint8_t>;
  // In bfloat16, gates of 32 and linear halves of 1.5, so every activation is 48.
  std::vector<uint16_t> input(256, 0x4200);
  std::fill(input.begin() + 128, input.end(), 0x3FC0);
  DeviceTensor<uint16_t> x(input, {1, 256}, ACL_BF16), unused({7}, {1}, ACL_BF16);
  DeviceTensor<uint8_t> fp8(Bytes(256), {1, 128}, ACL_FLOAT8_E4M3FN, {256, 2});
  DeviceTensor<uint8_t> fp4(Bytes(64), {1, 128}, ACL_FLOAT4_E2M1);
  DeviceTensor<uint8_t> scales(Bytes(4), {1, 2, 2}, ACL_FLOAT8_E8M0, {4, 1, 2});
  const auto mx = [&](aclTensor* in, int64_t type, int64_t mode, aclTensor* y, aclTensor* origin) {
    return RUN(aclnnSwigluGroupQuant, in, nullptr, nullptr, nullptr, type, mode, 0, true, -1.0,
               15.0, false, y, scales, origin);
  };

  EXPECT(mx(x, ACL_FLOAT4_E2M1, 1, fp4, unused) == 0);
  EXPECT(fp4.values() == Bytes(64, 0x77) && scales.values() == Bytes(4, 130));  // 6 * 8
  EXPECT(RUN(aclnnSwigluGroupQuantV2, x, nullptr, nullptr, nullptr, 36, 5, 0, true, -1.0, 15.0,
             false, 2.0, 0.5, fp8, scales, unused) == 0);
  EXPECT(fp8.values()[254] == 0x78 && fp8.values()[255] == 0);  // 32 * (1.5 + 0.5) is 256 / 4.
  EXPECT(scales.values() == Bytes(4, 125) && unused.values()[0] == 7);

  EXPECT(mx(x, ACL_FLOAT8_E4M3FN, 1, fp8, nullptr) == 161001 && last_error_has("y_origin"));
  EXPECT(mx(x, ACL_FLOAT8_E5M2, 1, fp8, unused) == 161002 && last_error_has("y has dtype"));
  EXPECT(mx(x, ACL_FLOAT8_E4M3FN, 5, fp8, unused) == 561002 && last_error_has("quant_mode"));
  EXPECT(mx(unused, ACL_FLOAT8_E4M3FN, 1, fp8, unused) == 561002 && last_error_has("x has"));
  EXPECT(RUN(aclnnSwigluGroupQuantV2, x, nullptr, nullptr, nullptr, 36, 1, 0, true, -1.0, 15.0,
             false, 2.0, 0.0, fp8, scales, unused) == 561002 &&
         last_error_has("alpha"));

  // Mode 2 neither checks nor writes its y_scale.
  DeviceTensor<uint8_t> hifloat8(Bytes(128), {1, 128}, ACL_HIFLOAT8);
  DeviceTensor<float> factor({-0.0625f}, {1}, ACL_FLOAT);
  EXPECT(RUN(aclnnSwigluGroupQuant, x, nullptr, nullptr, factor, 0, 2, 0, false, 0.0, 15.0, false,
             hifloat8, unused, unused) == 0);
  EXPECT(hifloat8.values() == Bytes(128, 0x94) && unused.values()[0] == 7);  // -3
}
