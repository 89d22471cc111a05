#include "host_api/types.h"

#include "common/data_type.h"

namespace ge {

int GetSizeByDataType(DataType type) {
  const int bits = cann::data_type_info(type).bits;
  if (bits == 0) return -1;
  return bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t GetSizeInBytes(int64_t count, DataType type) {
  const int bits = cann::data_type_info(type).bits;
  return bits == 0 || count < 0 ? -1 : (count * bits + 7) / 8;
}

const char* GetFormatName(Format format) {
#define NAME_OF(name, value) \
  if (format == value) return #name;
  SOFT_NPU_FORMATS(NAME_OF)
#undef NAME_OF
  return "UNKNOWN";
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t& length) {
  const int size = GetSizeByDataType(type);
  if (size > 0) length = size;
  return size > 0;
}

std::string TypeUtils::DataTypeToSerialString(DataType type) {
#define NAME_OF(name, value) \
  if (type == value) return "DT_" #name;
  SOFT_NPU_DATA_TYPES(NAME_OF)
#undef NAME_OF
  return "UNDEFINED";
}

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }

AscendString TypeUtils::DataTypeToAscendString(DataType type) {
  return DataTypeToSerialString(type).c_str();
}

AscendString TypeUtils::FormatToAscendString(Format format) { return GetFormatName(format); }

}  // namespace ge
