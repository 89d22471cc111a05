// Lets a model ask for determinism, whatever its context's option says.
#pragma once

#include "acl/acl_base.h"

namespace cann::runtime {

// If `wanted`, softNpuIsDeterministic() is true on this thread while one is alive.
class ACL_FUNC_VISIBILITY DeterministicScope {
 public:
  explicit DeterministicScope(bool wanted);
  DeterministicScope(const DeterministicScope&) = delete;
  ~DeterministicScope();

  static bool is_active();

 private:
  bool previous_;
};

}  // namespace cann::runtime
