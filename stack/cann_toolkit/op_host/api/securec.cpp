#include "host_api/securec.h"

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

namespace {

int print(char* target, size_t capacity, const char* format, va_list arguments) {
  const int length = std::vsnprintf(target, capacity, format, arguments);
  return static_cast<size_t>(length) < capacity ? length : -1;
}

}  // namespace

errno_t memset_s(void* target, size_t capacity, int byte, size_t count) {
  if (target == nullptr) return EINVAL;
  if (count > capacity) return ERANGE;
  std::memset(target, byte, count);
  return EOK;
}

errno_t memcpy_s(void* target, size_t capacity, const void* source, size_t count) {
  if (target == nullptr || source == nullptr) return EINVAL;
  if (count > capacity) return ERANGE;
  std::memmove(target, source, count);
  return EOK;
}

errno_t strcpy_s(char* target, size_t capacity, const char* source) {
  return source ? memcpy_s(target, capacity, source, std::strlen(source) + 1) : EINVAL;
}

errno_t strcat_s(char* target, size_t capacity, const char* source) {
  if (target == nullptr) return EINVAL;
  const size_t used = strnlen(target, capacity);
  return strcpy_s(target + used, capacity - used, source);
}

int sprintf_s(char* target, size_t capacity, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = print(target, capacity, format, arguments);
  va_end(arguments);
  return length;
}

int snprintf_s(char* target, size_t capacity, size_t most, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = print(target, std::min(capacity, most + 1), format, arguments);
  va_end(arguments);
  return length;
}
