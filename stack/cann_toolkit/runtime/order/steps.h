// Work that is kept for later. A graph is a list of steps, and so is what a held-up stream owes.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "runtime/order/blocks.h"

namespace cann::runtime {

struct Capture;

// What an event holds: the work that came before a record. An ordinary event gets a new mark at
// each record. An external event keeps one, which a record sets and a wait or a reset clears.
struct Mark {
  bool is_external = false;
  bool is_set = false;
  Clock clock;
  int64_t time_ns = 0;
  // For a record that was captured. It orders the capture's streams, and is never set.
  bool is_captured = false;
  std::weak_ptr<Capture> capture;
};

// An access that kept work makes each time it runs. Its moment and line are filled in then.
struct Touch {
  const void* block;
  uint64_t serial;
  Access access;
};

// Tasks that run one after another, with no wait between them.
class Batch {
 public:
  struct Task {
    const char* name;
    void* state;
    int32_t (*run)(void* state);
    void (*destroy)(void* state);
  };

  Batch() = default;
  Batch(const Batch&) = delete;
  ~Batch();

  // Keeps the work. `call` is what reports will call it. Returns where its touches start.
  size_t add(const softNpuWork& work, const char* call);
  // For a batch that is complete and will run often.
  void drop_repeated_touches();
  // Null, or a touch of memory that has been freed since.
  const Touch* find_freed_memory();

  const std::vector<Task>& tasks() const { return tasks_; }
  const std::vector<Touch>& touches() const { return touches_; }

 private:
  std::vector<Task> tasks_;
  std::vector<Touch> touches_;
  uint64_t losses_seen_ = losses_of_kept_work();
};

// A batch's place among steps. Updating a task group puts another batch there.
struct Slot {
  std::shared_ptr<Batch> batch = std::make_shared<Batch>();
};

struct Run {
  std::shared_ptr<Slot> slot;
};
struct Replace {
  std::shared_ptr<Slot> slot;
  std::shared_ptr<Batch> batch;
};
struct Record {
  std::shared_ptr<Mark> mark;
};
struct Wait {
  std::shared_ptr<Mark> mark;
};
struct Reset {
  std::shared_ptr<Mark> mark;
};

using Step = std::variant<Run, Replace, Record, Wait, Reset>;
using Steps = std::vector<Step>;

}  // namespace cann::runtime
