#include "model/graph.h"

#include <unordered_set>

#include "model/arena_guard.h"
#include "ops/elements.h"
#include "soft_npu/memory.h"

namespace cann::model {

void Value::set_shape(const Shape& shape) {
  const size_t bytes = checked_bytes(shape, tensor.dtype);
  require(!is_static || shape == tensor.shape, kInvalid, name, " has shape ", shape,
          ", but was compiled as ", tensor.shape);
  if (!planned) {
    // Never null, so that an empty tensor can go to memcpy.
    if (bytes >= own_memory.size()) own_memory = Buffer(bytes + 1);
    allow_only(own_memory, bytes);
    tensor.storage = own_memory.data();
  }
  tensor.shape = shape;
  tensor.strides = row_major_strides(shape);
  shaped = true;
}

void Value::make_at(void* data) {
  if (data == nullptr && !borrows) return;
  planned = borrows = data != nullptr;
  tensor.storage = static_cast<char*>(data);
  if (shaped) set_shape(tensor.shape);
}

Graph::Graph(const Document& description, const Document& plan, Weights& weights,
             const Buffer& arena)
    : weights_(weights), arena_(arena), gear_(description["gear"].integers()) {
  const std::vector<int64_t> offsets = plan["offsets"].integers();
  const auto& entries = description["values"].items();
  require(offsets.size() == entries.size(), kInvalid, "the memory plan does not match the graph");
  const uint64_t capacity = softNpuGetDeviceCapacity();
  for (const Document& entry : entries) {
    const int64_t offset = offsets[values_.size()];
    Value& value = values_.emplace_back();
    value.name = entry["name"].text();
    if (entry["weight"]) {
      value.tensor = weights.at(value.weight = entry["weight"].integer());
      value.is_static = value.defined = value.shaped = true;
    } else {
      const aclDataType dtype = read_dtype(entry["dtype"]);
      const Shape shape = read_shape(entry["shape"]);
      const size_t bytes = checked_bytes(shape, dtype);
      require(bytes <= capacity, ACL_ERROR_BAD_ALLOC, value.name, " has shape ", shape,
              ", which is over the device's ", capacity,
              " bytes (SOFT_NPU_MEMORY_LIMIT, or else the host's memory)");
      value.is_static = static_cast<bool>(entry["shape"]);
      value.planned = offset >= 0;
      require(
          !value.planned || (value.is_static && offset % 64 == 0 && offset + bytes <= arena.size()),
          kInvalid, value.name, " lies outside the arena");
      value.tensor = Tensor::over(value.planned ? arena.data() + offset : nullptr, dtype, shape);
    }
    value.tensor.name = value.name.c_str();
  }
  body_ = std::make_unique<Body>(*this, description);
  find_outer_views(description);
  if (description["watched"] && description["watched"].integer())
    watch_ = std::make_unique<OverflowWatch>(noise_.draws);
}

void Graph::find_outer_views(const Document& description) {
  const std::unordered_set<const Value*> given(inputs().begin(), inputs().end());
  const std::unordered_set<const Value*> returned(outputs().begin(), outputs().end());
  std::unordered_set<const Value*> moved;
  for (const Document& node : description["nodes"].items()) {
    const std::string_view op = node["op"].text();
    const auto &reads = node["inputs"].items(), &writes = node["outputs"].items();
    const bool is_view = op == "Reshape" || op == "Flatten" || op == "Squeeze" || op == "Unsqueeze";
    if (!is_view || reads.empty() || writes.empty()) continue;
    Value* const from = find(reads[0]);
    Value* const to = find(writes[0]);
    if (!from || !to || !from->is_static || !to->is_static) continue;
    if (ops::bytes_of(from->tensor) != ops::bytes_of(to->tensor)) continue;
    if (given.count(from) && to->planned && moved.insert(to).second) {
      outer_views_.push_back({to, from, to->tensor.storage});
    } else if (returned.count(to) && from->planned && moved.insert(from).second) {
      outer_views_.push_back({from, to, from->tensor.storage});
    }
  }
}

void Graph::execute() {
  for (const auto& [view, owner, in_arena] : outer_views_) {
    view->tensor.storage = owner->tensor.storage ? owner->tensor.storage : in_arena;
  }
  watch_ ? watch_->execute(*body_, outputs()) : body_->execute();
}

void Graph::prepare() {
  Node* previous = nullptr;
  for (const auto& node : body_->nodes_) {
    node->prepare_at_load(previous);
    previous = node.get();
  }
}

void Graph::bind_input(int index, const Shape& shape, void* data) {
  Value& value = *body_->inputs_[index];
  value.planned = data != nullptr;  // In the caller's memory, which an empty tensor may lack.
  value.tensor.storage = static_cast<char*>(data);
  value.set_shape(shape);
}

Value* Graph::find(const Document& id) {
  if (id.integer() == -1) return nullptr;
  require(static_cast<size_t>(id.integer()) < values_.size(), kInvalid, "there is no value ",
          id.integer());
  return &values_[id.integer()];
}

Value* Graph::use(const Document& id) {
  Value* value = find(id);
  if (value == nullptr) return nullptr;
  require(value->defined, kInvalid, value->name, " is used before it is made");
  ++value->readers;
  if (value->weight >= 0) weights_.add_reader(value->weight);
  return value;
}

Value* Graph::define(const Document& id) {
  Value* value = find(id);
  if (value == nullptr) return nullptr;
  require(!value->defined, kInvalid, value->name, " is made twice");
  value->defined = true;
  return value;
}

Body::Body(Graph& graph, const Document& description) {
  for (const Document& id : description["inputs"].items()) inputs_.push_back(graph.define(id));
  for (const Document& node : description["nodes"].items())
    nodes_.push_back(std::make_unique<Node>(graph, node));
  for (const Document& id : description["outputs"].items()) outputs_.push_back(graph.use(id));
  for (const auto* values : {&inputs_, &outputs_}) {
    for (const Value* value : *values)
      require(value != nullptr, kInvalid, "a graph's input or output is absent");
  }
}

const Tensor& Body::input(int index, const Shape& shape, aclDataType dtype) {
  require(index < input_count(), kInvalid, "the subgraph has no input ", index);
  inputs_[index]->tensor.require_dtype({dtype});
  inputs_[index]->set_shape(shape);
  return inputs_[index]->tensor;
}

Shape Body::declared_input_shape(int index) const {
  return index < input_count() && inputs_[index]->is_static ? inputs_[index]->tensor.shape
                                                            : Shape();
}

Shape Body::declared_output_shape(int index) const {
  return index < output_count() && outputs_[index]->is_static ? outputs_[index]->tensor.shape
                                                              : Shape();
}

void Body::execute() {
  for (const auto& node : nodes_) node->execute();
}

const Tensor& Body::output(int index) const {
  require(index < output_count(), kInvalid, "the graph has no output ", index);
  require(outputs_[index]->shaped, kInvalid, outputs_[index]->name, " was not made");
  return outputs_[index]->tensor;
}

}  // namespace cann::model
