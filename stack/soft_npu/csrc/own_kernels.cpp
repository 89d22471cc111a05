#include "own_kernels.h"

#include <acl/acl.h>
#include <soft_npu/hardware.h>
#include <soft_npu/host.h>

#include "registration.h"

namespace soft_npu::backend {
namespace {

enum class Products { kAuto, kCube, kTorch };
Products products = Products::kAuto;
bool cube_wins_in_float32 = false, cube_wins_in_16_bits = false, has_bfloat16_dot = false;
bool has_wide_vectors = false;

// torch multiplies float32 with MKL, which keeps its best code for Intel's CPUs. For 16 bits it
// needs AMX to beat Cube, and without special instructions it is many times slower.
void find_where_cube_wins() {
  if (softNpuGetIsa() != SOFT_NPU_ISA_AVX2 && softNpuGetIsa() != SOFT_NPU_ISA_AVX512) return;
  const softNpuCpuFeatures& cpu = *softNpuGetCpuFeatures();
  has_wide_vectors = true;
  cube_wins_in_float32 = cpu.isAmd;
  cube_wins_in_16_bits = !cpu.amxBf16;
  has_bfloat16_dot = cpu.avx512Bf16;
}

}  // namespace

void choose_products() {
  const char* const setting = std::getenv("SOFT_NPU_MATMUL");
  const std::string choice = setting && *setting ? setting : "auto";
  TORCH_CHECK(choice == "auto" || choice == "cube" || choice == "torch", "SOFT_NPU_MATMUL is '",
              choice, "', but must be auto, cube or torch");
  products = choice == "auto"   ? Products::kAuto
             : choice == "cube" ? Products::kCube
                                : Products::kTorch;
  find_where_cube_wins();
}

bool prefers_cube(at::ScalarType dtype, bool worthwhile) {
  if (dtype != at::kFloat && dtype != at::kHalf && dtype != at::kBFloat16) return false;
  if (products != Products::kAuto) return products == Products::kCube;
  return worthwhile && (dtype == at::kFloat ? cube_wins_in_float32 : cube_wins_in_16_bits);
}

bool prefers_own_attention(at::ScalarType dtype, bool worthwhile) {
  const bool wins = products == Products::kAuto && dtype == at::kFloat && has_wide_vectors;
  return wins ? worthwhile : prefers_cube(dtype, worthwhile);
}

bool cpu_multiplies_bfloat16() { return has_bfloat16_dot; }

bool are_plain_neighbours(const at::Tensor& first, const at::Tensor& second) {
  const auto is_plain = [](const at::Tensor& tensor) {
    return tensor.defined() && tensor.is_privateuseone() && tensor.numel() > 0 &&
           !tensor.is_neg() && tensor.has_storage() && tensor.storage().data() != nullptr;
  };
  return is_plain(first) && is_plain(second) && first.device() == second.device();
}

aclDataType float_type_of(const at::Tensor& tensor) {
  if (tensor.scalar_type() == at::kFloat) return ACL_FLOAT;
  return tensor.scalar_type() == at::kHalf ? ACL_FLOAT16 : ACL_BF16;
}

Descriptor describe(const at::Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  const aclDataType dtype = float_type_of(tensor);
  const int64_t stored = tensor.storage().nbytes() / tensor.element_size();
  Descriptor descriptor(aclCreateTensor(
      tensor.sizes().data(), tensor.dim(), dtype, tensor.strides().data(), tensor.storage_offset(),
      ACL_FORMAT_ND, &stored, 1, const_cast<void*>(tensor.storage().data())));
  TORCH_CHECK(descriptor, aclGetRecentErrMsg());
  return descriptor;
}

}  // namespace soft_npu::backend
