// The default path of torch's Adam and AdamW, on the toolkit's one-pass kernel.
#include "boxed.h"
#include "deferral.h"
#include "own_kernels.h"
#include "registration.h"
#include "stand_ins.h"
#include "submission.h"

namespace soft_npu::backend {
namespace {

void run_adam(const c10::IValue* arguments) {
  const auto lists = arguments[0].toListRef();
  const auto step_sizes = arguments[1].toListRef();
  const auto corrections = arguments[2].toListRef();
  std::vector<softNpuPrivateAdamTensor> tensors;
  for (size_t i = 0; i < step_sizes.size(); ++i) {
    const auto of = [&](int list) -> const at::Tensor& {
      return lists[list].toListRef()[i].toTensor();
    };
    tensors.push_back({of(0).mutable_data_ptr(), of(2).mutable_data_ptr(), of(3).mutable_data_ptr(),
                       of(1).const_data_ptr(), of(0).numel(), float_type_of(of(0)),
                       step_sizes[i].toDouble(), corrections[i].toDouble()});
  }
  const auto number = [&](int index) { return arguments[3].toListRef()[index].toDouble(); };
  const softNpuPrivateAdamCall call{tensors.data(), tensors.size(), number(0), number(1),
                                    number(2),      number(3),      number(4)};
  raise_if_failed(softNpuPrivateAdam(&call));
}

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
    return run_work(stream, "Adam.step", operands, [&] { run_adam(arguments.data()); });
  }
  defer_work(stream, "Adam.step", operands,
             [kept = StandIns(weak_storage).for_values(arguments)] { run_adam(kept.data()); });
}

}  // namespace

// _torch/optimizers.py checks the arguments: the lists are parameters, gradients and both
// moments.
void define_adam(torch::Library& operators) {
  operators.def(
      "adam_step(Tensor[][] lists, float[] step_sizes, float[] corrections, "
      "float[] decay_l2_betas_eps) -> ()",
      torch::CppFunction::makeFromBoxedFunction<&adam_step>());
}

}  // namespace soft_npu::backend
