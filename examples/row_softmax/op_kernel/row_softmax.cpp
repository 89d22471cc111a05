// y = softmax(scale * x) along the last dimension. The cores take the rows in turn.
#include "kernel_operator.h"

using namespace AscendC;

// GetValue is scalar code that reads what the vector unit wrote. Automatic sync orders the two.
__aicore__ inline void SoftmaxOfRow(const LocalTensor<float>& out, const LocalTensor<float>& in,
                                    const LocalTensor<float>& work, float scale, int32_t width) {
  Muls(out, in, scale, width);
  ReduceMax(in, out, work, width);
  // Less the maximum, no exponential overflows.
  Adds(out, out, -in.GetValue(0), width);
  Exp(out, out, width);
  ReduceSum(in, out, work, width);
  Muls(out, out, 1.0f / in.GetValue(0), width);
}

extern "C" __global__ __aicore__ void row_softmax(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                  GM_ADDR tilingData) {
  GET_TILING_DATA(tiling, tilingData);
  GlobalTensor<float> source, target;
  source.SetGlobalBuffer((__gm__ float*)x);
  target.SetGlobalBuffer((__gm__ float*)y);

  const uint32_t bytes = tiling.width * sizeof(float);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> inputs;
  TQue<TPosition::VECOUT, 1> outputs;
  TBuf<TPosition::VECCALC> work;
  pipe.InitBuffer(inputs, 2, bytes);
  pipe.InitBuffer(outputs, 2, bytes);
  pipe.InitBuffer(work, bytes);

  const DataCopyExtParams oneRow{1, bytes, 0, 0, 0};
  for (uint64_t row = GetBlockIdx(); row < tiling.rows; row += GetBlockNum()) {
    LocalTensor<float> in = inputs.AllocTensor<float>();
    DataCopyPad(in, source[row * tiling.width], oneRow,
                DataCopyPadExtParams<float>{false, 0, 0, 0});
    inputs.EnQue(in);
    in = inputs.DeQue<float>();

    LocalTensor<float> out = outputs.AllocTensor<float>();
    SoftmaxOfRow(out, in, work.Get<float>(), tiling.scale, tiling.width);
    inputs.FreeTensor(in);
    outputs.EnQue(out);
    out = outputs.DeQue<float>();

    DataCopyPad(target[row * tiling.width], out, oneRow);
    outputs.FreeTensor(out);
  }
}
