// y = factor * x + bias[0] + the first element of each extra, reversed if `flip`. state[0] += gain.
#include "kernel_operator.h"
#include "probe_key.h"

template <class T>
AscendC::GlobalTensor<T> Over(GM_ADDR address) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer((__gm__ T*)address);
  return tensor;
}

#if __NPU_ARCH__ == 1001
__global__ __aicore__ void probe(GM_ADDR not_the_one_to_call) {}
#else
template <typename T, int factor, bool flip>
__global__ __aicore__ void probe(GM_ADDR x, GM_ADDR bias, GM_ADDR extras, GM_ADDR state,
                                 GM_ADDR length, GM_ADDR y, GM_ADDR stateOut, GM_ADDR notes,
                                 GM_ADDR workspace, GM_ADDR tilingData) {
  GET_TILING_DATA(tiling, tilingData);
  AscendC::ListTensorDesc list(extras);
  T offset = bias ? Over<DTYPE_BIAS>(bias).GetValue(0) : 0;
  for (uint32_t i = 0; i < list.GetSize(); ++i)
    offset += Over<T>((GM_ADDR)list.GetDataPtr<T>(i)).GetValue(0);
  for (int64_t i = 0; i < tiling.count; ++i) {
    Over<T>(y).SetValue(i, factor * Over<T>(x).GetValue(flip ? tiling.count - 1 - i : i) + offset);
  }
  Over<float>(stateOut).SetValue(0, Over<float>(state).GetValue(0) + tiling.gain);

  const auto scratch = Over<int64_t>(AscendC::GetUserWorkspace(workspace));
  scratch.SetValue(0, tiling.marks.tag);
  Over<int64_t>(notes).SetValue(0, scratch.GetValue(0));
  for (int i = 0; i < 2; ++i) Over<int64_t>(notes).SetValue(1 + i, tiling.marks.values[i]);
}
#endif
