// A stream touches pinned memory after the call returns, and the host's own loads and stores cannot
// be seen. Two tricks find those that come too soon:
// - A source has a checksum, which is compared once the host has waited.
// - With SOFT_NPU_STRICT=1, a destination is NaN until the host has waited. Its data is withheld.
#pragma once

#include "runtime/order/blocks.h"

namespace cann::runtime {

// For an access to a pinned block, once its work has run. That of the host is finished by then.
void watch(Block& block, const Access& access, bool is_finished);

// Work that is about to run must see the true data.
bool is_withholding();
void reveal(const Block& block, const Bytes& bytes);

// Each ends watches, and reports a source that has changed.
void settle_finished_watches();
void stop_watching(const Block& block);

}  // namespace cann::runtime
