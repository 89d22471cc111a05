#include "runtime/order/callbacks.h"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "common/status.h"
#include "runtime/order/calls.h"
#include "runtime/order/queue.h"

namespace cann::runtime {
namespace {

using Time = std::chrono::steady_clock;

struct Callback {
  aclrtCallback function;
  void* data;
  aclrtStream stream;
  std::shared_ptr<Mark> reached;   // Set once the stream's earlier work is done.
  std::shared_ptr<Mark> returned;  // What the stream waits for. Null if it does not block.
};

struct Subscriber {
  std::list<Callback> queue;
  size_t blocking = 0;  // Those that have not returned, in the queue or running.
  bool is_running = false;
  Time::time_point last_return;
};

std::map<uint64_t, Subscriber>& subscribers() { return immortal<std::map<uint64_t, Subscriber>>(); }

uint64_t this_thread() { return static_cast<uint64_t>(pthread_self()); }

// Wakes the threads that wait for a callback to be launched.
class Bell {
 public:
  uint64_t rings() const { return rings_; }

  void ring() {
    const std::lock_guard lock(mutex_);
    ++rings_;
    rung_.notify_all();
  }

  void wait(uint64_t heard, Time::time_point until) {
    std::unique_lock lock(mutex_);
    rung_.wait_until(lock, until, [&] { return rings_ != heard; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  std::atomic<uint64_t> rings_{0};
};

std::optional<Callback> take_reached() {
  const auto found = subscribers().find(this_thread());
  if (found == subscribers().end()) return std::nullopt;
  auto& queue = found->second.queue;
  const auto next = std::find_if(queue.begin(), queue.end(),
                                 [](const Callback& each) { return each.reached->is_set; });
  if (next == queue.end()) return std::nullopt;
  const Callback callback = *next;
  queue.erase(next);
  return callback;
}

// Subscribers ignore their statuses, so a failure is kept for the next wait on the stream.
void keep_failure(aclrtStream handle, aclError status) {
  Stream* const stream = find<Stream>(handle);
  if (status == ACL_SUCCESS || stream == nullptr || stream->failure) return;
  const char* const message = take_error();
  stream->failure = {status, message ? message : ""};
}

// The work that was held up runs on this thread, but in its own context.
void release_stream(Lock& lock, const Callback& callback) {
  callback.returned->is_set = true;
  const Stream* const stream = find<Stream>(callback.stream);
  if (stream == nullptr) return;
  void* const own_context = current_context_handle();
  set_current_context(stream->context);
  keep_failure(callback.stream, run_backlogs(lock, ACL_SUCCESS));
  set_current_context(own_context);
}

void run(Lock& lock, const Callback& callback) {
  Subscriber& subscriber = subscribers()[this_thread()];
  keep_failure(callback.stream, join_host(callback.reached->clock));
  subscriber.is_running = true;
  lock.while_released([&] { callback.function(callback.data); });
  if (callback.returned) {
    release_stream(lock, callback);
    --subscriber.blocking;
  }
  subscriber.is_running = false;
  subscriber.last_return = Time::now();
}

}  // namespace

bool does_a_callback_block() {
  return std::any_of(subscribers().begin(), subscribers().end(),
                     [](const auto& entry) { return entry.second.blocking > 0; });
}

bool may_a_callback_finish(Time::time_point since) {
  for (const auto& [thread, subscriber] : subscribers()) {
    if (subscriber.blocking == 0 || thread == this_thread()) continue;
    if (subscriber.is_running) return true;
    if (Time::now() - std::max(since, subscriber.last_return) < kPatienceForCallbacks) return true;
  }
  return false;
}

aclError subscribe(const char* who, uint64_t thread, aclrtStream handle) {
  const Lock lock;
  STREAM_OR_RETURN(stream, handle);
  if (stream.subscriber && *stream.subscriber != thread) {
    return report(ACL_ERROR_RT_STREAM_SUBSCRIBE, who, "another thread has subscribed to ",
                  stream.name);
  }
  stream.subscriber = thread;
  return ACL_SUCCESS;
}

aclError unsubscribe(const char* who, uint64_t thread, aclrtStream handle) {
  const Lock lock;
  STREAM_OR_RETURN(stream, handle);
  if (stream.subscriber != thread) {
    return report(ACL_ERROR_RT_STREAM_SUBSCRIBE, who, "that thread has not subscribed to ",
                  stream.name);
  }
  stream.subscriber.reset();
  return ACL_SUCCESS;
}

aclError launch_callback(const char* who, aclrtCallback function, void* data, bool blocks,
                         aclrtStream handle) {
  Lock lock;
  STREAM_OR_RETURN(stream, handle);
  if (!stream.subscriber) {
    return report(ACL_ERROR_RT_STREAM_NO_CB_REG, who, "no thread has subscribed to ", stream.name,
                  "; call aclrtSubscribeReport first");
  }
  if (stream.capture || stream.update) {
    return report(ACL_ERROR_RT_STREAM_CAPTURED, who, "a graph cannot hold a callback");
  }
  const Callback callback{function, data, stream.handle, std::make_shared<Mark>(),
                          blocks ? std::make_shared<Mark>() : nullptr};
  Subscriber& subscriber = subscribers()[*stream.subscriber];
  subscriber.queue.push_back(callback);
  subscriber.blocking += blocks;
  const auto steps = std::make_shared<Steps>(1, Record{callback.reached});
  if (blocks) steps->push_back(Wait{callback.returned});
  const aclError status = enqueue(lock, stream, Job{steps, 0, nullptr});
  immortal<Bell>().ring();
  return status;
}

aclError process_callback(const char* who, int32_t milliseconds) {
  // No bell rings when a stream that was held up reaches a callback, so look this often.
  constexpr std::chrono::milliseconds kLookEvery{10};
  const auto deadline = milliseconds < 0 ? Time::time_point::max()
                                         : Time::now() + std::chrono::milliseconds(milliseconds);
  Bell& bell = immortal<Bell>();
  Lock lock;
  for (;;) {
    const uint64_t heard = bell.rings();
    if (const auto callback = take_reached()) {
      run(lock, *callback);
      return ACL_SUCCESS;
    }
    if (Time::now() >= deadline) {
      return report(ACL_ERROR_RT_REPORT_TIMEOUT, who, "no callback came in ", milliseconds, " ms");
    }
    lock.while_released([&] { bell.wait(heard, std::min(deadline, Time::now() + kLookEvery)); });
  }
}

}  // namespace cann::runtime
