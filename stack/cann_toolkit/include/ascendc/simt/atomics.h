// Atomic updates through a raw pointer. Each returns the old value.
#pragma once

#include "../api/numbers.h"

namespace softnpu {

template <class T, class F>
std::remove_cv_t<T> update_atomically(T* address, F new_value) {
  using Plain = std::remove_cv_t<T>;
  auto* place = const_cast<Plain*>(address);
  Plain old, updated;
  __atomic_load(place, &old, __ATOMIC_RELAXED);
  do {
    updated = static_cast<Plain>(new_value(old));
  } while (
      !__atomic_compare_exchange(place, &old, &updated, true, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
  return old;
}

}  // namespace softnpu

#define SOFT_NPU_ATOMIC(c_name, Name, formula)                                     \
  template <class T>                                                               \
  std::remove_cv_t<T> c_name(T* address, std::remove_cv_t<T> value) {              \
    return softnpu::update_atomically(address, [&](auto old) { return formula; }); \
  }                                                                                \
  namespace AscendC {                                                              \
  template <class T>                                                               \
  std::remove_cv_t<T> Name(T* address, std::remove_cv_t<T> value) {                \
    return c_name(address, value);                                                 \
  }                                                                                \
  namespace Simt {                                                                 \
  using AscendC::Name;                                                             \
  }                                                                                \
  }
SOFT_NPU_ATOMIC(asc_atomic_add, AtomicAdd, (old + value))
SOFT_NPU_ATOMIC(asc_atomic_sub, AtomicSub, (old - value))
SOFT_NPU_ATOMIC(asc_atomic_max, AtomicMax, (old < value ? value : old))
SOFT_NPU_ATOMIC(asc_atomic_min, AtomicMin, (value < old ? value : old))
SOFT_NPU_ATOMIC(asc_atomic_and, AtomicAnd, (old & value))
SOFT_NPU_ATOMIC(asc_atomic_or, AtomicOr, (old | value))
SOFT_NPU_ATOMIC(asc_atomic_xor, AtomicXor, (old ^ value))
SOFT_NPU_ATOMIC(asc_atomic_exch, AtomicExch, (static_cast<decltype(old)>(value)))
SOFT_NPU_ATOMIC(asc_atomic_inc, AtomicInc, (old >= value ? 0 : old + 1))
SOFT_NPU_ATOMIC(asc_atomic_dec, AtomicDec, (old == 0 || old > value ? value : old - 1))
#undef SOFT_NPU_ATOMIC

template <class T>
std::remove_cv_t<T> asc_atomic_cas(T* address, std::remove_cv_t<T> expected,
                                   std::remove_cv_t<T> value) {
  return softnpu::update_atomically(address,
                                    [&](auto old) { return old == expected ? value : old; });
}

namespace AscendC {

template <class T>
std::remove_cv_t<T> AtomicCas(T* address, std::remove_cv_t<T> expected, std::remove_cv_t<T> value) {
  return asc_atomic_cas(address, expected, value);
}

namespace Simt {
using AscendC::AtomicCas;
}  // namespace Simt

}  // namespace AscendC
