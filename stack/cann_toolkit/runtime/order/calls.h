// What the C functions call in runtime/order/, the part of the runtime that knows which work comes
// before which. Each function takes that part's lock, and refuses a handle that is not live.
// `who` starts its messages. Not a stable interface.
#pragma once

#include <string>

#include "acl/acl_graph.h"
#include "acl/acl_rt.h"

#pragma GCC visibility push(default)

namespace cann::runtime {

// streams.cpp
void* create_stream();  // In this thread's context.
// Whether this thread may give work to the stream: it must be in the stream's context.
aclError check_stream(const char* who, aclrtStream stream);
aclError destroy_stream(const char* who, aclrtStream stream);
aclError destroy_streams_of(void* context);
aclError query_stream(const char* who, aclrtStream stream, bool& is_done);
aclError wait_for_context(const char* who, void* context);

// events.cpp
void* create_event(bool is_external);
aclError destroy_event(const char* who, aclrtEvent event);
aclError record_event(const char* who, aclrtEvent event, aclrtStream stream);
aclError reset_event(const char* who, aclrtEvent event, aclrtStream stream);
aclError wait_on_stream(const char* who, aclrtStream stream, aclrtEvent event);
aclError wait_for_event(const char* who, aclrtEvent event);
aclError query_event(const char* who, aclrtEvent event, bool& is_done);
aclError time_between(const char* who, aclrtEvent start, aclrtEvent end, float& milliseconds);

// callbacks.cpp. A thread is its pthread_t.
aclError subscribe(const char* who, uint64_t thread, aclrtStream stream);
aclError unsubscribe(const char* who, uint64_t thread, aclrtStream stream);
aclError launch_callback(const char* who, aclrtCallback function, void* data, bool blocks,
                         aclrtStream stream);
aclError process_callback(const char* who, int32_t milliseconds);  // -1 is no limit.

// blocks.cpp
bool is_tracked(const void* address);

// check.cpp. For a free that waits for no stream. It refuses a block that a stream may still use.
aclError untrack_if_idle(const char* who, const char* argument, const void* start);

// capture.cpp
struct CaptureInfo {
  aclmdlRICaptureStatus status = ACL_MODEL_RI_CAPTURE_STATUS_NONE;
  aclmdlRI graph = nullptr;
};

aclError begin_capture(const char* who, aclrtStream stream, aclmdlRICaptureMode mode);
aclError end_capture(const char* who, aclrtStream stream, aclmdlRI& graph);
CaptureInfo capture_info(aclrtStream stream);
aclmdlRICaptureMode exchange_capture_mode(aclmdlRICaptureMode mode);
// Whether the captures in progress let this thread touch device memory at once.
aclError check_capture_mode(const char* who);
aclError begin_group(const char* who, aclrtStream stream);
aclError end_group(const char* who, aclrtStream stream, aclrtTaskGrp& group);

// graphs.cpp
aclError replay_graph(const char* who, aclmdlRI graph, aclrtStream stream);
aclError destroy_graph(const char* who, aclmdlRI graph);
aclError describe_graph(const char* who, aclmdlRI graph, std::string& json);
aclError begin_update(const char* who, aclrtStream stream, aclrtTaskGrp group);
aclError end_update(const char* who, aclrtStream stream);

}  // namespace cann::runtime

#pragma GCC visibility pop
