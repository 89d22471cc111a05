// What a general operator sees. It is one function, which prepares a node:
//
//   CANN_OPERATOR(Not) {
//     const Tensor& x = node.input(0);
//     const Tensor& y = node.output(0, x.shape, ACL_BOOL);
//     node.run([&x, &y] { ... });
//   }
//
// It is called at load if it can be, and again when an input's shape changes. The work is called on
// every run and should not allocate. Tensors are dense; their addresses, but not their data
// pointers, stay the same, so capture them by reference. The file may be hostile: check every rank,
// dtype and attribute (Tensor::require_*), and every index that comes from data.
//
// Node is only an interface, so that an operator needs no graph and no file. model::Node implements
// it for a node of a `.om`.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "opdev/dispatch.h"
#include "opdev/function_ref.h"
#include "opdev/half_range.h"
#include "opdev/tensor.h"
#include "ops/document.h"

namespace cann::ops {

// Makes `count` pixels of a node's channels-last result from `first` on, but puts them from pixel
// `at` on. Any thread may call it.
using PixelMaker = std::function<void(int64_t first, int64_t count, int64_t at)>;

class Node {
 public:
  virtual ~Node() = default;

  virtual int input_count() const = 0;
  virtual const Tensor& optional_input(int index) const = 0;  // False if absent.
  const Tensor& input(int index) const;
  // Whether the input's data is there while preparing, and never changes.
  virtual bool is_constant(int index) const = 0;
  // Whether the node is prepared only once.
  virtual bool is_static() const = 0;

  // Says that the data of every input is needed while preparing. The node is then prepared on every
  // run, and may do its work at once, without run().
  virtual void read_everything() = 0;
  // The same for one input, such as the shape of a Reshape. A constant costs nothing.
  const Tensor& read(int index);
  std::vector<int64_t> read_integers(int index);  // int32 or int64; empty if absent.

  virtual int output_count() const = 0;
  virtual bool has_output(int index) const = 0;
  virtual aclDataType output_dtype(int index) const = 0;
  // Sets the shape of an output, which must have that dtype. False if a later one is absent.
  virtual const Tensor& output(int index, const Shape& shape, aclDataType dtype) = 0;

  virtual const Document& attribute(std::string_view name) const = 0;  // False if absent.
  virtual Tensor tensor(std::string_view name) const = 0;              // Likewise.
  int64_t integer(std::string_view name, int64_t otherwise) const;
  double number(std::string_view name, double otherwise) const;
  std::string_view text(std::string_view name, std::string_view otherwise) const;
  std::vector<int64_t> integers(std::string_view name) const { return attribute(name).integers(); }

  // The result of make(), made once for a constant input and a layout. The plain values may be gone
  // afterwards, so a node that is not static must always ask for the same layout.
  template <class T, class F>
  std::shared_ptr<const T> packed(int index, const std::string& layout, F make) {
    return std::static_pointer_cast<const T>(
        packed_weight(index, layout, [&]() -> std::shared_ptr<void> { return make(); }));
  }

  // A fused node numbers the values that it computes but does not store. This is the range that one
  // of them must keep, or null if it may be as large as a float32.
  virtual HalfRange* range_of(size_t /*unstored*/) { return nullptr; }

  // Gives the work for each run.
  virtual void run(std::function<void()> work) = 0;

  // A static node may offer another way to do that work, to the only reader of its result.
  virtual void offer_pixels(PixelMaker) {}
  // Accepts the offer for input 0, or gives null. That input is then not made, unless by this node.
  virtual PixelMaker take_pixels() { return nullptr; }

 protected:
  virtual std::shared_ptr<void> packed_weight(int index, const std::string& layout,
                                              FunctionRef<std::shared_ptr<void>()> make) = 0;
};

template <class T>
T* data_of(const Tensor& tensor) {
  return reinterpret_cast<T*>(tensor.data());
}

// Fails on a size that is negative or overflows.
size_t checked_bytes(const Shape& shape, aclDataType dtype);

using Prepare = void (*)(Node&);
bool register_operator(const char* name, Prepare prepare);
Prepare find_operator(std::string_view name);  // Null if there is none.
const char* operator_name(size_t index);       // Null past the last.

// The argument of an operator that is compiled for each instruction set, in ops/kernels/.
struct NodeArgs {
  Node& node;
};

}  // namespace cann::ops

// Defines and registers an operator. Its body has the parameter `node`.
#define CANN_OPERATOR(name)                                                                    \
  static void prepare_##name(::cann::ops::Node& node);                                         \
  static const bool registered_##name = ::cann::ops::register_operator(#name, prepare_##name); \
  static void prepare_##name(::cann::ops::Node& node)
