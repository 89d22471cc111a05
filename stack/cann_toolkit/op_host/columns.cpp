#include "op_host/columns.h"

#include <algorithm>
#include <numeric>

#include "op_host/numbers.h"

namespace softnpu::host {
namespace {

// Calls visit(port, operand) for each tensor of the call.
template <class SomeArguments, class F>
void for_each_operand(const Signature& signature, SomeArguments& arguments, F visit) {
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    for (auto& operand : arguments.inputs[i]) visit(signature.inputs[i], operand);
  }
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    for (auto& operand : arguments.outputs[i]) visit(signature.outputs[i], operand);
  }
}

// These only label the dimensions of a dense tensor, so any one may stand for another.
bool is_plain(ge::Format format) {
  constexpr ge::Format kPlain[] = {ge::FORMAT_ND,   ge::FORMAT_NC,   ge::FORMAT_NCL,
                                   ge::FORMAT_NCHW, ge::FORMAT_NHWC, ge::FORMAT_NCDHW,
                                   ge::FORMAT_NDHWC};
  return std::find(std::begin(kPlain), std::end(kPlain), format) != std::end(kPlain);
}

bool fits(const Port& port, const Operand& operand, size_t column) {
  const bool has_type = operand.type == ge::DT_UNDEFINED || operand.type == port.types[column];
  return has_type && is_plain(port.formats[column]);
}

// Among the columns that fit, the best has the very formats and types that were given.
int closeness(const Port& port, const Operand& operand, size_t column) {
  const ge::Format format = port.formats[column];
  return 2 * (format == operand.format) + (format == ge::FORMAT_ND) +
         (port.types[column] == operand.type_of_numbers);
}

[[noreturn]] void refuse(const Port& port, const Operand& operand,
                         const std::vector<size_t>& columns,
                         const std::vector<std::string>& deciding) {
  std::vector<std::string> allowed;
  for (size_t column : columns) {
    const std::string name = cann::text(cann::TypeName{port.types[column]});
    const bool is_new = std::find(allowed.begin(), allowed.end(), name) == allowed.end();
    if (is_new && is_plain(port.formats[column])) allowed.push_back(name);
  }
  cann::require(!allowed.empty(), cann::kInvalid, port.name, " must have the format ",
                ge::GetFormatName(port.formats[columns.front()]),
                ", but Ascend C operators take only plain formats on the software NPU");
  cann::fail(cann::kInvalid, port.name, " has dtype ", cann::TypeName{operand.type}, ", but ",
             deciding.empty() ? "" : "with " + listed(deciding, " and ") + " ", "it must be ",
             listed(allowed, " or "));
}

}  // namespace

size_t choose_column(const Signature& signature, const Arguments& arguments) {
  std::vector<size_t> columns(signature.columns);
  std::iota(columns.begin(), columns.end(), 0);
  std::vector<int> scores(signature.columns);
  std::vector<std::string> deciding;  // The tensors that have ruled columns out.
  for_each_operand(signature, arguments, [&](const Port& port, const Operand& operand) {
    std::vector<size_t> left;
    for (size_t column : columns) {
      if (fits(port, operand, column)) left.push_back(column);
      scores[column] += closeness(port, operand, column);
    }
    if (left.empty()) refuse(port, operand, columns, deciding);
    if (left.size() < columns.size())
      deciding.push_back(cann::text(cann::TypeName{operand.type}, " ", port.name));
    columns = std::move(left);
  });
  return *std::max_element(columns.begin(), columns.end(),
                           [&](size_t a, size_t b) { return scores[a] < scores[b]; });
}

void adopt_column(const Signature& signature, size_t column, Arguments& arguments) {
  for_each_operand(signature, arguments, [&](const Port& port, Operand& operand) {
    operand.type = port.types[column];
    operand.format = port.formats[column];
    if (operand.type_of_numbers != ge::DT_UNDEFINED)
      operand.values = write_numbers(operand.numbers, operand.type, port.name);
  });
}

}  // namespace softnpu::host
