// One graph of a model: its values, where they live, and its nodes.
#pragma once

#include <deque>
#include <random>

#include "model/node.h"
#include "model/overflow_watch.h"
#include "model/weights.h"

namespace cann::model {

struct Value {
  // A planned value must have its declared shape. Any other gets memory of its own.
  void set_shape(const Shape& shape);
  // For a static result of the graph: it is made in the caller's memory, or with null in its own.
  void make_at(void* data);

  std::string name;
  Tensor tensor;
  int64_t weight = -1;
  int64_t readers = 0;
  bool is_static = false;  // Its shape is known at load.
  bool planned = false, borrows = false, defined = false, shaped = false;
  Buffer own_memory;
};

// What the random operators draw from.
struct Noise {
  const uint64_t entropy = std::random_device()();  // For those that have no seed.
  uint64_t draws = 0;
};

class Graph {
 public:
  Graph(const Document& description, const Document& plan, Weights& weights, const Buffer& arena);

  // After every graph of the model exists, so that each weight knows its readers.
  void prepare();

  const std::vector<int64_t>& gear() const { return gear_; }
  const std::vector<Value*>& inputs() const { return body_->inputs_; }
  const std::vector<Value*>& outputs() const { return body_->outputs_; }
  void bind_input(int index, const Shape& shape, void* data);
  void execute();

  // For the nodes, in their order. Both give null for -1.
  Value* use(const Document& id);
  Value* define(const Document& id);
  Weights& weights() { return weights_; }
  const Buffer& arena() const { return arena_; }
  Noise& noise() { return noise_; }
  OverflowWatch* watch() { return watch_.get(); }  // Null unless the file asks for one.

 private:
  Value* find(const Document& id);
  void find_outer_views(const Document& description);

  Weights& weights_;
  const Buffer& arena_;
  std::vector<int64_t> gear_;
  std::deque<Value> values_;
  // A value of the arena that has the bytes of an input or an output is used where that lies.
  struct OuterView {
    Value* view;
    const Value* owner;
    char* in_arena;  // For a run that starts before the owner has memory.
  };
  std::vector<OuterView> outer_views_;
  Noise noise_;
  std::unique_ptr<Body> body_;
  std::unique_ptr<OverflowWatch> watch_;
};

}  // namespace cann::model
