#include "ascendc/machine/core.h"

#include <cstdio>
#include <cstdlib>

#include "common/text.h"

namespace softnpu {

using cann::text;

struct CoreMemory {
  // Twice the largest UB, so that a raw pointer a little past the end does not fault.
  GuardedPages unified{512 << 10};
  // Far more than a card's, since a build with -O0 keeps every register on the stack.
  Fiber fiber{2 << 20};
};

namespace {

thread_local Core* running = nullptr;

// A core that does not wait hands its memory to the next, which so finds it in the cache.
struct Pool {
  static constexpr size_t kMostKept = 64;

  std::mutex mutex;
  std::vector<std::unique_ptr<CoreMemory>> idle;
};

Pool& pool() {
  static auto* instance = new Pool();  // Leaked: a program may launch a kernel during exit.
  return *instance;
}

CoreMemory* take_memory() {
  const std::lock_guard lock(pool().mutex);
  if (pool().idle.empty()) return new CoreMemory();
  CoreMemory* memory = pool().idle.back().release();
  pool().idle.pop_back();
  return memory;
}

}  // namespace

void ReturnToPool::operator()(CoreMemory* memory) const {
  std::unique_ptr<CoreMemory> owned(memory);
  const std::lock_guard lock(pool().mutex);
  if (pool().idle.size() < Pool::kMostKept) pool().idle.push_back(std::move(owned));
}

Core::Core(Launch& owner, int64_t block)
    : launch(owner),
      index(block),
      order(owner.request.auto_sync, owner.request.arch == kArch950),
      memory_(take_memory()) {
  uint8_t* const start = memory_->unified.data();
  const size_t bytes = size_t{launch.request.chip->unifiedKiB} << 10;
  unified = {start, start, start + bytes};
  poison(start, bytes);
  if (launch.checks) undefined.mark_fresh(bits_at(start, bytes));
  for (const Region& region : launch.request.regions) {
    if (region.use != SOFT_NPU_KERNEL_WORKSPACE) continue;
    settings.system_workspace = reinterpret_cast<uint8_t*>(region.range.begin);
  }
  memory_->fiber.prepare(run_kernel, this);
}

Core& Core::current() {
  if (running != nullptr) return *running;
  std::fputs(
      "Ascend C was called outside a kernel. Launch the kernel with <<<blocks, nullptr, "
      "stream>>> or ICPU_RUN_KF, and do not call it as a function.\n",
      stderr);
  std::exit(EXIT_FAILURE);
}

void Core::resume() {
  running = this;
  memory_->fiber.resume();
  running = nullptr;
}

bool Core::has_ended() const { return memory_->fiber.has_returned(); }

void Core::wait(const SignalWait& wait) {
  waiting = wait;
  memory_->fiber.yield();
  if (cancelled) throw Stop{};
}

void Core::report(Finding finding) {
  if (!launch.checks) return;
  finding.core = index;
  launch.findings.add(std::move(finding));
}

void Core::fail(Finding finding) {
  finding.core = index;
  launch.findings.add(std::move(finding));
  throw Stop{};
}

void Core::run_kernel(void* core) {
  Core& self = *static_cast<Core*>(core);
  const Request& request = self.launch.request;
  const auto add_error = [&](const char* kind, Caller caller, std::string what) {
    self.launch.findings.add({Level::kError, kind, caller, what, "", {}, "", self.index});
  };
  try {
    std::vector<uint8_t> arguments = request.arguments;
    request.entry(arguments.data());
    self.report_leftovers();
  } catch (const Stop&) {
    // It has been reported.
  } catch (const std::exception& error) {
    add_error("trap", {"the kernel", Site(request.name.c_str(), 0)}, text("threw ", error.what()));
  }
  if (self.asks_for_cube) {
    add_error("unsupported", {"KERNEL_TASK_TYPE", *self.asks_for_cube},
              "asks for Cube cores, which the software NPU does not run");
  }
}

void Core::report_leftovers() {
  for (const Flag& flag : flags) {
    report({Level::kWarning, "event", flag.setter,
            "sets a flag that nothing waits for. A card leaves it set for the next kernel",
            "add a WaitFlag with the same event and id"});
  }
  for (const Queue& queue : queues) {
    for (const Queue::Buffer& buffer : queue.buffers) {
      if (!buffer.lent) continue;
      report({Level::kWarning, "queue", buffer.last_call, "takes a tensor that is never freed",
              "call FreeTensor after its last use"});
    }
  }
}

int64_t block_index() { return Core::current().index; }
int64_t block_count() { return Core::current().launch.request.blocks; }
uint64_t tiling_key() { return Core::current().launch.request.tiling_key; }
Settings& settings() { return Core::current().settings; }

void declare_kernel_type(bool needs_cube, bool for_this_key, Site site) {
  Core& core = Core::current();
  if (core.kernel_type_is_final) return;
  core.kernel_type_is_final = for_this_key;
  core.asks_for_cube = needs_cube ? std::optional(site) : std::nullopt;
}

void trap(const Caller& caller, const char* reason) {
  Core::current().fail({Level::kError, "trap", caller, reason, ""});
}

void fail_assertion(const char* condition, Site site) {
  if (running != nullptr) trap({"The assertion", site}, text(condition, " fails").c_str());
  std::fprintf(stderr, "%s:%d: the assertion %s fails\n", site.file, site.line, condition);
  std::abort();
}

void refuse(const Caller& caller, const char* reason) {
  Core::current().fail({Level::kError, "unsupported", caller, reason, ""});
}

}  // namespace softnpu
