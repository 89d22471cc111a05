// The asymmetric mode, which only C has, against its formula in scalar code.
#include <algorithm>
#include <cmath>
#include <random>
#include <string>

#include "aclnn_dynamic_quant_v2.h"
#include "aclnn_dynamic_quant_v3.h"
#include "device_tensor.h"

namespace {

using Floats = std::vector<float>;

float widened(uint16_t bfloat16) {
  const uint32_t bits = uint32_t{bfloat16} << 16;
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// From 1/8 to 8 in magnitude.
std::vector<uint16_t> random_bfloat16(int64_t count, bool positive) {
  static std::mt19937 random(0);
  std::vector<uint16_t> values(count);
  for (uint16_t& value : values)
    value = (0x3E00 + random() % 0x300) | (positive ? 0 : random() & 0x8000);
  return values;
}

void check_int8(const std::string& mode, int64_t rows, int64_t width, bool smooths) {
  const bool channels = mode == "perchannel";
  const int64_t ranges = channels ? width : mode == "pertoken" ? rows : 1;
  const auto range_of = [&](int64_t i) { return channels ? i % width : i / width % ranges; };
  // Without smoothing all values are positive, so the padding of a vector must not count as least.
  const auto x = random_bfloat16(rows * width, !smooths);
  const auto factors = random_bfloat16(channels ? rows : width, false);
  Floats v(x.size()), high(ranges, -INFINITY), low(ranges, INFINITY);
  for (int64_t i = 0; i < rows * width; ++i) {
    v[i] = widened(x[i]) * (smooths ? widened(factors[channels ? i / width : i % width]) : 1);
    high[range_of(i)] = std::max(high[range_of(i)], v[i]);
    low[range_of(i)] = std::min(low[range_of(i)], v[i]);
  }
  Floats scales(ranges), offsets(ranges);
  for (int64_t r = 0; r < ranges; ++r) {
    scales[r] = (high[r] - low[r]) * (1.0f / 255);
    offsets[r] = 127 - high[r] / scales[r];
  }
  std::vector<int8_t> codes(x.size());
  for (int64_t i = 0; i < rows * width; ++i) {
    const float mapped = v[i] / scales[range_of(i)] + offsets[range_of(i)];
    codes[i] = std::isnan(mapped) ? 0 : std::clamp(std::rint(mapped), -128.0f, 127.0f);
  }

  DeviceTensor<uint16_t> input(x, {rows, width}, ACL_BF16);
  DeviceTensor<uint16_t> smooth(factors, {channels ? rows : width}, ACL_BF16);
  DeviceTensor<int8_t> y(std::vector<int8_t>(x.size()), {rows, width}, ACL_INT8);
  DeviceTensor<float> scale(Floats(ranges), {ranges}, ACL_FLOAT),
      offset(Floats(ranges), {ranges}, ACL_FLOAT);
  EXPECT(RUN(aclnnDynamicQuantV3, input, smooths ? static_cast<aclTensor*>(smooth) : nullptr,
             nullptr, ACL_INT8, false, mode.c_str(), y, scale, offset) == 0);
  EXPECT(scale.values() == scales && offset.values() == offsets && y.values() == codes);
}

void check_other_types() {
  // In bfloat16: {1, 16}, and {NaN, 1}.
  DeviceTensor<uint16_t> x({0x3F80, 0x4180, 0x7FC0, 0x3F80}, {2, 2}, ACL_BF16);
  DeviceTensor<uint8_t> int4({1, 1}, {2, 2}, ACL_INT4),
      fp8({1, 1, 1, 1}, {2, 2}, ACL_FLOAT8_E4M3FN);
  DeviceTensor<float> scale({0, 0}, {2}, ACL_FLOAT), offset({0, 0}, {2}, ACL_FLOAT);
  EXPECT(RUN(aclnnDynamicQuantV2, x, nullptr, nullptr, ACL_INT4, int4, scale, offset) == 0);
  EXPECT(int4.values() == std::vector<uint8_t>({0x78, 0}));
  EXPECT(scale.values()[0] == 1 && offset.values()[0] == -9 && std::isnan(scale.values()[1]));
  EXPECT(RUN(aclnnDynamicQuantV2, x, nullptr, nullptr, ACL_FLOAT8_E4M3FN, fp8, scale, offset) == 0);
  EXPECT(fp8.values() == std::vector<uint8_t>({0xFE, 0x7E, 0, 0}));
}

}  // namespace

int main() {
  Session session;
  for (const char* mode : {"pertoken", "pertensor", "perchannel"}) {
    for (const bool smooths : {false, true}) {
      check_int8(mode, 7, 37, smooths);
      check_int8(mode, 4, 33001, smooths);
    }
  }
  check_other_types();
}
