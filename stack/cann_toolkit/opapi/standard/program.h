// The work of one call of a standard function: a list of steps, most of them general operators.
//
// A function's body adds steps in the first phase, and they run in the second. A step's result is a
// *temporary*: a tensor in the workspace, which has no address yet but can be viewed like any
// other. The body ends by storing its results. Where it can, a store moves the temporary into the
// output, so that nothing is copied. So a body must not read an argument after its first store.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "opapi/standard/attributes.h"

namespace cann::standard {

class Program {
 public:
  Program();
  ~Program();

  Tensor temporary(const Shape& shape, aclDataType dtype);
  Tensor constant(const Scalar& value, aclDataType dtype);  // Of rank 0.
  Tensor constant(const Integers& values);
  Tensor zero(aclDataType dtype);

  // Calls a general operator on dense forms of the inputs. Its results have these dtypes.
  Tensors call(const char* op, const Tensors& inputs, Attributes attributes, DataTypes results);
  Tensor call(const char* op, const Tensors& inputs, Attributes attributes, aclDataType result);
  // Says that the last step may write its result over an input of the same layout.
  void allow_in_place();
  // A step that is no general operator. `work` gets the tensors with their addresses.
  void add_step(const Tensors& tensors, std::function<void(const Tensors&)> work);

  // `from` broadcasts to `to`. They have one dtype, and share no memory.
  void copy(const Tensor& from, const Tensor& to);
  Tensor cloned(const Tensor& x);
  // Each returns `x` if that is already so.
  Tensor dense(const Tensor& x);
  Tensor cast(const Tensor& x, aclDataType dtype);
  Tensor apart_from(const Tensor& x, const Tensor& written);

  // `out` must have the shape of `value`, and a dtype of no lower kind. It may be absent.
  void store(const Tensor& value, const Tensor& out);

  uint64_t lay_out_workspace();
  void run(void* workspace);

 private:
  struct Step;
  struct Temporary {
    size_t bytes;
    char* output = nullptr;  // Where it lies instead of the workspace.
    size_t offset = 0;
  };

  Temporary* temporary_of(const Tensor& tensor);
  bool can_lie_in(const Tensor& value, const Tensor& out);
  bool overlaps_an_argument(const void* workspace) const;
  Tensor new_constant(const Shape& shape, aclDataType dtype);

  std::vector<std::unique_ptr<Step>> steps_;
  // Until it runs, a temporary's `storage` points to its entry here.
  std::list<Temporary> temporaries_;
  std::list<Integers> constants_;
  std::vector<std::pair<Tensor*, const Temporary*>> bindings_;
  std::vector<std::pair<uintptr_t, uintptr_t>> extents_;  // Of all that is not in the workspace.
  uint64_t workspace_bytes_ = 0;
  std::mutex running_;  // Threads may share a repeatable executor, each with its own workspace.
};

}  // namespace cann::standard
