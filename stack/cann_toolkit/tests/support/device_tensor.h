// A session and tensors in device memory, for tests that use only the C interface.
#pragma once

#include <cstring>
#include <vector>

#include "acl/acl.h"
#include "aclnn/aclnn_base.h"
#include "expect.h"

inline bool last_error_has(const char* words) {
  const char* message = aclGetRecentErrMsg();
  return message != nullptr && std::strstr(message, words) != nullptr;
}

struct Session {
  Session() { EXPECT(aclInit(nullptr) == 0 && aclrtSetDevice(0) == 0); }
  ~Session() { EXPECT(aclrtResetDevice(0) == 0 && aclFinalize() == 0); }
};

template <class T>
class DeviceTensor {
 public:
  using Dims = std::vector<int64_t>;

  DeviceTensor(const std::vector<T>& values, const Dims& shape, aclDataType dtype,
               const Dims& strides = {}, aclFormat format = ACL_FORMAT_ND)
      : count_(values.size()) {
    EXPECT(aclrtMalloc(&data_, bytes(), ACL_MEM_MALLOC_HUGE_FIRST) == 0);
    EXPECT(aclrtMemcpy(data_, bytes(), values.data(), bytes(), ACL_MEMCPY_HOST_TO_DEVICE) == 0);
    tensor_ =
        aclCreateTensor(shape.data(), shape.size(), dtype,
                        strides.empty() ? nullptr : strides.data(), 0, format, &count_, 1, data_);
    EXPECT(tensor_ != nullptr);
  }
  DeviceTensor(const DeviceTensor&) = delete;
  ~DeviceTensor() {
    EXPECT(aclrtSynchronizeDevice() == 0);
    EXPECT(aclDestroyTensor(tensor_) == 0 && aclrtFree(data_) == 0);
  }

  operator aclTensor*() const { return tensor_; }

  std::vector<T> values() const {
    std::vector<T> host(count_);
    EXPECT(aclrtSynchronizeDevice() == 0);
    EXPECT(aclrtMemcpy(host.data(), bytes(), data_, bytes(), ACL_MEMCPY_DEVICE_TO_HOST) == 0);
    return host;
  }

 private:
  size_t bytes() const { return count_ * sizeof(T); }

  int64_t count_;
  void* data_ = nullptr;
  aclTensor* tensor_ = nullptr;
};

// Runs both phases, and gives the first status that is not success.
template <class First, class Second, class... Args>
aclnnStatus run_phases(First first, Second second, const Args&... args) {
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  if (const aclnnStatus status = first(args..., &size, &executor)) return status;
  void* workspace = nullptr;
  if (size > 0) EXPECT(aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
  const aclnnStatus status = second(workspace, size, executor, nullptr);
  if (status == 0) EXPECT(aclrtSynchronizeStream(nullptr) == 0);
  if (size > 0) EXPECT(aclrtFree(workspace) == 0);
  return status;
}

#define RUN(name, ...) run_phases(name##GetWorkspaceSize, name, __VA_ARGS__)
