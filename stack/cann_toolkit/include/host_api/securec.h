// The bounds-checked C functions that hosts use.
#pragma once

#include "types.h"

using errno_t = int;
#define EOK 0

// Each gives EOK, or writes nothing and gives an error number.
SOFT_NPU_HOST_API errno_t memset_s(void* target, size_t capacity, int byte, size_t count);
SOFT_NPU_HOST_API errno_t memcpy_s(void* target, size_t capacity, const void* source, size_t count);
SOFT_NPU_HOST_API errno_t strcpy_s(char* target, size_t capacity, const char* source);
SOFT_NPU_HOST_API errno_t strcat_s(char* target, size_t capacity, const char* source);

// Each gives the length, or -1 if the text was cut short.
SOFT_NPU_HOST_API int sprintf_s(char* target, size_t capacity, const char* format, ...);
SOFT_NPU_HOST_API int snprintf_s(char* target, size_t capacity, size_t most, const char* format,
                                 ...);
