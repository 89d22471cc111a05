// One ACLNN_CMD: descriptors, the device, and the two phases.
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "bridge.h"
#include "cann_ops_nn/hifloat4.h"

namespace cann_ops_nn {
namespace {

constexpr auto kNpu = c10::DeviceType::PrivateUse1;

// Python searches the libraries (see _symbols.py). It sets the addresses, and returns null or why
// it could not. Given one name, it looks for just that.
using Resolver = const char* (*)(const char* first, const char* second, void** addresses);
Resolver resolver = nullptr;

aclFormat plain_format(int64_t rank) {
  switch (rank) {
    case 3:
      return ACL_FORMAT_NCL;
    case 4:
      return ACL_FORMAT_NCHW;
    case 5:
      return ACL_FORMAT_NCDHW;
    default:
      return ACL_FORMAT_ND;
  }
}

[[maybe_unused]] bool is_plain(int64_t format) {
  return format == ACL_FORMAT_ND || format == ACL_FORMAT_NCL || format == ACL_FORMAT_NCHW ||
         format == ACL_FORMAT_NHWC || format == ACL_FORMAT_NCDHW;
}

struct View {
  Shape sizes;
  Shape strides;
  int64_t offset;
  int64_t storage_length;

  // The one of the last two dimensions whose elements are adjacent, or -1.
  int64_t usual_packed_dim() const {
    const int64_t last = static_cast<int64_t>(sizes.size()) - 1;
    if (last < 0 || strides[last] == 1) return last;
    if (last > 0 && strides[last - 1] == 1) return last - 1;
    return sizes[last] > 1 ? -1 : last;
  }

  // Counts in the `values` that each element packs along a dimension. False if it cannot hold them.
  bool unpack(int64_t values, int64_t packed) {
    if (packed < 0) packed = usual_packed_dim();
    if (packed < 0 || packed >= static_cast<int64_t>(sizes.size())) return false;
    if (strides[packed] != 1 && sizes[packed] > 1) return false;
    for (int64_t& stride : strides) stride *= values;
    strides[packed] = 1;
    sizes[packed] *= values;
    offset *= values;
    storage_length *= values;
    return true;
  }
};

Symbols conversion("ConvertType", "the argument");

void delete_string(std::string* text) { delete text; }

}  // namespace

extern "C" CANN_OPS_NN_API void cann_ops_nn_set_resolver(Resolver function) { resolver = function; }

void* find_symbol(const char* name) {
  void* address = nullptr;
  return resolver(name, nullptr, &address) ? nullptr : address;
}

void apply_deterministic_setting() {
  if (aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, deterministic_algorithms()) == 0) return;
  const char* message = aclGetRecentErrMsg();
  TORCH_CHECK(false, "cannot set ACL_OPT_DETERMINISTIC: ", message ? message : "no reason given");
}

static void resolve(Symbols& symbols) {
  void* addresses[2] = {};
  const std::string plan = std::string(symbols.name) + "GetWorkspaceSize";
  const char* failure = resolver(plan.c_str(), symbols.name, addresses);
  TORCH_CHECK(addresses[0] && addresses[1], failure ? failure : "the search was interrupted");
  symbols.launch = addresses[1];
  symbols.plan = addresses[0];
}

Call::Call(Symbols& symbols) : symbols_(symbols) {
  if (!symbols.plan) resolve(symbols);
}

Call::Call() : symbols_(conversion), argument_(0) {}

Call::~Call() {
  for (const Owned& owned : owned_) owned.destroy(owned.object);
  if (previous_device_ >= 0 && previous_device_ != device_) {
    c10::impl::getDeviceGuardImpl(kNpu)->uncheckedSetDevice({kNpu, previous_device_});
  }
}

// `parts` go on from the name of the argument that is being converted.
template <class... Parts>
void Call::require(bool condition, const Parts&... parts) const {
  if (condition) return;
  refuse(is_rehearsal_, c10::str(symbols_.name, ": ", argument_name(argument_), parts...));
}

