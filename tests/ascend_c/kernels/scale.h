// Each core multiplies its eight values. After SyncAll it adds those of the next core.
#pragma once

#include "kernel_operator.h"

struct Factor {
  float value;
};

__aicore__ inline void scale(GM_ADDR x, GM_ADDR y, float factor) {
  using namespace AscendC;
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 64);
  const LocalTensor<float> own = buffer.Get<float>(), next = own[8];
  GlobalTensor<float> xg, yg;
  xg.SetGlobalBuffer((__gm__ float*)x);
  yg.SetGlobalBuffer((__gm__ float*)y);
  const int64_t core = GetBlockIdx();
  DataCopy(own, xg[8 * core], 8);
  PipeBarrier<PIPE_ALL>();
  Muls(own, own, factor, 8);  // BREAK
  PipeBarrier<PIPE_ALL>();
  DataCopy(xg[8 * core], own, 8);
#ifndef RACY
  SyncAll();
#endif
  DataCopy(next, xg[(core + 1) % GetBlockNum() * 8], 8);  // RACE
  PipeBarrier<PIPE_ALL>();
  Add(own, own, next, 8);
  PipeBarrier<PIPE_ALL>();
  DataCopy(yg[8 * core], own, 8);
}
