// Statuses, element types and formats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#define SOFT_NPU_HOST_API __attribute__((visibility("default")))

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

using graphStatus = uint32_t;
using Status = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649, GRAPH_PARAM_OUT_OF_RANGE = 50331652;
constexpr graphStatus GRAPH_NULL_PTR = 50331653;
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF;

constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;

// clang-format off
// The values are aclDataType's.
#define SOFT_NPU_DATA_TYPES(X)                                                                   \
  X(FLOAT, 0) X(FLOAT16, 1) X(INT8, 2) X(INT32, 3) X(UINT8, 4) X(INT16, 6) X(UINT16, 7)          \
  X(UINT32, 8) X(INT64, 9) X(UINT64, 10) X(DOUBLE, 11) X(BOOL, 12) X(STRING, 13)                 \
  X(COMPLEX64, 16) X(COMPLEX128, 17) X(QINT8, 18) X(QINT16, 19) X(QINT32, 20) X(QUINT8, 21)      \
  X(QUINT16, 22) X(RESOURCE, 23) X(VARIANT, 26) X(BF16, 27) X(UNDEFINED, 28) X(INT4, 29)         \
  X(UINT1, 30) X(INT2, 31) X(UINT2, 32) X(COMPLEX32, 33) X(HIFLOAT8, 34) X(FLOAT8_E5M2, 35)      \
  X(FLOAT8_E4M3FN, 36) X(FLOAT8_E8M0, 37) X(FLOAT6_E3M2, 38) X(FLOAT6_E2M3, 39)                  \
  X(FLOAT4_E2M1, 40) X(FLOAT4_E1M2, 41)

// The values are aclFormat's.
#define SOFT_NPU_FORMATS(X)                                                                      \
  X(NCHW, 0) X(NHWC, 1) X(ND, 2) X(NC1HWC0, 3) X(FRACTAL_Z, 4) X(NC1HWC0_C04, 12)                \
  X(FRACTAL_Z_C04, 13) X(CHWN, 14) X(HWCN, 16) X(C1HWNCoC0, 25) X(NDHWC, 27) X(FRACTAL_NZ, 29)   \
  X(NCDHW, 30) X(DHWCN, 31) X(NDC1HWC0, 32) X(FRACTAL_Z_3D, 33) X(CN, 34) X(NC, 35) X(DHWNC, 36) \
  X(RESERVED, 40) X(ALL, 41) X(NULL, 42) X(NCL, 47) X(FRACTAL_NZ_C0_16, 50)                      \
  X(FRACTAL_NZ_C0_32, 51)
// clang-format on

#define SOFT_NPU_ENUMERATOR(name, value) DT_##name = value,
enum DataType { SOFT_NPU_DATA_TYPES(SOFT_NPU_ENUMERATOR) DT_MAX };
#undef SOFT_NPU_ENUMERATOR

#define SOFT_NPU_ENUMERATOR(name, value) FORMAT_##name = value,
enum Format { SOFT_NPU_FORMATS(SOFT_NPU_ENUMERATOR) FORMAT_END };
#undef SOFT_NPU_ENUMERATOR

// The size of a type narrower than a byte is given as this plus its bits.
constexpr int kDataTypeSizeBitOffset = 1000;

// -1 for a type with no fixed size.
SOFT_NPU_HOST_API int GetSizeByDataType(DataType type);
SOFT_NPU_HOST_API int64_t GetSizeInBytes(int64_t count, DataType type);
SOFT_NPU_HOST_API const char* GetFormatName(Format format);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

class AscendString {
 public:
  AscendString(const char* text = "") : text_(text ? text : "") {}
  const char* GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }
  bool operator==(const AscendString& other) const { return text_ == other.text_; }
  bool operator!=(const AscendString& other) const { return text_ != other.text_; }

 private:
  std::string text_;
};

struct SOFT_NPU_HOST_API TypeUtils {
  static bool GetDataTypeLength(DataType type, uint32_t& length);
  static std::string DataTypeToSerialString(DataType type);
  static std::string FormatToSerialString(Format format);
  static AscendString DataTypeToAscendString(DataType type);
  static AscendString FormatToAscendString(Format format);
};

}  // namespace ge
