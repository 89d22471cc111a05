// What a shape function, a type function or a tiling is given.
//
// GetInputX(i) counts the tensors that are present. GetOptionalInputX(i), GetRequiredInputX(i) and
// GetDynamicInputX(i, j) count the inputs of the definition. What is absent gives null.
#pragma once

#include "node.h"
#include "platform_ascendc.h"

// The four ways to reach an input. `view` turns a tensor, which may be null, into the result.
#define SOFT_NPU_INPUT_GETTERS(What, view)                                                 \
  auto GetInput##What(size_t i) const { return view(node_->inputs.tensor(i)); }            \
  auto GetDynamicInput##What(size_t i, size_t j) const {                                   \
    return view(node_->inputs.tensor(i, j));                                               \
  }                                                                                        \
  auto GetOptionalInput##What(size_t i) const { return view(node_->inputs.tensor(i, 0)); } \
  auto GetRequiredInput##What(size_t i) const { return view(node_->inputs.tensor(i, 0)); }

namespace softnpu::host {

inline const gert::Tensor* as_tensor(const gert::Tensor* tensor) { return tensor; }
inline const gert::CompileTimeTensorDesc* as_desc(const gert::Tensor* tensor) { return tensor; }
inline const gert::StorageShape* as_shapes(const gert::Tensor* tensor) {
  return tensor ? &tensor->GetShape() : nullptr;
}
inline const gert::Shape* as_shape(const gert::Tensor* tensor) {
  return tensor ? &tensor->GetOriginShape() : nullptr;
}
inline const gert::Stride* no_strides(const gert::Tensor*) { return nullptr; }
inline ge::DataType as_type(const gert::Tensor* tensor) {
  return tensor ? tensor->GetDataType() : ge::DT_UNDEFINED;
}

}  // namespace softnpu::host

namespace gert {

class ExtendedKernelContext {
 public:
  explicit ExtendedKernelContext(ComputeNodeInfo& node) : node_(&node) {}

  const char* GetNodeType() const { return node_->type; }
  const char* GetNodeName() const { return node_->type; }
  const RuntimeAttrs* GetAttrs() const { return &node_->attributes; }
  const ComputeNodeInfo* GetComputeNodeInfo() const { return node_; }
  size_t GetComputeNodeInputNum() const { return node_->GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return node_->GetOutputsNum(); }
  auto GetIrInputInstanceInfo(size_t i) const { return node_->inputs.instance(i); }
  auto GetIrOutputInstanceInfo(size_t i) const { return node_->outputs.instance(i); }
  auto GetOutputDesc(size_t i) const { return node_->GetOutputTdInfo(i); }
  SOFT_NPU_INPUT_GETTERS(Desc, softnpu::host::as_desc)
  SOFT_NPU_INPUT_GETTERS(Tensor, softnpu::host::as_tensor)

 protected:
  ComputeNodeInfo* node_;
};

class InferShapeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  SOFT_NPU_INPUT_GETTERS(Shape, softnpu::host::as_shape)
  Shape* GetOutputShape(size_t i) const {
    Tensor* output = node_->outputs.tensor(i);
    return output ? &output->MutableOriginShape() : nullptr;
  }
};

class InferDataTypeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  SOFT_NPU_INPUT_GETTERS(DataType, softnpu::host::as_type)
  ge::DataType GetOutputDataType(size_t i) const {
    return softnpu::host::as_type(node_->outputs.tensor(i));
  }
  ge::graphStatus SetOutputDataType(size_t i, ge::DataType type) {
    Tensor* output = node_->outputs.tensor(i);
    if (output == nullptr) return ge::GRAPH_FAILED;
    output->SetDataType(type);
    return ge::GRAPH_SUCCESS;
  }
};

// Only a graph compiler asks for ranges, so a function that takes this is never called.
class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  const Range<Shape>* GetInputShapeRange(size_t) const { return nullptr; }
  const Range<Shape>* GetOptionalInputShapeRange(size_t) const { return nullptr; }
  Range<Shape>* GetOutputShapeRange(size_t) const { return nullptr; }
};

class TilingParseContext : public ExtendedKernelContext {
 public:
  TilingParseContext(ComputeNodeInfo& node, fe::PlatFormInfos& platform, void* info)
      : ExtendedKernelContext(node), platform_(&platform), info_(info) {}

  fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
  const char* GetCompiledJson() const { return "{}"; }
  template <class T>
  T* GetCompiledInfo() const {
    return static_cast<T*>(info_);
  }

 private:
  fe::PlatFormInfos* platform_;
  void* info_;
};

// The bytes that a tiling hands to its kernel.
class TilingData {
 public:
  static constexpr size_t kCapacity = 64 << 10;

