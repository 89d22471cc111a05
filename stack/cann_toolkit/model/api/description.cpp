// What a model says about its inputs, outputs and gears.
#include <algorithm>

#include "model/api/handles.h"

using namespace cann;
using namespace cann::model;

namespace {

const Interface& face_of(const aclmdlDesc* desc) {
  const Interface* face = live(desc, "modelDesc").interface.get();
  require(face != nullptr, kBadParameter, "call aclmdlGetDesc first");
  return *face;
}

template <class Sizes>
void write_dims(const std::string& name, const Sizes& sizes, aclmdlIODims* dims) {
  present(dims, "dims") = {};
  name.copy(dims->name, sizeof dims->name - 1);
  dims->dimCount = std::copy(sizes.begin(), sizes.end(), dims->dims) - dims->dims;
}

void write_dims(const Port& port, aclmdlIODims* dims) {
  Shape shape = port.shape;
  if (port.is_nv12) {
    if (shape[1] > 0) shape[1] = shape[1] / 3 * 2;
    shape[3] = 3;
  }
  write_dims(port.name, shape, dims);
}

size_t index_of(const std::vector<Port>& ports, const char* name) {
  const std::string wanted = &present(name, "name");
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ports[i].name == wanted) return i;
  }
  fail(kBadParameter, "the model has no '", wanted, "'");
}

size_t gear_count(const aclmdlDesc* desc, GearKind kind) {
  return face_of(desc).gear_kind == kind ? face_of(desc).gears.size() : 0;
}

}  // namespace

aclmdlDesc* aclmdlCreateDesc() { return create<aclmdlDesc>(); }

aclError aclmdlDestroyDesc(aclmdlDesc* modelDesc) {
  return status_of(__func__,
                   [&] { destroy(modelDesc, "modelDesc", [](auto& object) { object = {}; }); });
}

aclError aclmdlGetDesc(aclmdlDesc* modelDesc, uint32_t modelId) {
  return status_of(
      __func__, [&] { live(modelDesc, "modelDesc").interface = find_model(modelId)->interface(); });
}

// The same questions for inputs and for outputs.
#define CANN_DEFINE_PORT_QUERIES(Side, ports)                                                      \
  size_t aclmdlGetNum##Side##s(aclmdlDesc* modelDesc) {                                            \
    return value_of<size_t>(__func__, 0, [&] { return face_of(modelDesc).ports.size(); });         \
  }                                                                                                \
  size_t aclmdlGet##Side##SizeByIndex(aclmdlDesc* modelDesc, size_t index) {                       \
    return value_of<size_t>(__func__, 0,                                                           \
                            [&] { return item(face_of(modelDesc).ports, index).max_bytes; });      \
  }                                                                                                \
  const char* aclmdlGet##Side##NameByIndex(const aclmdlDesc* modelDesc, size_t index) {            \
    return value_of(__func__, "",                                                                  \
                    [&] { return item(face_of(modelDesc).ports, index).name.c_str(); });           \
  }                                                                                                \
  aclError aclmdlGet##Side##IndexByName(const aclmdlDesc* modelDesc, const char* name,             \
                                        size_t* index) {                                           \
    return status_of(__func__,                                                                     \
                     [&] { present(index, "index") = index_of(face_of(modelDesc).ports, name); }); \
  }                                                                                                \
  aclDataType aclmdlGet##Side##DataType(const aclmdlDesc* modelDesc, size_t index) {               \
    return value_of(__func__, ACL_DT_UNDEFINED,                                                    \
                    [&] { return item(face_of(modelDesc).ports, index).dtype; });                  \
  }                                                                                                \
  aclFormat aclmdlGet##Side##Format(const aclmdlDesc* modelDesc, size_t index) {                   \
    return value_of(__func__, ACL_FORMAT_UNDEFINED,                                                \
                    [&] { return item(face_of(modelDesc).ports, index).format; });                 \
  }                                                                                                \
  aclError aclmdlGet##Side##Dims(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims) {  \
    return status_of(__func__, [&] { write_dims(item(face_of(modelDesc).ports, index), dims); });  \
  }

CANN_DEFINE_PORT_QUERIES(Input, inputs)
CANN_DEFINE_PORT_QUERIES(Output, outputs)

aclError aclmdlGetInputDimsV2(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims) {
  return status_of(__func__, [&] {
    const Port& port = item(face_of(modelDesc).inputs, index);
    write_dims(port.name, port.shape, dims);
  });
}

aclError aclmdlGetInputDimsRange(const aclmdlDesc* modelDesc, size_t index,
                                 aclmdlIODimsRange* dimsRange) {
  return status_of(__func__, [&] {
    const Interface& face = face_of(modelDesc);
    const Port& port = item(face.inputs, index);
    present(dimsRange, "dimsRange") = {};
    if (face.gear_kind != GearKind::kNone || port.least == port.most) return;
    dimsRange->rangeCount = port.shape.rank();
    for (int i = 0; i < port.shape.rank(); ++i) {
      dimsRange->range[i][0] = port.least[i];
      dimsRange->range[i][1] = port.most[i];
    }
  });
}

aclError aclmdlGetCurOutputDims(const aclmdlDesc* modelDesc, size_t index, aclmdlIODims* dims) {
  return status_of(__func__, [&] {
    const Interface& face = face_of(modelDesc);
    const Port& port = item(face.outputs, index);
    write_dims(port.name, face.output_shapes[face.last_gear][index], dims);
  });
}

aclError aclmdlGetDynamicBatch(const aclmdlDesc* modelDesc, aclmdlBatch* batch) {
  return status_of(__func__, [&] {
    present(batch, "batch").batchCount = gear_count(modelDesc, GearKind::kBatch);
    for (size_t i = 0; i < batch->batchCount; ++i) batch->batch[i] = face_of(modelDesc).gears[i][0];
  });
}

aclError aclmdlGetDynamicHW(const aclmdlDesc* modelDesc, size_t, aclmdlHW* hw) {
  return status_of(__func__, [&] {
    present(hw, "hw").hwCount = gear_count(modelDesc, GearKind::kImage);
    for (size_t i = 0; i < hw->hwCount; ++i)
      std::copy_n(face_of(modelDesc).gears[i].begin(), 2, hw->hw[i]);
  });
}

aclError aclmdlGetInputDynamicGearCount(const aclmdlDesc* modelDesc, size_t, size_t* gearCount) {
  return status_of(
      __func__, [&] { present(gearCount, "gearCount") = gear_count(modelDesc, GearKind::kDims); });
}

aclError aclmdlGetInputDynamicDims(const aclmdlDesc* modelDesc, size_t, aclmdlIODims* dims,
                                   size_t gearCount) {
  return status_of(__func__, [&] {
    const size_t count = gear_count(modelDesc, GearKind::kDims);
    require(gearCount >= count, kBadParameter, "gearCount is ", gearCount, ", but the model has ",
            count);
    for (size_t i = 0; i < count; ++i)
      write_dims("", face_of(modelDesc).gears[i], &present(dims, "dims") + i);
  });
}
