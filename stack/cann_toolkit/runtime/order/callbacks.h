// Host functions that a stream calls. Each is run by the thread that has subscribed to the stream.
// One that blocks is a wait in its stream, so later work joins the backlog until it has returned.
#pragma once

#include <chrono>

namespace cann::runtime {

// How long a wait for a callback lasts while its thread does not ask for any. A card would hang.
inline constexpr std::chrono::seconds kPatienceForCallbacks{10};

bool does_a_callback_block();
// Whether another thread may yet finish a blocking callback, for a wait that began at `since`.
bool may_a_callback_finish(std::chrono::steady_clock::time_point since);

}  // namespace cann::runtime
