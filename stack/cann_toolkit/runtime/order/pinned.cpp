#include "runtime/order/pinned.h"

#include <atomic>
#include <cstring>
#include <string>
#include <string_view>

#include "runtime/order/lock.h"
#include "runtime/order/reports.h"
#include "runtime/order/streams.h"
#include "soft_npu/host.h"

namespace cann::runtime {
namespace {

// Past this many copies with no host wait, the oldest is let go. That can only hide a race.
constexpr size_t kMostWatches = 256;

struct Watch {
  char* data() const { return block->start + access.bytes.offset(); }
  std::string_view contents() const { return {data(), access.bytes.size()}; }
  size_t checksum_now() const { return std::hash<std::string_view>()(contents()); }
  bool touches(const Block& other, const Bytes& bytes) const {
    return block == &other && access.bytes.comes_near(bytes);
  }

  const Block* block;
  Access access;
  size_t checksum;       // For a read.
  std::string withheld;  // For a write.
};

std::atomic<size_t> withheld_count{0};

std::vector<Watch>& watches() { return immortal<std::vector<Watch>>(); }

void settle(const Watch& watch) {
  if (watch.access.is_write) {
    std::memcpy(watch.data(), watch.withheld.data(), watch.withheld.size());
    --withheld_count;
  } else if (watch.checksum_now() != watch.checksum) {
    report_changed_source(watch.access);
  }
}

template <class Predicate>
void erase_if(Predicate predicate) {
  watches().erase(std::remove_if(watches().begin(), watches().end(), predicate), watches().end());
}

template <class Predicate>
void settle_if(Predicate predicate) {
  erase_if([&](const Watch& watch) {
    const bool is_chosen = predicate(watch);
    if (is_chosen) settle(watch);
    return is_chosen;
  });
}

Watch& begin_watch(const Block& block, const Access& access) {
  if (watches().size() == kMostWatches) {
    settle(watches().front());
    watches().erase(watches().begin());
  }
  return watches().emplace_back(Watch{&block, access, 0, {}});
}

}  // namespace

void watch(Block& block, const Access& access, bool is_finished) {
  const Bytes& bytes = access.bytes;
  if (access.is_write) {
    // The history has judged this write, so a checksum that it spoils must not report it.
    erase_if([&](const Watch& old) { return !old.access.is_write && old.touches(block, bytes); });
  }
  if (is_finished || bytes.has_gaps() || bytes.offset() + bytes.size() > block.size) return;
  if (!access.is_write) {
    settle_if([&](const Watch& old) {
      return old.block == &block && old.access.moment.lane == access.moment.lane &&
             bytes.includes(old.access.bytes);
    });
    Watch& fresh = begin_watch(block, access);
    fresh.checksum = fresh.checksum_now();
  } else if (softNpuIsStrict()) {
    reveal(block, bytes);  // One graph may write the same bytes twice.
    Watch& fresh = begin_watch(block, access);
    fresh.withheld = fresh.contents();
    std::memset(fresh.data(), 0xFF, bytes.size());
    ++withheld_count;
  }
}

bool is_withholding() { return withheld_count.load(std::memory_order_relaxed) > 0; }

void reveal(const Block& block, const Bytes& bytes) {
  settle_if(
      [&](const Watch& watch) { return watch.access.is_write && watch.touches(block, bytes); });
}

void settle_finished_watches() {
  settle_if([](const Watch& watch) { return host_clock().has(watch.access.moment); });
}

void stop_watching(const Block& block) {
  settle_if([&](const Watch& watch) { return watch.block == &block; });
}

}  // namespace cann::runtime
