#include "refusals.h"

#include <acl/acl_base.h>
#include <c10/core/DefaultDtype.h>
#include <soft_npu/checks.h>
#include <soft_npu/format_labels.h>
#include <soft_npu/hardware.h>
#include <soft_npu/host.h>

#include <mutex>
#include <set>

#include "boxed.h"
#include "card_operators.h"

namespace torch::autograd {
TORCH_API int get_current_graph_task_id();  // Its header includes the whole autograd engine.
}

namespace soft_npu::backend {
namespace {

constexpr int64_t kMostCardDimensions = 8;

thread_local unsigned waived_refusals = 0;

bool is_enforced(Refusals refusals = kAllRefusals) {
  return (waived_refusals & refusals) != refusals && softNpuChecksAreOn();
}

template <class... Parts>
[[noreturn]] C10_NOINLINE void refuse(const Parts&... parts) {
  C10_THROW_ERROR(Error, c10::str(parts..., ". SOFT_NPU_CHECKS=0 turns this check off."));
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_empty(const at::Tensor& tensor) { return tensor.sym_numel().maybe_as_int() == 0; }

std::string name_in_torch(at::ScalarType dtype) {
  return std::string(c10::getDtypeNames(dtype).first);
}

const softNpuChip& current_chip() {
  const softNpuChip* chip = softNpuGetChip();
  TORCH_CHECK(chip != nullptr, "SOFT_NPU_SOC names no chip");
  return *chip;
}

bool is_index_or_mask(const c10::FunctionSchema& schema, const c10::Argument& argument,
                      const at::Tensor& tensor) {
  if (!c10::isIntegralType(tensor.scalar_type(), /*includeBool=*/true)) return false;
  // max.dim_max names its indices `max_values`.
  if (is_one_of(argument.name(), {"index", "indices", "mask", "target", "is_target", "offsets",
                                  "repeats", "sorter", "max_values", "min_indices"})) {
    return true;
  }
  return argument.is_out() &&
         is_one_of(schema.name(),
                   {"aten::all", "aten::any", "aten::argmax", "aten::argmin", "aten::isneginf",
                    "aten::isposinf", "aten::logical_not", "aten::multinomial", "aten::nonzero",
                    "aten::searchsorted", "aten::signbit"});
}

// The one dtype of all the data of a call. There is none if the call mixes dtypes or has an empty
// operand: a card then casts or returns early, and may never come to its check.
std::optional<at::ScalarType> only_dtype(const c10::FunctionSchema& schema,
                                         const c10::IValue* values) {
  std::optional<at::ScalarType> found;
  bool is_sure = true;
  const auto add = [&](at::ScalarType dtype) {
    is_sure &= found.value_or(dtype) == dtype;
    found = dtype;
  };
  for (size_t i = 0; i < schema.arguments().size(); ++i) {
    const c10::Argument& argument = schema.arguments()[i];
    if (values[i].isInt() && is_one_of(argument.name(), {"dtype", "out_dtype"})) {
      add(values[i].toScalarType());
    }
    // The sizes of a factory's result.
    if (values[i].isInt() && is_one_of(argument.name(), {"n", "m"}))
      is_sure &= values[i].toInt() != 0;
    for_each_tensor(values[i], [&](const at::Tensor& tensor) {
      if (tensor.is_cpu() && tensor.dim() == 0) return;
      is_sure &= argument.is_out() || !is_empty(tensor);
      if (is_index_or_mask(schema, argument, tensor)) return;
      is_sure &= tensor.is_privateuseone();  // Otherwise the error is about devices.
      add(tensor.scalar_type());
    });
  }
  if (!is_sure) return std::nullopt;
  return found.value_or(c10::get_default_dtype_as_scalartype());
}

void check_dtype(const c10::OperatorHandle& op, const CardOperator& facts,
                 const c10::IValue* values) {
  const auto has = [](const Dtypes& dtypes, at::ScalarType dtype) {
    return dtypes[static_cast<size_t>(dtype)];
  };
  // Nearly every call ends here.
  if (values[0].isTensor()) {
    const at::Tensor& first = values[0].toTensor();
    if (first.is_privateuseone() && !has(facts.refused_before_a5, first.scalar_type())) return;
  }
  const std::optional<at::ScalarType> dtype = only_dtype(op.schema(), values);
  if (!dtype || !has(facts.refused_before_a5, *dtype)) return;
  const softNpuGeneration generation = current_chip().generation;
  if (generation == SOFT_NPU_BEFORE_A2) return;  // The table does not cover these.
  const bool is_refused_everywhere = has(facts.refused, *dtype);
  if (!is_refused_everywhere && generation == SOFT_NPU_A5) return;
  refuse(op.operator_name(), ": the dtype is ", name_in_torch(*dtype), ", which ",
         is_refused_everywhere ? "a card" : "a chip before the Ascend950", " refuses (",
         facts.aclnn_function, ", error 161002: not implemented for ", card_name(*dtype), ")");
}

template <class Caller>
void check_rank(const Caller& caller, std::string_view argument, const at::Tensor& tensor) {
  if (tensor.dim() <= kMostCardDimensions || !tensor.is_privateuseone() || is_empty(tensor)) return;
  refuse(caller, ": ", argument, " has ", tensor.dim(), " dimensions, but a card takes at most ",
         kMostCardDimensions, " dimensions (error 161002)");
}

void report_cpu_fallback(const c10::OperatorName& op) {
  const char* forbidden = std::getenv("TORCH_NPU_FALLBACK_CPU_DISABLE");
  if (forbidden != nullptr && std::string_view(forbidden) == "1") {
    refuse(op,
           " has no kernel for a card, and TORCH_NPU_FALLBACK_CPU_DISABLE=1 forbids it to fall "
           "back to the CPU");
  }
  static auto& mutex = *new std::mutex;
  static auto& reported = *new std::set<std::string>;
  if (const std::lock_guard lock(mutex); !reported.insert(op.name).second) return;
  TORCH_WARN(op,
             " has no kernel for a card. There it will fall back to run on the CPU, which is "
             "slow. SOFT_NPU_CHECKS=0 turns this warning off.");
}

void check_cast(at::ScalarType dtype, at::ScalarType from, at::ScalarType to) {
  if (dtype != at::kBFloat16 && !c10::isFloat8Type(dtype)) return;
  const softNpuChip& chip = current_chip();
  const bool lacks_it = dtype == at::kBFloat16 ? is_one_of(chip.name, {"Ascend310P", "Ascend910"})
                                               : chip.generation != SOFT_NPU_A5;
  if (!lacks_it) return;
  refuse("a cast from ", name_in_torch(from), " to ", name_in_torch(to), ": the chip is ",
         softNpuGetSocName(), " (SOFT_NPU_SOC), which lacks ", name_in_torch(dtype));
}

}  // namespace

unsigned exchange_waived(unsigned refusals) { return std::exchange(waived_refusals, refusals); }

Waiver::Waiver(Refusals refusals) : before_(exchange_waived(waived_refusals | refusals)) {}

bool has_device_memory(const at::Tensor& tensor) {
  using Key = c10::DispatchKey;
  return tensor.is_privateuseone() && tensor.has_storage() && !tensor.key_set().has(Key::Python) &&
         !tensor.key_set().has(Key::Functionalize) &&
         !tensor.key_set().has(Key::FuncTorchGradWrapper);
}

void check_operator(const c10::OperatorHandle& op, const torch::jit::Stack& stack) {
  const CardOperator* facts = find_card_operator(op);
  if (facts == nullptr || !is_enforced()) return;
  const auto& arguments = op.schema().arguments();
  const c10::IValue* values = stack.data() + stack.size() - arguments.size();
  if (facts->runs_on_cpu) report_cpu_fallback(op.operator_name());
  if (facts->refused_before_a5.any()) check_dtype(op, *facts, values);
  for (size_t i = 0; facts->has_rank_limit && i < arguments.size(); ++i) {
    for_each_tensor(values[i], [&](const at::Tensor& tensor) {
      check_rank(op.operator_name(), arguments[i].name(), tensor);
    });
  }
  if (facts->multiplies_tiles) {
    const size_t left = arguments[1].name() == "mat1" ? 1 : 0;  // addmm starts with an addend.
    if (values[left].toTensor().dim() == 2) {
      check_tiled_weight(op.operator_name(), values[left + 1].toTensor());
    }
  }
}

void check_tiled_weight(const c10::OperatorName& caller, const at::Tensor& weight) {
  if (weight.dim() != 2 || !has_device_memory(weight)) return;
  if ((weight.size(0) != 1 && weight.size(1) != 1) || !is_enforced()) return;
  if (format_labels().format(weight.storage().data()) != ACL_FORMAT_FRACTAL_NZ) return;
  refuse(caller, ": the weight has shape ", weight.sizes(),
         ", but in FRACTAL_NZ a card needs both K and N to be above 1");
}

void check_copy(const at::Tensor& destination, const at::Tensor& source) {
  if (!destination.is_privateuseone() || !source.is_privateuseone() || !is_enforced()) return;
  check_rank("a copy on the device", "the tensor", destination);
  const at::ScalarType from = source.scalar_type(), to = destination.scalar_type();
  if (from == to || is_empty(destination)) return;
  check_cast(from, from, to);
  check_cast(to, from, to);
}

bool is_refused(std::optional<at::MemoryFormat> format) {
  if (format != at::MemoryFormat::ChannelsLast && format != at::MemoryFormat::ChannelsLast3d) {
    return false;
  }
  // A gradient is laid out like its tensor. That may be channels-last here where it is not on a
  // card, since the CPU's kernels pass the format on.
  return is_enforced(kChannelsLast) && torch::autograd::get_current_graph_task_id() == -1;
}

void check_memory_format(const char* caller, std::optional<at::MemoryFormat> format) {
  if (!is_refused(format)) return;
  refuse(caller, ": memory_format is ", *format,
         ", but a card takes only contiguous_format and preserve_format, not channels_last");
}

}  // namespace soft_npu::backend
