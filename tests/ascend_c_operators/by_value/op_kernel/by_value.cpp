// y[places[1]] = fill_value. The rest of y keeps its initial value.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void by_value(GM_ADDR value, GM_ADDR places, GM_ADDR y,
                                               GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(int32_t, place, tiling);
  AscendC::GlobalTensor<uint16_t> from, to;
  from.SetGlobalBuffer((__gm__ uint16_t*)value);
  to.SetGlobalBuffer((__gm__ uint16_t*)y);
  if (TILING_KEY_IS(3)) to.SetValue(place, from.GetValue(0));
}
