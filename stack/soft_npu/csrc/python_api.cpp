// What soft_npu/_backend.py calls. Plain C and a few operators need neither Python's headers nor
// pybind11, which would make the build half as long again.
#include <torch/csrc/distributed/c10d/Types.hpp>

#include "card_operators.h"
#include "devices.h"
#include "generator.h"
#include "host_views.h"
#include "pool.h"
#include "refusals.h"
#include "registration.h"
#include "streams.h"
#include "submission.h"

#define SOFT_NPU_EXPORT extern "C" __attribute__((visibility("default")))

namespace soft_npu::backend {
namespace {

// Null on success, otherwise the error's text.
template <class Action>
const char* error_of(Action action) noexcept {
  thread_local std::string message;
  try {
    action();
    return nullptr;
  } catch (const c10::Error& error) {
    message = error.what_without_backtrace();
  } catch (const std::exception& error) {
    message = error.what();
  }
  return message.c_str();
}

void push_device_view(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  stack->back() = device_view(stack->back().toTensor());
}

void push_default_generator(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  stack->back() = default_generator(static_cast<c10::DeviceIndex>(stack->back().toInt()));
}

// Older releases give Python no way to read the ReduceOp that a c10d kernel is passed.
c10d::ReduceOp reduction_in(const c10::IValue& boxed) {
  return static_cast<const c10d::ReduceOp&>(*boxed.toObjectRef().getSlot(0).toCapsule());
}

void push_reduction_kind(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  stack->back() = int64_t{reduction_in(stack->back()).op_};
}

// Of a PREMUL_SUM: a number or a tensor.
void push_reduction_factor(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  const auto supplement = reduction_in(stack->back()).supplement_;
  TORCH_CHECK(supplement, "hccl: PREMUL_SUM has no factor");
  const auto& factor = static_cast<const c10d::NCCLPreMulSumSupplement&>(*supplement);
  stack->back() = factor.tensor_factor.defined() ? c10::IValue(factor.tensor_factor)
                                                 : c10::IValue(factor.double_factor);
}

const c10::impl::DeviceGuardImplInterface& npu_guard() {
  return *c10::impl::getDeviceGuardImpl(kNpu);
}

std::vector<Operand> operands_at(c10::TensorImpl* const* tensors, size_t count, const char* name) {
  std::vector<Operand> operands;
  for (size_t i = 0; i < count; ++i) {
    using Pointer = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
    operands.push_back({name, at::Tensor(Pointer::reclaim_copy(tensors[i]))});
  }
  return operands;
}

// A function that soft_npu/_submit.py holds for as long as this lives.
struct PythonWork {
  using Callback = bool (*)(size_t key);
  PythonWork(Callback run, Callback release, size_t key) : run(run), release(release), key(key) {}
  PythonWork(const PythonWork&) = delete;
  ~PythonWork() { release(key); }

