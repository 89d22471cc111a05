#include "runtime/order/reports.h"

#include "common/status.h"
#include "runtime/order/lock.h"
#include "runtime/order/streams.h"

namespace cann::runtime {
namespace {

struct Pending {
  std::string message;
};

void file(std::string message) {
  std::string& pending = immortal<Pending>().message;
  if (pending.empty()) pending = text(message, "\n", kHowToTurnOff);
}

std::string described(const Access& access, const Stream* stream) {
  return text(access.call, access.is_write ? " writes " : " reads ", access.argument, " on ",
              stream ? stream->name : "the host", access.line ? text(", at ", access.line) : "");
}

std::string wait_on_host_for(const Stream& first) {
  switch (first.kind) {
    case SOFT_NPU_HCCL_STREAM:
      return "call wait() on the first call's work, and then synchronize() the current stream";
    case SOFT_NPU_TORCH_STREAM:
      return text("call synchronize() on ", first.name);
    default:
      return text("call aclrtSynchronizeStream on ", first.name);
  }
}

std::string wait_between(const Stream& first, const Stream& second) {
  if (first.kind == SOFT_NPU_HCCL_STREAM) {
    const bool is_hccl = second.kind == SOFT_NPU_HCCL_STREAM;
    return text(
        "call wait() on the first call's work",
        is_hccl ? "" : text(" while ", second.name, " is current"),
        ". If the first call has been waited for on another stream, wait_stream() for that");
  }
  // A collective comes after what the current stream holds, so that is the one that must wait.
  const std::string waiting =
      second.kind == SOFT_NPU_HCCL_STREAM ? "the current stream" : second.name;
  return text("make ", waiting, " wait for ", first.name, ", with ",
              first.kind == SOFT_NPU_TORCH_STREAM ? "wait_stream() or wait_event()"
                                                  : "aclrtRecordEvent and aclrtStreamWaitEvent");
}

}  // namespace

void report_race(const Access& earlier, const Access& later, const Stream* stream) {
  const Stream& first = stream_in(earlier.moment.lane);
  std::string advice =
      text("Between them, ", stream ? wait_between(first, *stream) : wait_on_host_for(first), ".");
  if (earlier.precedes_free) {
    advice += text(
        "\nThe first call's tensor was freed, and a card may give its memory to the second's. If "
        "it was made on another stream than ",
        first.name, ", record_stream() before the free prevents that.");
  }
  file(text("missing wait: two calls use the same memory, and a card may run them in either order.",
            "\n  first:  ", described(earlier, &first), "\n  second: ", described(later, stream),
            "\n", advice));
}

void report_changed_source(const Access& read) {
  const Stream& first = stream_in(read.moment.lane);
  file(text("missing wait: the host changed pinned memory that a card may not have read yet.",
            "\n  first:  ", described(read, &first),
            "\n  second: the host wrote to it, after that call and before this one",
            "\nBetween them, ", wait_on_host_for(first), "."));
}

aclError take_report() {
  std::string& pending = immortal<Pending>().message;
  if (pending.empty()) return ACL_SUCCESS;
  softNpuSetError(pending.c_str());
  pending.clear();
  return SOFT_NPU_ERROR_MISSING_WAIT;
}

}  // namespace cann::runtime
