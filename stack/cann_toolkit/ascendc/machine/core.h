// One vector core, for the length of a launch.
#pragma once

#include <deque>
#include <memory>

#include "ascendc/checker/pipe_order.h"
#include "ascendc/engine/buffers.h"
#include "ascendc/engine/core.h"
#include "ascendc/machine/fiber.h"
#include "ascendc/machine/launch.h"

namespace softnpu {

// Thrown to end a core, once the reason has been reported.
struct Stop {};

struct Queue {
  struct Buffer {
    Local tensor;
    bool lent = false;
    Caller last_call = {};  // The one that lent it or freed it.
    Pipe next_user = Pipe::kVector;
    Clock freed = {};
  };
  struct Entry {
    Local tensor;
    Pipe consumer;
    Clock filled;
  };

  std::vector<Buffer> buffers;
  size_t turn = 0;
  std::deque<Entry> entries;
};

// A flag that is set, and that nothing has waited for yet.
struct Flag {
  Pipe from, to;
  int id;
  Caller setter;
  Clock clock;
};

struct SignalWait {
  Caller caller;
  int64_t id, count;
};

// What costs too much to make for each launch.
struct CoreMemory;
struct ReturnToPool {
  void operator()(CoreMemory* memory) const;
};

class ThreadGroup;

class Core {
 public:
  Core(Launch& owner, int64_t block);

  // The core that runs on this thread. Outside a kernel, this ends the program with a message.
  static Core& current();

  // Runs the kernel until it ends or waits for other cores.
  void resume();
  bool has_ended() const;
  // From inside: gives the thread back until the launch clears `waiting`.
  void wait(const SignalWait& wait);

  // A finding that rests on the checks. It is dropped if they are off.
  void report(Finding finding);
  // An error after which the core cannot go on, whether or not the checks are on.
  [[noreturn]] void fail(Finding finding);

  int arch() const { return launch.request.arch; }

  Launch& launch;
  const int64_t index;
  Local unified;  // All of UB.
  Settings settings;
  // The address that the last reads of GM all had, with no write among them.
  const uint8_t* polled = nullptr;
  int64_t polls = 0;
  uint64_t nowhere = 0;  // Stands for an element of GM that does not exist.

  std::vector<Queue> queues;
  IntervalMap<Range> buffers;  // The bounds of the newest buffer at each address.
  std::vector<Flag> flags;
  uint8_t taken_event_ids[kPipes][kPipes] = {};

  std::map<int64_t, int64_t> signals_awaited;
  std::optional<SignalWait> waiting;
  bool cancelled = false;
  ThreadGroup* threads = nullptr;  // While SIMT code runs.

  bool kernel_type_is_final = false;
  std::optional<Site> asks_for_cube;

  PipeOrder order;
  UndefinedMarks undefined;
  std::vector<Access> accesses;  // Those of the running call.

 private:
  static void run_kernel(void* core);
  void report_leftovers();

  std::unique_ptr<CoreMemory, ReturnToPool> memory_;
};

}  // namespace softnpu
