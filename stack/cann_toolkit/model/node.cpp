#include "model/node.h"

#include <algorithm>

#include "model/arena_guard.h"
#include "model/graph.h"
#include "ops/elements.h"

namespace cann::model {
namespace {

const Tensor kAbsent;

}  // namespace

Node::Node(Graph& graph, const Document& description) : graph_(graph), description_(description) {
  naming_this_node([&] {
    prepare_ = ops::find_operator(op());
    require(prepare_ != nullptr, kInvalid, "the operator is not supported by this release");
    for (const Document& id : description["inputs"].items()) inputs_.push_back(graph.use(id));
    holds_plain_weight_.assign(inputs_.size(), true);
    for (const Document& value : description["attributes"].entries()) {
      if (value.entries().empty()) continue;
      if (value["weight"]) {
        graph.weights().add_reader(value["weight"].integer());
      } else {
        subgraphs_.emplace_back(&value, std::make_unique<Body>(graph, value));
      }
    }
    for (const Document& id : description["outputs"].items()) outputs_.push_back(graph.define(id));
  });
}

Node::~Node() = default;

const Tensor& Node::optional_input(int index) const {
  return index < input_count() && inputs_[index] ? inputs_[index]->tensor : kAbsent;
}

bool Node::is_constant(int index) const {
  return optional_input(index) && inputs_[index]->weight >= 0;
}

void Node::read_everything() {
  reads_data_ = true;
  if (loading_) throw NeedsData();
}

bool Node::has_output(int index) const { return index < output_count() && outputs_[index]; }

aclDataType Node::output_dtype(int index) const {
  require(has_output(index), kInvalid, "output ", index, " is missing");
  return outputs_[index]->tensor.dtype;
}

const Tensor& Node::output(int index, const Shape& shape, aclDataType dtype) {
  require(index > 0 || has_output(0), kInvalid, "its first output is missing");
  if (!has_output(index)) return kAbsent;
  outputs_[index]->tensor.require_dtype({dtype});
  outputs_[index]->set_shape(shape);
  return outputs_[index]->tensor;
}

Tensor Node::tensor(std::string_view name) const {
  return attribute(name) ? graph_.weights().at(attribute(name)["weight"].integer()) : kAbsent;
}

Body& Node::subgraph(std::string_view name) {
  for (const auto& [description, body] : subgraphs_) {
    if (description == &attribute(name)) return *body;
  }
  fail(kInvalid, "the subgraph ", std::string(name), " is missing");
}

std::shared_ptr<void> Node::packed_weight(int index, const std::string& layout,
                                          FunctionRef<std::shared_ptr<void>()> make) {
  const int64_t weight = inputs_[index]->weight;
  auto result = graph_.weights().packed(weight, layout, make);
  if (holds_plain_weight_[index]) graph_.weights().remove_reader(weight);
  holds_plain_weight_[index] = false;
  return result;
}

bool Node::inputs_are_as_prepared() const {
  for (int i = 0; i < input_count(); ++i) {
    if (inputs_[i] && !inputs_[i]->is_static && inputs_[i]->tensor.shape != prepared_shapes_[i])
      return false;
  }
  return true;
}

void Node::prepare() {
  prepared_ = false;
  work_ = nullptr;
  prepared_shapes_.clear();
  for (const Value* value : inputs_) {
    require(!value || value->shaped || loading_, kInvalid, "an input was not made");
    prepared_shapes_.push_back(value ? value->tensor.shape : Shape());
  }
  prepare_(*this);
  for (const Value* value : outputs_) {
    if (value) require(value->shaped, kInvalid, "the output ", value->name, " is not supported");
  }
  const auto is_empty = [](const Value* value) { return !value || value->tensor.numel() == 0; };
  if (std::all_of(outputs_.begin(), outputs_.end(), is_empty)) work_ = nullptr;
  prepared_ = true;
}

// The memory plan may have given this node's result the place of something that the other reads.
bool Node::may_work_for(const Node& previous) const {
  const Value* const between = inputs_[0];
  if (between != previous.outputs_[0] || !between->planned || between->readers != 1) return false;
  const Tensor& result = outputs_[0]->tensor;
  return std::none_of(previous.inputs_.begin(), previous.inputs_.end(), [&](const Value* read) {
    if (!read || !read->planned || !outputs_[0]->planned) return false;
    const Tensor& tensor = read->tensor;
    return tensor.data() < result.data() + ops::bytes_of(result) &&
           result.data() < tensor.data() + ops::bytes_of(tensor);
  });
}

ops::PixelMaker Node::take_pixels() {
  // The overflow watch looks at every result whole.
  if (!loading_ || graph_.watch() || !previous_ || !previous_->offer_) return nullptr;
  if (!may_work_for(*previous_)) return nullptr;
  previous_->work_ = nullptr;
  works_for_previous_ = true;
  return previous_->offer_;
}

void Node::prepare_at_load(Node* previous) {
  previous_ = previous;
  for (const Value* value : inputs_) {
    if (value && !value->is_static) return;
  }
  loading_ = true;
  try {
    naming_this_node([&] { prepare(); });
    for (Value* value : outputs_) {
      if (value) value->is_static = true;
    }
  } catch (const NeedsData&) {
    // It is prepared on every run.
  }
  loading_ = false;
}

HalfRange* Node::range_of(size_t unstored) {
  const auto& origins = attribute("unstored").items();
  return unstored < origins.size() && !origins[unstored].text().empty() ? &half_range_ : nullptr;
}

std::string Node::origin(size_t unstored) const {
  const auto& origins = attribute("unstored").items();
  if (unstored < origins.size()) return std::string(origins[unstored].text());
  if (attribute("origin")) return std::string(attribute("origin").text());
  return cann::text("node '", std::string(name()), "'");
}

bool Node::reads_a_result_of(const Node& other) const {
  return std::any_of(other.outputs_.begin(), other.outputs_.end(), [&](const Value* value) {
    return value && std::find(inputs_.begin(), inputs_.end(), value) != inputs_.end();
  });
}

void Node::execute() {
  OverflowWatch* const watch = graph_.watch();
  if (watch) watch->before(*this);
  const ArenaGuard guard(graph_.arena());
  if (!subgraphs_.empty()) guard.allow_all();  // Their nodes have guards of their own.
  for (const auto* values : {&inputs_, &outputs_}) {
    for (const Value* value : *values) {
      if (value) guard.allow(value->tensor);
    }
  }
  for (int i = 0; works_for_previous_ && i < previous_->input_count(); ++i) {
    guard.allow(previous_->optional_input(i));
  }
  naming_this_node([&] {
    if (!prepared_ || reads_data_ || !inputs_are_as_prepared()) prepare();
    if (is_constant(0) && graph_.weights().is_table(inputs_[0]->weight))
      graph_.weights().fetch_rows(inputs_[0]->weight, input(1));
    if (work_) work_();
  });
  if (watch) watch->after(*this, outputs_);
}

void Node::naming_this_node(FunctionRef<void()> action) const {
  try {
    action();
  } catch (const Error& error) {
    fail(error.status, "node '", std::string(description_["name"].text()), "' (",
         std::string(description_["op"].text()), "): ", error.message);
  }
}

}  // namespace cann::model
