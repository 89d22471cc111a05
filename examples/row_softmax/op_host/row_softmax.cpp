// The host side of RowSoftmax: its definition, the shape of its result, and its tiling.
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

// The build gives the kernel a struct with these fields.
BEGIN_TILING_DATA_DEF(RowSoftmaxTiling)
TILING_DATA_FIELD_DEF(uint64_t, rows);
TILING_DATA_FIELD_DEF(uint32_t, width);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(RowSoftmax, RowSoftmaxTiling)

static ge::graphStatus DivideRows(gert::TilingContext* context) {
  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  uint64_t bufferBytes = 0;
  chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, bufferBytes);
  // A core holds two rows that arrive, two that leave, and one to work in.
  const int64_t widest = Ops::Base::FloorAlign<int64_t>(bufferBytes / 5, 32) / sizeof(float);

  const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
  const int64_t width = shape.IsScalar() ? 1 : shape.GetDim(shape.GetDimNum() - 1);
  OP_CHECK_IF(
      width > widest,
      OP_LOGE(context, "x has rows of %ld elements, but a core has room for %ld", width, widest),
      return ge::GRAPH_FAILED);

  RowSoftmaxTiling tiling;
  tiling.set_rows(shape.GetShapeSize() / width);
  tiling.set_width(width);
  tiling.set_scale(*context->GetAttrs()->GetFloat(0));
  gert::TilingData* data = context->GetRawTilingData();
  tiling.SaveToBuffer(data->GetData(), data->GetCapacity());
  data->SetDataSize(tiling.GetDataSize());
  context->SetBlockDim(std::min<uint64_t>(tiling.get_rows(), chip.GetCoreNumAiv()));
  return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

static ge::graphStatus SameShape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

class RowSoftmax : public OpDef {
 public:
  explicit RowSoftmax(const char* name) : OpDef(name) {
    Input("x")
        .ParamType(REQUIRED)
        .DataType({ge::DT_FLOAT})
        .Format({ge::FORMAT_ND})
        .AutoContiguous();
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Attr("scale").AttrType(OPTIONAL).Float(1.0f);
    SetInferShape(SameShape);
    AICore().SetTiling(optiling::DivideRows);
    AICore().AddConfig("ascend910b");
    AICore().AddConfig("ascend910_93");
    AICore().AddConfig("ascend950");
  }
};

OP_ADD(RowSoftmax);

}  // namespace ops
