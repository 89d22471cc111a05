// Devices, streams, events, memory and threads.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "device_tensor.h"
#include "soft_npu/host.h"

namespace {

uint32_t devices_with(const char* visible) {
  setenv("ASCEND_RT_VISIBLE_DEVICES", visible, 1);
  uint32_t count = 99;
  EXPECT(aclrtGetDeviceCount(&count) == 0);
  unsetenv("ASCEND_RT_VISIBLE_DEVICES");
  return count;
}

void test_devices() {
  EXPECT(devices_with("") == 0 && devices_with("1,3") == 2 && devices_with("0,1,x,2") == 2);
  EXPECT(devices_with("3,1") == 0 && devices_with("0,0") == 0 && devices_with("1,9,0") == 1);
  EXPECT(aclInit(nullptr) == ACL_ERROR_REPEAT_INITIALIZE);
  EXPECT(aclrtSetDevice(8) == ACL_ERROR_RT_INVALID_DEVICEID && last_error_has("deviceId is 8"));
  EXPECT(aclGetRecentErrMsg() == nullptr);
  EXPECT(std::strstr(aclrtGetSocName(), "Ascend950") != nullptr);
  std::thread([] {
    int32_t device;
    EXPECT(aclrtGetDevice(&device) == ACL_ERROR_RT_CONTEXT_NULL);
    EXPECT(aclrtSetDevice(3) == 0 && aclrtGetDevice(&device) == 0 && device == 3);
  }).join();
}

void test_options_belong_to_a_context() {
  int64_t value;
  EXPECT(aclrtCtxGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value) == ACL_ERROR_RT_SYSPARAMOPT_NOT_SET);
  EXPECT(aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1) == 0 && softNpuIsDeterministic());
  aclrtContext context;
  EXPECT(aclrtCreateContext(&context, 0) == 0 && !softNpuIsDeterministic());
  EXPECT(aclrtDestroyContext(context) == 0 && aclrtDestroyContext(context) != 0);
  EXPECT(aclrtSetDevice(0) == 0);
  EXPECT(aclrtCtxGetSysParamOpt(ACL_OPT_DETERMINISTIC, &value) == 0 && value == 1);
}

void test_streams_and_events() {
  aclrtStream stream;
  aclrtEvent start, end;
  float ms;
  EXPECT(aclrtCreateStream(&stream) == 0);
  EXPECT(aclrtCreateEvent(&start) == 0 && aclrtCreateEvent(&end) == 0);
  EXPECT(aclrtRecordEvent(start, stream) == 0);
  EXPECT(aclrtEventElapsedTime(&ms, start, end) != 0 && last_error_has("end has not been"));
  EXPECT(aclrtRecordEvent(end, nullptr) == 0);
  EXPECT(aclrtEventElapsedTime(&ms, start, end) == 0 && ms >= 0);
  EXPECT(aclrtDestroyEvent(start) == 0 && aclrtDestroyEvent(end) == 0);
  EXPECT(aclrtDestroyStream(stream) == 0);
  EXPECT(aclrtSynchronizeStream(stream) == ACL_ERROR_RT_PARAM_INVALID);
  EXPECT(aclrtSynchronizeEvent(end) == ACL_ERROR_RT_PARAM_INVALID);
}

void test_memory() {
  setenv("SOFT_NPU_MEMORY_LIMIT", "1 MiB", 1);
  void *first, *second;
  EXPECT(aclrtMalloc(&first, 600000, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
  EXPECT(aclrtMalloc(&second, 600000, ACL_MEM_MALLOC_HUGE_FIRST) == ACL_ERROR_RT_MEMORY_ALLOCATION);
  unsetenv("SOFT_NPU_MEMORY_LIMIT");
  char host[4] = {};
  EXPECT(aclrtMemset(first, 8, 7, 8) == 0);
  EXPECT(aclrtMemcpy(host, 4, first, 8, ACL_MEMCPY_DEVICE_TO_HOST) != 0 && host[0] == 0);
  EXPECT(aclrtMemcpy(host, 4, first, 4, ACL_MEMCPY_DEVICE_TO_HOST) == 0 && host[3] == 7);
  EXPECT(aclrtFreeHost(first) != 0 && aclrtFree(first) == 0 && aclrtFree(first) != 0);
  EXPECT(aclFloatToFloat16(-1.5f) == 0xBE00 && aclFloat16ToFloat(0x0001) == 0x1p-24f);
}

bool parallel_for_covers(int64_t count) {
  std::atomic<int64_t> sum{0};
  const auto add = [](void* total, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) *static_cast<std::atomic<int64_t>*>(total) += i + 1;
  };
  softNpuParallelFor(count, 1, add, &sum);
  return sum == count * (count + 1) / 2;
}

void test_threads() {
  EXPECT(softNpuThreadCount() == 3);
  const auto many = [] {
    for (int count = 0; count < 200; ++count) EXPECT(parallel_for_covers(count));
  };
  std::thread other(many);
  many();
  other.join();
  if (fork() == 0) _exit(softNpuThreadCount() == 1 && parallel_for_covers(100) ? 0 : 1);
  int status;
  EXPECT(wait(&status) > 0 && status == 0);
}

}  // namespace

int main() {
  setenv("OMP_NUM_THREADS", "3", 1);
  Session session;
  test_devices();
  test_options_belong_to_a_context();
  test_streams_and_events();
  test_memory();
  test_threads();
}
