// A weight gives the same result plain and tiled, with and without a split of the batch.
#include <random>

#include "aclnn_transpose_batch_mat_mul.h"
#include "aclnnop/aclnn_npu_format_cast.h"
#include "device_tensor.h"

int main() {
  Session session;
  constexpr int64_t kM = 3, kB = 4, kK = 40, kN = 20;
  using Halves = std::vector<uint16_t>;
  using Tensor = DeviceTensor<uint16_t>;
  std::mt19937 random(0);
  Halves left(kM * kB * kK), right(kB * kK * kN);
  for (Halves* values : {&left, &right}) {
    for (uint16_t& bits : *values) bits = random() & 0xBFFF;
  }
  const Tensor x1(left, {kM, kB, kK}, ACL_FLOAT16), x2(right, {kB, kK, kN}, ACL_FLOAT16);
  const Tensor tiled(Halves(kB * 48 * 32), {kB, kK, kN}, ACL_FLOAT16, {}, ACL_FORMAT_FRACTAL_NZ);
  EXPECT(RUN(aclnnNpuFormatCast, x2, tiled) == 0);

  for (const int32_t factor : {1, 2}) {
    const auto shape = factor == 1 ? Tensor::Dims{kM, kB, kN} : Tensor::Dims{2, kM, kB / 2 * kN};
    const Halves zeros(kM * kB * kN);
    const Tensor plain(zeros, shape, ACL_FLOAT16), from_tiles(zeros, shape, ACL_FLOAT16);
    EXPECT(RUN(aclnnTransposeBatchMatMul, x1, x2, nullptr, nullptr, nullptr, nullptr, nullptr, 0,
               factor, plain) == 0);
    EXPECT(RUN(aclnnTransposeBatchMatMulWeightNz, x1, tiled, nullptr, nullptr, nullptr, nullptr,
               nullptr, 0, factor, from_tiles) == 0);
    EXPECT(plain.values() != zeros && plain.values() == from_tiles.values());
    EXPECT(RUN(aclnnTransposeBatchMatMul, x1, tiled, nullptr, nullptr, nullptr, nullptr, nullptr, 0,
               factor, plain) == ACLNN_ERR_PARAM_INVALID);
  }
}
