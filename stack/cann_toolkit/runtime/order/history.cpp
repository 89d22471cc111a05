#include "runtime/order/history.h"

namespace cann::runtime {
namespace {

// A program may touch ever new parts of a block and never wait. Past this many, the oldest quarter
// is forgotten. That bounds the memory and time, and can only hide a race.
constexpr size_t kMostAccesses = 256;

// Given that `earlier` is ordered before `later`.
bool supersedes(const Access& later, const Access& earlier) {
  return (later.is_write || !earlier.is_write) && later.bytes.includes(earlier.bytes);
}

template <class Predicate>
void erase_if(std::vector<Access>& accesses, Predicate predicate) {
  accesses.erase(std::remove_if(accesses.begin(), accesses.end(), predicate), accesses.end());
}

}  // namespace

std::optional<Access> History::compare(const Access& access, const Clock& stream,
                                       const Clock& host) {
  std::optional<Access> rival;
  if (!extent_.meets(access.bytes)) return rival;
  erase_if(accesses_, [&](const Access& earlier) {
    if (host.has(earlier.moment)) return true;
    if (!access.bytes.comes_near(earlier.bytes)) return false;
    if (stream.has(earlier.moment)) return supersedes(access, earlier);
    if (!access.is_write && !earlier.is_write) return false;
    if (!access.bytes.shares_a_byte_with(earlier.bytes)) return false;
    rival = earlier;
    return true;
  });
  return rival;
}

void History::add(Access access) {
  if (accesses_.size() == kMostAccesses) {
    accesses_.erase(accesses_.begin(), accesses_.begin() + kMostAccesses / 4);
    extent_ = {};
    for (const Access& kept : accesses_) extent_.include(kept.bytes);
  }
  extent_.include(access.bytes);
  accesses_.push_back(std::move(access));
}

bool History::take_alone(const Access& access) {
  const auto is_alike = [&](const Access& earlier) {
    return earlier.moment.lane == access.moment.lane && !earlier.bytes.has_gaps() &&
           earlier.bytes.offset() == access.bytes.offset() &&
           earlier.bytes.size() == access.bytes.size();
  };
  if (accesses_.empty() || access.bytes.has_gaps()) return false;
  if (!std::all_of(accesses_.begin(), accesses_.end(), is_alike)) return false;
  while (accesses_.size() > 1 && access.is_write) accesses_.pop_back();
  if (access.is_write || !accesses_.back().is_write) {
    accesses_.back() = access;
  } else {
    accesses_.push_back(access);
  }
  return true;
}

void History::inherit(History& freed, const Clock& host) {
  for (Access& access : freed.accesses_) access.precedes_free = true;
  if (empty()) return swap(freed);
  for (Access& access : freed.accesses_) {
    erase_if(accesses_, [&](const Access& kept) {
      const bool is_before =
          kept.moment.lane == access.moment.lane && kept.moment.tick <= access.moment.tick;
      return host.has(kept.moment) || (is_before && supersedes(access, kept));
    });
    add(std::move(access));
  }
  freed.clear();
}

void History::forget(const Clock& done) {
  erase_if(accesses_, [&](const Access& access) { return done.has(access.moment); });
}

}  // namespace cann::runtime
