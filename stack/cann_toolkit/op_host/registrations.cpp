#include "op_host/registrations.h"

#include <dlfcn.h>

#include <mutex>

#include "opdev/error.h"

namespace softnpu::host {
namespace {

// A library's static constructors run on the thread that loads it, and add to this.
thread_local Registrations arriving;

ge::graphStatus type_of_first_input(gert::InferDataTypeContext* context) {
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
    context->SetOutputDataType(i, context->GetInputDataType(0));
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace

const Registrations& load_host_library(const char* path) {
  static std::mutex mutex;
  static auto& loaded = *new std::map<void*, Registrations>();
  const std::lock_guard lock(mutex);
  arriving = {};
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) cann::fail(ACLNN_ERR_INNER, "its host code does not load: ", dlerror());
  return loaded.try_emplace(library, std::move(arriving)).first->second;
}

bool add_definition(ops::OpDef (*make)()) {
  arriving.definitions.push_back(make);
  return true;
}

TilingStruct::TilingStruct(const char* name) : name(name) {}

TilingStruct::~TilingStruct() = default;

bool TilingStruct::add(const TilingField& field) {
  fields.push_back(field);
  return true;
}

bool add_tiling_struct(const char* user, const TilingStruct* layout) {
  arriving.tiling_structs[user] = layout;
  return true;
}

}  // namespace softnpu::host

namespace gert {

OpImplRegisterV2::OpImplRegisterV2(const char* type)
    : functions_(&softnpu::host::arriving.functions[type]) {}

OpImplRegisterV2& OpImplRegisterV2::InferShape(softnpu::host::ShapeFunction function) {
  functions_->infer_shape = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferDataType(softnpu::host::TypeFunction function) {
  functions_->infer_type = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InferOutDataTypeSameWithFirstInput() {
  return InferDataType(softnpu::host::type_of_first_input);
}

OpImplRegisterV2& OpImplRegisterV2::Tiling(softnpu::host::TilingFunction function, size_t) {
  functions_->tiling = function;
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::InputsDataDependency(std::initializer_list<int32_t> inputs) {
  functions_->read_by_shape.insert(functions_->read_by_shape.end(), inputs);
  return *this;
}

OpImplRegisterV2& OpImplRegisterV2::TilingInputsDataDependency(
    std::initializer_list<int32_t> inputs, std::initializer_list<TilingPlacement>) {
  functions_->read_by_tiling.insert(functions_->read_by_tiling.end(), inputs);
  return *this;
}

}  // namespace gert
