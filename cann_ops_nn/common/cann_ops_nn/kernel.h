// How a built-in wrapper offers its functions to torch's dispatcher. torch/library.h would triple
// the wrapper's compile time, so the bridge includes it instead, once for all of them.
#pragma once

#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "cann_ops_nn/command.h"

namespace cann_ops_nn {

// A tensor argument that may also be on the CPU, such as a list of lengths.
struct AnyTensor : at::Tensor {};

// The dispatcher's stack, without its type.
class CANN_OPS_NN_API Frame {
 public:
  explicit Frame(void* stack, size_t count) : stack_(stack), count_(count) {}

  bool is_none(size_t index) const;
  void read(size_t index, at::Tensor& value) const;
  void read(size_t index, std::vector<at::Tensor>& value) const;
  void read(size_t index, int64_t& value) const;
  void read(size_t index, std::vector<int64_t>& value) const;
  void read(size_t index, double& value) const;
  void read(size_t index, std::vector<double>& value) const;
  void read(size_t index, bool& value) const;
  void read(size_t index, std::string& value) const;
  void read(size_t index, at::Scalar& value) const;
  void read(size_t index, at::ScalarType& value) const;

  void drop_arguments();
  void push(at::Tensor value);  // An undefined tensor becomes None.
  void push(std::vector<at::Tensor> values);
  void push(int64_t value);

 private:
  void* stack_;
  size_t count_;
};

struct Kernel {
  const char* name;  // As in the schema, with its overload.
  size_t argument_count;
  void (*run)(Frame&);
  uint64_t anywhere;  // A bit for each argument that is an AnyTensor.
};

template <class T>
T read_argument(const Frame& frame, size_t index) {
  T value{};
  if constexpr (!is_optional<T>) {
    frame.read(index, value);
  } else if (!frame.is_none(index)) {
    frame.read(index, value.emplace());
  }
  return value;
}

template <class T>
void push_result(Frame& frame, T value) {
  frame.push(std::move(value));
}

template <class... T>
void push_result(Frame& frame, std::tuple<T...> values) {
  std::apply([&](T&... value) { (frame.push(std::move(value)), ...); }, values);
}

template <auto Function, class Result, class... Arguments, size_t... Index>
void run_kernel(Frame& frame, std::index_sequence<Index...>) {
  const auto run = [&] {
    return Function(read_argument<std::decay_t<Arguments>>(frame, Index)...);
  };
  if constexpr (std::is_void_v<Result>) {
    run();
    frame.drop_arguments();
  } else {
    Result result = run();
    frame.drop_arguments();
    push_result(frame, std::move(result));
  }
}

template <class... Arguments>
constexpr uint64_t any_tensor_bits() {
  uint64_t bits = 0;
  uint64_t bit = 1;
  for (const bool any :
       std::initializer_list<bool>{std::is_convertible_v<Arguments, std::optional<AnyTensor>>...}) {
    if (any) bits |= bit;
    bit <<= 1;
  }
  return bits;
}

template <auto Function, class Result, class... Arguments>
constexpr Kernel make_kernel(const char* name, Result (*)(Arguments...)) {
  static_assert(!std::is_reference_v<Result>, "a wrapper returns its tensors by value");
  const auto run = [](Frame& frame) {
    run_kernel<Function, Result, Arguments...>(frame, std::index_sequence_for<Arguments...>{});
  };
  return {name, sizeof...(Arguments), run, any_tensor_bits<Arguments...>()};
}

}  // namespace cann_ops_nn

// Ends a wrapper: CANN_KERNELS(CANN_KERNEL(f), CANN_OVERLOAD("f.List", f_list));
#define CANN_KERNELS(...)                                                          \
  extern "C" CANN_OPS_NN_API const ::cann_ops_nn::Kernel cann_ops_nn_kernels[] = { \
      __VA_ARGS__, {nullptr, 0, nullptr, 0}}
#define CANN_KERNEL(function) CANN_OVERLOAD(#function, function)
#define CANN_OVERLOAD(name, function) ::cann_ops_nn::make_kernel<function>(name, function)
