#include "op_host/operator.h"

#include <algorithm>
#include <memory>

#include "host_api/template_argument.h"
#include "op_host/columns.h"
#include "op_host/host_call.h"
#include "op_host/inference.h"
#include "op_host/json.h"
#include "op_host/kernel_call.h"

using namespace softnpu::host;
using cann::kTilingError;
using cann::require;

namespace {

constexpr uint32_t kMostBlocks = 65535;
// Far beyond any device, so a larger size is a negative one or an overflow.
constexpr size_t kMostWorkspace = size_t{1} << 48;

bool has_elements(const Operands& operands) {
  for (const std::vector<Operand>& members : operands) {
    for (const Operand& operand : members) {
      if (operand.shape.GetShapeSize() > 0) return true;
    }
  }
  return false;
}

bool is_blank(const gert::TilingData& data) {
  const auto* words = static_cast<const uint64_t*>(data.GetData());
  return std::all_of(words, words + data.GetCapacity() / sizeof *words,
                     [](uint64_t word) { return word == 0; });
}

void require_sound(const Tiling& tiling) {
  require(tiling.blocks >= 1 && tiling.blocks <= kMostBlocks, kTilingError, "the tiling asks for ",
          tiling.blocks, " blocks, but must give SetBlockDim 1 to ", kMostBlocks);
  const size_t size = tiling.data.GetDataSize();
  require(size <= tiling.data.GetCapacity(), kTilingError, "the tiling gives SetDataSize ", size,
          " bytes, but there is room for ", tiling.data.GetCapacity());
  require(size > 0 || is_blank(tiling.data), kTilingError,
          "the tiling wrote its data, but did not call GetRawTilingData()->SetDataSize");
  require(tiling.key != softnpu::tpl::kInvalidKey, kTilingError,
          "the tiling key is not valid: GET_TPL_TILING_KEY needs one value for each parameter of "
          "ASCENDC_TPL_ARGS_DECL, from those declared there");
  require(tiling.workspaces[0] < kMostWorkspace, kTilingError,
          "the tiling asks for a workspace of ", static_cast<int64_t>(tiling.workspaces[0]),
          " bytes");
}

std::string describe_outputs(const Operands& outputs) {
  return json::array(outputs.size(), [&](size_t port) {
    return json::array(outputs[port].size(), [&](size_t member) {
      const Operand& output = outputs[port][member];
      const auto dim = [&](size_t i) { return json::of(output.shape[i]); };
      return cann::text("[", int{output.type}, ",", json::array(output.shape.GetDimNum(), dim),
                        "]");
    });
  });
}

}  // namespace

softNpuOperator::softNpuOperator(Signature signature, softNpuKernelBuilder builder)
    : signature_(std::move(signature)), description_(describe(signature_)), builder_(builder) {}

std::string softNpuOperator::infer(const softNpuArgument* given, size_t count) {
  Arguments arguments = read_arguments(signature_, given, count, false);
  const std::lock_guard lock(mutex_);
  infer_outputs(signature_, arguments);
  return describe_outputs(arguments.outputs);
}

void softNpuOperator::plan(const softNpuArgument* given, size_t count, cann::Plan& plan) {
  Arguments arguments = read_arguments(signature_, given, count, true);
  const size_t column = choose_column(signature_, arguments);
  adopt_column(signature_, column, arguments);
  const auto call = std::make_shared<const KernelCall>(signature_, arguments);
  if (!signature_.outputs.empty() && !has_elements(arguments.outputs)) return;

  const auto tiling = std::make_shared<Tiling>();
  tile(arguments, *tiling);
  require_sound(*tiling);
  const softNpuOperatorKernel kernel = kernel_for(tiling->key, column);
  const size_t size = tiling->workspaces[0];
  plan.launch_with_workspace(size,
                             [=](void* workspace) { call->run(kernel, *tiling, workspace, size); });
}

void softNpuOperator::tile(const Arguments& arguments, Tiling& tiling) {
  require(signature_.functions.tiling != nullptr, kTilingError,
          "it has no tiling for this chip: register one with IMPL_OP_OPTILING or SetTiling");
  const softNpuChip* chip = softNpuGetChip();
  if (chip == nullptr) cann::fail(ACLNN_ERR_RUNTIME_ERROR, take_error(name()));
  fe::PlatFormInfos platform(*chip);
  gert::ComputeNodeInfo node = arguments.node(signature_);
  const std::lock_guard lock(mutex_);
  gert::TilingContext context(node, platform, compile_info(node, platform), tiling);
  call_host("the tiling", kTilingError, [&] { return signature_.functions.tiling(&context); });
}

const void* softNpuOperator::compile_info(gert::ComputeNodeInfo& node,
                                          fe::PlatFormInfos& platform) {
  const Functions& functions = signature_.functions;
  void*& info = compile_infos_[softNpuGetSocName()];
  if (info == nullptr && functions.parse != nullptr) {
    void* fresh = functions.new_info();
    gert::TilingParseContext context(node, platform, fresh);
    call_host("the TilingParse function", kTilingError, [&] { return functions.parse(&context); });
    info = fresh;
  }
  return info;
}

softNpuOperatorKernel softNpuOperator::kernel_for(uint64_t key, size_t column) {
  std::unique_lock lock(mutex_);
  softNpuOperatorKernel& kernel = kernels_[{key, column}];
  if (kernel != nullptr) return kernel;
  // The builder is Python. A thread that holds the interpreter's lock may be waiting for ours.
  lock.unlock();
  const softNpuOperatorKernel built = builder_(key, column);
  if (built == nullptr) cann::fail(ACLNN_ERR_INNER, take_error(name()));
  lock.lock();
  return kernel = built;
}
