// Reads this thread's Python stack without the GIL, as sampling profilers do. torch releases the
// GIL around every operator, and taking it back would add a tenth to a small one's time. The stack
// cannot change meanwhile, since its thread is here.
#pragma once

#include <cstdint>
#include <cstring>

#include "runtime/order/python_api.h"

namespace cann::runtime {

// An _PyInterpreterFrame, or none.
class RawFrame {
 public:
  // None if this release of Python is not in the table below. Callers then use the C API.
  static RawFrame innermost(const void* thread_state) {
    const Layout* const layout = layout_of_this_python();
    if (layout == nullptr) return {nullptr, nullptr};
    const void* const holder =
        layout->c_frame == kAbsent ? thread_state : pointer_at(thread_state, layout->c_frame);
    return {layout, pointer_at(holder, layout->current_frame)};
  }

  explicit operator bool() const { return frame_ != nullptr; }
  RawFrame caller() const { return {layout_, pointer_at(frame_, layout_->previous)}; }
  // The address of its current instruction.
  uintptr_t key() const {
    return reinterpret_cast<uintptr_t>(pointer_at(frame_, layout_->instruction));
  }
  PyObject* code() const { return static_cast<PyObject*>(pointer_at(frame_, layout_->code)); }
  // Null until the C API has made one.
  const void* object() const { return pointer_at(frame_, layout_->frame_object); }

 private:
  // Offsets in bytes, which all releases of one minor version share.
  struct Layout {
    unsigned long version;
    int c_frame, current_frame;  // In PyThreadState; the second is in _PyCFrame if there is one.
    int code, frame_object, previous, instruction;
  };
  static constexpr int kAbsent = -1;
  static constexpr Layout kLayouts[] = {
      {0x030B, 56, 8, 32, 40, 48, 56},
      {0x030C, 56, 0, 0, 48, 8, 56},
      {0x030D, kAbsent, 72, 0, 48, 8, 56},
  };

  RawFrame(const Layout* layout, const void* frame) : layout_(layout), frame_(frame) {}

  static const Layout* layout_of_this_python() {
    if (&Py_Version == nullptr) return nullptr;
    for (const Layout& layout : kLayouts) {
      if (layout.version == Py_Version >> 16) return &layout;
    }
    return nullptr;
  }

  static void* pointer_at(const void* base, int offset) {
    void* pointer;
    std::memcpy(&pointer, static_cast<const char*>(base) + offset, sizeof pointer);
    return pointer;
  }

  const Layout* layout_;
  const void* frame_;
};

}  // namespace cann::runtime
