#include "opapi/standard/program.h"

#include <algorithm>

#include "common/numbers.h"
#include "ops/kernels/general.h"

namespace cann::standard {
namespace {

constexpr int64_t kAlignment = 64;
const Tensor kAbsent;

// The lowest address of a tensor with elements, and the one past its highest.
std::pair<uintptr_t, uintptr_t> extent_of(const Tensor& x) {
  const uintptr_t size = std::max<int64_t>(x.element_size(), 1);
  uintptr_t first = reinterpret_cast<uintptr_t>(x.storage) + x.offset * bits_of(x.dtype) / 8;
  if (x.format != ACL_FORMAT_ND) return {first, first + x.storage_numel * size};
  uintptr_t last = first;
  for (int i = 0; i < x.rank(); ++i)
    (x.strides[i] < 0 ? first : last) += size * x.strides[i] * (x.shape[i] - 1);
  return {first, last + size};
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  if (!a || !b || a.numel() == 0 || b.numel() == 0) return false;
  const auto first = extent_of(a), second = extent_of(b);
  return first.first < second.second && second.first < first.second;
}

}  // namespace

// The node that a general operator sees. Its tensors are the inputs, and then the outputs.
struct Program::Step final : ops::Node {
  int input_count() const override { return inputs; }
  const Tensor& optional_input(int index) const override {
    return index < inputs ? tensors[index] : kAbsent;
  }
  bool is_constant(int index) const override {
    const auto holds_it = [&](const Integers& values) {
      return optional_input(index).storage == reinterpret_cast<const char*>(values.data());
    };
    return std::any_of(program->constants_.begin(), program->constants_.end(), holds_it);
  }
  bool is_static() const override { return true; }
  void read_everything() override {
    fail(ACLNN_ERR_INNER, "an operator needs data in the first phase");
  }
  int output_count() const override { return tensors.size() - inputs; }
  bool has_output(int index) const override { return index < output_count(); }
  aclDataType output_dtype(int index) const override { return tensors[inputs + index].dtype; }
  const Tensor& output(int index, const Shape& shape, aclDataType dtype) override {
    if (!has_output(index)) return kAbsent;
    return tensors[inputs + index] = program->temporary(shape, dtype);
  }
  const ops::Document& attribute(std::string_view name) const override { return attributes[name]; }
  Tensor tensor(std::string_view) const override { return {}; }
  void run(std::function<void()> given) override { work = std::move(given); }
  std::shared_ptr<void> packed_weight(int, const std::string&,
                                      FunctionRef<std::shared_ptr<void>()> make) override {
    return make();
  }

