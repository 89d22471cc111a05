// Filling, copying and rearranging within UB.
#pragma once

#include "../engine/library.h"
#include "lanes.h"

namespace AscendC {

template <class T>
void Duplicate(const LocalTensor<T>& dst, softnpu::Exactly<T> value, int32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Duplicate", site}, {Op::kCopy}, {operand(dst), scalar(value)}, first(count));
}
template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, softnpu::Exactly<T> value, softnpu::Mask mask,
               uint8_t repeats, uint16_t block_stride, uint8_t repeat_stride, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Duplicate", site}, {Op::kCopy},
        {operand(dst, block_stride, repeat_stride), scalar(value)}, mask.times<isSetMask>(repeats));
}
// From the first element of a tensor.
template <class T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, SOFT_NPU_SITE) {
  softnpu::copy_view({"Duplicate", site}, dst.place(), src.place(), sizeof(T), {1, {count}, {0}});
}

struct CopyRepeatParams {
  uint16_t dstStride = 1, srcStride = 1, dstRepeatSize = 8, srcRepeatSize = 8;
};

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, softnpu::Mask mask, uint8_t repeats,
          const CopyRepeatParams& strides, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Copy", site}, {Op::kCopy},
        {operand(dst, strides.dstStride, strides.dstRepeatSize),
         operand(src, strides.srcStride, strides.srcRepeatSize)},
        mask.times<isSetMask>(repeats));
}
template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  apply({"Copy", site}, {Op::kCopy}, {operand(dst), operand(src)}, first(count));
}

struct BrcbRepeatParams {
  uint16_t dstBlkStride = 1, dstRepStride = 8;
};

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeats,
          const BrcbRepeatParams& strides, SOFT_NPU_SITE) {
  using namespace softnpu;
  fill_blocks({"Brcb", site}, operand(dst, strides.dstBlkStride, strides.dstRepStride), src.place(),
              repeats);
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, softnpu::Exactly<T> start, uint32_t count,
                    SOFT_NPU_SITE) {
  using namespace softnpu;
  progression({"CreateVecIndex", site}, operand(dst), scalar(start), scalar(T(1)), first(count));
}
template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, softnpu::Exactly<T> start, softnpu::Mask mask,
                    uint8_t repeats, uint16_t block_stride, uint8_t repeat_stride, SOFT_NPU_SITE) {
  using namespace softnpu;
  progression({"CreateVecIndex", site}, operand(dst, block_stride, repeat_stride), scalar(start),
              scalar(T(1)), mask.times(repeats));
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  gather({"Gather", site}, operand(dst), src.place(), offsets.place(), base, first(count));
}
template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& offsets, uint32_t base, softnpu::Mask mask,
            uint8_t repeats, uint16_t repeat_stride, SOFT_NPU_SITE) {
  using namespace softnpu;
  gather({"Gather", site}, operand(dst, 1, repeat_stride), src.place(), offsets.place(), base,
         mask.times(repeats));
}

template <class T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offsets, uint32_t base, uint32_t count, SOFT_NPU_SITE) {
  using namespace softnpu;
  scatter({"Scatter", site}, dst.place(), operand(src), offsets.place(), base, first(count));
}

struct GatherRepeatParams {
  uint8_t dstBlkStride = 1;
  uint16_t dstRepStride = 8;
};

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offsets, uint8_t repeats,
             const GatherRepeatParams& strides, SOFT_NPU_SITE) {
  using namespace softnpu;
  gather_blocks({"Gatherb", site}, operand(dst, strides.dstBlkStride, strides.dstRepStride),
                src.place(), offsets.place(), repeats);
}

struct GatherMaskParams {
  uint8_t src0BlockStride = 1;
  uint16_t repeatTimes = 0, src0RepeatStride = 8;
  uint8_t src1RepeatStride = 8;
};

