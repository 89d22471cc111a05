#include "deferral.h"

#include <ATen/ops/empty_strided.h>
#include <c10/util/ScopeExit.h>

#include <cstring>
#include <map>

#include "allocators.h"
#include "boxed.h"
#include "copies.h"
#include "devices.h"
#include "generator.h"
#include "prepared_kernels.h"
#include "stand_ins.h"

namespace soft_npu::backend {
namespace {

using torch::jit::Stack;

// Runs an operator on made-up data, to learn the layouts of its results. Meta kernels would not do:
// many need Python, and some give other strides than the CPU's. Nor would the true data, which
// earlier captured work has yet to write: a stray index could crash a kernel.
class Trial {
 public:
  Trial(const c10::OperatorHandle& op, const Stack& arguments, HostKernel kernel)
      : op_(op), kernel_(kernel), arguments_(stand_ins.for_values(arguments)) {
    const auto& declared = op.schema().arguments();
    for (size_t i = 0; i < declared.size(); ++i) {
      if (is_generator(declared[i])) arguments_[i] = new_generator(-1);
    }
    try {
      run();
    } catch (const c10::Error&) {
      // Zeros suit indices, but not divisors or probabilities. A wrong call fails again.
      stand_ins.for_each([](const at::Tensor&, const at::Tensor& blank) { fill_with_ones(blank); });
      run();
    }
  }

  StandIns stand_ins{blank_storage};
  Stack results;

 private:
  static void fill_with_ones(const at::Tensor& blank) {
    const PlainDispatch plain;
    if (blank.storage().data()) host_view(blank).fill_(1);
  }

  void run() {
    results = arguments_;
    run_on_host_now(op_, &results, kernel_);
  }

  const c10::OperatorHandle& op_;
  HostKernel kernel_;
  Stack arguments_;
};

bool have_one_layout(const at::Tensor& a, const at::Tensor& b) {
  return a.sizes() == b.sizes() && a.strides() == b.strides() &&
         a.storage_offset() == b.storage_offset();
}

// An `out` argument may have been resized.
void follow(const at::Tensor& original, const at::Tensor& stand_in) {
  if (have_one_layout(original, stand_in)) return;
  const size_t bytes = stand_in.storage().nbytes();
  if (bytes > original.storage().nbytes()) resize_storage(original.storage(), bytes);
  original.unsafeGetTensorImpl()->set_sizes_and_strides(stand_in.sizes(), stand_in.strides(),
                                                        stand_in.storage_offset());
}

at::Tensor allocate_like(const at::Tensor& model) {
  const PlainDispatch plain;
  at::Tensor result = at::empty_strided(model.sizes(), model.strides(), model.options());
  result._set_conj(model.is_conj());
  result._set_neg(model.is_neg());
  return result;
}

bool is_out_form_of(const c10::FunctionSchema& plain, const c10::FunctionSchema& out) {
  const auto &inputs = plain.arguments(), &all = out.arguments();
  if (all.size() != inputs.size() + plain.returns().size()) return false;
  const auto are_alike = [](const c10::Argument& a, const c10::Argument& b) {
    return a.name() == b.name() && *a.type() == *b.type() && !b.is_out();
  };
  const auto is_one_result = [](const c10::Argument& argument) {
    return argument.is_out() && argument.type()->kind() == c10::TypeKind::TensorType;
  };
  return std::equal(inputs.begin(), inputs.end(), all.begin(), are_alike) &&
         std::all_of(all.begin() + inputs.size(), all.end(), is_one_result);
}

// The overload whose CPU kernel does the same, but writes to given tensors.
std::optional<c10::OperatorHandle> out_form_of(const c10::OperatorHandle& op) {
  static const auto& with_out = *[] {
    auto* found = new std::multimap<std::string, c10::OperatorHandle>;
    for_each_operator("aten", [&](const c10::OperatorHandle& each, const std::string&) {
      if (!each.hasSchema() || !each.hasKernelForDispatchKey(c10::DispatchKey::CPU)) return;
      const auto& arguments = each.schema().arguments();
      if (!arguments.empty() && arguments.back().is_out())
        found->emplace(each.schema().name(), each);
    });
    return found;
  }();
  const auto [first, last] = with_out.equal_range(op.schema().name());
  for (auto candidate = first; candidate != last; ++candidate) {
    if (is_out_form_of(op.schema(), candidate->second.schema())) return candidate->second;
  }
  return std::nullopt;
}

// A few `out` kernels refuse a layout that the plain form gives, or change it.
bool keeps_layouts(const c10::OperatorHandle& out_form, const Stack& arguments) {
  try {
    bool kept = true;
    Trial(out_form, arguments, call_cpu_kernel)
        .stand_ins.for_each([&](const at::Tensor& original, const at::Tensor& stand_in) {
          kept &= have_one_layout(original, stand_in) &&
                  !is_device_memory(stand_in.storage().data_ptr());
        });
    return kept;
  } catch (const c10::Error&) {
    return false;
  }
}

// Weak host views, and the present values of CPU scalars.
Stack arguments_to_keep(const c10::FunctionSchema& schema, const Stack& arguments) {
  Stack kept = StandIns(weak_storage).for_values(arguments);
  for (c10::IValue& value : kept) {
    map_tensors(value, [](at::Tensor tensor) {
      const bool may_change = tensor.is_cpu() && !tensor.unsafeGetTensorImpl()->is_wrapped_number();
      const PlainDispatch plain;
      return may_change ? tensor.clone() : tensor;
    });
  }
  move_to_host(schema, kept);
  return kept;
}

// Calls a kernel, and copies each tensor that it returns to its destination, if that is defined.
struct KeptCall {
  void operator()() const {
    thread_local Stack stack;  // Its capacity spares each run an allocation.
    const auto empty_it = c10::make_scope_exit([] { stack.clear(); });
    const PlainDispatch plain;
    stack = arguments;
    kernel(op, &stack);
    if (destinations.empty()) return;
    size_t next = 0;
    for (const c10::IValue& result : stack) {
      for_each_tensor(result, [&](const at::Tensor& tensor) { deliver(tensor, next++); });
    }
  }

