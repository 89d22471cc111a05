#include "runtime/order/check.h"

#include "runtime/order/calls.h"
#include "runtime/order/lock.h"
#include "runtime/order/names.h"
#include "runtime/order/pinned.h"
#include "runtime/order/python.h"
#include "runtime/order/reports.h"
#include "runtime/order/streams.h"
#include "soft_npu/checks.h"

namespace cann::runtime {

void check_access(Block& block, Access access, const Stream* stream) {
  if (stream != nullptr && !block.is_pinned && block.history.take_alone(access)) return;
  const Clock& host = host_clock();
  if (const auto rival = block.history.compare(access, stream ? stream->clock : host, host)) {
    report_race(*rival, access, stream);
  }
  if (block.is_pinned) watch(block, access, /*is_finished=*/stream == nullptr);
  if (stream != nullptr) block.history.add(std::move(access));
}

void check_work(const softNpuWork& work, Stream* stream, const char* line) {
  const Moment moment = stream ? stream->clock.advance(stream->lane) : Moment{};
  const auto lasting = [&](const char* name) { return work.hasLastingNames ? name : intern(name); };
  const char* const call = lasting(work.name);
  for_each_range(work, [&](Block& block, Bytes bytes, const char* argument, bool is_write) {
    check_access(block, {std::move(bytes), moment, call, lasting(argument), line, is_write},
                 stream);
  });
}

aclError untrack_if_idle(const char* who, const char* argument, const void* start) {
  const bool is_checked = softNpuChecksAreOn();
  const char* const line = is_checked ? python_line() : nullptr;
  const Lock lock;
  Block* const block = block_holding(start);
  if (block == nullptr) return ACL_SUCCESS;
  if (is_checked) {
    const Access free{{0, block->size}, {}, who, argument, line, /*is_write=*/true};
    if (const auto rival = block->history.compare(free, host_clock(), host_clock())) {
      report_race(*rival, free, nullptr);
      return take_report();
    }
  }
  untrack(*block);
  return ACL_SUCCESS;
}

}  // namespace cann::runtime