template <class T, class U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& pattern,
                bool counts, uint32_t mask, const GatherMaskParams& params, uint64_t& kept,
                SOFT_NPU_SITE) {
  using namespace softnpu;
  kept = compress({"GatherMask", site}, dst.place(),
                  operand(src, params.src0BlockStride, params.src0RepeatStride),
                  {pattern.place(), ACL_UINT1, 1, params.src1RepeatStride},
                  counts ? mask : kRepeatBytes / sizeof(T), params.repeatTimes);
}
template <class T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counts,
                uint32_t mask, const GatherMaskParams& params, uint64_t& kept, SOFT_NPU_SITE) {
  using namespace softnpu;
  kept = compress({"GatherMask", site}, dst.place(),
                  operand(src, params.src0BlockStride, params.src0RepeatStride), scalar(pattern),
                  counts ? mask : kRepeatBytes / sizeof(T), params.repeatTimes);
}

struct TransDataTo5HDParams {
  bool dstHighHalf = false, srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0, srcRepStride = 0;
};

}  // namespace AscendC

namespace softnpu {

template <class T>
Local block_of(const AscendC::LocalTensor<T>& tensor) {
  return tensor.place();
}
inline Local block_of(const void* address) { return buffer_around(address); }
inline Local block_of(uint64_t address) { return buffer_around(reinterpret_cast<void*>(address)); }

template <class T, class Block>
void transpose_lists(Site site, const Block* to, const Block* from,
                     const AscendC::TransDataTo5HDParams& params) {
  BlockTranspose transpose{{},
                           {},
                           sizeof(T),
                           params.dstHighHalf,
                           params.srcHighHalf,
                           params.repeatTimes,
                           params.dstRepStride,
                           params.srcRepStride};
  for (int i = 0; i < BlockTranspose::kBlocks; ++i) {
    transpose.to[i] = block_of(to[i]);
    transpose.from[i] = block_of(from[i]);
  }
  transpose_blocks({"TransDataTo5HD", site}, transpose);
}

}  // namespace softnpu

namespace AscendC {

template <class T>
void TransDataTo5HD(const LocalTensor<T>* dst, const LocalTensor<T>* src,
                    const TransDataTo5HDParams& params, SOFT_NPU_SITE) {
  softnpu::transpose_lists<T>(site, dst, src, params);
}
template <class T>
void TransDataTo5HD(const uint64_t* dst, const uint64_t* src, const TransDataTo5HDParams& params,
                    SOFT_NPU_SITE) {
  softnpu::transpose_lists<T>(site, dst, src, params);
}
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params, SOFT_NPU_SITE) {
  TransDataTo5HD<T>(&dst({0, site}), &src({0, site}), params, site);
}

#define SOFT_NPU_INTERLEAVE(Name, undo)                                                            \
  template <class T>                                                                               \
  void Name(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,    \
            const LocalTensor<T>& src1, int32_t count, SOFT_NPU_SITE) {                            \
    softnpu::interleave({#Name, site}, {dst0.place(), dst1.place()}, {src0.place(), src1.place()}, \
                        sizeof(T), count, undo);                                                   \
  }
SOFT_NPU_INTERLEAVE(Interleave, false)
SOFT_NPU_INTERLEAVE(DeInterleave, true)
#undef SOFT_NPU_INTERLEAVE

template <class T>
void DeInterleave(const LocalTensor<T>& even, const LocalTensor<T>& odd, const LocalTensor<T>& src,
                  int32_t count, SOFT_NPU_SITE) {
  DeInterleave(even, odd, src, src[count / 2], count / 2, site);
}

// One dense matrix of 16 by 16.
template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, SOFT_NPU_SITE) {
  softnpu::copy_view({"Transpose", site}, dst.place(), src.place(), sizeof(T),
                     {2, {16, 16}, {1, 16}});
}

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW,
};
struct TransposeParamsExt {
  uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<uint8_t>& /*work*/, const TransposeParamsExt& params,
               SOFT_NPU_SITE) {
  if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) return Transpose(dst, src, site);
  const int64_t pixels = int64_t{params.hSize} * params.wSize;
  const bool channels_first = params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC;
  const int64_t rows = channels_first ? params.cSize : pixels;
  const int64_t columns = channels_first ? pixels : params.cSize;
  softnpu::copy_view({"Transpose", site}, dst.place(), src.place(), sizeof(T),
                     {3, {params.nSize, columns, rows}, {rows * columns, 1, columns}});
}

}  // namespace AscendC
