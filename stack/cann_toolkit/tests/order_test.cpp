// Missing waits and graphs, through the C interface.
#include <thread>

#include "aclnnop/aclnn_npu_format_cast.h"
#include "device_tensor.h"

namespace {

constexpr size_t kBytes = 64;
constexpr auto kGlobal = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;

struct Fixture {
  Fixture() {
    EXPECT(aclrtCreateStream(&first) == 0 && aclrtCreateStream(&second) == 0);
    EXPECT(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC) == 0);
    EXPECT(aclrtMalloc(&device, kBytes, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
    EXPECT(aclrtMallocHost(&pinned, kBytes) == 0);
    EXPECT(aclrtMemset(device, kBytes, 0, kBytes) == 0 &&
           aclrtMemset(pinned, kBytes, 0, kBytes) == 0);
  }

  ~Fixture() {
    EXPECT(aclrtDestroyStream(first) == 0 && aclrtDestroyStream(second) == 0);
    EXPECT(aclrtDestroyEvent(event) == 0 && aclrtSynchronizeDevice() == 0);
    EXPECT(aclrtFree(device) == 0 && aclrtFreeHost(pinned) == 0);
  }

  aclError fill(int value, aclrtStream stream) {
    return aclrtMemsetAsync(device, kBytes, value, kBytes, stream);
  }
  aclError upload(const void* from, aclrtStream stream) {
    return aclrtMemcpyAsync(device, kBytes, from, kBytes, ACL_MEMCPY_HOST_TO_DEVICE, stream);
  }
  aclError download() {
    return aclrtMemcpy(pageable, kBytes, device, kBytes, ACL_MEMCPY_DEVICE_TO_HOST);
  }
  int value() {
    EXPECT(aclrtSynchronizeDevice() == 0 && download() == 0);
    return pageable[0];
  }
  void join(aclrtStream waiting, aclrtStream awaited) {
    EXPECT(aclrtRecordEvent(event, awaited) == 0 && aclrtStreamWaitEvent(waiting, event) == 0);
  }

  aclrtStream first, second;
  aclrtEvent event;
  void *device, *pinned;
  char pageable[kBytes] = {};
  aclmdlRI graph = nullptr;
};

bool is_race(aclError status, const char* advice) {
  return status == SOFT_NPU_ERROR_MISSING_WAIT && last_error_has(advice);
}

void test_missing_waits() {
  Fixture f;
  EXPECT(f.fill(1, f.first) == 0 && is_race(f.download(), "call aclrtSynchronizeStream"));
  EXPECT(f.fill(2, f.first) == 0 && is_race(f.fill(3, nullptr), "aclrtStreamWaitEvent"));
  f.join(f.second, nullptr);
  EXPECT(f.upload(f.pinned, f.second) == 0);
  EXPECT(is_race(aclrtFree(f.device), "aclrtFree writes devPtr on the host"));
  EXPECT(is_race(aclrtFreeHost(f.pinned), "aclrtMemcpyAsync reads src"));
  *static_cast<char*>(f.pinned) = 9;
  EXPECT(is_race(aclrtSynchronizeStream(f.second), "changed pinned memory"));

  EXPECT(f.fill(4, f.first) == 0 && f.upload(f.pageable, f.first) == 0);
  EXPECT(f.download() == 0);  // A pageable copy has waited.

  float ms;
  EXPECT(f.fill(5, f.first) == 0 && aclrtRecordEvent(f.event, f.first) == 0);
  EXPECT(aclrtEventElapsedTime(&ms, f.event, f.event) == ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID);
  EXPECT(aclrtSynchronizeEvent(f.event) == 0 && aclrtEventElapsedTime(&ms, f.event, f.event) == 0);
}

void test_an_operator_is_replayed_after_its_descriptors_are_gone() {
  Fixture f;
  DeviceTensor<int8_t> out(std::vector<int8_t>(kBytes), {kBytes}, ACL_INT8);
  const int64_t shape[] = {kBytes};
  aclTensor* in =
      aclCreateTensor(shape, 1, ACL_INT8, nullptr, 0, ACL_FORMAT_ND, shape, 1, f.device);
  uint64_t size;
  aclOpExecutor* executor;
  EXPECT(aclnnNpuFormatCastGetWorkspaceSize(in, out, &size, &executor) == 0);
  EXPECT(aclmdlRICaptureBegin(f.first, kGlobal) == 0);
  EXPECT(f.upload(f.pinned, f.first) == 0);
  f.join(f.second, f.first);
  EXPECT(aclnnNpuFormatCast(nullptr, 0, executor, f.second) == 0 && aclDestroyTensor(in) == 0);
  EXPECT(aclmdlRICaptureEnd(f.second, &f.graph) == ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED);
  f.join(f.first, f.second);
  EXPECT(aclmdlRICaptureEnd(f.first, &f.graph) == 0);
  for (const char value : {3, 4}) {
    std::memset(f.pinned, value, kBytes);
    EXPECT(aclmdlRIExecuteAsync(f.graph, nullptr) == 0 && out.values()[0] == value);
  }
  EXPECT(aclmdlRIDestroy(f.graph) == 0 && aclmdlRIDestroy(f.graph) == ACL_ERROR_RT_PARAM_INVALID);
  EXPECT(aclmdlRIExecuteAsync(f.graph, f.first) == ACL_ERROR_RT_PARAM_INVALID);
}

void test_a_replay_pauses_for_an_update() {
  Fixture f;
  aclrtEvent external;
  aclrtTaskGrp group;
  aclrtStreamStatus status;
  EXPECT(aclrtCreateEventExWithFlag(&external, ACL_EVENT_EXTERNAL) != 0);
  EXPECT(aclrtCreateEventWithFlag(&external, ACL_EVENT_EXTERNAL) == 0);
  EXPECT(aclmdlRICaptureTaskGrpBegin(f.first) == ACL_ERROR_RT_STREAM_NOT_CAPTURED);
  EXPECT(aclmdlRICaptureBegin(f.first, kGlobal) == 0);
  EXPECT(aclrtStreamWaitEvent(f.first, external) == 0 && aclrtResetEvent(external, f.first) == 0);
  EXPECT(aclmdlRICaptureTaskGrpEnd(f.first, &group) == ACL_ERROR_RT_TASK_GROUP_STATUS);
  EXPECT(aclmdlRICaptureTaskGrpBegin(f.first) == 0 && f.fill(1, f.first) == 0);
  EXPECT(aclmdlRICaptureTaskGrpBegin(f.first) == ACL_ERROR_RT_TASK_GROUP_STATUS);
  EXPECT(aclmdlRICaptureTaskGrpEnd(f.first, &group) == 0);
  EXPECT(aclmdlRICaptureTaskUpdateBegin(f.first, group) == ACL_ERROR_RT_STREAM_CAPTURED);
  EXPECT(aclmdlRICaptureEnd(f.first, &f.graph) == 0);

  EXPECT(aclmdlRIExecuteAsync(f.graph, f.first) == 0);
  EXPECT(aclrtStreamQuery(f.first, &status) == 0 && status == ACL_STREAM_STATUS_NOT_READY);
  EXPECT(aclrtSynchronizeStream(f.first) == SOFT_NPU_ERROR_ENDLESS_WAIT);
  EXPECT(aclmdlRICaptureTaskUpdateEnd(f.second) == ACL_ERROR_RT_TASK_GROUP_STATUS);
  EXPECT(aclmdlRICaptureTaskUpdateBegin(f.second, group) == 0 && f.fill(7, f.second) == 0);
  EXPECT(aclmdlRICaptureTaskUpdateEnd(f.second) == 0);
  EXPECT(aclmdlRIDestroy(f.graph) == 0);  // The paused replay keeps what it needs.
  EXPECT(aclrtRecordEvent(external, f.second) == 0 && f.value() == 7);
  EXPECT(aclrtDestroyEvent(external) == 0);
}

// `call` is refused with `status`, which spoils the capture.
template <class Call>
void expect_to_spoil(aclError status, Call call) {
  Fixture f;
  aclmdlRICaptureStatus found;
  EXPECT(aclrtRecordEvent(f.event, f.second) == 0 && aclmdlRICaptureBegin(f.first, kGlobal) == 0);
  EXPECT(call(f) == status);
  EXPECT(aclmdlRICaptureGetInfo(f.first, &found, nullptr) == 0);
  EXPECT(found == ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED);
  EXPECT(aclmdlRICaptureEnd(f.first, &f.graph) == ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED);
  EXPECT(f.graph == nullptr && f.fill(1, f.first) == 0 && f.value() == 1);
}

void test_refusals() {
  expect_to_spoil(107027, [](Fixture& f) { return aclrtDestroyStream(f.first); });
  expect_to_spoil(107027, [](Fixture&) { return aclrtSynchronizeDevice(); });
  expect_to_spoil(107030, [](Fixture& f) { return f.download(); });
  expect_to_spoil(107024, [](Fixture& f) { return aclrtStreamWaitEvent(f.first, f.event); });
  expect_to_spoil(107028, [](Fixture& f) {
    EXPECT(aclrtRecordEvent(f.event, f.first) == 0);
    return aclrtSynchronizeEvent(f.event);
  });
  expect_to_spoil(107031, [](Fixture& f) {
    EXPECT(aclrtRecordEvent(f.event, f.first) == 0);
    return aclrtStreamWaitEvent(nullptr, f.event);
  });
  Fixture f;
  EXPECT(aclmdlRICaptureBegin(nullptr, kGlobal) == ACL_ERROR_INVALID_PARAM);
  EXPECT(aclmdlRICaptureBegin(f.first, kGlobal) == 0);
  EXPECT(f.upload(f.pageable, f.first) == ACL_ERROR_RT_PARAM_INVALID);
  f.join(f.second, f.first);
  EXPECT(f.fill(1, f.second) == 0);
  EXPECT(aclmdlRICaptureEnd(f.first, &f.graph) == ACL_ERROR_RT_STREAM_UNJOINED && f.value() == 0);
}

void test_modes_and_threads() {
  for (const auto mode :
       {kGlobal, ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL, ACL_MODEL_RI_CAPTURE_MODE_RELAXED}) {
    Fixture f;
    aclrtContext context;
    const bool is_relaxed = mode == ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
    EXPECT(aclrtGetCurrentContext(&context) == 0 && aclmdlRICaptureBegin(f.first, mode) == 0);
    auto own = ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
    EXPECT(aclmdlRICaptureThreadExchangeMode(&own) == 0 && own == kGlobal && f.download() == 0);
    EXPECT(aclmdlRICaptureThreadExchangeMode(&own) == 0);
    std::thread([&] {
      EXPECT(aclrtSetCurrentContext(context) == 0);
      EXPECT(f.download() == (mode == kGlobal ? 107030 : 0));
      EXPECT(aclmdlRICaptureEnd(f.first, &f.graph) == (is_relaxed ? 0 : 107038));
    }).join();
    EXPECT(f.download() == (is_relaxed ? 0 : 107030));
    EXPECT(is_relaxed ? aclmdlRIDestroy(f.graph) == 0
                      : aclmdlRICaptureEnd(f.first, &f.graph) == 507903);
  }
}

}  // namespace

int main() {
  Session session;
  test_missing_waits();
  test_an_operator_is_replayed_after_its_descriptors_are_gone();
  test_a_replay_pauses_for_an_update();
  test_refusals();
  test_modes_and_threads();
}
