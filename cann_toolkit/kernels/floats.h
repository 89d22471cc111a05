// Dense values of any float type, so that a shared kernel need not be a template.
#pragma once

#include "simd/loop.h"

namespace cann::CANN_ISA {

struct Floats {
  Floats(const float* values) : data(values), dtype(ACL_FLOAT) {}
  Floats(const Half* values) : data(values), dtype(ACL_FLOAT16) {}
  Floats(const BFloat16* values) : data(values), dtype(ACL_BF16) {}

  int element_size() const { return dtype == ACL_FLOAT ? 4 : 2; }

  // Calls body with the typed pointer.
  template <class F>
  CANN_INLINE void visit(F body) const {
    with_float_type(dtype, [&](auto type) { body(static_cast<const decltype(type)*>(data)); });
  }

  const void* data;
  aclDataType dtype;
};

// Starts to fetch what lies so many bytes further on, which need not be valid memory.
CANN_INLINE void prefetch(const void* from, int64_t bytes) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(from) + bytes));
}

}  // namespace cann::CANN_ISA
