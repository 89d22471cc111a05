// The facts of card_operators.csv: what a card does with each of PyTorch's own operators.
#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

#include <bitset>
#include <string_view>

namespace soft_npu::backend {

// Indexed by at::ScalarType.
using Dtypes = std::bitset<static_cast<size_t>(at::ScalarType::NumOptions)>;

// The file explains each member.
struct CardOperator {
  bool runs_on_cpu = false;
  bool is_whole = false;
  bool has_rank_limit = false;
  bool multiplies_tiles = false;
  Dtypes refused;
  Dtypes refused_before_a5;  // With those of `refused`.
  std::string aclnn_function;
};

// Takes the text of the file, once. It skips the operators that this release of torch lacks.
void load_card_operators(std::string_view table);

// Null if nothing is known about the operator.
const CardOperator* find_card_operator(const c10::OperatorHandle& op);

// As a card's errors name it, such as DT_DOUBLE. Only for the dtypes that the file may list.
const char* card_name(at::ScalarType dtype);

}  // namespace soft_npu::backend
