// A batched weight gives the same result plain, tiled, and tiled from its transpose.
#include <random>

#include "aclnn_quant_matmul_activation_quant_weight_nz.h"
#include "aclnnop/aclnn_npu_format_cast.h"
#include "device_tensor.h"

int main() {
  Session session;
  constexpr int64_t kM = 3, kK = 40, kN = 70;
  using Bytes = std::vector<uint8_t>;
  using Tensor = DeviceTensor<uint8_t>;
  std::mt19937 random(0);
  Bytes left(kM * kK), right(2 * kK * kN);
  for (Bytes* codes : {&left, &right}) {
    for (uint8_t& code : *codes) code = random() & 0xBF;
  }
  const Tensor x1(left, {kM, kK}, ACL_FLOAT8_E4M3FN), x2(right, {2, kK, kN}, ACL_FLOAT8_E4M3FN);
  const Tensor x1_scale(Bytes(kM * 2, 127), {kM, 1, 2}, ACL_FLOAT8_E8M0);
  const auto result_with = [&](const Tensor& weight, bool transposed) {
    const Tensor scale(Bytes(kN * 2, 126), {transposed ? kN : 1, transposed ? 1 : kN, 2},
                       ACL_FLOAT8_E8M0);
    const Tensor y(Bytes(2 * kM * kN), {2, kM, kN}, ACL_FLOAT8_E4M3FN);
    const Tensor y_scale(Bytes(2 * kM * 4), {2, kM, 2, 2}, ACL_FLOAT8_E8M0);
    EXPECT(RUN(aclnnQuantMatmulActivationQuantWeightNz, x1, weight, x1_scale, scale, nullptr, false,
               transposed, 32, "gelu_tanh", "mx", "rint", 0, 0.0, y, y_scale) == 0);
    return y.values();
  };
  EXPECT(aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1) == 0);
  const Bytes plain = result_with(x2, false);
  EXPECT(plain != Bytes(plain.size()));

  const Tensor tiled(Bytes(2 * 96 * 48), {2, kK, kN}, ACL_FLOAT8_E4M3FN, {}, ACL_FORMAT_FRACTAL_NZ);
  EXPECT(RUN(aclnnNpuFormatCast, x2, tiled) == 0 && result_with(tiled, false) == plain);

  const Tensor swapped(right, {2, kN, kK}, ACL_FLOAT8_E4M3FN, {kK * kN, 1, kN});
  const Tensor by_rows(Bytes(2 * 64 * 80), {2, kN, kK}, ACL_FLOAT8_E4M3FN, {},
                       ACL_FORMAT_FRACTAL_NZ);
  EXPECT(RUN(aclnnNpuFormatCast, swapped, by_rows) == 0 && result_with(by_rows, true) == plain);
  const Tensor view(by_rows.values(), {2, kK, kN}, ACL_FLOAT8_E4M3FN, {kK * kN, 1, kK},
                    ACL_FORMAT_FRACTAL_NZ);
  EXPECT(result_with(view, false) == plain);
}
