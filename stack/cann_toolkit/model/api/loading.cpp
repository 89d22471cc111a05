// The table of loaded models.
#include <functional>

#include "model/api/handles.h"
#include "runtime/core/state.h"
#include "runtime/order/calls.h"
#include "soft_npu/memory.h"
#include "soft_npu/model.h"
#include "soft_npu/streams.h"

using namespace cann;
using namespace cann::model;

namespace {

struct Loaded {
  std::shared_ptr<Model> model;
  void* context;
};

struct Table {
  std::mutex mutex;
  std::map<uint32_t, Loaded> models;
  uint32_t last_id = 0;
};

Table& table() {
  static auto* instance = new Table();  // Leaked: programs unload during exit.
  return *instance;
}

// A file whose checksum holds but whose contents are refused gets the status of a damaged one.
void reading(const std::string& source, FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    fail(error.status == kInvalid ? ACL_ERROR_GE_EXEC_MODEL_DATA_SIZE_INVALID : error.status,
         "cannot load ", source, ": ", error.message);
  }
}

// Where a model's bytes come from.
struct Source {
  static Source of_file(const char* path, const char* argument) {
    return {&present(path, argument), [=] { return OmFile(path); }};
  }

  static Source of_memory(const void* model, size_t size) {
    require(model != nullptr, kBadParameter, "model is null");
    const char* fault = runtime::fault_of_range(model, size);
    require(fault == nullptr, kBadParameter, "model ", fault);
    return {"the model", [=] { return OmFile(model, size); }};
  }

  std::string name;
  std::function<OmFile()> read;
};

std::shared_ptr<Model> build(const Source& source) {
  if (softNpuGetIsa() == SOFT_NPU_ISA_INVALID || softNpuGetDeviceCapacity() == 0)
    fail(kBadParameter, std::string(aclGetRecentErrMsg()));
  const MemoryBudget budget;
  const MemoryBudget::Scope charged(budget);
  std::shared_ptr<Model> model;
  reading(source.name, [&] { model = std::make_shared<Model>(source.read(), budget); });
  return model;
}

void query_size(const Source& source, size_t* work_size, size_t* weight_size) {
  reading(source.name, [&] {
    const OmFile file = source.read();
    // Callers pass these to aclrtMalloc, which refuses 0.
    present(work_size, "workSize") = std::max<size_t>(arena_bytes(file), 1);
    present(weight_size, "weightSize") = std::max<size_t>(file.weights_size, 1);
  });
}

uint32_t load(const Source& source) {
  require(runtime::current_context() != nullptr, ACL_ERROR_RT_CONTEXT_NULL,
          "this thread has no context; call aclrtSetDevice first");
  const std::shared_ptr<Model> model = build(source);
  softNpuTrackMemory(model.get(), sizeof(Model), /*isPinned=*/false, nullptr);
  std::lock_guard lock(table().mutex);
  table().models[++table().last_id] = {model, runtime::current_context_handle()};
  return table().last_id;
}

Loaded find_loaded(uint32_t id) {
  std::lock_guard lock(table().mutex);
  const auto found = table().models.find(id);
  require(found != table().models.end(), ACL_ERROR_GE_EXEC_MODEL_ID_INVALID, "modelId ", id,
          " is not loaded");
  return found->second;
}

void require_context_of(const Loaded& loaded, uint32_t id) {
  require(runtime::current_context() != nullptr, ACL_ERROR_RT_CONTEXT_NULL,
          "this thread has no context; make the one that loaded the model current");
  require(runtime::current_context_handle() == loaded.context, ACL_ERROR_RT_STREAM_CONTEXT,
          "modelId ", id, " was loaded in another context than this thread's");
}

}  // namespace

std::shared_ptr<Model> cann::model::find_model(uint32_t id) { return find_loaded(id).model; }

std::shared_ptr<Model> cann::model::find_model_to_run(uint32_t id) {
  const Loaded loaded = find_loaded(id);
  require_context_of(loaded, id);
  return loaded.model;
}

aclError aclmdlLoadFromFile(const char* modelPath, uint32_t* modelId) {
  return status_of(__func__, [&] {
    uint32_t& id = present(modelId, "modelId");
    id = load(Source::of_file(modelPath, "modelPath"));
  });
}

aclError aclmdlLoadFromFileWithMem(const char* modelPath, uint32_t* modelId, void*, size_t, void*,
                                   size_t) {
  return aclmdlLoadFromFile(modelPath, modelId);
}

aclError aclmdlLoadFromMem(const void* model, size_t modelSize, uint32_t* modelId) {
  return status_of(__func__, [&] {
    uint32_t& id = present(modelId, "modelId");
    id = load(Source::of_memory(model, modelSize));
  });
}

aclError aclmdlLoadFromMemWithMem(const void* model, size_t modelSize, uint32_t* modelId, void*,
                                  size_t, void*, size_t) {
  return aclmdlLoadFromMem(model, modelSize, modelId);
}

aclError aclmdlQuerySize(const char* fileName, size_t* workSize, size_t* weightSize) {
  return status_of(
      __func__, [&] { query_size(Source::of_file(fileName, "fileName"), workSize, weightSize); });
}

aclError aclmdlQuerySizeFromMem(const void* model, size_t modelSize, size_t* workSize,
                                size_t* weightSize) {
  return status_of(__func__,
                   [&] { query_size(Source::of_memory(model, modelSize), workSize, weightSize); });
}

aclError aclmdlGetDescFromFile(aclmdlDesc* modelDesc, const char* modelPath) {
  return status_of(__func__, [&] {
    auto& description = live(modelDesc, "modelDesc");
    description.interface = build(Source::of_file(modelPath, "modelPath"))->interface();
  });
}

aclError aclmdlGetDescFromMem(aclmdlDesc* modelDesc, const void* model, size_t modelSize) {
  return status_of(__func__, [&] {
    auto& description = live(modelDesc, "modelDesc");
    description.interface = build(Source::of_memory(model, modelSize))->interface();
  });
}

aclError aclmdlUnload(uint32_t modelId) {
  Loaded loaded{};  // Holds the model, so that it is freed outside the lock.
  const aclError found = status_of(__func__, [&] {
    loaded = find_loaded(modelId);
    // Once its context is gone, any may unload it. Its memory would otherwise be lost.
    if (runtime::find<runtime::Context>(loaded.context)) require_context_of(loaded, modelId);
  });
  if (found != ACL_SUCCESS) return found;
  if (const aclError status = runtime::untrack_if_idle(__func__, "model", loaded.model.get())) {
    return status;
  }
  return status_of(__func__, [&] {
    std::lock_guard lock(table().mutex);
    require(table().models.erase(modelId) > 0, ACL_ERROR_GE_EXEC_MODEL_ID_INVALID, "modelId ",
            modelId, " was unloaded by another thread");
  });
}

const char* softNpuModelOperator(uint32_t index) { return ops::operator_name(index); }
