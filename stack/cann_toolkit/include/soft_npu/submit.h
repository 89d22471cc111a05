// The one way in which work reaches a stream. The runtime runs it at once and checks it for missing
// waits, or keeps it for a graph.
#ifndef SOFT_NPU_SUBMIT_H_
#define SOFT_NPU_SUBMIT_H_

#include "soft_npu/work.h"

#ifdef __cplusplus
#include <utility>

namespace cann {

// Takes the ranges that a piece of work reads, or those that it writes.
struct Ranges {
  void add(const softNpuRange& range) const {
    if (range.start != nullptr && range.size > 0) visit(context, &range);
  }
  void add(const char* name, const void* start, size_t size) const {
    add({name, start, size, 0, 0, nullptr, nullptr});
  }

  softNpuRangeVisitor visit;
  void* context;
};

inline constexpr auto kNoRanges = [](Ranges) {};

inline auto one_range(const char* name, const void* start, size_t size) {
  return [=](Ranges ranges) { ranges.add(name, start, size); };
}

// Runs `work()` on the stream, and returns its status. The caller has checked the stream.
// - `reads(Ranges)` and `writes(Ranges)` list the memory that it touches. They are called only
//   before this returns, and may point to what `work` owns.
// - `work` captures by value, since a graph may keep it and run it many times. It must not throw.
template <class Reads, class Writes, class Work>
int32_t submit(aclrtStream stream, const char* name, Reads reads, Writes writes, Work work) {
  struct State {
    static State& at(void* state) { return *static_cast<State*>(state); }
    static void list_reads(void* state, softNpuRangeVisitor visit, void* context) {
      at(state).reads(Ranges{visit, context});
    }
    static void list_writes(void* state, softNpuRangeVisitor visit, void* context) {
      at(state).writes(Ranges{visit, context});
    }
    static int32_t run(void* state) { return at(state).work(); }
    static void* keep(void* state) { return new State(std::move(at(state))); }
    static void destroy(void* kept) { delete &at(kept); }

    Reads reads;
    Writes writes;
    Work work;
  };
  State state{std::move(reads), std::move(writes), std::move(work)};
  const softNpuWork described{
      stream,      name,           &state, State::list_reads, State::list_writes, State::run,
      State::keep, State::destroy, false};
  return softNpuSubmit(&described);
}

}  // namespace cann
#endif

#endif  // SOFT_NPU_SUBMIT_H_
