#include "ops/kernels/steps.h"

#include "opdev/error.h"
#include "simd/elementary.h"

namespace cann::CANN_ISA {
namespace {

CANN_INLINE VecF floor_of(VecF x) { return rint(x) > x ? rint(x) - 1.0f : rint(x); }
CANN_INLINE VecF truth(VecI holds) { return holds ? splat(1.0f) : VecF{}; }
CANN_INLINE VecF sign_of(VecF x) { return copysign(splat(1.0f), x); }
CANN_INLINE VecF quantize(VecF x, float scale, float zero_point, float least) {
  return min(max(rint(x / scale) + zero_point, splat(least)), splat(least + 255));
}

// The name, how many registers and parameters follow it, and the formula of x, y, z, p and q.
// clang-format off
#define CANN_FOR_EACH_STEP(apply)                                     \
  apply(Add,         2, 0, x + y)                                     \
  apply(Sub,         2, 0, x - y)                                     \
  apply(Mul,         2, 0, x * y)                                     \
  apply(Div,         2, 0, x / y)                                     \
  apply(Max,         2, 0, x != x ? x : max(x, y))                    \
  apply(Min,         2, 0, x != x ? x : min(x, y))                    \
  apply(PRelu,       2, 0, x < 0 ? x * y : x)                         \
  apply(Relu,        1, 0, at_least(x, 0))                            \
  apply(Sigmoid,     1, 0, sigmoid(x))                                \
  apply(Tanh,        1, 0, tanh(x))                                   \
  apply(Erf,         1, 0, erf(x))                                    \
  apply(Exp,         1, 0, exp(x))                                    \
  apply(Sqrt,        1, 0, sqrt(x))                                   \
  apply(Neg,         1, 0, -x)                                        \
  apply(Abs,         1, 0, abs(x))                                    \
  apply(Reciprocal,  1, 0, 1.0f / x)                                  \
  apply(Square,      1, 0, x * x)                                     \
  apply(Floor,       1, 0, floor_of(x))                               \
  apply(Ceil,        1, 0, -floor_of(-x))                             \
  apply(Round,       1, 0, rint(x))                                   \
  apply(Gelu,        1, 0, gelu_erf(x))                               \
  apply(GeluTanh,    1, 0, gelu_tanh(x))                              \
  apply(Silu,        1, 0, silu(x))                                   \
  apply(HardSwish,   1, 0, hard_swish(x))                             \
  apply(Clip,        1, 2, clamp(x, p, q))                            \
  apply(LeakyRelu,   1, 1, x < 0 ? x * p : x)                         \
  apply(HardSigmoid, 1, 2, hard_sigmoid(x, p, q))                     \
  apply(Elu,         1, 1, x < 0 ? expm1(clamp(x, -80, 0)) * p : x)   \
  apply(Pow,         2, 0, pow(x, y))                                 \
  apply(Equal,       2, 0, truth(x == y))                             \
  apply(Less,        2, 0, truth(x < y))                              \
  apply(LessOrEqual, 2, 0, truth(x <= y))                             \
  apply(Where,       3, 0, x != 0 ? y : z)                            \
  apply(Log,         1, 0, log(x))                                    \
  apply(Sin,         1, 0, sine<0>(x))                                \
  apply(Cos,         1, 0, sine<1>(x))                                \
  apply(Cube,        1, 0, x * x * x)                                 \
  apply(Sign,        1, 0, (x == 0) | (x != x) ? x : sign_of(x))      \
  apply(Softplus,    1, 0, softplus(x))                               \
  apply(Softsign,    1, 0, x / (abs(x) + 1.0f))                       \
  apply(Not,         1, 0, truth(x == 0))                             \
  apply(IsNaN,       1, 0, truth(x != x))                             \
  apply(ScaledTanh,  1, 2, tanh(x * q) * p)                           \
  apply(Threshold,   1, 1, x > p ? x : VecF{})                        \
  apply(Dequantize,  1, 2, (x - q) * p)                               \
  apply(ToInt8,      1, 2, quantize(x, p, q, -128))                   \
  apply(ToUint8,     1, 2, quantize(x, p, q, 0))                      \
  apply(Affine,      1, 2, x * p + q)
// clang-format on

#define CANN_DEFINE_LOOP(name, inputs, parameters, formula)                                    \
  void loop_of_##name(const float* first, const float* second, const float* third, float* out, \
                      int64_t count, [[maybe_unused]] float p, [[maybe_unused]] float q) {     \
    for_each_vector(count, [=](int64_t j, auto lanes) {                                        \
      [[maybe_unused]] const VecF x = load(first + j, lanes),                                  \
                                  y = inputs > 1 ? load(second + j, lanes) : x,                \
                                  z = inputs > 2 ? load(third + j, lanes) : x;                 \
      store(out + j, formula, lanes);                                                          \
    });                                                                                        \
  }
CANN_FOR_EACH_STEP(CANN_DEFINE_LOOP)

struct Kind {
  std::string_view name;
  size_t inputs, parameters;
  decltype(Step::loop) loop;
};

#define CANN_LIST_KIND(name, inputs, parameters, formula) \
  {#name, inputs, parameters, loop_of_##name},
constexpr Kind kKinds[] = {CANN_FOR_EACH_STEP(CANN_LIST_KIND)};

}  // namespace

Step Step::parse(const ops::Document& description, bool names_registers) {
  const auto& words = description.items();
  const std::string_view name = words.empty() ? "" : words[0].text();
  for (const Kind& kind : kKinds) {
    const size_t registers = names_registers ? kind.inputs : 0;
    if (kind.name != name || words.size() != 1 + registers + kind.parameters ||
        (!names_registers && kind.inputs > 1))
      continue;
    Step step;
    step.name = kind.name, step.loop = kind.loop;
    for (size_t i = 0; i < registers; ++i) step.registers[i] = words[1 + i].integer();
    for (size_t i = 0; i < kind.parameters; ++i)
      step.parameters[i] = words[1 + registers + i].number();
    for (size_t i = registers; i < 3; ++i) step.registers[i] = step.registers[0];
    if (name == "Relu") step.parameters[1] = kInfinity;
    step.is_clamp = name == "Relu" || name == "Clip";
    return step;
  }
  fail(kInvalid, "the step '", std::string(name), "' is not supported in this form");
}

}  // namespace cann::CANN_ISA
