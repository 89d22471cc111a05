// Running steps on a stream. They run at once, up to a wait for an event that is not set yet. The
// stream is then held up: the rest, and all that it is given later, joins its backlog. The record
// that sets the event runs that backlog.
#pragma once

#include "runtime/order/callbacks.h"
#include "runtime/order/python.h"
#include "runtime/order/streams.h"

namespace cann::runtime {

// These may release the lock. Their status may be that of a backlog which the steps set going.
aclError enqueue(Lock& lock, Stream& stream, Job job);
aclError enqueue(Lock& lock, Stream& stream, Step step, const char* line = nullptr);

// Runs what a mark that has just been set lets go on. `status` is that of the step which set it.
// The latest failure is returned, as its message is the one that this thread holds.
aclError run_backlogs(Lock& lock, aclError status);

// Whether this thread is running work. What that submits or waits for is part of it.
bool is_inside_work();

bool is_any_backlog_moving();

// Waits for `is_done()` as long as another thread works on a backlog, or may finish a callback.
// False if it never came true.
template <class Predicate>
bool await(Lock& lock, Predicate is_done) {
  if (is_done()) return true;
  const auto since = std::chrono::steady_clock::now();
  while (!is_done()) {
    if (is_inside_work()) return false;
    if (!is_any_backlog_moving() && !may_a_callback_finish(since)) return false;
    lock.while_released(yield_to_other_threads);
  }
  return true;
}

aclError report_endless(const char* who, const std::string& awaited);

}  // namespace cann::runtime
