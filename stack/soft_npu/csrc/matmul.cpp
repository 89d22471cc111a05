// mm, bmm, addmm and baddbmm on the Cube unit, where that is faster than torch's.
#include <ATen/ExpandUtils.h>
#include <ATen/ops/empty.h>

#include "boxed.h"
#include "own_kernels.h"
#include "refusals.h"
#include "registration.h"

namespace soft_npu::backend {
namespace {

// Small products keep the bits that they have on the CPU. The other limits are where torch wins.
bool is_worth_cube(at::ScalarType dtype, at::IntArrayRef result, int64_t depth) {
  const int64_t elements = c10::multiply_integers(result);
  const int64_t rows = result[result.size() - 2], columns = result.back();
  if (static_cast<double>(elements) * depth < 1 << 22 || elements < 2048) return false;
  if (dtype == at::kBFloat16 && cpu_multiplies_bfloat16() && (depth < 256 || columns < 64)) {
    return false;
  }
  return dtype == at::kFloat ? columns >= 16 : rows >= 4;
}

// A decoding step's few rows times a layer's 16-bit weights, which the kernel then reads in place.
bool is_decoding_product(const at::Tensor& left, const at::Tensor& right) {
  return left.element_size() == 2 && left.size(-2) <= 8 && right.stride(-2) == 1 &&
         right.size(-2) % 16 == 0 && right.size(-2) * right.size(-1) >= 1 << 16;
}

bool is_real(const c10::IValue& number) { return number.isInt() || number.isDouble(); }

// The arguments are ([addend], left, right, [beta, alpha], [out]).
template <int kRank, bool kAdds>
bool multiply_on_cube(const c10::FunctionSchema& schema, torch::jit::Stack& stack) {
  const auto& declared = schema.arguments();
  const c10::IValue* const arguments = top(&stack, declared.size());
  const at::Tensor &left = arguments[kAdds].toTensor(), &right = arguments[kAdds + 1].toTensor();
  const auto is_operand = [&](const at::Tensor& tensor) {
    return are_plain_neighbours(left, tensor) && tensor.dtype() == left.dtype();
  };
  if (!is_operand(right) || left.dim() != kRank || right.dim() != kRank ||
      left.size(-1) != right.size(-2) || (kRank == 3 && left.size(0) != right.size(0))) {
    return false;
  }
  int64_t sizes[kRank];
  std::copy_n(left.sizes().begin(), kRank, sizes);
  sizes[kRank - 1] = right.size(-1);
  const at::IntArrayRef shape(sizes);
  const at::ScalarType dtype = left.scalar_type();
  const bool worthwhile =
      is_decoding_product(left, right) || is_worth_cube(dtype, shape, left.size(-1));
  if (!prefers_cube(dtype, worthwhile)) return false;
  check_tiled_weight(schema.operator_name(), right);

  at::Tensor addend, out;
  float alpha = 1, beta = 0;
  if (kAdds) {
    addend = arguments[0].toTensor();
    if (!is_real(arguments[3]) || !is_real(arguments[4]) || !is_operand(addend) ||
        !at::is_expandable_to(addend.sizes(), shape)) {
      return false;
    }
    beta = arguments[3].toScalar().toFloat(), alpha = arguments[4].toScalar().toFloat();
    if (alpha == 0) return false;  // Then BLAS does not read the operands, and so drops their NaNs.
    if (declared.front().alias_info()) out = addend;
  }
  if (declared.back().is_out()) out = arguments[declared.size() - 1].toTensor();
  if (out.defined()) {
    if (!is_operand(out) || out.sizes() != shape || !out.is_contiguous() || out.is_alias_of(left) ||
        out.is_alias_of(right) || (kAdds && out.is_alias_of(addend) && !out.is_same(addend))) {
      return false;
    }
    out.mutable_data_ptr();  // Ends any sharing of a lazy copy.
  } else {
    out = at::empty(shape, left.options());
  }
  const AclDevice in_its_context(out.device().index());
  raise_if_failed(softNpuPrivateMatmul(
      describe(left).get(), describe(right).get(), beta != 0 ? describe(addend).get() : nullptr,
      alpha, beta, describe(out).get(), current_acl_stream(out.device().index())));
  torch::jit::drop(stack, declared.size());
  stack.emplace_back(std::move(out));
  return true;
}

template <int kRank, bool kAdds>
void register_product(torch::Library& aten, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    aten.impl(name, torch::CppFunction::makeFromBoxedFunction<
                        &run_own_or_on_host<multiply_on_cube<kRank, kAdds>>>());
  }
}

}  // namespace

void register_matmul() {
  torch::Library& aten = new_library("aten", c10::DispatchKey::PrivateUse1);
  register_product<2, false>(aten, {"mm", "mm.out"});
  register_product<3, false>(aten, {"bmm", "bmm.out"});
  register_product<2, true>(aten, {"addmm", "addmm_", "addmm.out"});
  register_product<3, true>(aten, {"baddbmm", "baddbmm_", "baddbmm.out"});
}

}  // namespace soft_npu::backend
