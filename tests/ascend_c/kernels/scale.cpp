#include "scale.h"

extern "C" __global__ __aicore__ void scale_by(GM_ADDR x, GM_ADDR y, Factor factor,
                                               uint32_t times) {
  scale(x, y, factor.value * times * (TILING_KEY_IS(7) ? -1 : 1));
}
