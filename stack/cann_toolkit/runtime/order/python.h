// The Python interpreter, in a process that has one. Call these without the lock.
#pragma once

namespace cann::runtime {

// "file:line" of the innermost frame of this thread that is outside torch and this project. It is
// null if there is none, and is never freed.
const char* python_line();

// Gives other threads a moment to run, also those that need the GIL.
void yield_to_other_threads();

}  // namespace cann::runtime
