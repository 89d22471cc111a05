// An operator with one of each kind of argument, and a tiling that goes wrong as `fault` says.
#include "../op_kernel/probe_key.h"
#include "register/op_def_registry.h"

using namespace probe_key;

enum { kFactor, kFlip, kGain, kMarks, kFault, kLimit };

BEGIN_TILING_DATA_DEF(ProbeMarks)
TILING_DATA_FIELD_DEF(uint8_t, tag);
TILING_DATA_FIELD_DEF_ARR(int32_t, 2, values);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(ProbeTiling)
TILING_DATA_FIELD_DEF(float, gain);
TILING_DATA_FIELD_DEF_STRUCT(ProbeMarks, marks);
TILING_DATA_FIELD_DEF(int64_t, count);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, ProbeTiling)

struct ProbeInfo {
  uint32_t cores;
};

static ge::graphStatus Parse(gert::TilingParseContext* context) {
  context->GetCompiledInfo<ProbeInfo>()->cores = Ops::Base::GetAivCoreNum(context);
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context) {
  const gert::RuntimeAttrs& attributes = *context->GetAttrs();
  const std::string fault = attributes.GetStr(kFault);
  OP_CHECK_IF(fault == "logged", OP_LOGE(context, "limit is %g", *attributes.GetFloat(kLimit)),
              return ge::GRAPH_FAILED);
  if (fault == "silent") return ge::GRAPH_FAILED;
  if (fault == "throws") throw std::runtime_error("no way");
  if (fault == "divides") return fault.size() / *attributes.GetInt(kFactor);
  if (fault == "null") return context->GetOptionalInputShape(1)->GetStorageShape().GetDimNum();

  ProbeTiling tiling;
  const int64_t* marks = attributes.GetListInt(kMarks)->GetData();
  int32_t values[] = {static_cast<int32_t>(marks[0]), static_cast<int32_t>(marks[1])};
  tiling.marks.set_values(values);
  tiling.marks.set_tag(context->GetCompileInfo<ProbeInfo>()->cores);
  tiling.set_gain(*attributes.GetFloat(kGain));
  tiling.set_count(context->GetOutputShape(0)->GetStorageShape().GetShapeSize());
  gert::TilingData* data = context->GetRawTilingData();
  tiling.SaveToBuffer(data->GetData(), fault == "small buffer" ? 4 : data->GetCapacity());
  if (fault != "no size") data->SetDataSize(tiling.GetDataSize());
  if (fault != "no blocks") context->SetBlockDim(1);
  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  context->GetWorkspaceSizes(1)[0] =
      fault == "workspace" ? SIZE_MAX : chip.GetLibApiWorkSpaceSize() + 8;
  ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(),
                        *attributes.GetInt(kFactor), *attributes.GetBool(kFlip));
  return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Shapes(gert::InferShapeContext* context) {
  const gert::Tensor* length = context->GetOptionalInputTensor(4);
  *context->GetOutputShape(0) =
      length ? gert::Shape{*length->GetData<int64_t>()} : *context->GetInputShape(0);
  *context->GetOutputShape(2) = {3};
  return ge::GRAPH_SUCCESS;
}

IMPL_OP(Probe).InferShape(Shapes).InputsDataDependency({4}).Tiling(Tile).TilingParse<ProbeInfo>(
    Parse);

namespace ops {

struct Probe : OpDef {
  explicit Probe(const char* name) : OpDef(name) {
    Input("x").DataType({ge::DT_FLOAT, ge::DT_INT32});
    Input("bias").ParamType(OPTIONAL).DataType({ge::DT_FLOAT, ge::DT_INT32});
    Input("extras").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_INT32});
    Input("state").DataType({ge::DT_FLOAT, ge::DT_FLOAT});
    Input("length").ParamType(OPTIONAL).DataType({ge::DT_INT64, ge::DT_INT64});
    Output("y").Follow("x", FollowType::DTYPE);
    Output("state").DataType({ge::DT_FLOAT, ge::DT_FLOAT});
    Output("notes").DataTypeList({ge::DT_INT64});
    Attr("factor").AttrType(OPTIONAL).Int(2);
    Attr("flip").AttrType(OPTIONAL).Bool(false);
    Attr("gain").AttrType(OPTIONAL).Float(0.1f);
    Attr("marks").AttrType(OPTIONAL).ListInt({5, -6});
    Attr("fault").AttrType(OPTIONAL).String("");
    Attr("limit").AttrType(OPTIONAL).Float(INFINITY);
    AICore().AddConfig("ascend910b").AddConfig("ascend950");
  }
};

OP_ADD(Probe);

}  // namespace ops
