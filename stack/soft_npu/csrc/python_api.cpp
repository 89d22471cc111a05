// What soft_npu/_backend.py calls. Plain C and a few operators need neither Python's headers nor
// pybind11, which would make the build half as long again.
#include <torch/csrc/distributed/c10d/Types.hpp>

#include "allocators.h"
#include "card_operators.h"
#include "deferral.h"
#include "devices.h"
#include "errors.h"
#include "generator.h"
#include "pool.h"
#include "refusals.h"
#include "registration.h"
#include "stand_ins.h"
#include "streams.h"
#include "submission.h"

#define SOFT_NPU_EXPORT extern "C" __attribute__((visibility("default")))

namespace soft_npu::backend {
namespace {

void push_weak_view(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  stack->back() = weak_view(stack->back().toTensor());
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

// The first `read_count` tensors are read, and the others written.
Operands operands_at(c10::TensorImpl* const* tensors, size_t read_count, size_t count) {
  Operands operands;
  for (size_t i = 0; i < count; ++i) {
    const bool is_written = i >= read_count;
    operands.add(is_written ? "an output" : "an input", tensors[i], is_written);
  }
  return operands;
}

// A function that soft_npu/_submit.py holds for as long as this lives.
struct PythonWork {
  using Run = const char* (*)(size_t key);  // Gives null, or the text of an error.
  using Release = void (*)(size_t key);
  PythonWork(Run run, Release release, size_t key) : run(run), release(release), key(key) {}
  PythonWork(const PythonWork&) = delete;
  ~PythonWork() { release(key); }

  void operator()() const {
    const char* const error = run(key);
    TORCH_CHECK(error == nullptr, error);
  }

  Run run;
  Release release;
  size_t key;
};

// A C function from inductor, whose arguments are all addresses or 64-bit integers. The calling
// conventions of x86-64 and AArch64 let a caller pass more of those than the function takes.
struct CompiledKernel {
  void operator()() const {
    const auto call = [this](auto... each) {
      reinterpret_cast<void (*)(decltype(each)...)>(function)(each...);
    };
    std::apply(call, words);
  }

  void* function;
  std::array<int64_t, 64> words;  // As many as _MOST_WORDS in _submit.py.
  std::vector<c10::Storage> memory;
};

void define_operators() {
  using torch::CppFunction;
  auto& ops = *new torch::Library(torch::Library::DEF, "_soft_npu", {}, __FILE__, __LINE__);
  ops.def("weak_view(Tensor tensor) -> Tensor",
          CppFunction::makeFromBoxedFunction<&push_weak_view>());
  ops.def("default_generator(int device) -> Generator",
          CppFunction::makeFromBoxedFunction<&push_default_generator>());
  ops.def("reduction_kind(Any reduce_op) -> int",
          CppFunction::makeFromBoxedFunction<&push_reduction_kind>());
  ops.def("reduction_factor(Any reduce_op) -> Any",
          CppFunction::makeFromBoxedFunction<&push_reduction_factor>());
  define_adam(ops);
  define_collectives(ops);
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
    register_bernoulli();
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
SOFT_NPU_EXPORT void soft_npu_set_format(const void* data, int format) {
  Pool::instance().set_format(data, format);
}
SOFT_NPU_EXPORT size_t soft_npu_capacity() { return Pool::instance().capacity(); }
SOFT_NPU_EXPORT const char* soft_npu_empty_cache() { return error_of(empty_cache); }
SOFT_NPU_EXPORT void soft_npu_reset_peaks(int device) { Pool::instance().reset_peaks(device); }
SOFT_NPU_EXPORT void soft_npu_reset_totals(int device) { Pool::instance().reset_totals(device); }

SOFT_NPU_EXPORT const char* soft_npu_synchronize(int device) {
  return error_of([&] { npu_guard().synchronizeDevice(device); });
}

SOFT_NPU_EXPORT const char* soft_npu_stream_handle(int device, int64_t id, aclrtStream* handle) {
  return error_of(
      [&] { *handle = id == -1 ? current_acl_stream(device) : acl_stream(device, id); });
}

SOFT_NPU_EXPORT int64_t soft_npu_graph_stream(bool for_updates) {
  return graph_stream_id(for_updates);
}

SOFT_NPU_EXPORT bool soft_npu_is_capturing() {
  bool answer = false;
  error_of([&] { answer = is_capturing(npu_guard().getStream({kNpu, current_device()})); });
  return answer;
}

SOFT_NPU_EXPORT bool soft_npu_needs_work() { return runtime_needs_work(); }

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

SOFT_NPU_EXPORT const char* soft_npu_submit(const char* name, aclrtStream stream,
                                            c10::TensorImpl* const* tensors, size_t read_count,
                                            size_t count, PythonWork::Run run,
                                            PythonWork::Release release, size_t key) {
  return error_of([&] {
    const auto work = std::make_shared<PythonWork>(run, release, key);
    const Operands operands = operands_at(tensors, read_count, count);
    if (!softNpuStreamDefersWork(stream)) return run_work(stream, name, operands, *work);
    defer_work(stream, name, operands, [work] {
      const PlainDispatch plain;
      (*work)();
    });
  });
}

// For a stream that defers its work. `words` are the kernel's arguments.
SOFT_NPU_EXPORT const char* soft_npu_defer_kernel(const char* name, aclrtStream stream,
                                                  c10::TensorImpl* const* tensors,
                                                  size_t read_count, size_t count, void* kernel,
                                                  const int64_t* words, size_t word_count) {
  return error_of([&] {
    CompiledKernel call{kernel, {}, {}};
    TORCH_CHECK(word_count <= call.words.size(), name, " has too many arguments");
    std::copy_n(words, word_count, call.words.begin());
    for (size_t i = 0; i < count; ++i) call.memory.push_back(weak_storage(tensors[i]->storage()));
    defer_work(stream, name, operands_at(tensors, read_count, count), std::move(call));
  });
}

// For work that has just run, on a stream that defers nothing.
SOFT_NPU_EXPORT const char* soft_npu_note(const char* name, c10::TensorImpl* const* tensors,
                                          size_t read_count, size_t count) {
  return error_of([&] {
    const Operands operands = operands_at(tensors, read_count, count);
    run_work(operands.stream(), name, operands, [] {});
  });
}

SOFT_NPU_EXPORT void soft_npu_join_graph_pool(int64_t id, const void* recipient) {
  Pool::instance().join_graph_pool(id, recipient);
}
SOFT_NPU_EXPORT void soft_npu_end_route(const void* recipient) {
  Pool::instance().end_route(recipient);
}
SOFT_NPU_EXPORT void soft_npu_leave_graph_pool(int64_t id) {
  Pool::instance().leave_graph_pool(id);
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
