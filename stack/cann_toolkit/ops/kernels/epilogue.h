// What follows a product: out = activation(sums + bias + residual).
#pragma once

#include "cube/gemm.h"
#include "ops/kernels/float_io.h"
#include "ops/kernels/steps.h"

namespace cann::CANN_ISA {

class Epilogue {
 public:
  // The bias is input `bias_index` and the residual the next. `out` has rows of `columns`.
  Epilogue(Node& node, int bias_index, const Tensor& out, int64_t columns);

  void refresh() { bias_.refresh(); }
  // The result's rows and columns are moved by the two offsets. Its rows are padded to whole
  // vectors.
  void operator()(const cube::Result& result, int64_t first_row = 0,
                  int64_t first_column = 0) const;
  // What it will touch, with the same offsets.
  cube::Places places(int64_t first_row = 0, int64_t first_column = 0) const;

 private:
  using Finish = void (Epilogue::*)(const cube::Result&, int64_t row, int64_t column) const;

  template <class T>
  Finish finish_for() const;
  // Both take the place of the result's first sum in the output.
  template <class T, class Activation>
  void finish_in_one_pass(const cube::Result& result, int64_t row, int64_t column) const;
  template <class T>
  void finish_in_steps(const cube::Result& result, int64_t row, int64_t column) const;

  const Tensor &out_, &residual_;
  int64_t columns_;
  ColumnValues bias_;
  Step activation_;
  // The unstored values: the sums, and what the activation reads.
  enum Unstored { kSums, kActivated };
  HalfRange *sums_range_, *activated_range_;
  Finish finish_;
};

}  // namespace cann::CANN_ISA
