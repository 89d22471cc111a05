// The checker on registers and on SIMT threads.
#define __NPU_ARCH__ 3510
#include "checked_launch.h"

using namespace AscendC;
using namespace AscendC::Reg;

namespace {

float* raw(const LocalTensor<float>& tensor) {
  return reinterpret_cast<float*>(tensor.GetPhyAddr());
}

void test_registers() {
  check([](Kernel& k) { k.buffer(TOTAL_UB_SIZE - 1280); });
  check([](Kernel& k) {  // A load may run into a buffer that is being filled.
    RegTensor<float> value;
    DataCopy(k.b, k.x, 64);
    LoadAlign(value, raw(k.a) + 32);
  });
  check([](Kernel& k) {
    RegTensor<float> value;
    DataCopy(k.a, k.x, 64);
    BLAMED("error: unsynchronised"), LoadAlign(value, raw(k.a));
  });
  check([](Kernel& k) {
    RegTensor<float> value;
    StoreAlign(raw(k.a) + 32, value, CreateMask<float, MaskPattern::H>());
    BLAMED("error: local-overflow"), StoreAlign(raw(k.a) + 32, value, CreateMask<float>());
  });
  check([](Kernel& k) {
    RegTensor<float> value;
    BLAMED("error: misaligned"), LoadAlign(value, raw(k.a) + 1);
  });
  check([](Kernel&) {
    RegTensor<float> value;
    BLAMED("error: local-overflow"), LoadAlign(value, static_cast<float*>(nullptr));
  });
  check([](Kernel& k) {  // The mask leaves out the last lane.
    RegTensor<float> value;
    uint32_t count = 7;
    StoreAlign(raw(k.a), value, UpdateMask<float>(count));
    order<HardEvent::V_MTE3>();
    BLAMED("error: uninitialised"), DataCopy(k.y, k.a, 8);
  });
}

// Each thread takes its neighbour's value, which is there only after the barrier.
void rotate(float* shared, float* y) {
  shared[threadIdx.x] = threadIdx.x;
  asc_syncthreads();
  y[blockIdx.x * 64 + threadIdx.x] = asc_reduce_add(1.0f) + shared[(threadIdx.x + 1) % blockDim.x];
}

void stop_one() {
  if (threadIdx.x == 5) BLAMED("error: trap"), Trap();
  asc_syncthreads();
}

void test_threads() {
  check([](Kernel& k) { asc_vf_call<rotate>(dim3(40), raw(k.a), y_memory); }, 3);
  for (int i = 0; i < 40; ++i) EXPECT(y_memory[128 + i] == (i < 32 ? 32 : 8) + (i + 1) % 40);
  check([](Kernel&) { asc_vf_call<stop_one>(dim3(16)); }, 2);
  check([](Kernel&) { BLAMED("error: unsupported"), asc_vf_call<stop_one>(dim3(64, 33)); });
  check([](Kernel&) { BLAMED("error: unsupported"), asc_syncthreads(); });
}

}  // namespace

int main() {
  EXPECT(aclInit(nullptr) == ACL_SUCCESS && aclrtSetDevice(0) == ACL_SUCCESS);
  softNpuSetChecks(true);
  test_registers();
  test_threads();
}
