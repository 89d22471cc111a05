// CASE(name, body) makes a kernel that tests/ascend_c/_cases.py can run. The body sees the tensors
// a, b and d in UB, the memory xg (a's) and yg (d's) in GM, and the integers p[0] to p[11].
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kBytes = 8192;

struct Parameters {
  int64_t values[12];
};

template <class To, class From>
struct Operands {
  Operands(GM_ADDR x, GM_ADDR other, GM_ADDR y) {
    a = load(x).template ReinterpretCast<From>();
    b = load(other).template ReinterpretCast<From>();
    d = load(y).template ReinterpretCast<To>();
    xg.SetGlobalBuffer(reinterpret_cast<From*>(x));
    yg.SetGlobalBuffer(reinterpret_cast<To*>(y));
    PipeBarrier<PIPE_ALL>();
  }

  LocalTensor<uint8_t> load(GM_ADDR from) {
    TBuf<> buffer;
    pipe.InitBuffer(buffer, kBytes);
    GlobalTensor<uint8_t> global;
    global.SetGlobalBuffer(from);
    DataCopy(buffer.Get<uint8_t>(), global, kBytes);
    return buffer.Get<uint8_t>();
  }

  template <class T>
  LocalTensor<T> spare() {
    TBuf<> buffer;
    pipe.InitBuffer(buffer, kBytes);
    return buffer.Get<T>();
  }

  void finish() {
    PipeBarrier<PIPE_ALL>();
    if (stores_d) DataCopy(yg.template ReinterpretCast<uint8_t>(), bytes(d), kBytes);
  }

  template <class T>
  static LocalTensor<uint8_t> bytes(const LocalTensor<T>& tensor) {
    return tensor.template ReinterpretCast<uint8_t>();
  }
  template <class T>
  static T* raw(const LocalTensor<T>& tensor) {
    return reinterpret_cast<T*>(tensor.GetPhyAddr());
  }

  TPipe pipe;
  LocalTensor<From> a, b;
  LocalTensor<To> d;
  GlobalTensor<From> xg;
  GlobalTensor<To> yg;
  bool stores_d = true;
};

template <class Case>
__global__ __aicore__ void run_case(GM_ADDR x, GM_ADDR other, GM_ADDR y, Parameters parameters) {
  Case operands(x, other, y);
  operands.run(parameters.values);
  operands.finish();
}

#define CASE(name, To, From, ...)                                                           \
  struct Case_##name : Operands<To, From> {                                                 \
    using T = From;                                                                         \
    using Operands::Operands;                                                               \
    void run(const int64_t* p) { __VA_ARGS__; }                                             \
  };                                                                                        \
  extern "C" const char* case_##name(GM_ADDR x, GM_ADDR other, GM_ADDR y, Parameters* p) {  \
    aclrtSetDevice(0);                                                                      \
    run_case<Case_##name><<<1, nullptr, nullptr>>>(x, other, y, *p);                        \
    return aclrtSynchronizeStream(nullptr) == ACL_SUCCESS ? nullptr : aclGetRecentErrMsg(); \
  }