  Program* program = nullptr;
  Tensors tensors;
  int inputs = 0;
  std::string attribute_bytes;
  ops::Document attributes;
  std::function<void()> work;
  bool works_in_place = false;
};

Program::Program() = default;
Program::~Program() = default;

Tensor Program::temporary(const Shape& shape, aclDataType dtype) {
  temporaries_.push_back({ops::checked_bytes(shape, dtype)});
  Tensor tensor = Tensor::over(&temporaries_.back(), dtype, shape);
  tensor.name = "the result";
  return tensor;
}

Tensor Program::new_constant(const Shape& shape, aclDataType dtype) {
  return Tensor::over(constants_.emplace_back(shape.numel() + 1).data(), dtype, shape);
}

Tensor Program::zero(aclDataType dtype) { return new_constant({}, dtype); }

Tensor Program::constant(const Scalar& value, aclDataType dtype) {
  const Tensor tensor = new_constant({}, dtype);
  if (kind_of(value.dtype) == Kind::kFloat || kind_of(dtype) == Kind::kFloat) {
    const bool is_lost = value.real != value.real && kind_of(dtype) == Kind::kInteger;
    ops::set_element(tensor, 0, is_lost ? 0 : value.real);
  } else {
    ops::set_element(tensor, 0, value.whole);
  }
  return tensor;
}

Tensor Program::constant(const Integers& values) {
  const Tensor tensor = new_constant({static_cast<int64_t>(values.size())}, ACL_INT64);
  std::copy(values.begin(), values.end(), ops::data_of<int64_t>(tensor));
  return tensor;
}

Tensors Program::call(const char* op, const Tensors& inputs, Attributes attributes,
                      DataTypes results) {
  auto step = std::make_unique<Step>();
  step->program = this;
  step->inputs = inputs.size();
  for (const Tensor& input : inputs) step->tensors.push_back(dense(input));
  for (aclDataType dtype : results) step->tensors.emplace_back().dtype = dtype;
  step->attribute_bytes = encoded(attributes);
  step->attributes = ops::Document::parse(step->attribute_bytes);
  const ops::Prepare prepare = ops::find_operator(op);
  require(prepare != nullptr, ACLNN_ERR_INNER, "there is no operator ", op);
  prepare(*step);
  const Tensors outputs(step->tensors.begin() + step->inputs, step->tensors.end());
  if (outputs[0].numel() == 0) step->work = nullptr;
  steps_.push_back(std::move(step));
  return outputs;
}

Tensor Program::call(const char* op, const Tensors& inputs, Attributes attributes,
                     aclDataType result) {
  return call(op, inputs, attributes, DataTypes{result})[0];
}

void Program::allow_in_place() { steps_.back()->works_in_place = true; }

void Program::add_step(const Tensors& tensors, std::function<void(const Tensors&)> work) {
  Step& step = *steps_.emplace_back(std::make_unique<Step>());
  step.tensors = tensors;
  step.work = [&step, work = std::move(work)] { work(step.tensors); };
}

void Program::copy(const Tensor& from, const Tensor& to) {
  require_whole_bytes(from);
  if (to.numel() == 0) return;
  add_step({from.expanded(to.shape), to},
           [](const Tensors& bound) { dispatch::copy_strided_view({bound[0], bound[1]}); });
}

Tensor Program::cloned(const Tensor& x) {
  Tensor result = temporary(x.shape, x.dtype);
  result.name = x.name;
  copy(x, result);
  return result;
}

Tensor Program::dense(const Tensor& x) {
  if (!x) return x;
  return x.is_contiguous() ? reshaped(x, x.shape) : cloned(x);
}

Tensor Program::cast(const Tensor& x, aclDataType dtype) {
  if (!x || x.dtype == dtype) return x;
  require_number(x);
  Tensor source = dense(x);
  if (kind_of(x.dtype) == Kind::kFloat && (dtype == ACL_INT64 || dtype == ACL_UINT64)) {
    // Cast makes NaN the least int64. A narrower integer keeps only its low bits, which are 0.
    source =
        call("Where", {call("IsNaN", {source}, {}, ACL_BOOL), zero(x.dtype), source}, {}, x.dtype);
  }
  Tensor result = call("Cast", {source}, {}, dtype);
  result.name = x.name;
  return result;
}

Tensor Program::apart_from(const Tensor& x, const Tensor& written) {
  return !temporary_of(x) && may_overlap(x, written) ? cloned(x) : x;
}

Program::Temporary* Program::temporary_of(const Tensor& tensor) {
  for (Temporary& candidate : temporaries_) {
    if (tensor.storage == reinterpret_cast<char*>(&candidate)) return &candidate;
  }
  return nullptr;
}

// Whether `value` is a whole temporary, and no step that still needs the memory of `out` would be
// harmed if the temporary lay there.
bool Program::can_lie_in(const Tensor& value, const Tensor& out) {
  const Temporary* const whole = temporary_of(value);
  if (!whole || whole->output || whole->bytes != ops::bytes_of(value) || !value.is_contiguous() ||
      !out.is_contiguous())
    return false;
  bool is_live = false;
  for (const auto& step : steps_) {
    for (const Tensor& tensor : step->tensors) is_live |= tensor.storage == value.storage;
    for (const Tensor& tensor : step->tensors) {
      if (!is_live || temporary_of(tensor) || !may_overlap(tensor, out)) continue;
      const bool is_same = extent_of(tensor) == extent_of(out) && tensor.numel() == out.numel();
      if (!is_same || !step->works_in_place || step != steps_.back()) return false;
    }
  }
  return true;
}

void Program::store(const Tensor& value, const Tensor& out) {
  if (!out) return;
  out.require_shape(value.shape);
  if (out.dtype != value.dtype) {
    require_number(out);
    require(kind_of(out.dtype) >= kind_of(value.dtype), kInvalid, out.name, " has dtype ",
            TypeName{out.dtype}, ", which cannot hold a result of ", TypeName{value.dtype});
  }
  require_whole_bytes(out);
  if (out.numel() == 0) return;
  const Tensor result = cast(value, out.dtype);
  if (can_lie_in(result, out)) {
    temporary_of(result)->output = out.data();
  } else {
    copy(apart_from(result, out), out);
  }
}

uint64_t Program::lay_out_workspace() {
  for (Temporary& each : temporaries_) {
    each.offset = workspace_bytes_;
    if (!each.output) workspace_bytes_ += round_up(each.bytes, kAlignment);
  }
  for (const auto& step : steps_) {
    for (Tensor& tensor : step->tensors) {
      const Temporary* const found = temporary_of(tensor);
      if (found) bindings_.emplace_back(&tensor, found);
      if (!found && tensor && tensor.numel() > 0) extents_.push_back(extent_of(tensor));
    }
  }
  for (const Temporary& each : temporaries_) {
    const uintptr_t start = reinterpret_cast<uintptr_t>(each.output);
    if (each.output) extents_.emplace_back(start, start + each.bytes);
  }
  return workspace_bytes_;
}

bool Program::overlaps_an_argument(const void* workspace) const {
  const uintptr_t start = reinterpret_cast<uintptr_t>(workspace);
  return std::any_of(extents_.begin(), extents_.end(), [&](const auto& extent) {
    return extent.first < start + workspace_bytes_ && start < extent.second;
  });
}

void Program::run(void* workspace) {
  const std::lock_guard lock(running_);
  // A card uses its workspace at other places, so a program with this mistake may well run there.
  const Scratch<char> spare(overlaps_an_argument(workspace) ? workspace_bytes_ : 0);
  if (spare.get()) workspace = spare.get();
  for (const auto& [tensor, place] : bindings_) {
    tensor->storage = place->output ? place->output : static_cast<char*>(workspace) + place->offset;
  }
  for (const auto& step : steps_) {
    if (step->work) step->work();
  }
}

}  // namespace cann::standard
