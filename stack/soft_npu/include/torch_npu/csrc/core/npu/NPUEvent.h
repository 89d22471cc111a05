// An event, which marks a place in a stream for others to wait for.
#pragma once

#include <c10/core/Event.h>

#include "torch_npu/csrc/core/npu/NPUStream.h"

namespace c10_npu {

class NPUEvent {
 public:
  // Every event here keeps its time, so ACL's flags change nothing.
  explicit NPUEvent(unsigned /*flags*/ = 0) {}

  void record() { record(getCurrentNPUStream()); }
  void record(const NPUStream& stream) { event_.record(stream.unwrap()); }
  void recordOnce(const NPUStream& stream) { event_.recordOnce(stream.unwrap()); }
  // Makes the stream's later work wait for the event.
  void block(const NPUStream& stream) { event_.block(stream.unwrap()); }
  bool query() const { return event_.query(); }
  void synchronize() const { event_.synchronize(); }
  // In milliseconds.
  float elapsed_time(const NPUEvent& end) const { return event_.elapsedTime(end.event_); }

  bool isCreated() const { return event() != nullptr; }
  c10::DeviceIndex device_index() const { return event_.device_index(); }
  aclrtEvent event() const { return event_.eventId(); }
  operator aclrtEvent() const { return event(); }

 private:
  c10::Event event_{c10::kPrivateUse1, c10::EventFlag::BACKEND_DEFAULT};
};

}  // namespace c10_npu
