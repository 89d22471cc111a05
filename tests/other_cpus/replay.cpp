// Runs, deterministically, the calls that arrive on the standard input. recording.py has the
// format. It starts by naming its instruction set, and answers each call with an error message,
// empty if there is none, and then all of the call's buffers.
#include <cstring>
#include <deque>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "acl/acl.h"
#include "expect.h"
#include "operators.inc"
#include "soft_npu/host.h"

namespace {

void read_bytes(void* data, size_t size) { EXPECT(std::fread(data, 1, size, stdin) == size); }

template <class T = int64_t>
T read_number() {
  T number;
  read_bytes(&number, sizeof number);
  return number;
}

template <class Sequence>
Sequence read_sequence() {
  Sequence items(read_number(), 0);
  read_bytes(items.data(), items.size() * sizeof items[0]);
  return items;
}

void write_bytes(const void* data, int64_t size) {
  std::fwrite(&size, sizeof size, 1, stdout);
  std::fwrite(data, 1, size, stdout);
}

void write_text(const std::string& text) { write_bytes(text.data(), text.size()); }

class Call {
 public:
  Call() {
    for (int64_t left = read_number(); left > 0; --left) {
      Buffer buffer{nullptr, read_number<size_t>()};
      EXPECT(aclrtMalloc(&buffer.data, buffer.size + 1, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
      read_bytes(buffer.data, buffer.size);
      buffers_.push_back(buffer);
    }
  }

  // Descriptors are left to the end of the process.
  ~Call() {
    for (const Buffer& buffer : buffers_) aclrtFree(buffer.data);
  }

  template <class... Arguments, class Launch>
  bool run_operator(aclnnStatus (*plan)(Arguments...), Launch launch) {
    // Braces are evaluated from left to right.
    if (std::apply(plan, std::tuple<Arguments...>{argument<Arguments>()...}) != 0) return false;
    void* workspace = nullptr;
    EXPECT(aclrtMalloc(&workspace, workspace_size_ + 1, ACL_MEM_MALLOC_HUGE_FIRST) == 0);
    const aclnnStatus status = launch(workspace, workspace_size_, executor_, nullptr);
    EXPECT(aclrtSynchronizeStream(nullptr) == 0 && aclrtFree(workspace) == 0);
    return status == 0;
  }

  // The buffers are the inputs and then the outputs.
  bool run_model() {
    const auto file = read_sequence<std::string>();
    const auto input_count = read_number<size_t>();
    uint32_t model = 0;
    if (aclmdlLoadFromMem(file.data(), file.size(), &model) != 0) return false;
    aclmdlDataset* sides[] = {aclmdlCreateDataset(), aclmdlCreateDataset()};
    for (size_t i = 0; i < buffers_.size(); ++i) {
      aclmdlAddDatasetBuffer(sides[i >= input_count],
                             aclCreateDataBuffer(buffers_[i].data, buffers_[i].size));
    }
    return aclmdlExecute(model, sides[0], sides[1]) == 0 && aclmdlUnload(model) == 0;
  }

  void write_buffers() const {
    for (const Buffer& buffer : buffers_) write_bytes(buffer.data, buffer.size);
  }

 private:
  struct Buffer {
    void* data;
    size_t size;
  };
  using Numbers = std::vector<int64_t>;

  template <class T>
  T argument() {
    using Pointee = std::remove_const_t<std::remove_pointer_t<T>>;
    if constexpr (std::is_same_v<T, uint64_t*>) {
      return &workspace_size_;
    } else if constexpr (std::is_same_v<T, aclOpExecutor**>) {
      return &executor_;
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(read_number<double>());
    } else if constexpr (!std::is_pointer_v<T>) {
      return static_cast<T>(read_number());
    } else if (!read_number()) {
      return nullptr;
    } else if constexpr (std::is_same_v<Pointee, char>) {
      return strings_.emplace_back(read_sequence<std::string>()).data();
    } else if constexpr (std::is_same_v<Pointee, aclIntArray>) {
      const auto values = read_sequence<Numbers>();
      return aclCreateIntArray(values.data(), values.size());
    } else if constexpr (std::is_same_v<Pointee, aclScalar>) {
      const auto dtype = static_cast<aclDataType>(read_number());
      return aclCreateScalar(read_sequence<std::string>().data(), dtype);
    } else if constexpr (std::is_same_v<Pointee, aclTensorList>) {
      std::vector<const aclTensor*> tensors(read_number());
      for (auto& each : tensors) each = argument<aclTensor*>();
      return aclCreateTensorList(tensors.data(), tensors.size());
    } else {
      static_assert(std::is_same_v<Pointee, aclTensor>, "add this type here and to recording.py");
      return tensor();
    }
  }

  aclTensor* tensor() {
    void* data = buffers_.at(read_number()).data;
    const auto dtype = static_cast<aclDataType>(read_number());
    const auto format = static_cast<aclFormat>(read_number());
    const int64_t offset = read_number();
    const auto dims = read_sequence<Numbers>(), strides = read_sequence<Numbers>();
    const auto storage = read_sequence<Numbers>();
    return aclCreateTensor(dims.data(), dims.size(), dtype, strides.data(), offset, format,
                           storage.data(), storage.size(), data);
  }

  std::vector<Buffer> buffers_;
  std::deque<std::string> strings_;
  uint64_t workspace_size_ = 0;
  aclOpExecutor* executor_ = nullptr;
};

bool run(const std::string& function, Call& call) {
#define RUN_IF_NAMED(name) \
  if (function == #name) return call.run_operator(name##GetWorkspaceSize, name);
  EACH_OPERATOR(RUN_IF_NAMED)
  EXPECT(function == "aclmdlExecute");
  return call.run_model();
}

}  // namespace

int main() {
  EXPECT(aclInit(nullptr) == 0 && aclrtSetDevice(0) == 0 && softNpuGetIsaName() != nullptr);
  EXPECT(aclrtCtxSetSysParamOpt(ACL_OPT_DETERMINISTIC, 1) == 0);
  write_text(softNpuGetIsaName());
  while (std::fflush(stdout) == 0 && std::ungetc(std::getchar(), stdin) != EOF) {
    const auto function = read_sequence<std::string>();
    Call call;
    const bool succeeded = run(function, call);
    const char* message = succeeded ? "" : aclGetRecentErrMsg();
    write_text(message != nullptr ? message : "it failed, with no message");
    call.write_buffers();
  }
}
