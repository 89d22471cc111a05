// For code that is called through a C interface, which no exception may cross.
#pragma once

#include <c10/util/Exception.h>

namespace soft_npu::backend {

// Null on success, otherwise the error's text. That lasts until this thread's next such error.
template <class Action>
const char* error_of(Action action) {
  thread_local std::string message;
  try {
    action();
    return nullptr;
  } catch (const c10::Error& error) {
    message = error.what_without_backtrace();
  } catch (const std::exception& error) {
    message = error.what();
  }
  return message.c_str();
}

}  // namespace soft_npu::backend
