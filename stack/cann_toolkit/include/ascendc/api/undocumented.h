// Names that CANN's manual does not give, but that its headers let kernels see and some kernels
// use.
#pragma once

#include "copies.h"
#include "movement.h"

namespace AscendC {

inline constexpr uint32_t TWO = 2, THREE = 3, FOUR = 4, EIGHT = 8, SIXTEEN = 16;
inline constexpr uint32_t ONE_BLOCK_SIZE = 32;
inline constexpr int32_t BRCB_BROADCAST_NUMBER = 8;
inline constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
inline constexpr uint32_t F32_INF = 0x7F800000, F32_NEG_INF = 0xFF800000;

template <class T>
void DataCopyPadGm2UBImpl(T* dst, const T* src, const DataCopyExtParams& params,
                          const DataCopyPadExtParams<T>& pad, SOFT_NPU_SITE) {
  GlobalTensor<T> from;
  from.SetGlobalBuffer(src);
  DataCopyPad(LocalTensor<T>(softnpu::buffer_around(dst)), from, params, pad, site);
}
template <class T>
void DataCopyPadUB2GMImpl(T* dst, const T* src, const DataCopyExtParams& params, SOFT_NPU_SITE) {
  GlobalTensor<T> to;
  to.SetGlobalBuffer(dst);
  DataCopyPad(to, LocalTensor<T>(softnpu::buffer_around(src)), params, site);
}

template <class T>
void TransDataTo5HDImpl(T* const* dst, T* const* src, const TransDataTo5HDParams& params,
                        SOFT_NPU_SITE) {
  softnpu::transpose_lists<T>(site, dst, src, params);
}

}  // namespace AscendC
