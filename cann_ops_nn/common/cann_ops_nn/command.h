// The typed half of ACLNN_CMD: converts arguments and checks them against the operator's header.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "cann_ops_nn/call.h"

// A callable that accepts exactly what `function` does. As the call depends on the arguments,
// `function` need not be declared.
#define CANN_OPS_NN_PROBE(function) \
  [](auto... probed) -> decltype(void(function(probed...))) { ((void)probed, ...); }

namespace cann_ops_nn {

template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;
template <class T>
constexpr bool is_optional<c10::OptionalArrayRef<T>> = true;

template <class T, class Element>
constexpr bool is_array_of =
    !std::is_scalar_v<T> && std::is_convertible_v<const T&, at::ArrayRef<Element>>;

// An argument as the C interface takes it.
template <class T>
auto to_acl(Call& call, const T& value) {
  using std::is_same_v;
  if constexpr (is_optional<T>) {
    using Converted = decltype(to_acl(call, *value));
    static_assert(std::is_pointer_v<Converted>,
                  "ACLNN_CMD cannot pass an optional number: use value_or()");
    return value.has_value() ? to_acl(call, *value) : Converted{};
  } else if constexpr (is_same_v<T, std::nullopt_t>) {
    return nullptr;
  } else if constexpr (std::is_base_of_v<at::Tensor, T> || is_same_v<T, TensorWrapper> ||
                       is_same_v<T, StorageShapeTensor>) {
    return call.tensor(value);
  } else if constexpr (is_same_v<T, TensorListWrapper>) {
    return call.tensors(value.tensor_list, value.dtype);
  } else if constexpr (is_same_v<T, at::Scalar>) {
    return call.scalar(value);
  } else if constexpr (is_same_v<T, at::ScalarType>) {
    return ConvertToAclDataType(value);
  } else if constexpr (is_same_v<T, std::string>) {
    return value.c_str();
  } else if constexpr (is_same_v<T, std::string_view> || is_same_v<T, c10::string_view>) {
    return call.string(value.data(), value.size());
  } else if constexpr (std::is_scalar_v<std::decay_t<T>>) {
    return value;
  } else if constexpr (is_array_of<T, at::Tensor>) {
    return call.tensors(value);
  } else if constexpr (is_array_of<T, int64_t> || is_array_of<T, bool> || is_array_of<T, float> ||
                       is_array_of<T, double>) {
    return call.array(at::ArrayRef<typename T::value_type>(value));
  } else {
    static_assert(std::is_trivially_copyable_v<T>, "ACLNN_CMD cannot pass this type to C");
    return value;
  }
}

template <class T>
constexpr bool is_integer =
    (std::is_integral_v<T> && !std::is_same_v<T, bool>) || std::is_enum_v<T>;

// Whether a function that declares `Declared` reads a `Passed` rightly, with no conversion between.
template <class Passed, class Declared>
constexpr bool passes_as =
    std::is_same_v<Passed, Declared> ||
    (std::is_pointer_v<Declared> && std::is_convertible_v<Passed, Declared>) ||
    (std::is_same_v<Passed, const char*> && std::is_same_v<Declared, char*>) ||
    (is_integer<Passed> && is_integer<Declared> && sizeof(Passed) == sizeof(Declared));

template <class Passed>
struct Exactly {
  template <class Declared, std::enable_if_t<passes_as<Passed, Declared>, int> = 0>
  operator Declared() const;
};

// Its braces are evaluated from left to right, which a function's arguments are not.
struct BothPhases {
  template <class... Converted>
  explicit BothPhases(Call& call, Converted... values) {
    using Plan = aclnnStatus (*)(Converted..., uint64_t*, aclOpExecutor**);
    uint64_t workspace_size = 0;
    aclOpExecutor* executor = nullptr;
    const auto status = reinterpret_cast<Plan>(call.begin())(values..., &workspace_size, &executor);
    call.finish(status, workspace_size, executor);
  }
};

template <class Launch, class Plan, class... Arguments>
void run_command(Symbols& symbols, Launch, Plan, const Arguments&... arguments) {
  Call call(symbols);
  // aclOpExecutor is global, so naming it makes argument-dependent lookup search there.
  constexpr bool declared = std::is_invocable_v<Launch, void*, uint64_t, aclOpExecutor*, void*>;
  constexpr bool matches = std::is_invocable_v<Plan, Exactly<decltype(to_acl(call, arguments))>...,
                                               uint64_t*, aclOpExecutor**>;
  static_assert(!declared || matches,
                "ACLNN_CMD: the argument types do not match the operator's GetWorkspaceSize "
                "declaration. Numbers are not converted: give each the declared type.");
  BothPhases{call, (call.next_argument(), to_acl(call, arguments))...};
}

}  // namespace cann_ops_nn
