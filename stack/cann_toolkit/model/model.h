// A loaded model: its interface, and a graph for each gear.
#pragma once

#include <atomic>
#include <mutex>

#include "model/graph.h"

namespace cann::model {

// An input or an output, as callers see it.
struct Port {
  std::string name;
  aclDataType dtype;
  aclFormat format;
  Shape shape;        // -1 where it varies; {-2} if even the rank does.
  Shape least, most;  // For an input; -1 is no bound.
  size_t max_bytes = 0;
  bool is_nv12 = false;  // An image whose shape is [N, H * 3 / 2, W, 1].
};

enum class GearKind { kNone, kBatch, kImage, kDims };

struct Interface {
  std::vector<Port> inputs, outputs;  // The gear input, if any, is last.
  GearKind gear_kind = GearKind::kNone;
  std::vector<std::vector<int64_t>> gears;
  std::vector<std::vector<Shape>> output_shapes;  // For each gear.
  size_t largest_gear = 0;
  std::atomic<size_t> last_gear{0};
};

struct Argument {
  void* data;
  size_t bytes;
  const Shape* shape;  // Null if the caller did not say.
};

size_t arena_bytes(const OmFile& file);
// Fails if the bytes are device memory that was freed, or run past the end of their allocation.
void require_usable(const void* data, size_t bytes, const char* side, const Port& port);

class Model {
 public:
  // Its memory counts against `budget`, which must be in force here.
  Model(OmFile file, const MemoryBudget& budget);

  const std::shared_ptr<Interface>& interface() const { return interface_; }

  // `output` gives buffers in which results may be made; those reach take_output all the same.
  void execute(size_t gear, FunctionRef<Argument(size_t)> input,
               FunctionRef<Argument(size_t)> output,
               FunctionRef<void(size_t, const Tensor&)> take_output);

 private:
  bool is_deterministic() const;
  void describe();

  std::mutex turn_;
  MemoryBudget budget_;
  OmFile file_;
  Weights weights_;
  Buffer arena_;  // The gears share it.
  std::deque<Graph> graphs_;
  std::shared_ptr<Interface> interface_ = std::make_shared<Interface>();
};

}  // namespace cann::model
