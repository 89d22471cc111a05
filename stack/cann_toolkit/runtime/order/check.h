// The check for missing waits: it compares each access with the history of its block.
#pragma once

#include "runtime/order/blocks.h"

namespace cann::runtime {

struct Stream;

// For work that has run on the stream, or on the host if that is null. A race gets a report.
void check_access(Block& block, Access access, const Stream* stream);
void check_work(const softNpuWork& work, Stream* stream, const char* line);

}  // namespace cann::runtime
