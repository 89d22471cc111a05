#include "model/model.h"

#include <algorithm>

#include "acl/acl_mdl.h"
#include "runtime/core/determinism.h"
#include "runtime/core/state.h"

namespace cann::model {
namespace {

constexpr size_t kMaxGears = 100;

GearKind read_gear_kind(std::string_view name) {
  const std::string_view names[] = {"none", "batch", "image", "dims"};
  const auto index = std::find(names, std::end(names), name) - names;
  require(index < 4, kInvalid, "the kind of gear is not known");
  return static_cast<GearKind>(index);
}

Port read_port(const Document& entry) {
  const int64_t format = entry["format"] ? entry["format"].integer() : int64_t{ACL_FORMAT_ND};
  require(format >= 0 && format <= ACL_FORMAT_FRACTAL_NZ_C0_32, kInvalid, "the format ", format,
          " is not known");
  Port port{std::string(entry["name"].text()),
            read_dtype(entry["dtype"]),
            static_cast<aclFormat>(format),
            entry["shape"] ? read_shape(entry["shape"]) : Shape{-2},
            {},
            {}};
  port.is_nv12 = entry["nv12"] && entry["nv12"].integer() && port.shape.rank() == 4;
  const auto& range = entry["range"].items();
  require(range.empty() || range.size() == static_cast<size_t>(port.shape.rank()), kInvalid,
          "the range of ", port.name, " has another rank");
  for (int i = 0; i < port.shape.rank(); ++i) {
    const Shape bounds = range.empty() ? Shape{std::max<int64_t>(port.shape[i], 0), port.shape[i]}
                                       : read_shape(range[i]);
    require(bounds.rank() == 2, kInvalid, "the range of ", port.name, " is not made of pairs");
    port.least.push_back(bounds[0]);
    port.most.push_back(bounds[1]);
  }
  if (std::all_of(port.most.begin(), port.most.end(), [](int64_t size) { return size >= 0; })) {
    port.max_bytes = checked_bytes(port.most, port.dtype);
  }
  return port;
}

void match_ports(std::vector<Port>& ports, const std::vector<Value*>& values) {
  require(ports.size() == values.size(), kInvalid,
          "a graph has other inputs or outputs than the model");
  for (size_t i = 0; i < ports.size(); ++i) {
    const Tensor& tensor = values[i]->tensor;
    tensor.require_dtype({ports[i].dtype});
    if (values[i]->is_static)
      ports[i].max_bytes = std::max(ports[i].max_bytes, checked_bytes(tensor.shape, tensor.dtype));
  }
}

Shape shape_of_input(const Port& port, const Value& value, const Shape* given) {
  constexpr int kBadInput = ACL_ERROR_INVALID_PARAM;
  if (value.is_static) {
    if (given)
      require(*given == value.tensor.shape, kBadInput, "input ", port.name, " has shape ", *given,
              ", but it must be ", value.tensor.shape);
    return value.tensor.shape;
  }
  require(given != nullptr, kBadInput, "input ", port.name,
          " has open sizes, so it needs aclmdlSetDatasetTensorDesc");
  if (port.shape == Shape{-2}) return *given;
  bool fits = given->rank() == port.shape.rank();
  for (int i = 0; fits && i < given->rank(); ++i) {
    fits = (*given)[i] >= port.least[i] && (port.most[i] < 0 || (*given)[i] <= port.most[i]);
  }
  require(fits, kBadInput, "input ", port.name, " has shape ", *given, ", outside the range from ",
          port.least, " to ", port.most);
  return *given;
}

// The compiler may take open sizes that the model names alike to be equal.
void require_equal_sizes(const Document& groups, const std::vector<Port>& ports,
                         const std::vector<Value*>& inputs) {
  for (const Document& group : groups.items()) {
    const int64_t axis = group["axis"].integer();
    const auto size_of = [&](const Document& input) {
      const size_t index = input.integer();
      require(index < inputs.size() && axis >= 0 && axis < inputs[index]->tensor.rank(), kInvalid,
              "the sizes that must be equal are not those of inputs");
      return inputs[index]->tensor.shape[axis];
    };
    const auto& members = group["inputs"].items();
    for (const Document& other : members) {
      if (size_of(other) == size_of(members[0])) continue;
      fail(ACL_ERROR_INVALID_PARAM, "dimension ", axis, " is ", size_of(members[0]), " in input ",
           ports[members[0].integer()].name, " and ", size_of(other), " in input ",
           ports[other.integer()].name, ", but the model calls both '",
           std::string(group["name"].text()),
           "'. If they may differ, export the model with a name for each");
    }
  }
}

// Spares a copy of each large result whose buffer fits it and overlaps no other.
void lend_outputs(Graph& graph, FunctionRef<Argument(size_t)> output) {
  constexpr size_t kWorthLending = 4096;
  const auto &inputs = graph.inputs(), &outputs = graph.outputs();
  const auto bytes_of = [](const Value* value) {
    return static_cast<size_t>(value->tensor.numel() * value->tensor.element_size());
  };
  for (Value* value : outputs) value->make_at(nullptr);
  for (size_t i = 0; i < outputs.size(); ++i) {
    Value* value = outputs[i];
    if (!value->is_static || value->planned || value->weight >= 0) continue;
    const Argument buffer = output(i);
    const size_t bytes = bytes_of(value), start = reinterpret_cast<uintptr_t>(buffer.data);
    const auto overlaps = [&](const void* data, size_t size) {
      const auto other = reinterpret_cast<uintptr_t>(data);
      return other >= start ? other - start < bytes : start - other < size;
    };
    bool fits = bytes >= kWorthLending && start != 0 && start % 16 == 0 && buffer.bytes >= bytes &&
                runtime::fault_of_range(buffer.data, bytes) == nullptr;
    for (size_t j = 0; fits && j < inputs.size(); ++j)
      fits = !overlaps(inputs[j]->tensor.storage, bytes_of(inputs[j]));
    for (size_t j = 0; fits && j < outputs.size(); ++j)
      fits = j == i || !overlaps(output(j).data, output(j).bytes);
    if (fits) value->make_at(buffer.data);
  }
}

}  // namespace

size_t arena_bytes(const OmFile& file) {
  size_t most = 0;
  for (const Document& plan : file.plan.items())
    most = std::max(most, checked_bytes({plan["size"].integer()}, ACL_UINT8));
  return most;
}

void require_usable(const void* data, size_t bytes, const char* side, const Port& port) {
  const char* fault = runtime::fault_of_range(data, bytes);
  require(fault == nullptr, ACL_ERROR_INVALID_PARAM, "the buffer of ", side, " ", port.name, " ",
          fault);
}

Model::Model(OmFile file, const MemoryBudget& budget)
    : budget_(budget), file_(std::move(file)), weights_(file_), arena_(arena_bytes(file_) + 1) {
  const auto &graphs = file_.model["graphs"].items(), &plans = file_.plan.items();
  require(!graphs.empty() && graphs.size() <= kMaxGears && graphs.size() == plans.size(), kInvalid,
          "it has ", graphs.size(), " graphs and ", plans.size(), " memory plans");
  for (size_t i = 0; i < graphs.size(); ++i)
    graphs_.emplace_back(graphs[i], plans[i], weights_, arena_);
  const runtime::DeterministicScope scope(is_deterministic());
  for (Graph& graph : graphs_) graph.prepare();
  describe();
}

bool Model::is_deterministic() const {
  return file_.model["deterministic"] && file_.model["deterministic"].integer();
}

void Model::describe() {
  Interface& face = *interface_;
  for (const Document& entry : file_.model["inputs"].items())
    face.inputs.push_back(read_port(entry));
  for (const Document& entry : file_.model["outputs"].items())
    face.outputs.push_back(read_port(entry));
  face.gear_kind = read_gear_kind(file_.model["gear_kind"].text());
  int64_t most_elements = -1;
  for (const Graph& graph : graphs_) {
    match_ports(face.inputs, graph.inputs());
    match_ports(face.outputs, graph.outputs());
    const size_t numbers = graph.gear().size();
    require(face.gear_kind == GearKind::kDims ? numbers <= ACL_MAX_DIM_CNT
                                              : numbers == static_cast<size_t>(face.gear_kind),
            kInvalid, "a gear has ", numbers, " numbers");
    int64_t elements = 0;
    for (const Value* value : graph.inputs()) elements += value->tensor.numel();
    if (elements > most_elements) most_elements = elements, face.largest_gear = face.gears.size();
    face.gears.push_back(graph.gear());
    auto& shapes = face.output_shapes.emplace_back();
    for (const Value* value : graph.outputs())
      shapes.push_back(value->is_static ? value->tensor.shape : face.outputs[shapes.size()].shape);
  }
  face.last_gear = face.largest_gear;
  if (face.gear_kind == GearKind::kNone) return;
  const Shape shape{static_cast<int64_t>(face.gears[0].size())};
  face.inputs.push_back({ACL_DYNAMIC_TENSOR_NAME, ACL_INT64, ACL_FORMAT_ND, shape, shape, shape,
                         checked_bytes(shape, ACL_INT64)});
}

void Model::execute(size_t gear, FunctionRef<Argument(size_t)> input,
                    FunctionRef<Argument(size_t)> output,
                    FunctionRef<void(size_t, const Tensor&)> take_output) {
  std::lock_guard lock(turn_);
  const MemoryBudget::Scope charged(budget_);
  const runtime::DeterministicScope scope(is_deterministic());
  Graph& graph = graphs_[gear];
  for (size_t i = 0; i < graph.inputs().size(); ++i) {
    const Port& port = interface_->inputs[i];
    const Argument argument = input(i);
    const Shape shape = shape_of_input(port, *graph.inputs()[i], argument.shape);
    const size_t bytes = checked_bytes(shape, port.dtype),
                 given = argument.data ? argument.bytes : 0;
    require(given >= bytes, ACL_ERROR_INVALID_PARAM, "input ", port.name, " has a buffer of ",
            given, " bytes, but needs ", bytes);
    require_usable(argument.data, bytes, "input", port);
    graph.bind_input(i, shape, argument.data);
  }
  require_equal_sizes(file_.model["equal_sizes"], interface_->inputs, graph.inputs());
  lend_outputs(graph, output);
  graph.execute();
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    require(graph.outputs()[i]->shaped, kInvalid, "output ", i, " was not made");
    take_output(i, graph.outputs()[i]->tensor);
  }
}

}  // namespace cann::model
