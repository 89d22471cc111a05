#include "runtime/core/determinism.h"

namespace cann::runtime {

static thread_local bool active = false;

DeterministicScope::DeterministicScope(bool wanted) : previous_(active) { active |= wanted; }

DeterministicScope::~DeterministicScope() { active = previous_; }

bool DeterministicScope::is_active() { return active; }

}  // namespace cann::runtime
