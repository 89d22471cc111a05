// What the checker has found in one launch.
#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "ascendc/engine/operands.h"

namespace softnpu {

enum class Level { kWarning, kError };

struct Finding {
  Level level;
  const char* kind;  // As docs/ascend-c-kernels.md lists them.
  Caller caller;
  std::string what;  // Follows the caller's name.
  std::string remedy;
  Caller other = {};  // The other call that is involved, if there is one.
  std::string other_did = {};
  int64_t core = 0;
};

inline bool operator==(const Caller& a, const Caller& b) {
  return a.site.line == b.site.line && a.site.file == b.site.file && a.name == b.name;
}

class Findings {
 public:
  // Keeps one finding of each kind and level for a line: that of the lowest core.
  void add(Finding finding);

  // These two are for when no core runs.
  bool has_error() const;
  // Prints the warnings that this process has not seen, and returns the errors.
  std::string publish(const std::string& kernel);

 private:
  std::mutex mutex_;
  std::vector<Finding> findings_;
};

}  // namespace softnpu
