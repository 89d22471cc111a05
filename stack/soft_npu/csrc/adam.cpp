// torch's own Adam update, operator for operator, so the bits are the CPU's. It runs on one block
// of a parameter at a time, which crosses memory once where whole tensors would cross it eight
// times.
#include <ATen/ScalarOps.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/record_function.h>
#include <soft_npu/host.h>

#include <mutex>

#include "boxed.h"
#include "deferral.h"
#include "host_views.h"
#include "registration.h"
#include "stand_ins.h"
#include "submission.h"

namespace soft_npu::backend {
namespace {

class AdamStep {
 public:
  explicit AdamStep(const c10::IValue* arguments)
      : step_sizes_(arguments[1].toDoubleVector()),
        corrections_(arguments[2].toDoubleVector()),
        numbers_(arguments[3].toDoubleVector()) {
    for (const c10::IValue& list : arguments[0].toListRef()) {
      auto& flat = lists_.emplace_back();
      for (const at::Tensor& tensor : list.toTensorVector())
        flat.push_back(host_view(tensor).view(-1));
    }
    for (size_t i = 0; i < lists_[0].size(); ++i) {
      for (int64_t start = 0; start < lists_[0][i].numel(); start += kBlock) {
        blocks_.push_back({i, start});
      }
    }
  }

  void run() {
    // Blocks differ in size, so each thread takes the next one that is free.
    const auto work = [](void* self, int64_t, int64_t) { static_cast<AdamStep*>(self)->work(); };
    softNpuParallelFor(blocks_.size(), 1, work, this);
    if (error_) std::rethrow_exception(error_);
  }

 private:
  // Five float32 blocks fit in a 1 MiB L2 cache, and are large enough to hide the calls' overhead.
  static constexpr int64_t kBlock = 32768;

  struct Block {
    size_t tensor;
    int64_t start;
  };

  void work() noexcept {
    const at::AutoDispatchBelowADInplaceOrView no_autograd;
    const at::DisableRecordFunctionGuard one_event_in_a_profile;
    try {
      for (size_t i; (i = next_++) < blocks_.size();) update(blocks_[i]);
    } catch (...) {
      std::call_once(failed_, [this] { error_ = std::current_exception(); });
    }
  }

  void update(Block block) const {
    const auto part = [&](int list) {
      return lists_[list][block.tensor].slice(0, block.start, block.start + kBlock);
    };
    const at::Tensor param = part(0), grad = part(1), average = part(2), square = part(3);
    const double decay = numbers_[0], beta1 = numbers_[1], beta2 = numbers_[2], eps = numbers_[3];
    // As from Python: the Scalar overload of mul_ would first round the factor to a 16-bit dtype.
    if (decay != 1) param.mul_(at::native::wrapped_scalar_tensor(decay));
    average.lerp_(grad, 1 - beta1);
    square.mul_(at::native::wrapped_scalar_tensor(beta2)).addcmul_(grad, grad, 1 - beta2);
    const at::Tensor root = square.sqrt();
    param.addcdiv_(average, root.div_(corrections_[block.tensor]).add_(eps),
                   step_sizes_[block.tensor]);
  }

  const std::vector<double> step_sizes_, corrections_, numbers_;
  std::vector<std::vector<at::Tensor>> lists_;
  std::vector<Block> blocks_;
  std::atomic<size_t> next_{0};
  std::once_flag failed_;
  std::exception_ptr error_;
};

void adam_step(const c10::OperatorHandle&, torch::jit::Stack* stack) {
  constexpr const char* kNames[] = {"param", "grad", "exp_avg", "exp_avg_sq"};
  constexpr size_t kGradients = 1;
  const torch::jit::Stack arguments = torch::jit::pop(*stack, 4);
  Operands operands;
  for (size_t i = 0; i < std::size(kNames); ++i) {
    operands.add_all(kNames[i], arguments[0].toListRef().at(i), /*is_written=*/i != kGradients);
  }
  const aclrtStream stream = operands.stream();
  if (!softNpuStreamDefersWork(stream)) {
    return run_work(stream, "Adam.step", operands, [&] { AdamStep(arguments.data()).run(); });
  }
  defer_work(stream, "Adam.step", operands, [kept = StandIns(weak_storage).for_values(arguments)] {
    const PlainDispatch plain;
    AdamStep(kept.data()).run();
  });
}

}  // namespace

// _torch/optimizers.py checks the arguments: the lists are parameters, gradients and both
// moments.
void define_adam(torch::Library& operators) {
  operators.def(
      "adam_step(Tensor[][] lists, float[] step_sizes, float[] corrections, "
      "float[] decay_betas_eps) -> ()",
      torch::CppFunction::makeFromBoxedFunction<&adam_step>());
}

}  // namespace soft_npu::backend
