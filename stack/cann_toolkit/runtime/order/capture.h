// Capturing a graph. The work of all its streams goes into one list of steps, in the order of the
// calls. That is one of the orders in which a card may run it.
#pragma once

#include <map>
#include <thread>
#include <unordered_map>

#include "runtime/order/streams.h"

namespace cann::runtime {

struct Capture {
  aclmdlRI graph;
  Stream* origin;
  aclmdlRICaptureMode mode;
  std::thread::id thread;
  std::string fault;  // The error that made it invalid, if any.

  Steps steps;
  std::shared_ptr<Slot> open;  // Takes the next task. Null if that must start a new step.
  std::vector<aclrtTaskGrp> groups;
  Stream* grouping = nullptr;  // The stream that has begun a task group.
  std::shared_ptr<Slot> group;

  // The graph's streams may race with one another. A capture finds that with clocks and histories
  // of its own, since its work is neither before nor after anything outside it.
  std::map<Stream*, Clock> clocks;                  // One for each stream that has joined.
  std::unordered_map<uint64_t, History> histories;  // By the block's serial.
};

struct Graph {
  static constexpr HandleKind kKind = HandleKind::kGraph;
  std::shared_ptr<const Steps> steps;  // Null while it is being captured.
  std::vector<aclrtTaskGrp> groups;
};

struct TaskGroup {
  static constexpr HandleKind kKind = HandleKind::kTaskGroup;
  std::shared_ptr<Slot> slot;
};

// These are for a stream that is capturing.
aclError capture_work(Stream& stream, const softNpuWork& work, const char* line);
aclError capture_step(const char* who, Stream& stream, Step step);
void capture_record(Stream& stream, Mark& mark);
// For an ordinary event, if it or the stream is in a capture. The stream may so join one.
aclError capture_wait(const char* who, Stream& stream, const Mark& mark);

// Reports an error that makes the capture invalid.
aclError spoil(Capture& capture, aclError status, const char* who, const std::string& why);
// Ends the capture with no graph.
void abandon(Capture& capture);
void discard_graph(aclmdlRI handle);

const char* name_in_a_replay(const char* name);

}  // namespace cann::runtime
