// An operator's aclScalar argument.
#pragma once

#include <cmath>
#include <optional>

#include "common/numbers.h"
#include "opdev/tensor.h"
#include "soft_npu/operator.h"

namespace cann {

// Nothing for a null handle. It fails for a finite value that float32 cannot hold.
inline std::optional<float> optional_float(const aclScalar* handle, const char* name) {
  if (handle == nullptr) return std::nullopt;
  const void* data;
  aclDataType dtype;
  require(softNpuReadScalar(handle, &data, &dtype), kInvalid, name, " was destroyed");
  const auto read = [&](auto value) {
    std::memcpy(&value, data, sizeof value);
    return value;
  };
  switch (dtype) {
    case ACL_FLOAT:
      return read(float{});
    case ACL_INT32:
      return static_cast<float>(read(int32_t{}));
    case ACL_INT64:
      return static_cast<float>(read(int64_t{}));
    case ACL_BOOL:
      return read(uint8_t{}) != 0;
    case ACL_DOUBLE: {
      const double value = read(double{});
      require(!std::isfinite(value) || std::fabs(value) <= kMaxFloat, kInvalid, name, " is ", value,
              ", which float32 cannot hold");
      return static_cast<float>(value);
    }
    default:
      fail(kInvalid, name, " has dtype ", TypeName{dtype},
           ", but it must be float32, float64, int32, int64 or bool");
  }
}

}  // namespace cann
