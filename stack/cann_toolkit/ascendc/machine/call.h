// One call of the API on its pipe. Every access to UB or GM goes through here, to be checked.
#pragma once

#include "ascendc/machine/core.h"
#include "common/text.h"

namespace softnpu {

using cann::text;

class Call {
 public:
  Call(const Caller& caller, Pipe pipe);
  // Records the accesses only now, so that they are not checked against each other.
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  bool checks() const { return core.launch.checks; }
  [[noreturn]] void refuse(const std::string& what, const std::string& remedy = "") const;
  void require_aligned(const Local& tensor, int alignment = kBlockBytes) const;
  void require_950() const;

  // Each checks the bytes at `offset` of the tensor, and returns their address.
  const uint8_t* read(const Local& tensor, int64_t offset, int64_t bytes);
  uint8_t* write(const Local& tensor, int64_t offset, int64_t bytes);
  uint8_t* locate(const Local& tensor, int64_t offset, int64_t bytes, bool writes) const;

  // These three also set the marks of undefined values.
  void move(const Local& to, int64_t to_offset, const Local& from, int64_t from_offset,
            int64_t bytes);
  void store(const Local& to, int64_t offset, const void* values, int64_t bytes,
             const std::optional<Caller>& undefined = std::nullopt);
  void leave_undefined(const Local& to, int64_t offset, int64_t bytes);
  // The call that first read an undefined value among these bytes, if there is one.
  std::optional<Caller> undefined_in(const void* start, int64_t bytes) const;

  // In global_memory.cpp. Marks count from the first byte that is moved.
  MarkedParts read_global(const Global& from, int64_t offset, uint8_t* to, int64_t bytes);
  void write_global(const Global& to, int64_t offset, const uint8_t* from, int64_t bytes,
                    const MarkedParts& undefined);
  // How many of the bytes exist. The rest must not be touched.
  int64_t bound_global(const Global& tensor, int64_t offset, int64_t bytes, bool writes) const;

  Core& core;
  const Caller& caller;
  const Pipe pipe;

 private:
  void check_lease(const Local& tensor) const;
  void touch(const Access& access);
};

// A card makes a library call of many instructions, with barriers around them.
class LibraryCall : public Call {
 public:
  explicit LibraryCall(const Caller& caller);
  ~LibraryCall();
};

}  // namespace softnpu
