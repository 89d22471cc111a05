#include "runtime/order/names.h"

#include <cstdint>
#include <cstring>
#include <string>
#include <unordered_set>

#include "runtime/order/lock.h"

namespace cann::runtime {

const char* intern(const char* text) {
  if (text == nullptr) return "";
  // A name nearly always comes from the same address as before, which spares hashing it.
  constexpr size_t kRecent = 1021;
  static const char* recent[kRecent];
  const char*& copy = recent[reinterpret_cast<uintptr_t>(text) % kRecent];
  if (copy == nullptr || std::strcmp(copy, text) != 0) {
    copy = immortal<std::unordered_set<std::string>>().emplace(text).first->c_str();
  }
  return copy;
}

}  // namespace cann::runtime
