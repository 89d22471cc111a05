// Callbacks: who runs them, what waits for them, and the waits that would hang on a card.
#include <pthread.h>

#include <atomic>
#include <functional>
#include <future>
#include <thread>

#include "device_tensor.h"

namespace {

using Action = std::function<void()>;

void call(void* action) { (*static_cast<Action*>(action))(); }

class Subscriber {
 public:
  explicit Subscriber(aclrtStream stream) : stream_(stream) {
    EXPECT(aclrtSubscribeReport(id(), stream) == 0);
  }
  ~Subscriber() {
    EXPECT(aclrtUnSubscribeReport(id(), stream_) == 0);
    stop_ = true;
    thread_.join();
  }
  uint64_t id() { return thread_.native_handle(); }

 private:
  void serve() {
    EXPECT(aclrtSetDevice(0) == 0);
    while (!stop_) aclrtProcessReport(5);
    EXPECT(aclrtResetDevice(0) == 0);
  }

  aclrtStream stream_;
  std::atomic<bool> stop_{false};
  std::thread thread_{[this] { serve(); }};
};

char read_byte(void* device) {
  char byte = 0;
  EXPECT(aclrtMemcpy(&byte, 1, device, 1, ACL_MEMCPY_DEVICE_TO_HOST) == 0);
  return byte;
}

void test_each_blocking_callback_sees_the_work_before_it(aclrtStream stream, void* byte) {
  Subscriber subscriber(stream);
  std::promise<void> all_launched;
  const std::shared_future<void> launched = all_launched.get_future();
  std::vector<char> seen;
  Action look = [&] {
    launched.wait();  // So a launch that waited for its callback would never return.
    EXPECT(pthread_self() == subscriber.id());
    seen.push_back(read_byte(byte));
  };
  for (char value : {1, 2, 3}) {
    EXPECT(aclrtMemsetAsync(byte, 1, value, 1, stream) == 0);
    EXPECT(aclrtLaunchCallback(call, &look, ACL_CALLBACK_BLOCK, stream) == 0);
  }
  EXPECT(aclrtSynchronizeStreamWithTimeout(stream, 1) == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
  all_launched.set_value();
  EXPECT(aclrtSynchronizeStreamWithTimeout(stream, -1) == 0);
  EXPECT((seen == std::vector<char>{1, 2, 3}));
  EXPECT(aclrtSubscribeReport(pthread_self(), stream) == ACL_ERROR_RT_STREAM_SUBSCRIBE);
}

void test_a_callback_cannot_wait_for_its_own_stream(aclrtStream stream) {
  Subscriber subscriber(stream);
  aclError status = 0;
  Action wait = [&] { status = aclrtSynchronizeStream(stream); };
  EXPECT(aclrtLaunchCallback(call, &wait, ACL_CALLBACK_BLOCK, stream) == 0);
  EXPECT(aclrtSynchronizeDevice() == 0 && status == SOFT_NPU_ERROR_ENDLESS_WAIT);
}

void test_one_thread_alone(aclrtStream stream, void* byte) {
  int calls = 0;
  Action count = [&] { ++calls; };
  const auto launch = [&](auto type) { return aclrtLaunchCallback(call, &count, type, stream); };
  EXPECT(launch(ACL_CALLBACK_BLOCK) == ACL_ERROR_RT_STREAM_NO_CB_REG);
  EXPECT(aclrtProcessReport(1) == ACL_ERROR_RT_REPORT_TIMEOUT);
  EXPECT(aclrtProcessReport(-2) == ACL_ERROR_INVALID_PARAM && last_error_has("timeout is -2"));
  EXPECT(aclrtSubscribeReport(pthread_self(), stream) == 0);

  EXPECT(launch(ACL_CALLBACK_NO_BLOCK) == 0 && aclrtSynchronizeStream(stream) == 0 && calls == 0);
  EXPECT(aclrtProcessReport(-1) == 0 && calls == 1);

  EXPECT(launch(ACL_CALLBACK_BLOCK) == 0);
  EXPECT(aclrtSynchronizeStream(stream) == SOFT_NPU_ERROR_ENDLESS_WAIT);
  EXPECT(last_error_has("aclrtProcessReport"));
  EXPECT(aclrtMemsetAsync(byte, 1, 9, 1, stream) == 0);
  EXPECT(aclrtProcessReport(0) == 0 && calls == 2);
  EXPECT(aclrtSynchronizeStream(stream) == 0 && read_byte(byte) == 9);
  EXPECT(aclrtUnSubscribeReport(pthread_self(), stream) == 0);
}

}  // namespace

int main() {
  const Session session;
  aclrtStream stream;
  void* byte;
  EXPECT(aclrtCreateStream(&stream) == 0 && aclrtMalloc(&byte, 1, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
  test_one_thread_alone(stream, byte);
  test_each_blocking_callback_sees_the_work_before_it(stream, byte);
  test_a_callback_cannot_wait_for_its_own_stream(stream);
  EXPECT(aclrtDestroyStream(stream) == 0 && aclrtFree(byte) == 0);
}
