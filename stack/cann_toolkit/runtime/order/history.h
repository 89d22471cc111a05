// The reads and writes of one block that a card might not have finished.
#pragma once

#include <optional>

#include "runtime/order/bytes.h"
#include "runtime/order/clock.h"

namespace cann::runtime {

// One call's use of one argument. The texts are never freed.
struct Access {
  Bytes bytes;
  Moment moment;
  const char* call;
  const char* argument;
  const char* line;  // Of Python. Null if there is none.
  bool is_write;
  bool precedes_free = false;  // It was to a tensor whose memory has been given out again since.
};

class History {
 public:
  // Finds an earlier access that races with this one: they share a byte, one of them writes, and
  // neither the stream's clock nor the host's has the earlier one. That one is then forgotten, so
  // that it is reported once. So is whatever is finished, or can only race where `access` does.
  std::optional<Access> compare(const Access& access, const Clock& stream, const Clock& host);
  void add(Access access);
  // A quick `compare` and `add` for the usual case: all the history is on the access's own stream,
  // and the access is to the same bytes. False, with nothing done, in any other case.
  bool take_alone(const Access& access);

  // Moves all that a freed block leaves behind into this history.
  void inherit(History& freed, const Clock& host);
  void forget(const Clock& done);

  bool empty() const { return accesses_.empty(); }
  void clear() {
    accesses_.clear();
    extent_ = {};
  }
  void swap(History& other) {
    accesses_.swap(other.accesses_);
    std::swap(extent_, other.extent_);
  }

 private:
  // No access lies outside this. A loop that moves along a block so has nothing to compare with.
  struct Extent {
    void include(const Bytes& bytes) {
      begin = std::min(begin, bytes.offset());
      end = std::max(end, bytes.offset() + bytes.size());
    }
    bool meets(const Bytes& bytes) const {
      return bytes.offset() < end && begin < bytes.offset() + bytes.size();
    }
    size_t begin = SIZE_MAX, end = 0;
  };

  std::vector<Access> accesses_;  // The oldest first.
  Extent extent_;
};

}  // namespace cann::runtime
