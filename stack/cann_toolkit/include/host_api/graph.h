// The few types of the graph compiler that hosts mention.
#pragma once

#include <vector>

#include "types.h"

namespace ge {

// What the library's Get...TmpSize functions take.
class Shape {
 public:
  Shape() = default;
  explicit Shape(const std::vector<int64_t>& dims) : dims_(dims) {}

  size_t GetDimNum() const { return dims_.size(); }
  int64_t GetDim(size_t index) const { return index < dims_.size() ? dims_[index] : 0; }
  std::vector<int64_t> GetDims() const { return dims_; }
  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (int64_t dim : dims_) size *= dim;
    return size;
  }

 private:
  std::vector<int64_t> dims_;
};

class TensorDesc {
 public:
  Shape GetShape() const { return {}; }
  Shape GetOriginShape() const { return {}; }
  DataType GetDataType() const { return DT_UNDEFINED; }
  Format GetFormat() const { return FORMAT_ND; }
  Format GetOriginFormat() const { return FORMAT_ND; }
};

// A node of a graph. Only a graph compiler calls the functions that take one, so none is ever made.
class Operator {
 public:
  Operator() = delete;
  TensorDesc GetInputDesc(uint32_t) const { return {}; }
  TensorDesc GetOutputDesc(uint32_t) const { return {}; }
  TensorDesc GetInputDescByName(const char*) const { return {}; }
  TensorDesc GetOutputDescByName(const char*) const { return {}; }
  template <class T>
  graphStatus GetAttr(const char*, T&) const {
    return GRAPH_FAILED;
  }
};

}  // namespace ge

namespace softnpu::host {

// REG_OP(X).INPUT(...)...OP_END_FACTORY_REG(X) repeats the OpDef for graphs, so it need only parse.
struct Prototype {
  constexpr Prototype part() const { return {}; }
};

}  // namespace softnpu::host

#define REG_OP(Type) \
  [[maybe_unused]] constexpr auto soft_npu_prototype_##Type = ::softnpu::host::Prototype()
#define OP_END_FACTORY_REG(Type) part();
#define INPUT(...) part()
#define OPTIONAL_INPUT(...) part()
#define DYNAMIC_INPUT(...) part()
#define OUTPUT(...) part()
#define DYNAMIC_OUTPUT(...) part()
#define ATTR(...) part()
#define REQUIRED_ATTR(...) part()
#define DATATYPE(...) part()
