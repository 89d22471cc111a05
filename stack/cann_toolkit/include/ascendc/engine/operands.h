// The plain values that the templates of api/ hand to the engine, libsoft_npu_ascendc.so.
// A change to any header of this folder needs a new SOFT_NPU_ASCENDC_ABI_VERSION.
#pragma once

#include <cstddef>
#include <cstdint>

#include "acl/acl_base.h"

namespace softnpu {

inline constexpr int kBlockBytes = 32;
inline constexpr int kRepeatBytes = 256;

// A line of the kernel's source.
struct Site {
  constexpr Site() = default;
  constexpr explicit Site(const char* in, int at) : file(in), line(at) {}

  const char* file = nullptr;
  int line = 0;
};

// As a default argument, this is the caller's line. It needs no debug information.
constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  return Site(file, line);
}

// A call of the API, as findings name it.
struct Caller {
  const char* name = nullptr;
  Site site;
};

// A place in the unified buffer (UB), with the bounds of the buffer that it came from.
struct Local {
  uint8_t* address = nullptr;
  uint8_t* begin = nullptr;
  uint8_t* end = nullptr;
  int32_t queue = -1;  // The queue that lent the buffer, if one did.
  uint16_t slot = 0;   // Which of that queue's buffers it is.
  uint16_t lease = 0;  // How often the buffer had been freed when it was lent.
};

// A place in global memory (GM). `base` is what SetGlobalBuffer got, and tells the allocation.
struct Global {
  uint8_t* address = nullptr;
  uint8_t* base = nullptr;
};

enum class Pipe : uint8_t { kScalar, kVector, kIn, kOut, kAll };  // S, V, MTE2, MTE3

// An operand of a vector call: a tensor with its strides in blocks, or a scalar.
struct Operand {
  Local local;
  aclDataType type = ACL_DT_UNDEFINED;
  uint32_t block_stride = 1;
  uint32_t repeat_stride = 8;
  bool is_scalar = false;
  uint64_t scalar = 0;  // Its bits.
};

// The elements that a vector call works on.
struct Lanes {
  enum Kind : uint8_t {
    kCount,   // The first `low`, densely.
    kLength,  // The first `low` of each repeat.
    kBits,    // Those of each repeat whose bits are set in `low` and `high`.
    kKept,    // What the mask register says.
  };
  Kind kind = kCount;
  uint64_t low = 0, high = 0;
  int64_t repeats = 0;
};

}  // namespace softnpu
