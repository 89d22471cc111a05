#include "op_host/kernel_call.h"

#include <cstring>

#include "op_host/host_call.h"
#include "op_host/numbers.h"
#include "opdev/matrix.h"

namespace softnpu::host {
namespace {

size_t bytes_of(const cann::Tensor& tensor) {
  return ge::GetSizeInBytes(tensor.numel(), static_cast<ge::DataType>(tensor.dtype));
}

void fill(char* start, size_t size, const Port& port, aclDataType type) {
  if (size == 0) return;
  if (port.initial_value == 0) return void(std::memset(start, 0, size));
  const gert::ContinuousVector value =
      write_numbers({port.initial_value}, static_cast<ge::DataType>(type), port.name);
  for (size_t at = 0; at < size; at += value.GetSize())
    std::memcpy(start + at, value.GetData(), value.GetSize());
}

}  // namespace

// The global memory of one launch, as the checker is told of it.
class KernelCall::Memory {
 public:
  void* add(const char* name, void* start, size_t size, softNpuKernelMemoryUse use) {
    named.push_back({name, start, size, use});
    return start;
  }

  // The kernel gets a copy, since the call may be run again.
  void* add_copy(const char* name, const void* data, size_t size, size_t capacity) {
    char* copy = owned_.emplace_back(capacity + 1).data();
    if (capacity > 0) std::memcpy(copy, data, capacity);
    return add(name, copy, size, SOFT_NPU_KERNEL_INPUT);
  }

  void* add_slot(const Slot& slot) {
    if (slot.port->option == ops::DYNAMIC) return add_list(slot);
    return slot.pieces.empty() ? nullptr : add_piece(slot, slot.pieces.front());
  }

  void write_back() const {
    for (const auto& [dense, strided] : to_write_back_) cann::copy_tensor(dense, strided);
  }

  std::vector<softNpuKernelMemory> named;

 private:
  // A kernel knows nothing of strides, so it works on a dense copy of a tensor that has them.
  void* add_piece(const Slot& slot, const Piece& piece) {
    const char* name = slot.port->name.c_str();
    if (!piece.tensor)
      return add_copy(name, piece.values.GetData(), piece.values.GetSize(), piece.values.GetSize());
    const size_t size = bytes_of(piece.tensor);
    char* start = piece.tensor.data();
    if (size == 0 || !piece.tensor.is_contiguous()) {
      start = owned_.emplace_back(size + 1).data();  // Even an empty tensor is not null.
      const cann::Tensor strided = piece.tensor.packed();
      const cann::Tensor dense = cann::Tensor::over(start, strided.dtype, strided.shape);
      cann::copy_tensor(strided, dense);
      if (slot.is_written) to_write_back_.emplace_back(dense, strided);
    }
    if (slot.port->has_initial_value) fill(start, size, *slot.port, piece.tensor.dtype);
    return add(name, start, size, slot.is_written ? SOFT_NPU_KERNEL_OUTPUT : SOFT_NPU_KERNEL_INPUT);
  }

  // What ListTensorDesc reads: where the addresses start; each tensor's rank and dimensions; then
  // the addresses.
  void* add_list(const Slot& slot) {
    std::vector<uint64_t> words(1);
    for (const Piece& piece : slot.pieces) {
      const uint64_t index = &piece - slot.pieces.data();
      words.push_back(index << 32 | piece.shape.GetDimNum());
      for (size_t i = 0; i < piece.shape.GetDimNum(); ++i) words.push_back(piece.shape[i]);
    }
    words[0] = words.size() * sizeof(uint64_t);
    for (const Piece& piece : slot.pieces)
      words.push_back(reinterpret_cast<uintptr_t>(add_piece(slot, piece)));
    const size_t size = words.size() * sizeof(uint64_t);
    return add_copy(slot.port->name.c_str(), words.data(), size, size);
  }

  std::deque<cann::Buffer> owned_;
  std::vector<std::pair<cann::Tensor, cann::Tensor>> to_write_back_;
};

KernelCall::KernelCall(const Signature& signature, const Arguments& arguments)
    : name_(signature.type.c_str()) {
  std::vector<bool> is_overwritten(signature.inputs.size());
  for (size_t i = 0; i < signature.outputs.size(); ++i) {
    if (const int input = signature.input_behind(i); input >= 0) is_overwritten[input] = true;
  }
  for (size_t i = 0; i < signature.inputs.size(); ++i)
    add_slot(signature.inputs[i], arguments.inputs[i], is_overwritten[i], -1);
  for (size_t i = 0; i < signature.outputs.size(); ++i)
    add_slot(signature.outputs[i], arguments.outputs[i], true, signature.input_behind(i));
}

void KernelCall::add_slot(const Port& port, const std::vector<Operand>& operands, bool is_written,
                          int same_as) {
  Slot& slot = slots_.emplace_back(Slot{&port, is_written, same_as, {}});
  if (same_as >= 0) return;
  const unsigned accept = cann::kOptional | (is_written ? cann::kWritten : cann::kPlain);
  for (const Operand& operand : operands) {
    const cann::Tensor tensor = cann::read_tensor(operand.descriptor, port.name.c_str(), accept);
    cann::require(cann::bits_of(tensor.dtype) >= 8 || !tensor || tensor.is_contiguous(),
                  cann::kInvalid, port.name, " has strides ", tensor.strides,
                  ", but with elements below a byte it must be dense");
    slot.pieces.push_back({tensor, operand.shape, operand.values});
  }
}

void KernelCall::run(softNpuOperatorKernel kernel, const Tiling& tiling, void* workspace,
                     size_t workspace_size) const {
  Memory memory;
  std::vector<void*> addresses;
  for (const Slot& slot : slots_)
    addresses.push_back(slot.same_as >= 0 ? addresses[slot.same_as] : memory.add_slot(slot));
  // With no workspace, the checker must still know whose address the kernel misuses.
  char no_workspace;
  addresses.push_back(memory.add("workspace", workspace_size > 0 ? workspace : &no_workspace,
                                 workspace_size, SOFT_NPU_KERNEL_WORKSPACE));
  // A kernel may copy a larger struct than this key's, and use only part of it.
  addresses.push_back(memory.add_copy("tiling", tiling.data.GetData(), tiling.data.GetDataSize(),
                                      tiling.data.GetCapacity()));
  const softNpuOperatorLaunch launch{name_,
                                     tiling.blocks,
                                     addresses.data(),
                                     addresses.size(),
                                     memory.named.data(),
                                     memory.named.size()};
  if (const aclError status = kernel(&launch)) throw cann::Error{status, take_error(name_)};
  memory.write_back();
}

}  // namespace softnpu::host
