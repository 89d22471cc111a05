// Long-lived memory, such as weights. For a kernel's temporaries, see scratch.h.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace cann {

// Uninitialised, aligned to a cache line, and on huge pages if it is large.
class Buffer {
 public:
  explicit Buffer(size_t bytes = 0);

  char* data() const { return data_.get(); }
  size_t size() const { return size_; }
  // Gives the whole pages of a range back to the system. Their contents are lost.
  void discard(size_t offset, size_t bytes);

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };
  std::unique_ptr<char, Free> data_;
  size_t size_;
};

}  // namespace cann
