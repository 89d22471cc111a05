// The FP4 results of aclnnSituMxQuant, which the torch operator does not offer.
#include "aclnn_situ_mx_quant.h"
#include "device_tensor.h"

int main() {
  Session session;
  using Bytes = std::vector<uint8_t>;
  // In bfloat16. Gates of 32 pass on the linear halves: 4, 2.5, -0.125 and 0.75.
  DeviceTensor<uint16_t> x({0x4200, 0x4200, 0x4200, 0x4200, 0x4080, 0x4020, 0xBE00, 0x3F40}, {8},
                           ACL_BF16);
  DeviceTensor<uint8_t> y(Bytes(2), {4}, ACL_FLOAT4_E2M1), scale({9, 9}, {1, 2}, ACL_FLOAT8_E8M0);
  const auto run = [&](const char* mode, int64_t axis = -1, int64_t type = ACL_FLOAT4_E2M1) {
    return RUN(aclnnSituMxQuant, x, 1.0, 0.0, true, axis, type, const_cast<char*>(mode), y, scale);
  };

  EXPECT(run(nullptr) == 0 && y.values() == Bytes({0x46, 0x28}) &&
         scale.values() == Bytes({127, 0}));
  EXPECT(run("round") == 0 && y.values() == Bytes({0x56, 0x28}));
  EXPECT(run("floor") == 0 && y.values() == Bytes({0x46, 0x19}));
  EXPECT(run("up") == 161002 && last_error_has("round_mode"));
  EXPECT(run("rint", 0) == 161002 && last_error_has("axis"));
  EXPECT(run("rint", -1, ACL_FLOAT4_E1M2) == 161002 && last_error_has("y has dtype"));
  EXPECT(RUN(aclnnSituMxQuant, x, 1.0, 0.0, true, -1, 40, nullptr, y, nullptr) == 161001);
}
