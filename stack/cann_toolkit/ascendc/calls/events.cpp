// Flags between pipes, and signals between cores.
#include "ascendc/machine/call.h"

namespace softnpu {
namespace {

int event_id_count(const Core& core) { return core.arch() == kArch910 ? 4 : 8; }

uint8_t& taken_ids(Core& core, Pipe from, Pipe to) {
  return core.taken_event_ids[static_cast<int>(from)][static_cast<int>(to)];
}

auto find_flag(Core& core, Pipe from, Pipe to, int id) {
  return std::find_if(core.flags.begin(), core.flags.end(), [&](const Flag& flag) {
    return flag.from == from && flag.to == to && flag.id == id;
  });
}

}  // namespace

void set_flag(const Caller& caller, Pipe from, Pipe to, int id) {
  Core& core = Core::current();
  if (id < 0 || id >= event_id_count(core)) {
    core.report({Level::kError, "event", caller, text("gets the event id ", id),
                 text("use an id below ", event_id_count(core))});
  }
  if (const auto earlier = find_flag(core, from, to, id); earlier != core.flags.end()) {
    core.report({Level::kWarning, "event", caller, "sets a flag that is still set",
                 "wait for it first, or take a second id with AllocEventID", earlier->setter,
                 "sets it first"});
  }
  core.flags.push_back({from, to, id, caller, core.order.release(from)});
}

void wait_flag(const Caller& caller, Pipe from, Pipe to, int id) {
  Core& core = Core::current();
  const auto flag = find_flag(core, from, to, id);
  if (flag == core.flags.end()) {
    core.fail({Level::kError, "hang", caller,
               text("waits for ever: nothing has set ", name_of(from), "_", name_of(to),
                    " with the id ", id),
               "call SetFlag first, with the same event and id"});
  }
  core.order.acquire(to, flag->clock);
  core.flags.erase(flag);
}

void barrier(Pipe pipe) { Core::current().order.barrier(pipe); }

int free_event_id(const Caller& caller, Pipe from, Pipe to, bool take) {
  Core& core = Core::current();
  uint8_t& taken = taken_ids(core, from, to);
  for (int id = 0; id < event_id_count(core); ++id) {
    if (taken >> id & 1) continue;
    taken |= take << id;
    return id;
  }
  core.fail({Level::kError, "event", caller,
             text("finds every id of ", name_of(from), "_", name_of(to), " taken"),
             "give ids back with ReleaseEventID"});
}

void release_event_id(Pipe from, Pipe to, int id) {
  taken_ids(Core::current(), from, to) &= ~(1 << (id & 7));
}

void signal(int64_t id) {
  Launch& launch = Core::current().launch;
  const std::lock_guard lock(launch.mutex);
  ++launch.signals[id];
}

void wait_for_signals(const Caller& caller, int64_t id, int64_t cores) {
  Core& core = Core::current();
  const int64_t installed = core.launch.request.chip->vectorCores;
  if (cores > installed) {
    core.fail({Level::kError, "hang", caller,
               text("waits for ever: the launch has ", cores, " blocks, but the chip runs only ",
                    installed, " at a time"),
               "launch no more blocks than there are vector cores"});
  }
  core.wait({caller, id, core.signals_awaited[id] += cores});
}

}  // namespace softnpu
