// Which calls need a context, how long a device's default one lives, and aclInit's file.
#include <unistd.h>

#include <string>
#include <thread>

#include "aclnnop/aclnn_npu_format_cast.h"
#include "device_tensor.h"

namespace {

aclError init_with(const std::string& contents) {
  char path[] = "/tmp/acl-json-XXXXXX";
  const int file = mkstemp(path);
  EXPECT(write(file, contents.data(), contents.size()) == static_cast<ssize_t>(contents.size()));
  close(file);
  const aclError status = aclInit(path);
  unlink(path);
  return status;
}

void test_the_file() {
  for (const char* bad :
       {"{\"dump\": ", "{} x", "[1,]", "{'a': 1}", "01", "\"\\q\"", "1e", "nul"}) {
    EXPECT(init_with(bad) == ACL_ERROR_PARSE_FILE && last_error_has("is not JSON"));
  }
  EXPECT(init_with(std::string(100000, '[')) == ACL_ERROR_PARSE_FILE);
  EXPECT(init_with(R"({"defaultDevice": {"default_device": "x"}})") == ACL_ERROR_INVALID_PARAM);
  EXPECT(init_with(R"({"defaultDevice": {"default_device": "8"}})") ==
         ACL_ERROR_RT_INVALID_DEVICEID);
  int32_t device;
  for (const char* plain : {"", R"({"a": [-1.5e+3, true, "\u00e9\n", {"default_device": "1"}]})"}) {
    EXPECT(init_with(plain) == 0 && aclrtGetDevice(&device) == ACL_ERROR_RT_CONTEXT_NULL);
    EXPECT(aclFinalize() == 0);
  }
  EXPECT(init_with(R"({"dump": {}, "defaultDevice": {"default_device": "2"}})") == 0);
  std::thread([&] { EXPECT(aclrtGetDevice(&device) == 0 && device == 2); }).join();
  EXPECT(aclrtResetDevice(2) == 0 && aclFinalize() == 0);
}

void test_references() {
  aclrtStream stream;
  int32_t device;
  EXPECT(aclrtSetDevice(1) == 0 && aclrtCreateStream(&stream) == 0);
  std::thread([] { EXPECT(aclrtSetDevice(1) == 0); }).join();
  EXPECT(aclrtResetDevice(1) == 0 && aclrtSynchronizeStream(stream) == 0);
  EXPECT(aclrtResetDevice(1) == 0 && aclrtGetDevice(&device) == ACL_ERROR_RT_CONTEXT_NULL);
  EXPECT(aclrtSetDevice(1) == 0 && aclrtSynchronizeStream(stream) == ACL_ERROR_RT_PARAM_INVALID);

  void* block;
  EXPECT(aclrtSetDevice(1) == 0 && aclrtMalloc(&block, 8, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
  EXPECT(aclrtMemsetAsync(block, 8, 0, 8, nullptr) == 0);
  EXPECT(aclrtResetDeviceForce(1) == 0 && aclrtGetDevice(&device) == ACL_ERROR_RT_CONTEXT_NULL);
  EXPECT(aclrtFree(block) == 0);  // The reset has waited, and a free needs no context.
}

void test_work_needs_its_streams_context() {
  Session session;
  DeviceTensor<float> a({1}, {1}, ACL_FLOAT), b({2}, {1}, ACL_FLOAT);
  aclrtStream stream;
  aclrtEvent event;
  aclrtContext own, other;
  void* pinned;
  EXPECT(aclrtCreateStream(&stream) == 0 && aclrtCreateEvent(&event) == 0);
  EXPECT(aclrtMallocHost(&pinned, 8) == 0 && aclrtGetCurrentContext(&own) == 0);
  EXPECT(aclrtMemcpyAsync(pinned, 8, pinned, 8, ACL_MEMCPY_HOST_TO_HOST, stream) == 207000);
  const auto expect_all = [&](aclError status) {
    uint64_t size;
    aclOpExecutor* executor;
    EXPECT(aclnnNpuFormatCastGetWorkspaceSize(a, b, &size, &executor) == 0);
    EXPECT(aclnnNpuFormatCast(nullptr, 0, executor, stream) == status);
    EXPECT(aclrtMemcpyAsync(pinned, 8, pinned, 8, ACL_MEMCPY_DEFAULT, stream) == status);
    EXPECT(aclrtMemsetAsync(pinned, 8, 0, 8, stream) == status);
    EXPECT(aclrtRecordEvent(event, stream) == status &&
           aclrtStreamWaitEvent(stream, event) == status);
    EXPECT(aclrtDestroyStream(stream) == status && aclrtSynchronizeEvent(event) == 0);
  };
  std::thread([&] {
    void* more;
    expect_all(ACL_ERROR_RT_CONTEXT_NULL);
    EXPECT(aclrtSynchronizeStream(stream) == 107002 && aclrtMallocHost(&more, 8) == 107002);
    EXPECT(aclrtMemset(pinned, 8, 0, 8) == 107002);
    EXPECT(aclrtMemcpy(pinned, 8, pinned, 8, ACL_MEMCPY_HOST_TO_HOST) == 107002);
  }).join();
  EXPECT(aclrtCreateContext(&other, 0) == 0 && aclrtSynchronizeStream(stream) == 0);
  expect_all(ACL_ERROR_RT_STREAM_CONTEXT);
  EXPECT(aclrtDestroyContext(other) == 0 && aclrtSetCurrentContext(own) == 0);
  EXPECT(aclrtDestroyEvent(event) == 0 && aclrtFreeHost(pinned) == 0);
}

}  // namespace

int main() {
  test_the_file();
  test_references();
  test_work_needs_its_streams_context();
}
