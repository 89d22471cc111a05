#include "opapi/standard/arguments.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "opdev/footprint.h"
#include "opdev/fractal_nz.h"
#include "ops/elements.h"

namespace cann::standard {
namespace {

struct Call {
  const char* name;
  Arguments arguments;
  Body body;
};

// A tensor whose name ends in Ref is an input and an output at once.
bool is_reference(const Tensor& tensor) {
  const std::string_view name = tensor.name;
  return name.size() > 3 && name.substr(name.size() - 3) == "Ref";
}

// True only if it is sure: two dimensions have one stride, or those with the shorter strides hold
// more elements than there are addresses within their reach.
bool overlaps_itself(const Tensor& x) {
  for (int i = 0; i < x.rank(); ++i) {
    if (x.shape[i] == 1) continue;
    double elements = 1, addresses = 1;  // A wild stride would overflow an integer.
    for (int j = 0; j < x.rank(); ++j) {
      const double stride = std::fabs(x.strides[j]);
      if (j != i && x.shape[j] > 1 && x.strides[j] == x.strides[i]) return true;
      if (stride > std::fabs(x.strides[i])) continue;
      elements *= x.shape[j];
      addresses += stride * (x.shape[j] - 1);
    }
    if (elements > addresses) return true;
  }
  return false;
}

aclnnStatus rebind(void* state, softNpuTensorRole role, size_t index, void* address,
                   aclOpExecutor** executor);

aclnnStatus plan_call(std::unique_ptr<Call> call, uint64_t* workspace_size,
                      aclOpExecutor** executor) {
  const aclnnStatus status = plan_operator(call->name, workspace_size, executor, [&](Plan& plan) {
    call->arguments.check_and_note();
    const auto program = std::make_shared<Program>();
    call->body(*program, call->arguments);
    plan.launch_with_workspace(program->lay_out_workspace(),
                               [program](void* workspace) { program->run(workspace); });
  });
  if (status != ACLNN_SUCCESS) return status;
  const softNpuRebinder rebinder{call.release(), rebind,
                                 [](void* state) { delete static_cast<Call*>(state); }};
  softNpuAllowRebinding(*executor, &rebinder);
  return ACLNN_SUCCESS;
}

aclnnStatus rebind(void* state, softNpuTensorRole role, size_t index, void* address,
                   aclOpExecutor** executor) {
  const Call& old = *static_cast<const Call*>(state);
  std::unique_ptr<Call> call;
  const aclnnStatus status = guarded(old.name, [&] {
    call = std::make_unique<Call>(old);
    call->arguments.move_tensor(role, index, address);
  });
  uint64_t workspace_size;
  return status != ACLNN_SUCCESS ? status : plan_call(std::move(call), &workspace_size, executor);
}

}  // namespace

Arguments::TensorKey Arguments::tensor(const aclTensor* handle, const char* name, unsigned accept) {
  Tensor& tensor = tensors_.emplace_back(read_tensor(handle, name, accept));
  is_written_.push_back(accept & kWritten);
  if (tensor.format == ACL_FORMAT_FRACTAL_NZ && tensor.rank() >= 2 && bits_of(tensor.dtype) >= 8) {
    // Programs label a weight FRACTAL_NZ without counting its padding in the storage's shape.
    const Tensor stored = is_transposed_nz(tensor) ? tensor.transposed(-1, -2) : tensor;
    tensor.storage_numel = nz_storage_shape(stored.shape, tensor.dtype).numel();
  }
  return {tensors_.size() - 1};
}

Arguments::TensorKey Arguments::image(const aclTensor* handle, const char* name, unsigned accept) {
  const TensorKey key = tensor(handle, name, accept);
  aclFormat format = ACL_FORMAT_ND;
  aclGetFormat(handle, &format);
  require(format != ACL_FORMAT_NHWC && format != ACL_FORMAT_NDHWC, kInvalid, name, " has format ",
          static_cast<int>(format), ", but its channels must come first");
  return key;
}

Arguments::ListKey Arguments::list(const aclTensorList* handle, const char* name, unsigned accept) {
  const Tensors items = read_tensor_list(handle, name, accept);
  require(!items.empty(), kInvalid, name, " is an empty list");
  tensors_.insert(tensors_.end(), items.begin(), items.end());
  is_written_.resize(tensors_.size(), false);
  return {tensors_.size() - items.size(), items.size()};
}

Arguments::ScalarKey Arguments::scalar(const aclScalar* handle, const char* name, unsigned accept) {
  require(handle || (accept & kOptional), kNullArgument, name, " is null, but it is required");
  Scalar& scalar = scalars_.emplace_back();
  scalar.name = name;
  if (handle != nullptr) {
    const void* data;
    require(softNpuReadScalar(handle, &data, &scalar.dtype), kInvalid, name, " was destroyed");
    require_number(scalar.dtype, name);
    const Tensor value = Tensor::over(data, scalar.dtype, {});
    scalar.real = ops::element<double>(value, 0);
    scalar.whole = ops::element<int64_t>(value, 0);
  }
  return {scalars_.size() - 1};
}

Arguments::IntegersKey Arguments::integers(const aclIntArray* handle, const char* name,
                                           unsigned accept) {
  require(handle || (accept & kOptional), kNullArgument, name, " is null, but it is required");
  integers_.push_back(optional_integers(handle, name));
  return {integers_.size() - 1};
}

Tensors Arguments::operator[](ListKey key) const {
  return Tensors(tensors_.begin() + key.first, tensors_.begin() + key.first + key.count);
}

void Arguments::check_and_note() const {
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const Tensor& tensor = tensors_[i];
    tensor.require_rank(0, kMaxRank);
    if (!tensor || tensor.numel() == 0) continue;
    require(!is_written_[i] || !overlaps_itself(tensor), kInvalid, tensor.name, " has strides ",
            tensor.strides, ", but the elements of an output must not share memory");
    Footprint::note(tensor, is_written_[i]);
  }
}

void Arguments::move_tensor(softNpuTensorRole role, size_t index, void* address) {
  size_t count = 0;
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const bool is_input = !is_written_[i] || is_reference(tensors_[i]);
    if (role == SOFT_NPU_INPUTS ? !is_input : role == SOFT_NPU_OUTPUTS && !is_written_[i]) continue;
    if (count++ != index) continue;
    require(tensors_[i].present, kInvalid, "index ", index, " is ", tensors_[i].name,
            ", which was null");
    tensors_[i].storage = static_cast<char*>(address);
    return;
  }
  fail(kInvalid, "index is ", index, ", but the call has ", count, " such tensors");
}

aclnnStatus plan_function(const char* name, uint64_t* workspace_size, aclOpExecutor** executor,
                          FunctionRef<Body(Arguments&)> read) {
  std::unique_ptr<Call> call;
  const aclnnStatus status = guarded(name, [&] {
    call = std::make_unique<Call>();
    call->name = name;
    call->body = read(call->arguments);
  });
  return status != ACLNN_SUCCESS ? status : plan_call(std::move(call), workspace_size, executor);
}

}  // namespace cann::standard
