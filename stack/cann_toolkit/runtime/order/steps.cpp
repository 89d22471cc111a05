#include "runtime/order/steps.h"

#include <tuple>

#include "runtime/order/lock.h"
#include "runtime/order/names.h"

namespace cann::runtime {

Batch::~Batch() {
  for (const Task& task : tasks_) destroy_later(task.destroy, task.state);
}

size_t Batch::add(const softNpuWork& work, const char* call) {
  const size_t first = touches_.size();
  for_each_range(work, [&](Block& block, Bytes bytes, const char* argument, bool is_write) {
    block.is_in_kept_work = true;
    Access access{std::move(bytes), {}, call, intern(argument), nullptr, is_write};
    touches_.push_back({block.start, block.serial, std::move(access)});
  });
  tasks_.push_back({intern(work.name), work.keep(work.state), work.run, work.destroy});
  return first;
}

// Reads stay before writes, which is the order that the watches on pinned memory need.
void Batch::drop_repeated_touches() {
  const auto key = [](const Touch& touch) {
    const Access& access = touch.access;
    return std::tuple(access.is_write, touch.serial, access.bytes.offset(), access.bytes.size());
  };
  std::stable_sort(touches_.begin(), touches_.end(),
                   [&](const Touch& a, const Touch& b) { return key(a) < key(b); });
  const auto repeats = [&](const Touch& kept, const Touch& next) {
    return key(kept) == key(next) && kept.access.bytes.includes(next.access.bytes);
  };
  touches_.erase(std::unique(touches_.begin(), touches_.end(), repeats), touches_.end());
}

const Touch* Batch::find_freed_memory() {
  if (losses_seen_ == losses_of_kept_work()) return nullptr;
  for (const Touch& touch : touches_) {
    const Block* const block = block_holding(touch.block);
    if (block == nullptr || block->serial != touch.serial) return &touch;
  }
  losses_seen_ = losses_of_kept_work();
  return nullptr;
}

}  // namespace cann::runtime
