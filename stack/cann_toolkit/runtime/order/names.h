// Texts that a report may need long after the call that gave them.
#pragma once

namespace cann::runtime {

// A copy that is never freed. Equal texts give the same pointer.
const char* intern(const char* text);

}  // namespace cann::runtime
