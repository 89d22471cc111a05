#include "runtime/order/queue.h"

#include <chrono>

#include "common/status.h"
#include "runtime/order/capture.h"
#include "runtime/order/check.h"
#include "runtime/order/names.h"
#include "runtime/order/pinned.h"
#include "runtime/order/reports.h"
#include "soft_npu/checks.h"

namespace cann::runtime {
namespace {

thread_local bool inside_work = false;

template <class Action>
aclError as_work(Action action) {
  struct Scope {
    bool& flag = inside_work;
    Scope() { flag = true; }
    ~Scope() { flag = false; }
  };
  const Scope scope;
  return action();
}

aclError run_batch(Lock& lock, Stream& stream, Batch& batch, const char* line) {
  if (const Touch* lost = batch.find_freed_memory()) {
    return report(ACL_ERROR_RT_PARAM_INVALID, lost->access.call, "the memory of ",
                  lost->access.argument,
                  " has been freed. A graph does not keep memory from outside it alive");
  }
  if (is_withholding()) {
    for (const Touch& touch : batch.touches()) {
      reveal(*block_holding(touch.block), touch.access.bytes);
    }
  }
  const auto run_tasks = [&]() -> aclError {
    for (const Batch::Task& task : batch.tasks()) {
      if (const aclError status = task.run(task.state)) return status;
    }
    return ACL_SUCCESS;
  };
  const aclError status = lock.while_released([&] { return as_work(run_tasks); });
  if (status != ACL_SUCCESS || !softNpuChecksAreOn()) return status;

  const Moment moment = stream.clock.advance(stream.lane);
  for (const Touch& touch : batch.touches()) {
    Block* const block = block_holding(touch.block);
    if (block == nullptr || block->serial != touch.serial) continue;  // Another thread freed it.
    Access access = touch.access;
    access.moment = moment;
    access.line = line;
    check_access(*block, std::move(access), &stream);
  }
  return ACL_SUCCESS;
}

// Takes one step. After a failure it skips batches, but still keeps the order that others wait for.
struct Stepper {
  void operator()(const Run& run) {
    const std::shared_ptr<Batch> held = run.slot->batch;  // An update may replace it meanwhile.
    if (status == ACL_SUCCESS) status = run_batch(lock, stream, *held, line);
  }

  void operator()(const Replace& replace) { replace.slot->batch = replace.batch; }

  void operator()(const Record& record) {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    record.mark->clock = stream.clock;
    record.mark->time_ns = now.count();
    record.mark->is_set = true;
  }

  void operator()(const Wait& wait) {
    stream.clock.join(wait.mark->clock);
    if (wait.mark->is_external) wait.mark->is_set = false;  // One record serves one wait.
  }

  void operator()(const Reset& reset) { reset.mark->is_set = false; }

  Lock& lock;
  Stream& stream;
  const char* line;
  aclError status = ACL_SUCCESS;
};

bool is_ready(const Step& step) {
  const Wait* const wait = std::get_if<Wait>(&step);
  return wait == nullptr || wait->mark->is_set;
}

bool is_finished(const Job& job) { return job.next == job.steps->size(); }

bool can_advance(const Job& job) { return !is_finished(job) && is_ready((*job.steps)[job.next]); }

aclError advance(Lock& lock, Stream& stream, Job& job) {
  Stepper stepper{lock, stream, job.line};
  while (can_advance(job)) std::visit(stepper, (*job.steps)[job.next++]);
  return stepper.status;
}

Stream* stream_that_can_go_on() {
  if (!softNpuHasBacklog()) return nullptr;
  for (Stream* stream : all_streams()) {
    if (stream->backlog.empty() || stream->is_being_worked_on) continue;
    if (can_advance(stream->backlog.front())) return stream;
  }
  return nullptr;
}

aclError keep(Lock& lock, Stream& stream, const softNpuWork& work, const char* line) {
  if (work.keep == nullptr) {
    return report(ACL_ERROR_RT_STREAM_CAPTURED, work.name, "another thread made ", stream.name,
                  " capture or pause during this call");
  }
  if (stream.capture) return capture_work(stream, work, line);
  if (stream.update) {
    stream.update->replacement.batch->add(work, name_in_a_replay(work.name));
    return ACL_SUCCESS;
  }
  const auto slot = std::make_shared<Slot>();
  slot->batch->add(work, intern(work.name));
  return enqueue(lock, stream, Run{slot}, line);
}

}  // namespace

aclError run_backlogs(Lock& lock, aclError status) {
  while (Stream* const stream = stream_that_can_go_on()) {
    stream->is_being_worked_on = true;
    if (const aclError fault = advance(lock, *stream, stream->backlog.front())) status = fault;
    stream->is_being_worked_on = false;
    if (is_finished(stream->backlog.front())) stream->backlog.pop_front();
    if (stream->handle == nullptr) stream->backlog.clear();  // Its context has been destroyed.
    recount_deferring_streams();
  }
  return status != ACL_SUCCESS ? status : take_report();
}

aclError enqueue(Lock& lock, Stream& stream, Job job) {
  aclError status = ACL_SUCCESS;
  if (stream.backlog.empty()) status = advance(lock, stream, job);
  if (!is_finished(job)) {
    stream.backlog.push_back(std::move(job));
    recount_deferring_streams();
  }
  return run_backlogs(lock, status);
}

aclError enqueue(Lock& lock, Stream& stream, Step step, const char* line) {
  if (!stream.backlog.empty() || !is_ready(step)) {
    return enqueue(lock, stream, {std::make_shared<Steps>(1, std::move(step)), 0, line});
  }
  Stepper stepper{lock, stream, line};
  std::visit(stepper, step);
  return run_backlogs(lock, stepper.status);
}

bool is_inside_work() { return inside_work; }

bool is_any_backlog_moving() {
  return std::any_of(all_streams().begin(), all_streams().end(),
                     [](const Stream* stream) { return stream->is_being_worked_on; });
}

aclError report_endless(const char* who, const std::string& awaited) {
  if (does_a_callback_block()) {
    return report(SOFT_NPU_ERROR_ENDLESS_WAIT, who, "the host waits for ", awaited,
                  ", which is paused at a callback. A card would hang here: the subscriber must be "
                  "another thread, and must keep calling aclrtProcessReport");
  }
  return report(SOFT_NPU_ERROR_ENDLESS_WAIT, who, "the host waits for ", awaited,
                ", which is paused at a wait for an external event. A card would hang here: record "
                "that event first");
}

}  // namespace cann::runtime

using namespace cann::runtime;

int32_t softNpuSubmit(const softNpuWork* work) {
  if (inside_work) return work->run(work->state);
  const bool is_checked = softNpuChecksAreOn();
  const char* const line = is_checked ? python_line() : nullptr;
  const auto stream = [work] {
    return work->stream == SOFT_NPU_HOST ? nullptr : resolve(work->stream);
  };
  if (softNpuAnyStreamDefersWork() || is_withholding()) {
    Lock lock;
    Stream* const target = stream();
    if (target != nullptr && target->defers_work()) return keep(lock, *target, *work, line);
    for_each_range(*work,
                   [](Block& block, Bytes bytes, const char*, bool) { reveal(block, bytes); });
  }
  // The check comes second, as only then are the results known.
  const aclError status = as_work([work] { return work->run(work->state); });
  if (status != ACL_SUCCESS || !is_checked) return status;
  const Lock lock;
  check_work(*work, stream(), line);
  return take_report();
}
