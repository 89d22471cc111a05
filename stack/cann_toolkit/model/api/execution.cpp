// Choosing a gear, and running.
#include <algorithm>
#include <cstring>

#include "model/api/handles.h"
#include "runtime/api/checks.h"

using namespace cann;
using namespace cann::model;

namespace {

std::string listed(const std::vector<int64_t>& numbers) {
  std::string result;
  for (int64_t number : numbers) result += text(result.empty() ? "" : ",", number);
  return result;
}

size_t find_gear(const Interface& face, const std::vector<int64_t>& gear) {
  const size_t index = std::find(face.gears.begin(), face.gears.end(), gear) - face.gears.begin();
  if (index < face.gears.size()) return index;
  std::string known;
  for (const auto& each : face.gears) known += text(known.empty() ? "" : "; ", listed(each));
  fail(ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID, listed(gear),
       " is not one of the model's gears: ", known);
}

void choose_gear(uint32_t model_id, aclmdlDataset* dataset, size_t index, GearKind kind,
                 const std::vector<int64_t>& gear) {
  const auto face = find_model(model_id)->interface();
  require(face->gear_kind == kind, kBadParameter, "the model has no gears of this kind");
  require(index + 1 == face->inputs.size(), kBadParameter, "index is ", index, ", but ",
          ACL_DYNAMIC_TENSOR_NAME, " is input ", face->inputs.size() - 1);
  item(live(dataset, "dataset").entries, index);
  face->last_gear = find_gear(*face, gear);
  live(dataset, "dataset").gear = gear;
}

void deliver(const Tensor& tensor, const Port& port, Object<aclDataBuffer>& buffer) {
  const size_t bytes = tensor.numel() * tensor.element_size();
  if (bytes == 0) return;
  if (buffer.data == nullptr) {
    const aclError status = aclrtMalloc(&buffer.data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    if (status != ACL_SUCCESS) fail(status, std::string(aclGetRecentErrMsg()));
    buffer.size = bytes;
  }
  require(buffer.size >= bytes, kBadParameter, "output ", port.name, " has a buffer of ",
          buffer.size, " bytes, but needs ", bytes);
  require_usable(buffer.data, bytes, "output", port);
  if (buffer.data != tensor.data()) std::memmove(buffer.data, tensor.data(), bytes);
}

void execute(Model& model, const aclmdlDataset* input, aclmdlDataset* output) {
  const Interface& face = *model.interface();
  auto &sources = live(input, "input"), &results = live(output, "output");
  const auto &inputs = sources.entries, &outputs = results.entries;
  require(inputs.size() == face.inputs.size() && outputs.size() == face.outputs.size(),
          kBadParameter, "the datasets hold ", inputs.size(), " inputs and ", outputs.size(),
          " outputs, but the model has ", face.inputs.size(), " and ", face.outputs.size());
  const auto read_input = [&](size_t i) {
    const auto& buffer = live(inputs[i].buffer, "an input's buffer");
    const auto* description = find_object(inputs[i].description);
    const Port& port = face.inputs[i];
    if (description && description->dtype != ACL_DT_UNDEFINED) {
      require(description->dtype == port.dtype, kBadParameter, "input ", port.name,
              " is described as ", TypeName{description->dtype}, ", but it must be ",
              TypeName{port.dtype});
    }
    return Argument{buffer.data, buffer.size, description ? &description->shape : nullptr};
  };
  const auto find_output = [&](size_t i) {
    const auto& buffer = live(outputs[i].buffer, "an output's buffer");
    return Argument{buffer.data, buffer.size, nullptr};
  };
  const auto take_output = [&](size_t i, const Tensor& tensor) {
    deliver(tensor, face.outputs[i], live(outputs[i].buffer, "an output's buffer"));
    results.describe(i, {tensor.dtype, face.outputs[i].format, tensor.shape});
  };
  model.execute(sources.gear ? find_gear(face, *sources.gear) : face.largest_gear, read_input,
                find_output, take_output);
}

// A handle that is not live has no memory to list. `execute` refuses it.
void list_buffers(const aclmdlDataset* handle, const char* name, Ranges ranges) {
  const auto* dataset = find_object(handle);
  if (dataset == nullptr) return;
  for (const auto& entry : dataset->entries) {
    if (const auto* buffer = find_object(entry.buffer))
      ranges.add(name, buffer->data, buffer->size);
  }
}

aclError submit_model(aclrtStream stream, const char* who, uint32_t id, const aclmdlDataset* input,
                      aclmdlDataset* output) {
  std::shared_ptr<Model> model;
  if (const aclError status = status_of(who, [&] { model = find_model_to_run(id); })) return status;
  const auto reads = [input](Ranges ranges) { list_buffers(input, "input", ranges); };
  const auto writes = [output, identity = model.get()](Ranges ranges) {
    list_buffers(output, "output", ranges);
    ranges.add("model", identity, sizeof(Model));  // Stands for its arena, which every run writes.
  };
  return submit(stream, who, reads, writes, [who, input, output, model = std::move(model)] {
    return status_of(who, [&] { execute(*model, input, output); });
  });
}

}  // namespace

aclError aclmdlSetDynamicBatchSize(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                   uint64_t batchSize) {
  return status_of(__func__, [&] {
    choose_gear(modelId, dataset, index, GearKind::kBatch, {static_cast<int64_t>(batchSize)});
  });
}

aclError aclmdlSetDynamicHWSize(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                uint64_t height, uint64_t width) {
  return status_of(__func__, [&] {
    choose_gear(modelId, dataset, index, GearKind::kImage,
                {static_cast<int64_t>(height), static_cast<int64_t>(width)});
  });
}

aclError aclmdlSetInputDynamicDims(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                   const aclmdlIODims* dims) {
  return status_of(__func__, [&] {
    require(present(dims, "dims").dimCount <= ACL_MAX_DIM_CNT, kBadParameter,
            "dimCount is too large");
    choose_gear(modelId, dataset, index, GearKind::kDims,
                {dims->dims, dims->dims + dims->dimCount});
  });
}

aclError aclmdlExecute(uint32_t modelId, const aclmdlDataset* input, aclmdlDataset* output) {
  return submit_model(SOFT_NPU_HOST, __func__, modelId, input, output);
}

aclError aclmdlExecuteAsync(uint32_t modelId, const aclmdlDataset* input, aclmdlDataset* output,
                            aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  return submit_model(stream, __func__, modelId, input, output);
}
