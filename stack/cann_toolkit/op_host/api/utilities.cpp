#include "host_api/utilities.h"

#include <algorithm>

#include "common/text.h"
#include "host_api/library_sizes.h"
#include "host_api/log.h"

namespace Ops::Base {

std::string ToString(const gert::Shape& shape) {
  std::string dims;
  for (size_t i = 0; i < std::min(shape.GetDimNum(), gert::Shape::kMaxDimNum); ++i) {
    dims += cann::text(i > 0 ? ", " : "", shape[i]);
  }
  return "[" + dims + "]";
}

std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }

std::string ToString(ge::Format format) { return ge::GetFormatName(format); }

bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }

bool IsUnknownShape(const gert::Shape& shape) {
  for (size_t i = 0; i < shape.GetDimNum(); ++i) {
    if (shape.GetDim(i) == ge::UNKNOWN_DIM) return true;
  }
  return false;
}

void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

void SetUnknownShape(int64_t rank, gert::Shape& shape) {
  shape = {};
  for (int64_t i = 0; i < rank; ++i) shape.AppendDim(ge::UNKNOWN_DIM);
}

const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
  static const gert::Shape one{1};
  return shape.IsScalar() ? one : shape;
}

bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* result) {
  if (a->GetDimNum() < b->GetDimNum()) std::swap(a, b);
  gert::Shape joint = *a;
  const size_t extra = a->GetDimNum() - b->GetDimNum();
  for (size_t i = 0; i < b->GetDimNum(); ++i) {
    int64_t& size = joint[extra + i];
    if (size == 1) size = b->GetDim(i);
    if (b->GetDim(i) != size && b->GetDim(i) != 1) return false;
  }
  *result = joint;
  return true;
}

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) {
  const gert::Shape* input = context->GetInputShape(0);
  OP_CHECK_NULL_WITH_CONTEXT(context, input);
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
    *context->GetOutputShape(i) = *input;
  return ge::GRAPH_SUCCESS;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs) {
  gert::Shape* output = context->GetOutputShape(0);
  OP_CHECK_NULL_WITH_CONTEXT(context, output);
  *output = {};
  for (size_t i = 0; i < inputs; ++i) {
    const gert::Shape* input = context->GetInputShape(i);
    OP_CHECK_NULL_WITH_CONTEXT(context, input);
    if (BroadcastShape(output, input, output)) continue;
    OP_LOGE(context, "the shapes %s and %s do not broadcast", ToString(*output).c_str(),
            ToString(*input).c_str());
    return ge::GRAPH_FAILED;
  }
  return ge::GRAPH_SUCCESS;
}

bool GetConstIntToShape(const gert::ExtendedKernelContext* context, int64_t input,
                        gert::Shape& values) {
  const gert::Tensor* tensor = context->GetInputTensor(input);
  if (tensor == nullptr || tensor->GetAddr() == nullptr) return false;
  const bool is_wide = tensor->GetDataType() == ge::DT_INT64;
  if (!is_wide && tensor->GetDataType() != ge::DT_INT32) return false;
  values = {};
  for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) {
    values.AppendDim(is_wide ? tensor->GetData<int64_t>()[i] : tensor->GetData<int32_t>()[i]);
  }
  return true;
}

}  // namespace Ops::Base

void softnpu::host::scratch_sizes(const ge::Shape& shape, uint32_t& most, uint32_t& least) {
  least = 256;
  const int64_t bytes = shape.GetShapeSize() * static_cast<int64_t>(sizeof(float));
  most = Ops::Base::CeilAlign<int64_t>(std::clamp<int64_t>(bytes, least, INT32_MAX), least);
}
