// Runs the cores in rounds. In a round each core that can go on does so, on any thread, until it
// ends or waits for others. So a wait needs no second thread, and a hang is seen at once.
#include "ascendc/machine/launch.h"

#include <atomic>

#include "ascendc/machine/core.h"
#include "common/text.h"
#include "soft_npu/checks.h"
#include "soft_npu/host.h"

namespace softnpu {
namespace {

class Schedule {
 public:
  explicit Schedule(Launch& launch) : launch_(launch), cores_(launch.request.blocks) {
    for (int64_t block = 0; block < launch.request.blocks; ++block) ready_.push_back(block);
  }

  void run() {
    while (!ready_.empty()) {
      run_round();
      wake_cores();
    }
    stop_waiting_cores();
    if (out_of_memory_) throw std::bad_alloc();
  }

 private:
  void run_round() {
    next_ = 0;
    const auto take_cores = [](void* context, int64_t, int64_t) {
      auto& self = *static_cast<Schedule*>(context);
      for (size_t i; (i = self.next_++) < self.ready_.size();) self.resume(self.ready_[i]);
    };
    softNpuParallelFor(ready_.size(), 1, take_cores, this);
  }

  void resume(int64_t block) {
    std::unique_ptr<Core>& core = cores_[block];
    try {
      if (!core) core = std::make_unique<Core>(launch_, block);
    } catch (const std::bad_alloc&) {
      out_of_memory_ = true;
      return;
    }
    core->resume();
    if (core->has_ended()) core.reset();
  }

  void wake_cores() {
    ready_.clear();
    for (const auto& core : cores_) {
      if (!core || launch_.signals[core->waiting->id] < core->waiting->count) continue;
      core->waiting.reset();
      ready_.push_back(core->index);
    }
    launch_.races.cores_have_met();
  }

  void stop_waiting_cores() {
    const bool explained = launch_.findings.has_error() || out_of_memory_;
    for (const auto& core : cores_) {
      if (!core) continue;
      if (!explained) report_hang(*core);
      core->cancelled = true;
      resume(core->index);
    }
  }

  void report_hang(const Core& core) {
    const SignalWait& wait = *core.waiting;
    const int64_t missing = wait.count - launch_.signals[wait.id];
    launch_.findings.add({Level::kError,
                          "hang",
                          wait.caller,
                          cann::text("waits for ever: ", missing, " of the cores did not come"),
                          "let every core make the same calls, even one that has no work",
                          {},
                          "",
                          core.index});
  }

  Launch& launch_;
  std::vector<std::unique_ptr<Core>> cores_;  // Null before a core starts, and after it ends.
  std::vector<int64_t> ready_;
  std::atomic<size_t> next_{0};
  std::atomic<bool> out_of_memory_{false};
};

}  // namespace

std::string run(const Request& request, Footprint& written) {
  Launch launch(request, softNpuChecksAreOn(), written);
  Schedule(launch).run();
  for (const Region& region : request.regions) {
    if (region.use == SOFT_NPU_KERNEL_WORKSPACE) continue;
    launch.races.require_defined(region.range, region.name);
  }
  return launch.findings.publish(request.name);
}

}  // namespace softnpu
