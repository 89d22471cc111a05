#include "op_host/host_call.h"

#include <algorithm>
#include <csetjmp>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <vector>

#include "host_api/log.h"
#include "host_api/tiling_data.h"
#include "runtime/core/state.h"

namespace softnpu::host {
namespace {

// The first error is the cause. Each caller on the way out tends to add one of its own.
constexpr size_t kMostErrors = 3;

thread_local std::vector<std::string> errors;
thread_local std::jmp_buf* way_out = nullptr;
thread_local std::string fault;

// What the compiler's checks pass to their handlers starts with this.
struct SourceLocation {
  const char* file;
  uint32_t line, column;
};

void add_error(const std::string& message) {
  const bool is_new = std::find(errors.begin(), errors.end(), message) == errors.end();
  if (is_new && errors.size() < kMostErrors) errors.push_back(message);
}

// The compiler assumes that its handlers do not throw, so this jumps. What the abandoned function
// had allocated is lost.
[[noreturn]] void abandon() {
  if (way_out != nullptr) std::longjmp(*way_out, 1);
  std::fprintf(stderr, "an operator's host code %s\n", fault.c_str());
  std::abort();
}

[[noreturn]] void abandon_at(const char* what, const SourceLocation& place) {
  fault = cann::text(what, " at ", place.file, ":", place.line);
  abandon();
}

bool succeeds(cann::FunctionRef<ge::graphStatus()> function) {
  std::jmp_buf here;
  if (setjmp(here) != 0) return false;
  way_out = &here;
  try {
    return function() == ge::GRAPH_SUCCESS;
  } catch (const std::exception& error) {
    fault = cann::text("threw an exception: ", error.what());
  } catch (...) {
    fault = "threw an exception";
  }
  return false;
}

}  // namespace

void call_host(const char* what, aclnnStatus status,
               cann::FunctionRef<ge::graphStatus()> function) {
  errors.clear();
  fault.clear();
  const bool succeeded = succeeds(function);
  way_out = nullptr;
  if (succeeded) return;
  cann::require(fault.empty(), status, what, " ", fault);
  cann::require(!errors.empty(), status, what, " failed, and gave no reason with OP_LOGE");
  std::string reasons;
  for (const std::string& error : errors) reasons += (reasons.empty() ? "" : "; ") + error;
  cann::fail(status, what, " failed: ", reasons);
}

std::string take_error(const std::string& who) {
  const std::string message = cann::text(cann::runtime::take_error());
  return message.rfind(who + ": ", 0) == 0 ? message.substr(who.size() + 2) : message;
}

void save_tiling(void* buffer, size_t capacity, const void* data, size_t size) {
  if (buffer == nullptr || size > capacity) {
    fault = cann::text("saves ", size, " bytes of data to a buffer of ", buffer ? capacity : 0);
    abandon();
  }
  std::memcpy(buffer, data, size);
}

bool is_logged(LogLevel level) {
  const char* least = std::getenv("ASCEND_GLOBAL_LOG_LEVEL");
  return level == kError || (least != nullptr && *least != '\0' && level >= std::atoi(least));
}

void log(LogLevel level, const char* format, ...) {
  char message[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (level == kError) return add_error(message);
  constexpr const char* kNames[] = {"DEBUG", "INFO", "WARNING"};
  std::fprintf(stderr, "[%s] %s\n", kNames[level], message);
}

void log_unwanted(const char* property, Text name, Text got, Text wanted) {
  add_error(
      cann::text(name.value, " has ", property, " ", got.value, ", but must have ", wanted.value));
}

void log_invalid(const char* property, Text name, Text got, Text reason) {
  add_error(cann::text(name.value, " has ", property, " ", got.value, ": ", reason.value));
}

// A host is compiled with two of UBSan's checks, and linked to these in place of UBSan's handlers.
extern "C" {

SOFT_NPU_HOST_API void __wrap___ubsan_handle_divrem_overflow_abort(const SourceLocation* place) {
  abandon_at("divides by zero", *place);
}

SOFT_NPU_HOST_API void __wrap___ubsan_handle_type_mismatch_v1_abort(const SourceLocation* place) {
  abandon_at("uses a null pointer", *place);
}
}

}  // namespace softnpu::host