  Callback run, release;
  size_t key;
};

void define_operators() {
  using torch::CppFunction;
  auto& ops = *new torch::Library(torch::Library::DEF, "_soft_npu", {}, __FILE__, __LINE__);
  ops.def("device_view(Tensor tensor) -> Tensor",
          CppFunction::makeFromBoxedFunction<&push_device_view>());
  ops.def("default_generator(int device) -> Generator",
          CppFunction::makeFromBoxedFunction<&push_default_generator>());
  ops.def("reduction_kind(Any reduce_op) -> int",
          CppFunction::makeFromBoxedFunction<&push_reduction_kind>());
  ops.def("reduction_factor(Any reduce_op) -> Any",
          CppFunction::makeFromBoxedFunction<&push_reduction_factor>());
  define_adam(ops);
  define_sharing(ops);
}

}  // namespace

SOFT_NPU_EXPORT const char* soft_npu_register(size_t capacity, const char* card_table) {
  return error_of([&] {
    choose_products();
    if (capacity) Pool::instance().set_capacity(capacity);
    register_hooks();
    register_devices();
    register_allocators();
    register_pinned_allocator();
    register_thread_pool();
    register_kernels();
    register_casts();
    register_memory_formats();
    register_matmul();
    register_attention();
    register_wide_sums();
    register_fallback();
    load_card_operators(card_table);
    register_whole_operators();
    register_autograd_fallback();
    register_autocast();
    define_operators();
  });
}

SOFT_NPU_EXPORT int soft_npu_exchange_waived(int refusals) { return exchange_waived(refusals); }

SOFT_NPU_EXPORT const char* soft_npu_initialize() { return error_of(initialize); }
SOFT_NPU_EXPORT bool soft_npu_is_initialized() { return is_initialized(); }
SOFT_NPU_EXPORT bool soft_npu_in_bad_fork() { return in_bad_fork(); }
SOFT_NPU_EXPORT int soft_npu_device_count() { return device_count(); }
SOFT_NPU_EXPORT int soft_npu_current_device() { return current_device(); }
SOFT_NPU_EXPORT int soft_npu_format(const void* data) { return Pool::instance().format(data); }
SOFT_NPU_EXPORT size_t soft_npu_capacity() { return Pool::instance().capacity(); }
SOFT_NPU_EXPORT void soft_npu_empty_cache() { Pool::instance().empty_cache(); }
SOFT_NPU_EXPORT void soft_npu_reset_peaks(int device) { Pool::instance().reset_peaks(device); }
SOFT_NPU_EXPORT void soft_npu_reset_totals(int device) { Pool::instance().reset_totals(device); }

SOFT_NPU_EXPORT const char* soft_npu_synchronize(int device) {
  return error_of([&] { npu_guard().synchronizeDevice(device); });
}

SOFT_NPU_EXPORT const char* soft_npu_stream_handle(int device, int64_t id, aclrtStream* handle) {
  return error_of([&] { *handle = acl_stream(device, id); });
}

SOFT_NPU_EXPORT const char* soft_npu_set_stream(int device, int64_t id) {
  return error_of([&] {
    acl_stream(device, id);  // Refuses a stream that does not exist.
    npu_guard().setDevice({kNpu, static_cast<c10::DeviceIndex>(device)});
    current_stream_id(current_device()) = id;
  });
}

SOFT_NPU_EXPORT const char* soft_npu_elapsed_time(void* start, void* end, double* milliseconds) {
  return error_of([&] { *milliseconds = npu_guard().elapsedTime(start, end, -1); });
}

SOFT_NPU_EXPORT const char* soft_npu_submit(const char* name, c10::TensorImpl* const* reads,
                                            size_t read_count, c10::TensorImpl* const* writes,
                                            size_t write_count, PythonWork::Callback run,
                                            PythonWork::Callback release, size_t key) {
  return error_of([&] {
    const auto work = std::make_shared<PythonWork>(run, release, key);
    const auto operands = std::make_shared<Operands>();
    operands->reads = operands_at(reads, read_count, "input");
    operands->writes = operands_at(writes, write_count, "output");
    submit_work(name, operands,
                [work] { TORCH_CHECK(work->run(work->key), "Python raised an exception"); });
  });
}

SOFT_NPU_EXPORT void soft_npu_set_fraction(int device, double fraction) {
  Pool::instance().set_fraction(device, fraction);
}

// In the order of soft_npu/_npu/memory.py.
SOFT_NPU_EXPORT void soft_npu_memory_stats(int device, int64_t* out) {
  const DeviceStats stats = Pool::instance().stats(device);
  for (const auto* kinds : {&stats.allocation, &stats.segment, &stats.active, &stats.inactive_split,
                            &stats.allocated_bytes, &stats.reserved_bytes, &stats.active_bytes,
                            &stats.inactive_split_bytes, &stats.requested_bytes}) {
    for (const auto& stat : *kinds) {
      for (int64_t value : {stat.current, stat.peak, stat.allocated, stat.freed}) *out++ = value;
    }
  }
  for (int64_t value :
       {stats.num_alloc_retries, stats.num_ooms, stats.num_device_alloc, stats.num_device_free}) {
    *out++ = value;
  }
}

}  // namespace soft_npu::backend
