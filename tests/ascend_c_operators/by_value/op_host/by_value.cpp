// An operator whose aclnn function takes a scalar and an array. It has no shape function.
#include "register/op_def_registry.h"

static ge::graphStatus Tile(gert::TilingContext* context) {
  *context->GetTilingData<int32_t>() = context->GetInputTensor(1)->GetData<int32_t>()[1];
  context->SetTilingKey(3);
  return context->SetBlockDim(1);
}

namespace ops {

struct ByValue : OpDef {
  explicit ByValue(const char* name) : OpDef(name) {
    Input("fill_value").DataType({ge::DT_FLOAT16, ge::DT_BF16}).Scalar();
    Input("places").DataType({ge::DT_INT32, ge::DT_INT32}).ValueDepend(REQUIRED);
    Output("y").DataType({ge::DT_FLOAT16, ge::DT_BF16}).InitValue({ScalarType::FLOAT32, 1.5});
    AICore().SetTiling(Tile).AddConfig("ascend950");
  }
};

OP_ADD(ByValue);

}  // namespace ops
