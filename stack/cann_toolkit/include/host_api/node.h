// One call of an operator, as its host code sees it.
#pragma once

#include "attributes.h"
#include "shape.h"

namespace gert {

// The tensors that one input or output of the definition has in this call.
class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}
  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

 private:
  size_t start_, count_;
};

}  // namespace gert

namespace softnpu::host {

// The inputs of a call, or its outputs. Each function gives null for what is absent.
struct SOFT_NPU_HOST_API Ports {
  // `index` counts the tensors that are present.
  gert::Tensor* tensor(size_t index) const;
  // `port` counts the definition's inputs or outputs, and `member` the tensors of a list.
  gert::Tensor* tensor(size_t port, size_t member) const;
  const gert::AnchorInstanceInfo* instance(size_t port) const;

  mutable std::vector<gert::Tensor> tensors;  // CANN's const contexts hand out writable outputs.
  std::vector<gert::AnchorInstanceInfo> instances;
};

}  // namespace softnpu::host

namespace gert {

class ComputeNodeInfo {
 public:
  const char* GetNodeType() const { return type; }
  const char* GetNodeName() const { return type; }
  const RuntimeAttrs* GetAttrs() const { return &attributes; }
  size_t GetInputsNum() const { return inputs.tensors.size(); }
  size_t GetOutputsNum() const { return outputs.tensors.size(); }
  size_t GetIrInputsNum() const { return inputs.instances.size(); }
  size_t GetIrOutputsNum() const { return outputs.instances.size(); }
  const AnchorInstanceInfo* GetInputInstanceInfo(size_t i) const { return inputs.instance(i); }
  const AnchorInstanceInfo* GetOutputInstanceInfo(size_t i) const { return outputs.instance(i); }
  const CompileTimeTensorDesc* GetInputTdInfo(size_t i) const { return inputs.tensor(i); }
  const CompileTimeTensorDesc* GetOutputTdInfo(size_t i) const { return outputs.tensor(i); }
  CompileTimeTensorDesc* MutableOutputTdInfo(size_t i) const { return outputs.tensor(i); }

  const char* type = "";
  softnpu::host::Ports inputs, outputs;
  RuntimeAttrs attributes;
};

}  // namespace gert