template <auto Destroy, class T>
T* Call::own(T* object) {
  TORCH_CHECK(object, symbols_.name, ": cannot describe ", argument_name(argument_));
  owned_.push_back({object, [](void* owned) { Destroy(static_cast<T*>(owned)); }});
  return object;
}

aclTensor* Call::tensor(const Tensor& value) { return tensor({value, ACL_DT_UNDEFINED}); }

aclTensor* Call::tensor(const TensorWrapper& value) {
  if (!value.tensor.defined()) return nullptr;
  return own<aclDestroyTensor>(describe(value, true));
}

aclTensor* Call::tensor(const StorageShapeTensor& value) {
  if (!value.tensor.defined()) return nullptr;
  return own<aclDestroyTensor>(describe({value.tensor, ACL_DT_UNDEFINED}, false));
}

aclTensorList* Call::tensors(at::TensorList values, aclDataType dtype) {
  const size_t owned_before = owned_.size();
  c10::SmallVector<const aclTensor*, 8> items;
  for (const Tensor& value : values) items.push_back(tensor({value, dtype}));
  aclTensorList* list = aclCreateTensorList(items.data(), items.size());
  if (list) owned_.resize(owned_before);  // A list destroys its tensors.
  return own<aclDestroyTensorList>(list);
}

aclScalar* Call::scalar(const at::Scalar& value) {
  const auto create = [&](auto plain) {
    return own<aclDestroyScalar>(aclCreateScalar(&plain, ConvertToAclDataType(value.type())));
  };
  if (value.isBoolean()) return create(value.toBool());
  if (value.isFloatingPoint()) return create(value.toDouble());
  if (value.isComplex()) return create(value.toComplexDouble());
  return value.type() == at::kUInt64 ? create(value.toUInt64()) : create(value.toLong());
}

aclIntArray* Call::array(at::ArrayRef<int64_t> values) {
  return own<aclDestroyIntArray>(aclCreateIntArray(values.data(), values.size()));
}

aclBoolArray* Call::array(at::ArrayRef<bool> values) {
  return own<aclDestroyBoolArray>(aclCreateBoolArray(values.data(), values.size()));
}

aclFloatArray* Call::array(at::ArrayRef<float> values) {
  return own<aclDestroyFloatArray>(aclCreateFloatArray(values.data(), values.size()));
}

aclFloatArray* Call::array(at::ArrayRef<double> values) {
  const std::vector<float> narrowed(values.begin(), values.end());
  return array(at::ArrayRef<float>(narrowed));
}

const char* Call::string(const char* data, size_t size) {
  return own<delete_string>(new std::string(data, size))->c_str();
}

aclTensor* Call::describe(const TensorWrapper& wrapper, bool flat_storage) {
  const Tensor& value = wrapper.tensor;
  check_device(value.device());
  const aclDataType dtype =
      wrapper.dtype == ACL_DT_UNDEFINED ? checked_dtype(value) : wrapper.dtype;
  require(dtype != ACL_HIFLOAT4_NUM, " is HiFloat4, which is not implemented");
  const int64_t element_size = value.element_size();
  View view{shape_of(value), op_infer::array_to_small_vector(value.strides()),
            value.storage_offset(), static_cast<int64_t>(value.storage().nbytes()) / element_size};
  if (Is4BitDtype(dtype)) {
    require(view.unpack(element_size * FP4_IN_INT8, wrapper.packed_dim),
            " holds 4-bit values and has strides ", value.strides(), ", but ",
            wrapper.packed_dim < 0 ? "one of the last two" : "that of its packed dimension",
            " must be 1");
  } else {
    require(bits_of(dtype) <= 8 * element_size, " has dtype ", value.scalar_type(),
            ", which cannot hold aclDataType ", dtype);
  }
  aclFormat format = plain_format(value.dim());
  Shape storage = flat_storage ? Shape{view.storage_length} : view.sizes;
#ifndef CANN_OPS_NN_SOFTWARE
  // Only a card rearranges the bytes.
  if (const auto label = at_npu::native::get_npu_format(value); !is_plain(label)) {
    format = static_cast<aclFormat>(label);
    storage = op_infer::array_to_small_vector(at_npu::native::get_npu_storage_sizes(value));
    if (Is4BitDtype(dtype)) storage.back() *= element_size * FP4_IN_INT8;
  }
#endif
  return aclCreateTensor(view.sizes.data(), view.sizes.size(), dtype, view.strides.data(),
                         view.offset, format, storage.data(), storage.size(), address_of(value));
}