  void* GetData() { return words_.data(); }
  const void* GetData() const { return words_.data(); }
  size_t GetCapacity() const { return kCapacity; }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }

  template <class T>
  ge::graphStatus Append(const T* values, size_t count) {
    if (size_ > kCapacity || count > (kCapacity - size_) / sizeof(T)) return ge::GRAPH_FAILED;
    __builtin_memcpy(static_cast<char*>(GetData()) + size_, values, count * sizeof(T));
    size_ += count * sizeof(T);
    return ge::GRAPH_SUCCESS;
  }
  template <class T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }

 private:
  std::vector<uint64_t> words_ = std::vector<uint64_t>(kCapacity / sizeof(uint64_t));
  size_t size_ = 0;
};

}  // namespace gert

namespace softnpu::host {

// What a tiling decides.
struct Tiling {
  static constexpr size_t kMostWorkspaces = 16;

  uint64_t key = 0;
  uint32_t blocks = 0;
  gert::TilingData data;
  size_t workspaces[kMostWorkspaces] = {};
  size_t workspace_count = 0;
  // These steer a card's scheduler, and are only recorded.
  uint32_t schedule_mode = 0, local_memory = 0;
  bool needs_atomic = false;
};

}  // namespace softnpu::host

namespace gert {

class TilingContext : public ExtendedKernelContext {
 public:
  TilingContext(ComputeNodeInfo& node, fe::PlatFormInfos& platform, const void* info,
                softnpu::host::Tiling& tiling)
      : ExtendedKernelContext(node), platform_(&platform), info_(info), tiling_(&tiling) {}

  SOFT_NPU_INPUT_GETTERS(Shape, softnpu::host::as_shapes)
  const StorageShape* GetOutputShape(size_t i) const {
    return softnpu::host::as_shapes(node_->outputs.tensor(i));
  }
  // A kernel is always given dense tensors.
  bool InputIsView(size_t) const { return false; }
  bool OptionalInputIsView(size_t) const { return false; }
  bool RequiredInputIsView(size_t) const { return false; }
  bool DynamicInputIsView(size_t, size_t) const { return false; }
  bool OutputIsView(size_t) const { return false; }
  SOFT_NPU_INPUT_GETTERS(Stride, softnpu::host::no_strides)
  const Stride* GetOutputStride(size_t) const { return nullptr; }

  fe::PlatFormInfos* GetPlatformInfo() const { return platform_; }
  int32_t GetDeterministic() const { return softNpuIsDeterministic(); }
  int32_t GetDeterministicLevel() const { return GetDeterministic(); }
  template <class T = void>
  const T* GetCompileInfo() const {
    return static_cast<const T*>(info_);
  }

  TilingData* GetRawTilingData() const { return &tiling_->data; }
  template <class T>
  T* GetTilingData() const {
    static_assert(sizeof(T) <= TilingData::kCapacity, "tiling data may take 64 KiB at most");
    tiling_->data.SetDataSize(sizeof(T));
    return static_cast<T*>(tiling_->data.GetData());
  }

  size_t* GetWorkspaceSizes(size_t count) const {
    if (count > softnpu::host::Tiling::kMostWorkspaces) return nullptr;
    tiling_->workspace_count = count;
    return tiling_->workspaces;
  }
  size_t GetWorkspaceNum() const { return tiling_->workspace_count; }

  uint64_t GetTilingKey() const { return tiling_->key; }
  uint32_t GetBlockDim() const { return tiling_->blocks; }
  uint32_t GetSimdNumBlocks() const { return tiling_->blocks; }
  uint32_t GetScheduleMode() const { return tiling_->schedule_mode; }
  uint32_t GetLocalMemorySize() const { return tiling_->local_memory; }
  bool NeedAtomic() const { return tiling_->needs_atomic; }
  ge::graphStatus SetTilingKey(uint64_t key) { return set(tiling_->key, key); }
  ge::graphStatus SetBlockDim(uint32_t blocks) { return set(tiling_->blocks, blocks); }
  ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
  ge::graphStatus SetScheduleMode(uint32_t mode) { return set(tiling_->schedule_mode, mode); }
  ge::graphStatus SetLocalMemorySize(uint32_t size) { return set(tiling_->local_memory, size); }
  ge::graphStatus SetDynUBufSize(uint32_t size) { return SetLocalMemorySize(size); }
  ge::graphStatus SetNeedAtomic(bool needed) { return set(tiling_->needs_atomic, needed); }

 private:
  template <class T>
  static ge::graphStatus set(T& field, T value) {
    field = value;
    return ge::GRAPH_SUCCESS;
  }

  fe::PlatFormInfos* platform_;
  const void* info_;
  softnpu::host::Tiling* tiling_;
};

}  // namespace gert

#undef SOFT_NPU_INPUT_GETTERS
