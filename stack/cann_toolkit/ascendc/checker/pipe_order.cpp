#include "ascendc/checker/pipe_order.h"

namespace softnpu {
namespace {

constexpr int index_of(Pipe pipe) { return static_cast<int>(pipe); }

void join(Clock& clock, const Clock& other) {
  for (int i = 0; i < kPipes; ++i) clock[i] = std::max(clock[i], other[i]);
}

}  // namespace

const char* name_of(Pipe pipe) {
  constexpr const char* kNames[] = {"S", "V", "MTE2", "MTE3", "ALL"};
  return kNames[index_of(pipe)];
}

PipeOrder::PipeOrder(bool auto_sync, bool vector_is_ordered)
    : auto_sync_(auto_sync), vector_is_ordered_(vector_is_ordered) {}

Clock PipeOrder::release(Pipe pipe) {
  issue(pipe);
  Clock clock = clocks_[index_of(pipe)];
  clock[index_of(pipe)] = epochs_[index_of(pipe)]++;
  return clock;
}

void PipeOrder::acquire(Pipe pipe, const Clock& clock) { join(clocks_[index_of(pipe)], clock); }

void PipeOrder::barrier(Pipe pipe) {
  if (pipe != Pipe::kAll) return acquire(pipe, release(pipe));
  clocks_.fill(epochs_);
  for (uint64_t& epoch : epochs_) ++epoch;
  for (auto& space : histories_) {
    for (auto& of_pipe : space) {
      for (History& history : of_pipe) history.touches.clear();
    }
  }
}

// What the scalar unit has waited for is done before any later call starts.
void PipeOrder::issue(Pipe pipe) { acquire(pipe, clocks_[index_of(Pipe::kScalar)]); }

bool PipeOrder::is_ordered_by_hardware(Pipe earlier, Pipe later) const {
  if (earlier != later) return false;
  return later == Pipe::kScalar || (later == Pipe::kVector && vector_is_ordered_);
}

bool PipeOrder::is_ordered_by_compiler(Pipe earlier, Pipe later) const {
  if (!auto_sync_) return false;
  if (earlier == Pipe::kScalar || later == Pipe::kScalar) return true;
  return earlier == Pipe::kVector && later == Pipe::kVector;
}

std::optional<Hazard> PipeOrder::check(Pipe pipe, const Access& access) {
  for (int i = 0; i < kPipes; ++i) {
    const auto earlier = static_cast<Pipe>(i);
    if (is_ordered_by_hardware(earlier, pipe)) continue;
    for (const bool wrote : {true, false}) {
      const History& past = history(access.space, i, wrote);
      const uint64_t awaited = clocks_[index_of(pipe)][i];
      if (!(wrote || access.writes) || past.last_epoch <= awaited) continue;
      const Touch* unordered = nullptr;
      past.touches.visit(access.range, [&](Range, const Touch& touch) {
        if (touch.epoch > awaited) unordered = &touch;
      });
      if (unordered == nullptr) continue;
      if (!is_ordered_by_compiler(earlier, pipe)) return Hazard{earlier, wrote, unordered->caller};
      acquire(pipe, release(earlier));  // The flag that the compiler adds orders other work too.
    }
  }
  return std::nullopt;
}

void PipeOrder::record(Pipe pipe, const Access& access, const Caller& caller) {
  // The scalar unit has its value before it goes on, so no later call can overtake its read.
  if (pipe == Pipe::kScalar && !access.writes) return;
  History& past = history(access.space, index_of(pipe), access.writes);
  past.last_epoch = epochs_[index_of(pipe)];
  past.touches.assign(access.range, {past.last_epoch, caller});
}

}  // namespace softnpu
