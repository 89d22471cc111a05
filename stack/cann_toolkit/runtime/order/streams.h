// Streams, and the host's waits for them.
#pragma once

#include <list>
#include <string>

#include "runtime/core/state.h"
#include "runtime/order/lock.h"
#include "runtime/order/steps.h"
#include "soft_npu/streams.h"

namespace cann::runtime {

// Steps that a stream has been given, and how far it has come.
struct Job {
  std::shared_ptr<const Steps> steps;
  size_t next;
  const char* line;  // Of the Python that gave them.
};

// Between aclmdlRICaptureTaskUpdateBegin and its end.
struct Update {
  aclrtTaskGrp group;
  Replace replacement;
};

struct Failure {
  aclError status;
  std::string message;
};

struct Stream {
  static constexpr HandleKind kKind = HandleKind::kStream;
  static constexpr Lane kNoLane = ~Lane{0};

  bool defers_work() const { return capture || update || !backlog.empty(); }

  void* handle = nullptr;  // Null once it is destroyed.
  void* context = nullptr;
  std::string name;
  softNpuStreamKind kind = SOFT_NPU_C_STREAM;
  bool is_default = false;

  Lane lane = kNoLane;
  Clock clock;  // What is done before its next work starts, besides what the host has waited for.

  std::shared_ptr<Capture> capture;
  std::optional<Update> update;
  std::list<Job> backlog;  // Its first job stands at a wait, unless a thread is working on it.
  bool is_being_worked_on = false;

  std::optional<uint64_t> subscriber;  // The thread that runs its callbacks.
  std::optional<Failure> failure;      // Of work that ran there. The host's next wait reports it.
};

// Null is the default stream of this thread's context. The result is null if there is none.
Stream* resolve(aclrtStream handle);
Stream& stream_in(Lane lane);
const std::vector<Stream*>& all_streams();  // By lane, so with destroyed ones.
aclError report_stale(const char* who, const char* argument);

// Declares `stream`, a reference.
#define STREAM_OR_RETURN(stream, handle)                   \
  Stream* const found_##stream = resolve(handle);          \
  if (!found_##stream) return report_stale(who, "stream"); \
  Stream& stream = *found_##stream

// What the host has waited for. All threads share it, so that it causes no false report.
const Clock& host_clock();
// Returns the status of a report, since this is where a changed pinned source shows.
aclError join_host(const Clock& done);

// Call it after a change to what defers_work() reads. It updates the answers that need no lock:
// softNpuAnyStreamDefersWork and softNpuHasBacklog.
void recount_deferring_streams();

}  // namespace cann::runtime
