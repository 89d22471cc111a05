// Launches a kernel, and compares what the checker says with the lines that the kernel has blamed.
#pragma once

#include <unistd.h>

#include <atomic>
#include <string>

#include "expect.h"
#include "kernel_operator.h"
#include "soft_npu/checks.h"

// Stands before the call that must be reported. The finding is such as "error: hang".
#define BLAMED(finding) (blame(__LINE__, finding))

inline std::atomic<int> blamed_line;
inline std::atomic<const char*> blamed_for;

inline void blame(int line, const char* finding) {
  blamed_line = line;
  blamed_for = finding;
}

// The two tensors of every test. x counts up from 0, and y starts as -1.
constexpr int kElements = 1024;
inline float x_memory[kElements], y_memory[kElements + 64];
inline float workspace_memory[kElements];

struct Kernel {
  Kernel() {
    x.SetGlobalBuffer(x_memory);
    y.SetGlobalBuffer(y_memory);
    workspace.SetGlobalBuffer(workspace_memory);
    pipe.InitBuffer(in, 1, 256);
    pipe.InitBuffer(out, 2, 256);
    a = buffer(256);
    b = buffer(256);
  }

  AscendC::LocalTensor<float> buffer(uint32_t bytes) {
    AscendC::TBuf<> made;
    pipe.InitBuffer(made, bytes);
    return made.Get<float>();
  }

  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> in;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> out;
  AscendC::GlobalTensor<float> x, y, workspace;
  AscendC::LocalTensor<float> a, b;
};

template <AscendC::HardEvent kEvent>
void order() {
  AscendC::SetFlag<kEvent>(EVENT_ID0);
  AscendC::WaitFlag<kEvent>(EVENT_ID0);
}

template <class F>
std::string stderr_of(F work) {
  FILE* file = tmpfile();
  const int saved = dup(STDERR_FILENO);
  dup2(fileno(file), STDERR_FILENO);
  work();
  dup2(saved, STDERR_FILENO);
  close(saved);
  rewind(file);
  std::string text;
  for (int character; (character = fgetc(file)) != EOF;) text += character;
  fclose(file);
  return text;
}

// With nothing blamed, there must be no finding at all. Returns the findings.
inline std::string check(void (*body)(Kernel&), uint32_t blocks = 1, bool auto_sync = true,
                         SOFT_NPU_SITE) {
  for (int i = 0; i < kElements; ++i) x_memory[i] = i;
  for (float& value : y_memory) value = -1;
  const softNpuKernelMemory memory[] = {
      {"x", x_memory, sizeof x_memory, SOFT_NPU_KERNEL_INPUT},
      {"y", y_memory, sizeof x_memory, SOFT_NPU_KERNEL_OUTPUT},
      {"workspace", workspace_memory, sizeof workspace_memory, SOFT_NPU_KERNEL_WORKSPACE}};
  softNpuKernelLaunch launch = softnpu::launch_of("test", blocks);
  launch.autoSync = auto_sync;
  launch.entry = [](void* function) {
    Kernel kernel;
    (*static_cast<void (**)(Kernel&)>(function))(kernel);
  };
  launch.arguments = &body;
  launch.argumentsSize = sizeof body;
  launch.memory = memory;
  launch.memoryCount = 3;

  blame(0, "");
  aclError status;
  std::string said = stderr_of([&] { status = softNpuLaunchKernel(&launch, nullptr); });
  if (status != ACL_SUCCESS) said += aclGetRecentErrMsg();

  const std::string wanted = ":" + std::to_string(blamed_line) + ": " + blamed_for.load() + ":";
  const bool must_fail = wanted.find("error") != std::string::npos;
  // AddressSanitizer has a remark of its own to make about the first launch.
  const bool is_quiet = said.find(": warning: ") == std::string::npos;
  const bool found = blamed_line == 0 ? is_quiet : said.find(wanted) != std::string::npos;
  if (!found || status != (must_fail ? SOFT_NPU_KERNEL_FAILED : ACL_SUCCESS)) {
    fprintf(stderr, "%s:%d: wanted %s but got:\n%s\n", site.file, site.line, wanted.c_str(),
            said.c_str());
    exit(1);
  }
  for (int i = kElements; i < kElements + 64; ++i) EXPECT(y_memory[i] == -1);
  return said;
}
