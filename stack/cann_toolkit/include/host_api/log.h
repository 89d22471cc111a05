// Logging. The errors that a failed function logged become the message of the call. The other
// levels go to stderr if ASCEND_GLOBAL_LOG_LEVEL asks for them.
#pragma once

#include <type_traits>

#include "types.h"

namespace softnpu::host {

enum LogLevel { kDebug, kInfo, kWarning, kError };

SOFT_NPU_HOST_API bool is_logged(LogLevel level);
SOFT_NPU_HOST_API void log(LogLevel level, const char* format = "", ...);

// A part of a message, which hosts give as any kind of string or as a number.
struct Text {
  Text(const char* text) : value(text ? text : "null") {}
  Text(const std::string& text) : value(text) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Text(T number) : value(std::to_string(number)) {}
  std::string value;
};

// "`name` has `property` `got`, but ..."
SOFT_NPU_HOST_API void log_unwanted(const char* property, Text name, Text got, Text wanted);
SOFT_NPU_HOST_API void log_invalid(const char* property, Text name, Text got, Text reason);

}  // namespace softnpu::host

// `who` is a name or a context. It is not needed, since each message starts with the operator.
#define SOFT_NPU_LOG(level, who, ...)                              \
  do {                                                             \
    if (::softnpu::host::is_logged(::softnpu::host::level)) {      \
      ::softnpu::host::log(::softnpu::host::level, ##__VA_ARGS__); \
    }                                                              \
  } while (0)

#define OP_LOGD(...) SOFT_NPU_LOG(kDebug, __VA_ARGS__)
#define OP_LOGI(...) SOFT_NPU_LOG(kInfo, __VA_ARGS__)
#define OP_LOGW(...) SOFT_NPU_LOG(kWarning, __VA_ARGS__)
#define OP_LOGE(...) SOFT_NPU_LOG(kError, __VA_ARGS__)
#define D_OP_LOGD OP_LOGD
#define D_OP_LOGI OP_LOGI
#define D_OP_LOGW OP_LOGW
#define D_OP_LOGE OP_LOGE
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
#define REPORT_INNER_ERR_MSG(code, ...) SOFT_NPU_LOG(kError, code, __VA_ARGS__)

#define OP_CHECK_IF(failed, log, exit) \
  do {                                 \
    if (failed) {                      \
      log;                             \
      exit;                            \
    }                                  \
  } while (0)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)                          \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
              return ::ge::GRAPH_FAILED)

#ifndef unlikely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

// Each takes (who, name, got, wanted).
#define SOFT_NPU_UNWANTED(property, who, ...) ::softnpu::host::log_unwanted(property, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) SOFT_NPU_UNWANTED("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) SOFT_NPU_UNWANTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) SOFT_NPU_UNWANTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) SOFT_NPU_UNWANTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) SOFT_NPU_UNWANTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) SOFT_NPU_UNWANTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) SOFT_NPU_UNWANTED("strides", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) SOFT_NPU_UNWANTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) SOFT_NPU_UNWANTED("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_ATTR_SIZE OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE

// Each takes (who, name, got, reason).
#define SOFT_NPU_INVALID(property, who, ...) ::softnpu::host::log_invalid(property, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) SOFT_NPU_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) SOFT_NPU_INVALID("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) SOFT_NPU_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) SOFT_NPU_INVALID("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) SOFT_NPU_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) SOFT_NPU_INVALID("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) SOFT_NPU_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) SOFT_NPU_INVALID("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) SOFT_NPU_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) SOFT_NPU_INVALID("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) SOFT_NPU_INVALID("lengths", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) SOFT_NPU_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) SOFT_NPU_INVALID("values", __VA_ARGS__)

#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(who, got, name, where, reason) \
  SOFT_NPU_INVALID("value", who, name, got, reason)
#define OP_LOGE_WITH_INVALID_INPUT(who, name) \
  OP_LOGE(who, "%s is missing", ::softnpu::host::Text(name).value.c_str())
