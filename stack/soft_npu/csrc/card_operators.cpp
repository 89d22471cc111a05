#include "card_operators.h"

#include <c10/util/flat_hash_map.h>

namespace soft_npu::backend {
namespace {

struct ListedDtype {
  at::ScalarType dtype;
  const char* torch_name;
  const char* card_name;
};

constexpr ListedDtype kListedDtypes[] = {
    {at::kBool, "bool", "DT_BOOL"},
    {at::kByte, "uint8", "DT_UINT8"},
    {at::kChar, "int8", "DT_INT8"},
    {at::kShort, "int16", "DT_INT16"},
    {at::kInt, "int32", "DT_INT32"},
    {at::kLong, "int64", "DT_INT64"},
    {at::kHalf, "float16", "DT_FLOAT16"},
    {at::kBFloat16, "bfloat16", "DT_BFLOAT16"},
    {at::kDouble, "float64", "DT_DOUBLE"},
    {at::kComplexFloat, "complex64", "DT_COMPLEX64"},
    {at::kComplexDouble, "complex128", "DT_COMPLEX128"},
};

// By the address of each operator's name, which the dispatcher keeps. Every call on the device
// looks here, so it is never locked, and never changed once loaded.
auto& card_operators = *new ska::flat_hash_map<const c10::OperatorName*, CardOperator>();

std::vector<std::string_view> parts_of(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

bool has_item(std::string_view column, std::string_view item) {
  const auto items = parts_of(column, ' ');
  return std::find(items.begin(), items.end(), item) != items.end();
}

Dtypes dtypes_in(std::string_view column) {
  Dtypes dtypes;
  for (const std::string_view name : parts_of(column, ' ')) {
    for (const ListedDtype& listed : kListedDtypes) {
      if (name == listed.torch_name) dtypes.set(static_cast<size_t>(listed.dtype));
    }
  }
  return dtypes;
}

void load_row(std::string_view line) {
  enum Column { kName, kOverloads, kTraits, kRefused, kOnlyOnA5, kFunction, kColumns };
  auto row = parts_of(line, ',');
  row.resize(kColumns);
  CardOperator facts;
  facts.runs_on_cpu = has_item(row[kTraits], "cpu");
  facts.is_whole = has_item(row[kTraits], "whole");
  facts.has_rank_limit = has_item(row[kTraits], "rank8");
  facts.multiplies_tiles = has_item(row[kTraits], "tiled");
  facts.refused = dtypes_in(row[kRefused]);
  facts.refused_before_a5 = facts.refused | dtypes_in(row[kOnlyOnA5]);
  facts.aclnn_function = row[kFunction];
  for (const std::string_view overload : parts_of(row[kOverloads], ' ')) {
    const c10::OperatorName name("aten::" + std::string(row[kName]),
                                 std::string(overload == "default" ? "" : overload));
    if (const auto op = c10::Dispatcher::singleton().findSchema(name)) {
      card_operators[&op->operator_name()] = facts;
    }
  }
}

}  // namespace

void load_card_operators(std::string_view table) {
  for (const std::string_view line : parts_of(table, '\n')) {
    if (!line.empty() && line[0] != '#') load_row(line);
  }
}

const CardOperator* find_card_operator(const c10::OperatorHandle& op) {
  const auto found = card_operators.find(&op.operator_name());
  return found == card_operators.end() ? nullptr : &found->second;
}

const char* card_name(at::ScalarType dtype) {
  for (const ListedDtype& listed : kListedDtypes) {
    if (listed.dtype == dtype) return listed.card_name;
  }
  return "DT_UNDEFINED";
}

}  // namespace soft_npu::backend