  void deliver(const at::Tensor& result, size_t index) const {
    const at::Tensor& destination = destinations.at(index);
    if (!destination.defined()) return;
    TORCH_CHECK(result.sizes() == destination.sizes(), "a result has shape ", result.sizes(),
                ", but had ", destination.sizes(), " when it was captured");
    if (are_dense_alike(destination, result)) {
      std::memcpy(destination.mutable_data_ptr(), result.const_data_ptr(), result.nbytes());
    } else {
      destination.copy_(result);
    }
  }

  c10::OperatorHandle op;
  HostKernel kernel;
  Stack arguments;
  std::vector<at::Tensor> destinations;
};

// `fresh` has an entry for each tensor that the operator returns: undefined if that is no new one.
// The forms are tried from the fastest on.
std::function<void()> work_for(const c10::OperatorHandle& op, HostKernel kernel,
                               const Stack& arguments, std::vector<at::Tensor> fresh) {
  const auto is_new = [](const at::Tensor& tensor) { return tensor.defined(); };
  const bool all_are_new = !fresh.empty() && std::all_of(fresh.begin(), fresh.end(), is_new);
  Stack with_outs = arguments;
  if (all_are_new) with_outs.insert(with_outs.end(), fresh.begin(), fresh.end());
  for (at::Tensor& tensor : fresh) {
    if (tensor.defined()) tensor = host_view(weak_view(tensor));
  }
  Stack kept = arguments_to_keep(op.schema(), arguments);
  if (kernel != call_cpu_kernel) return KeptCall{op, kernel, std::move(kept), std::move(fresh)};

  const at::Tensor only_result = all_are_new && fresh.size() == 1 ? fresh[0] : at::Tensor();
  if (auto prepared = prepare_kernel(op.schema(), kept, only_result)) return prepared;
  if (all_are_new && fresh.size() == op.schema().returns().size()) {
    if (const auto out_form = out_form_of(op); out_form && keeps_layouts(*out_form, with_outs)) {
      kept.insert(kept.end(), fresh.begin(), fresh.end());
      return KeptCall{*out_form, kernel, std::move(kept), {}};
    }
  }
  return KeptCall{op, kernel, std::move(kept), std::move(fresh)};
}

}  // namespace

void defer_operator(const c10::OperatorHandle& op, Stack* stack, HostKernel kernel,
                    aclrtStream stream, Operands& operands) {
  const Stack arguments = torch::jit::pop(*stack, op.schema().arguments().size());
  Trial trial(op, arguments, kernel);
  trial.stand_ins.for_each(follow);
  std::vector<at::Tensor> fresh;
  for (c10::IValue& result : trial.results) {
    map_tensors(result, [&](const at::Tensor& tried) {
      const at::Tensor original = trial.stand_ins.original_of(tried);
      fresh.push_back(original.defined() ? at::Tensor() : allocate_like(tried));
      if (original.defined()) return original;
      operands.add("its result", fresh.back(), /*is_written=*/true);
      return fresh.back();
    });
  }
  defer_work(stream, op.schema().name().c_str(), operands,
             work_for(op, kernel, arguments, std::move(fresh)));
  stack->insert(stack->end(), trial.results.begin(), trial.results.end());
}

}  // namespace soft_npu::backend
