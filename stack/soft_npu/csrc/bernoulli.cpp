// bernoulli_, which makes dropout's masks. The toolkit's kernel draws the CPU's numbers, faster.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/empty.h>

#include "boxed.h"
#include "own_kernels.h"
#include "registration.h"

namespace soft_npu::backend {
namespace {

// Fewer would not repay copying the generator's state.
constexpr int64_t kLeastDraws = 2048;

void draw_bernoulli(const at::Tensor& out, double probability, at::Generator generator) {
  auto* const host = at::check_generator<at::CPUGeneratorImpl>(generator);
  const std::lock_guard lock(host->mutex_);
  at::mt19937 engine = host->engine();
  at::mt19937_data_pod data = engine.data();
  // `left_` is one more than the words that remain.
  uint32_t used = SOFT_NPU_TWISTER_WORDS + 1 - data.left_;
  const aclDataType dtype = out.scalar_type() == at::kBool ? ACL_BOOL : float_type_of(out);
  const softNpuPrivateBernoulliCall call{data.state_.data(),     &used,       probability,
                                         out.mutable_data_ptr(), out.numel(), dtype};
  raise_if_failed(softNpuPrivateBernoulli(&call));
  data.next_ = used;
  data.left_ = SOFT_NPU_TWISTER_WORDS + 1 - used;
  engine.set_data(data);
  host->set_engine(engine);
}

// Some builds of torch take these numbers from MKL instead.
bool cpu_draws_alike(const c10::OperatorHandle& op) {
  const at::Tensor ours = at::empty({kLeastDraws}, at::kBool);
  const at::Tensor theirs = at::empty({kLeastDraws}, at::kBool);
  draw_bernoulli(ours, 0.5, at::detail::createCPUGenerator(1));
  torch::jit::Stack stack{theirs, 0.5, at::detail::createCPUGenerator(1)};
  call_cpu_kernel(op, &stack);
  return std::memcmp(ours.const_data_ptr(), theirs.const_data_ptr(), kLeastDraws) == 0;
}

void bernoulli_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const c10::IValue* const arguments = top(stack, 3);
  const at::Tensor& out = arguments[0].toTensor();
  const double probability = arguments[1].toDouble();
  const at::ScalarType dtype = out.scalar_type();
  const bool is_usual =
      (dtype == at::kBool || dtype == at::kFloat || dtype == at::kHalf || dtype == at::kBFloat16) &&
      out.is_non_overlapping_and_dense() && out.numel() >= kLeastDraws && probability >= 0 &&
      probability <= 1;
  if (!is_usual) return call_cpu_kernel(op, stack);
  static const bool draws_alike = cpu_draws_alike(op);
  if (!draws_alike) return call_cpu_kernel(op, stack);
  draw_bernoulli(out, probability, arguments[2].toGenerator());
  torch::jit::drop(*stack, 2);
}

void run_bernoulli(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  run_on_host_views(op, stack, bernoulli_on_host);
}

}  // namespace

void register_bernoulli() {
  new_library("aten", c10::DispatchKey::PrivateUse1)
      .impl("bernoulli_.float", torch::CppFunction::makeFromBoxedFunction<&run_bernoulli>());
}

}  // namespace soft_npu::backend
