// Calls a function of the operator's author, and turns its failure into a message.
#pragma once

#include "host_api/types.h"
#include "opdev/error.h"
#include "opdev/function_ref.h"

namespace softnpu::host {

// Fails with `status` if `function` does not return GRAPH_SUCCESS, throws, divides an integer by
// zero or follows a null pointer. `what` names it, as in "the tiling".
void call_host(const char* what, aclnnStatus status, cann::FunctionRef<ge::graphStatus()> function);

// The message that a kernel or a builder left, less the "WHO: " that will be put in front again.
std::string take_error(const std::string& who);

}  // namespace softnpu::host
