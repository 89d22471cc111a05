// Launches the kernel of scale.h in the way that a macro names, and prints the last core's values.
#include <cstdio>

#include "acl/acl.h"

#if defined(WITH_FUNCTION)
#include "aclrtlaunch_scale_by.h"
struct Factor {
  float value;
};
#elif defined(WITH_DEBUGGER)
#include "scale.cpp"
#include "tikicpulib.h"
#else
#include "scale.h"
namespace mine {
template <int kTimes>
__global__ __aicore__ void scale_by(GM_ADDR x, GM_ADDR y, Factor factor) {
  scale(x, y, factor.value * kTimes);
}
}  // namespace mine
#endif

constexpr int kCores = 40, kCount = 8 * kCores, kBytes = kCount * sizeof(float);

int main() {
  Factor factor{1.5f};
#ifdef WITH_DEBUGGER
  auto *x = (float*)AscendC::GmAlloc(kBytes), *y = (float*)AscendC::GmAlloc(kBytes);
  for (int i = 0; i < kCount; ++i) x[i] = i;
  AscendC::SetKernelMode(KernelMode::AIV_MODE);
  ICPU_SET_TILING_KEY(7);
  ICPU_RUN_KF(scale_by, kCores, (uint8_t*)x, (uint8_t*)y, Factor{-factor.value}, 2);
  const float* values = y;
#else
  float values[kCount];
  for (int i = 0; i < kCount; ++i) values[i] = i;
  void *x, *y;
  aclrtStream stream;
  if (aclInit(nullptr) || aclrtSetDevice(0) || aclrtCreateStream(&stream)) return 2;
  aclrtMalloc(&x, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMalloc(&y, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
  aclrtMemcpy(x, kBytes, values, kBytes, ACL_MEMCPY_HOST_TO_DEVICE);
#ifdef WITH_FUNCTION
  if (ACLRT_LAUNCH_KERNEL(scale_by)(kCores, stream, x, y, &factor, 2)) return 3;
#else
  // clang-format off
  mine::scale_by<(3 > 2) + 1><<<kCores, nullptr, stream>>>((uint8_t*)x, (uint8_t*)y, factor);
  // clang-format on
#endif
  if (aclrtSynchronizeStream(stream)) return 3;
  aclrtMemcpy(values, kBytes, y, kBytes, ACL_MEMCPY_DEVICE_TO_HOST);
#endif
  std::printf("%g %g\n", values[kCount - 8], values[kCount - 1]);
}
