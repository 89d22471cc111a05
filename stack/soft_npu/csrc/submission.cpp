#include "submission.h"

#include <cxxabi.h>
#include <soft_npu/host.h>

#include "boxed.h"
#include "deferral.h"
#include "devices.h"
#include "errors.h"
#include "streams.h"

namespace soft_npu::backend {
namespace {

// A mask becomes a list of positions, whose length the host must learn. Indices on the CPU get to
// a card by a blocking copy.
bool indexing_waits(const c10::IValue& indices) {
  bool waits = false;
  for_each_tensor(indices, [&](const at::Tensor& index) {
    const bool is_mask = index.scalar_type() == at::kBool || index.scalar_type() == at::kByte;
    waits |= is_mask || (index.is_cpu() && index.dim() > 0);
  });
  return waits;
}

// Whether a card's host would wait for the stream, to learn a value or a shape.
bool waits_on_host(const c10::OperatorHandle& op, const c10::IValue* values) {
  const auto& arguments = op.schema().arguments();
  if (arguments.size() > 1 && values[1].isList() &&
      *arguments[1].type() == *c10::ListType::ofOptionalTensors()) {
    return indexing_waits(values[1]);
  }
  for (const at::Tag tag : op.getTags()) {
    if (tag == at::Tag::data_dependent_output) return true;
    if (tag != at::Tag::dynamic_output_shape) continue;
    const auto told_size = op.schema().argumentIndexWithName("output_size");
    return !told_size || values[*told_size].isNone();
  }
  return false;
}

// A view, or a question about shapes such as which attention kernel to use.
bool touches_nothing(const c10::FunctionSchema& schema) {
  if (schema.returns().empty()) return false;
  const c10::Argument& result = schema.returns().front();
  if (result.alias_info()) return !is_written(result);
  const c10::TypeKind kind = result.type()->kind();
  return (kind == c10::TypeKind::IntType || kind == c10::TypeKind::BoolType) &&
         !schema.is_mutable();
}

}  // namespace

void Operands::add_all(const char* name, const c10::IValue& value, bool is_written) {
  for_each_tensor(value, [&](const at::Tensor& tensor) {
    if (tensor.is_privateuseone()) add(name, tensor, is_written);
  });
}

void Operands::list(bool written, cann::Ranges ranges) const {
  for (const auto& [name, tensor, is_written] : operands_) {
    if (is_written != written) continue;
    const c10::TensorImpl& impl = *tensor;
    const c10::Storage& storage = impl.unsafe_storage();
    if (!storage || impl.numel() == 0 || !storage.data()) continue;
    const size_t element = impl.itemsize();
    const char* start = static_cast<const char*>(storage.data()) + impl.storage_offset() * element;
    if (impl.is_non_overlapping_and_dense()) {
      ranges.add(name, start, impl.numel() * element);
      continue;
    }
    const at::IntArrayRef sizes = impl.sizes(), strides = impl.strides();
    int64_t last = 0;
    for (size_t i = 0; i < sizes.size(); ++i) last += strides[i] * (sizes[i] - 1);
    ranges.add(
        {name, start, (last + 1) * element, sizes.size(), element, sizes.data(), strides.data()});
  }
}

aclrtStream Operands::stream() const {
  for (const Operand& operand : operands_) {
    if (operand.tensor->is_privateuseone())
      return current_acl_stream(operand.tensor->device().index());
  }
  return current_acl_stream(-1);
}

void run_work(aclrtStream stream, const char* name, const Operands& operands,
              c10::function_ref<void()> work) {
  struct State {
    static State& at(void* state) { return *static_cast<State*>(state); }
    static void list_reads(void* state, softNpuRangeVisitor visit, void* context) {
      at(state).operands.list(false, {visit, context});
    }
    static void list_writes(void* state, softNpuRangeVisitor visit, void* context) {
      at(state).operands.list(true, {visit, context});
    }
    // An exception must not cross the runtime, which is behind a C interface.
    static int32_t run(void* state) {
      try {
        at(state).work();
        return ACL_SUCCESS;
      } catch (const abi::__forced_unwind&) {
        throw;  // Python ends a daemon thread in this way.
      } catch (...) {
        at(state).thrown = std::current_exception();
        return ACLNN_ERR_INNER;
      }
    }

    const Operands& operands;
    c10::function_ref<void()> work;
    std::exception_ptr thrown;
  };
  State state{operands, work, nullptr};
  const softNpuWork described{
      stream,     name,    &state,  State::list_reads,         State::list_writes,
      State::run, nullptr, nullptr, operands.has_lasting_names};
  const int32_t status = softNpuSubmit(&described);
  if (state.thrown) std::rethrow_exception(state.thrown);
  raise_if_failed(status);
}

void defer_work(aclrtStream stream, const char* name, const Operands& operands,
                std::function<void()> work) {
  const auto reads = [&operands](cann::Ranges ranges) { operands.list(false, ranges); };
  const auto writes = [&operands](cann::Ranges ranges) { operands.list(true, ranges); };
  auto run = [work = std::move(work), name = std::string(name)]() -> int32_t {
    const char* const error = error_of([&] { work(); });
    if (error == nullptr) return ACL_SUCCESS;
    softNpuSetError(c10::str(name, ": ", error).c_str());
    return ACLNN_ERR_INNER;
  };
  raise_if_failed(cann::submit(stream, name, reads, writes, std::move(run)));
}

void submit_operator(const c10::OperatorHandle& op, torch::jit::Stack* stack, HostKernel kernel) {
  const c10::FunctionSchema& schema = op.schema();
  const auto& arguments = schema.arguments();
  const c10::IValue* const values = top(stack, arguments.size());
  const bool waits = waits_on_host(op, values);
  if (!waits && touches_nothing(schema)) return run_on_host_now(op, stack, kernel);

  // Other libraries may take their operators away again.
  Operands operands(/*has_lasting_names=*/std::string_view(schema.name()).substr(0, 6) == "aten::");
  c10::DeviceIndex named_device = -1;
  for (size_t i = 0; i < arguments.size(); ++i) {
    operands.add_all(arguments[i].name().c_str(), values[i], is_written(arguments[i]));
    if (values[i].isDevice() && values[i].toDevice().is_privateuseone()) {
      named_device = values[i].toDevice().index();
    }
  }
  const aclrtStream stream =
      named_device < 0 ? operands.stream() : current_acl_stream(named_device);
  const char* const name = schema.name().c_str();
  if (softNpuStreamDefersWork(stream)) {
    if (!waits) return defer_operator(op, stack, kernel, stream, operands);
    raise_if_failed(softNpuWaitOnHost(name, stream));  // It refuses, unless the stream catches up.
  }
  HostViews views;
  run_work(stream, name, operands, [&] {
    run_on_host_now(op, stack, kernel, views);
    const auto& returns = schema.returns();
    const c10::IValue* const results = top(stack, returns.size());
    for (size_t i = 0; i < returns.size(); ++i) {
      if (!returns[i].alias_info()) operands.add_all("its result", results[i], true);
    }
  });
  if (waits) raise_if_failed(softNpuWaitOnHost(name, stream));
}

}  // namespace soft_npu::backend
