// The messages about missing waits. A report waits until the call that found it ends. If that call
// cannot fail, as a destructor cannot, the next one that can gives it.
#pragma once

#include "acl/acl_base.h"
#include "runtime/order/history.h"

namespace cann::runtime {

struct Stream;

// `stream` is that of the later access, or null for the host.
void report_race(const Access& earlier, const Access& later, const Stream* stream);
void report_changed_source(const Access& read);

// Success, or the status of a missing wait with the first report as this thread's error.
aclError take_report();

inline constexpr char kHowToTurnOff[] = "SOFT_NPU_CHECKS=0 turns this check off.";

}  // namespace cann::runtime