// A first phase reads no data, but wants addresses. A rehearsal gives each storage one that is
// outside every allocation, and far from the others.
void* Call::address_of(const Tensor& value) {
  if (!is_rehearsal_) return const_cast<void*>(value.storage().data());
  auto& storages = rehearsed_storages_;
  const void* storage = value.storage().unsafeGetStorageImpl();
  const uintptr_t index = std::find(storages.begin(), storages.end(), storage) - storages.begin();
  if (index == storages.size()) storages.push_back(storage);
  return reinterpret_cast<void*>((uintptr_t{1} << 62) + (index << 48));
}

aclDataType Call::checked_dtype(const Tensor& value) const {
  try {
    return ConvertToAclDataType(value.scalar_type());
  } catch (const c10::Error&) {
    require(false, " has dtype ", value.scalar_type(), ", which the NPU lacks");
    throw;
  }
}

void Call::check_device(c10::Device device) {
  if (first_tensor_ < 0) {
    first_tensor_ = argument_;
    device_ = device.index();
    is_rehearsal_ = device.is_meta();
  }
  TORCH_CHECK(
      is_rehearsal_ ? device.is_meta() : device == c10::Device(kNpu, device_), symbols_.name, ": ",
      wrong_device(argument_name(argument_), device, argument_name(first_tensor_), device_));
}

void* Call::begin() {
  if (is_rehearsal_) return symbols_.plan;
  if (device_ >= 0) {
    previous_device_ = c10::impl::getDeviceGuardImpl(kNpu)->exchangeDevice({kNpu, device_}).index();
  }
  // We launch directly, so on a card torch_npu must first hand over the work that it has queued.
  stream_ = c10_npu::getCurrentNPUStream().stream(true);
  apply_deterministic_setting();
  return symbols_.plan;
}

void Call::finish(aclnnStatus planned, uint64_t workspace_size, aclOpExecutor* executor) {
  check_status(planned, "GetWorkspaceSize");
  if (is_rehearsal_) {
    aclDestroyAclOpExecutor(executor);
    return;
  }
  Tensor workspace;
  if (workspace_size > 0) {
    try {
      workspace = empty_on({kNpu, device_}, static_cast<int64_t>(workspace_size), at::kByte);
    } catch (...) {
      aclDestroyAclOpExecutor(executor);  // The second phase would have freed it.
      throw;
    }
  }
  using Launch = aclnnStatus (*)(void*, uint64_t, aclOpExecutor*, aclrtStream);
  void* memory = workspace.defined() ? workspace.data_ptr() : nullptr;
  const auto launch = reinterpret_cast<Launch>(symbols_.launch.load());
  check_status(launch(memory, workspace_size, executor, stream_), "");
}

void Call::check_status(aclnnStatus status, const char* phase) const {
  if (status == 0) return;
  const char* message = aclGetRecentErrMsg();
  refuse(is_rehearsal_, c10::str(message ? message : "the operator failed", " (", symbols_.name,
                                 phase, " returned ", status, ")"));
}

std::string Call::argument_name(int index) const {
  std::string name;
  int depth = 0;
  for (const char letter : std::string_view(symbols_.arguments)) {
    depth += (letter == '(' || letter == '{') - (letter == ')' || letter == '}');
    if (letter == ',' && depth == 0) {
      --index;
    } else if (index == 0 && (letter != ' ' || !name.empty())) {
      name += letter;
    }
  }
  return name;
}

}  // namespace cann_ops_nn
