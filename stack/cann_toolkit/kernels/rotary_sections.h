// For op_api: launching a rotary kernel in any mode.
#pragma once

#include "kernels/rotary.h"
#include "opdev/plan.h"

namespace cann {

// The mode quarter turns each half of a row as the mode half turns a whole one. So an operator runs
// its kernel once for each section of the rows, on what `make_args(section_of)` gives.
template <class MakeArgs, class Kernel>
void launch_by_section(Plan& plan, bool quarters, MakeArgs make_args, Kernel kernel) {
  const int sections = quarters ? 2 : 1;
  const auto args_of = [&](int section) {
    return make_args([=](const Tensor& tensor) {
      const int64_t width = tensor.shape[-1] / sections;
      return Matrix(sections == 1 ? tensor : tensor.narrowed(-1, section * width, width));
    });
  };
  if (sections == 1) return plan.launch([kernel, whole = args_of(0)] { kernel(whole); });
  plan.launch([kernel, first = args_of(0), second = args_of(1)] {
    kernel(first);
    kernel(second);
  });
}

}  // namespace cann
