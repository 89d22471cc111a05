// How a host library announces its functions, from static constructors as it loads.
#pragma once

#include <vector>

#include "context.h"

#define SOFT_NPU_JOIN_EXPANDED(a, b) a##b
#define SOFT_NPU_JOIN(a, b) SOFT_NPU_JOIN_EXPANDED(a, b)
#define SOFT_NPU_UNIQUE(prefix) SOFT_NPU_JOIN(prefix, __COUNTER__)

namespace softnpu::host {

using ShapeFunction = ge::graphStatus (*)(gert::InferShapeContext*);
using TypeFunction = ge::graphStatus (*)(gert::InferDataTypeContext*);
using TilingFunction = ge::graphStatus (*)(gert::TilingContext*);
using ParseFunction = ge::graphStatus (*)(gert::TilingParseContext*);

// Those of one operator. Any may be null.
struct Functions {
  ShapeFunction infer_shape = nullptr;
  TypeFunction infer_type = nullptr;
  TilingFunction tiling = nullptr;
  // `parse` fills an object from `new_info`, which every later tiling may read.
  ParseFunction parse = nullptr;
  void* (*new_info)() = nullptr;
  // The inputs whose values the shape function reads, and those that only the tiling reads.
  std::vector<int32_t> read_by_shape, read_by_tiling;
};

}  // namespace softnpu::host

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class SOFT_NPU_HOST_API OpImplRegisterV2 {
 public:
  explicit OpImplRegisterV2(const char* type);

  OpImplRegisterV2& InferShape(softnpu::host::ShapeFunction function);
  OpImplRegisterV2& InferDataType(softnpu::host::TypeFunction function);
  OpImplRegisterV2& InferOutDataTypeSameWithFirstInput();
  OpImplRegisterV2& Tiling(softnpu::host::TilingFunction function, size_t /*capacity*/ = 0);
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t> inputs);
  OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                               std::initializer_list<TilingPlacement> = {});
  template <class Info>
  OpImplRegisterV2& TilingParse(softnpu::host::ParseFunction function) {
    functions_->parse = function;
    functions_->new_info = []() -> void* { return new Info(); };
    return *this;
  }

  // Only a graph compiler uses these.
  OpImplRegisterV2& InferShapeRange(ge::graphStatus (*)(InferShapeRangeContext*)) { return *this; }
  OpImplRegisterV2& GenSimplifiedKey(ge::graphStatus (*)(TilingContext*, char*)) { return *this; }
  OpImplRegisterV2& OutputShapeDependOnCompute(std::initializer_list<int32_t>) { return *this; }
  template <class... Arguments>
  OpImplRegisterV2& PrivateAttr(Arguments&&...) {
    return *this;
  }

 private:
  softnpu::host::Functions* functions_;
};

}  // namespace gert

#define IMPL_OP(Type)                                                    \
  static ::gert::OpImplRegisterV2 SOFT_NPU_UNIQUE(soft_npu_functions_) = \
      ::gert::OpImplRegisterV2(#Type)
#define IMPL_OP_INFERSHAPE IMPL_OP
#define IMPL_OP_OPTILING IMPL_OP
