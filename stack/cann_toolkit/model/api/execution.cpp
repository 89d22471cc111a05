// Choosing a gear, and running.
#include <algorithm>
#include <cstring>

#include "model/api/handles.h"
#include "runtime/api/checks.h"
#include "soft_npu/model.h"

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

// A run's arguments as they were at its call. A stream that is paused starts it later, and the
// caller may have changed or destroyed the datasets by then.
struct Call {
  struct Input {
    Object<aclDataBuffer> buffer;
    std::optional<Shape> shape;
  };
  struct Output {
    Object<aclDataBuffer> buffer;
    aclDataBuffer* handle;
  };

  std::shared_ptr<Model> model;
  size_t gear;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  aclmdlDataset* results;
};

Call::Input read_input(const Object<aclmdlDataset>::Entry& entry, const Port& port) {
  const auto& buffer = live(entry.buffer, "an input's buffer");
  const auto* description = find_object(entry.description);
  if (description == nullptr) return {buffer, std::nullopt};
  require(description->dtype == ACL_DT_UNDEFINED || description->dtype == port.dtype, kBadParameter,
          "input ", port.name, " is described as ", TypeName{description->dtype},
          ", but it must be ", TypeName{port.dtype});
  return {buffer, description->shape};
}

Call read_call(uint32_t id, const aclmdlDataset* input, aclmdlDataset* output) {
  const std::shared_ptr<Model> model = find_model_to_run(id);
  const Interface& face = *model->interface();
  const auto& sources = live(input, "input");
  const auto& inputs = sources.entries;
  const auto& outputs = live(output, "output").entries;
  require(inputs.size() == face.inputs.size() && outputs.size() == face.outputs.size(),
          kBadParameter, "the datasets hold ", inputs.size(), " inputs and ", outputs.size(),
          " outputs, but the model has ", face.inputs.size(), " and ", face.outputs.size());
  const size_t gear = sources.gear ? find_gear(face, *sources.gear) : face.largest_gear;
  Call call{model, gear, {}, {}, output};
  const size_t data_inputs = inputs.size() - (face.gear_kind != GearKind::kNone);
  for (size_t i = 0; i < data_inputs; ++i) {
    call.inputs.push_back(read_input(inputs[i], face.inputs[i]));
  }
  for (const auto& entry : outputs) {
    call.outputs.push_back({live(entry.buffer, "an output's buffer"), entry.buffer});
  }
  return call;
}

void deliver(const Tensor& tensor, const Port& port, Call::Output& output) {
  const size_t bytes = tensor.numel() * tensor.element_size();
  if (bytes == 0) return;
  auto& buffer = output.buffer;
  if (buffer.data == nullptr) {
    auto& callers = live(output.handle, "an output's buffer");
    const aclError status = aclrtMalloc(&buffer.data, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    if (status != ACL_SUCCESS) fail(status, std::string(aclGetRecentErrMsg()));
    buffer.size = bytes;
    callers = buffer;
  }
  require(buffer.size >= bytes, kBadParameter, "output ", port.name, " has a buffer of ",
          buffer.size, " bytes, but needs ", bytes);
  require_usable(buffer.data, bytes, "output", port);
  if (buffer.data != tensor.data()) std::memmove(buffer.data, tensor.data(), bytes);
}

void execute(Call& call) {
  const auto& ports = call.model->interface()->outputs;
  const auto find_input = [&](size_t i) {
    const auto& [buffer, shape] = call.inputs[i];
    return Argument{buffer.data, buffer.size, shape ? &*shape : nullptr};
  };
  const auto find_output = [&](size_t i) {
    const auto& buffer = call.outputs[i].buffer;
    return Argument{buffer.data, buffer.size, nullptr};
  };
  const auto take_output = [&](size_t i, const Tensor& tensor) {
    deliver(tensor, ports[i], call.outputs[i]);
    if (auto* results = find_object(call.results)) {
      results->describe(i, {tensor.dtype, ports[i].format, tensor.shape});
    }
  };
  call.model->execute(call.gear, find_input, find_output, take_output);
}

aclError submit_model(aclrtStream stream, const char* who, uint32_t id, const aclmdlDataset* input,
                      aclmdlDataset* output) {
  const auto call = std::make_shared<Call>();
  if (const aclError status = status_of(who, [&] { *call = read_call(id, input, output); })) {
    return status;
  }
  const auto reads = [&inputs = call->inputs](Ranges ranges) {
    for (const auto& [buffer, shape] : inputs) ranges.add("input", buffer.data, buffer.size);
  };
  const auto writes = [&outputs = call->outputs, model = call->model.get()](Ranges ranges) {
    for (const auto& [buffer, handle] : outputs) ranges.add("output", buffer.data, buffer.size);
    ranges.add("model", model, sizeof(Model));  // Stands for its arena, which every run writes.
  };
  return submit(stream, who, reads, writes,
                [who, call] { return status_of(who, [&] { execute(*call); }); });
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

aclError softNpuModelExecuteAt(uint32_t modelId, aclrtContext context, aclmdlDataset* input,
                               aclmdlDataset* output, const uint64_t* places,
                               softNpuInterruptCheck check) {
  const aclError refused = status_of(__func__, [&] {
    present(places, "places");
    for (aclmdlDataset* dataset : {input, output}) {
      for (const auto& entry : live(dataset, "a dataset").entries) {
        live(entry.buffer, "a buffer") = {reinterpret_cast<void*>(places[0]), places[1]};
        places += 2;
      }
    }
  });
  if (refused) return refused;
  const aclrtContext own = runtime::current_context_handle();
  // If the context is gone, the run says what that means for the model.
  if (own != context) aclrtSetCurrentContext(context);
  softNpuSetInterruptCheck(check);
  const aclError status = aclmdlExecute(modelId, input, output);
  softNpuSetInterruptCheck(nullptr);
  if (own != context && own != nullptr) runtime::set_current_context(own);
  return status;
}

aclError aclmdlExecuteAsync(uint32_t modelId, const aclmdlDataset* input, aclmdlDataset* output,
                            aclrtStream stream) {
  RETURN_IF_INVALID_STREAM(stream);
  return submit_model(stream, __func__, modelId, input, output);
}
