#include "runtime/order/python.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string_view>
#include <thread>
#include <utility>

#include "common/text.h"
#include "runtime/order/lock.h"
#include "runtime/order/names.h"
#include "runtime/order/python_api.h"
#include "runtime/order/python_frames.h"
#include "soft_npu/streams.h"

namespace cann::runtime {
namespace {

// A line in one of these packages tells users nothing about their own program.
constexpr std::string_view kLibraries[] = {"torch",        "torch_npu",   "soft_npu",
                                           "acl",          "cann_atc",    "cann_toolkit",
                                           "cann_ascendc", "cann_ops_nn", "contextlib"};

std::atomic<softNpuLineScope> line_scope{nullptr};

struct DropReference {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};
using Reference = std::unique_ptr<PyObject, DropReference>;

// Null if Python is not running, or has never run on this thread.
void* thread_state() {
  return Py_IsInitialized != nullptr && Py_IsInitialized() ? PyGILState_GetThisThreadState()
                                                           : nullptr;
}

const char* text_of(PyObject* string) {
  const char* const text = string != nullptr ? PyUnicode_AsUTF8(string) : nullptr;
  if (text == nullptr) PyErr_Clear();
  return text != nullptr ? text : "?";
}

// Null for a frame of a library.
const char* describe(PyObject* frame, PyObject* code) {
  const Reference globals(PyObject_GetAttrString(frame, "f_globals"));
  const std::string_view module =
      text_of(globals ? PyDict_GetItemString(globals.get(), "__name__") : nullptr);
  const std::string_view package = module.substr(0, module.find('.'));
  if (std::count(std::begin(kLibraries), std::end(kLibraries), package) > 0) return nullptr;
  const Reference file(PyObject_GetAttrString(code, "co_filename"));
  const std::string line = text(text_of(file.get()), ":", PyFrame_GetLineNumber(frame));
  const Lock lock;
  return intern(line.c_str());
}

// Working out a line takes longer than a small operator does, so recent answers are kept. A key
// stands for one instruction of one code object. Only the GIL's holder writes, but any thread
// reads.
class Site {
 public:
  static Site& of(uintptr_t key) {
    constexpr size_t kSites = 4093;
    static Site sites[kSites];
    return sites[key % kSites];
  }

  // False if it holds another key, or is being written.
  bool read(uintptr_t key, const char*& line) const {
    if (key_ != key) return false;
    line = line_;
    return key_ == key;
  }

  // It owns the code object, so that no other one gets that address and with it the key.
  void write(uintptr_t key, const char* line, Reference code) {
    const Reference evicted(std::exchange(code_, code.release()));
    key_ = 0;
    line_ = line;
    key_ = key;
  }

 private:
  std::atomic<uintptr_t> key_{0};
  std::atomic<const char*> line_{nullptr};
  PyObject* code_ = nullptr;
};

// For a Python whose raw frames are unknown. The instruction goes in the bits that no address uses.
uintptr_t key_through_the_api(PyObject* frame, PyObject* code) {
  static PyObject* const attribute = PyUnicode_InternFromString("f_lasti");
  const Reference number(PyObject_GetAttr(frame, attribute));
  const long instruction = number ? PyLong_AsLong(number.get()) : -1;
  if (instruction < 0) PyErr_Clear();
  constexpr int kAddressBits = 48, kAlignmentBits = 3;
  return reinterpret_cast<uintptr_t>(code) >> kAlignmentBits ^
         static_cast<uintptr_t>(instruction) << (kAddressBits - kAlignmentBits);
}

// With the GIL. It walks the raw frames beside the frame objects, to learn their keys.
const char* find_line(RawFrame raw) {
  if (PyErr_Occurred()) return nullptr;  // A destructor is calling, and the API is not safe now.
  PyObject* const innermost = PyEval_GetFrame();
  Py_IncRef(innermost);
  for (Reference frame(innermost); frame; frame.reset(PyFrame_GetBack(frame.get()))) {
    // The interpreter has frames of its own, which the API leaves out.
    for (; raw && raw.object() != frame.get(); raw = raw.caller()) {
      Py_IncRef(raw.code());
      Site::of(raw.key()).write(raw.key(), nullptr, Reference(raw.code()));
    }
    Reference code(PyFrame_GetCode(frame.get()));
    const uintptr_t key = raw ? raw.key() : key_through_the_api(frame.get(), code.get());
    const char* line;
    if (!Site::of(key).read(key, line)) {
      line = describe(frame.get(), code.get());
      Site::of(key).write(key, line, std::move(code));
    }
    if (line != nullptr) return line;
    if (raw) raw = raw.caller();
  }
  return nullptr;
}

// Without the GIL. False if it meets an instruction that is not among the sites.
bool recall_line(RawFrame raw, const char*& line) {
  for (; raw; raw = raw.caller()) {
    if (!Site::of(raw.key()).read(raw.key(), line)) return false;
    if (line != nullptr) return true;
  }
  return false;
}

}  // namespace

const char* python_line() {
  void* const thread = thread_state();
  if (thread == nullptr) return nullptr;
  const RawFrame innermost = RawFrame::innermost(thread);
  const char* line;
  if (recall_line(innermost, line)) return line;

  struct Known {
    int scope = -1;
    const char* line = nullptr;
  };
  static thread_local Known known;
  const softNpuLineScope ask = line_scope.load(std::memory_order_relaxed);
  const int scope = ask != nullptr ? ask() : -1;
  if (scope >= 0 && scope == known.scope) return known.line;
  const int state = PyGILState_Ensure();
  line = find_line(innermost);
  PyGILState_Release(state);
  if (scope >= 0) known = {scope, line};
  return line;
}

void yield_to_other_threads() {
  const auto nap = [] { std::this_thread::sleep_for(std::chrono::microseconds(100)); };
  if (thread_state() == nullptr) return nap();
  const int state = PyGILState_Ensure();
  void* const thread = PyEval_SaveThread();
  nap();
  PyEval_RestoreThread(thread);
  PyGILState_Release(state);
}

}  // namespace cann::runtime

void softNpuSetLineScope(softNpuLineScope scope) { cann::runtime::line_scope = scope; }
