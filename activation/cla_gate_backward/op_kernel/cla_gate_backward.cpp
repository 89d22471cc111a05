#include "cla_gate_backward.h"

#include "kernels/tiles.h"
#include "simd/simd.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {
namespace {

// The heads whose gates are computed together.
constexpr int64_t kBatch = 64;
constexpr int64_t kAheadBytes = 2048;

// Stores grad * gate, and returns the dot product of grad and the attention.
template <class T>
CANN_INLINE float head_gradient(const T* grad, const T* attention, float gate, T* out, int64_t size,
                                bool streams) {
  const float sum = dot(grad, attention, size);
  for (int64_t j = 0; j < size; j += 2 * kLanes) {
    prefetch_pair(grad + j, kAheadBytes);
    prefetch_pair(attention + j, kAheadBytes);
    const Pair result = load_pair(grad + j, Full{}) * gate;
    maybe_streamed(streams, Full{}, [&](auto how) { store_pair(out + j, result, how); });
  }
  return sum;
}

// One thread's work on a branch. With s = sigmoid(logit):
// grad_attention = grad * s, and grad_logit = dot(grad, attention) * s * (1 - s).
template <class T>
class BranchGradient {
 public:
  explicit BranchGradient(const ClaGateBackwardArgs::Branch& branch)
      : size_(branch.attention.columns()),
        attention_(branch.attention),
        logits_(branch.logits, kBatch),
        grad_attention_(branch.grad_attention),
        grad_logits_(branch.grad_logits, kBatch),
        streaming_(branch.grad_attention.has_dense_rows()
                       ? kClaBranches * branch.attention.rows() * size_ * sizeof(T)
                       : 0) {}

  void start_batch(int64_t first, int64_t count) {
    const T* logits = logits_(0, first, count);
    for_each_vector(
        count, [&](int64_t i, auto lanes) { store(gates_ + i, sigmoid(load(logits + i, lanes))); });
  }

  CANN_INLINE void add_head(int64_t first, int64_t i, const T* grad) {
    T* out = grad_attention_(first + i);
    dots_[i] =
        head_gradient(grad, attention_(first + i), gates_[i], out, size_, streaming_.suits(out));
  }

  void finish_batch(int64_t first, int64_t count) {
    T* out = grad_logits_(0, first, count);
    for_each_vector(count, [&](int64_t i, auto lanes) {
      const VecF s = load(gates_ + i);
      store(out + i, load(dots_ + i, lanes) * s * (1.0f - s), lanes);
    });
  }

 private:
  int64_t size_;
  RowReader<T> attention_, logits_;
  RowWriter<T> grad_attention_, grad_logits_;
  Streaming streaming_;
  float gates_[kBatch], dots_[kBatch];
};

template <class T>
void differentiate_heads(const ClaGateBackwardArgs& args, int64_t begin, int64_t end) {
  RowReader<T> grads(args.grad);
  BranchGradient<T> branches[] = {BranchGradient<T>(args.branches[0]),
                                  BranchGradient<T>(args.branches[1])};
  for (int64_t first = begin; first < end; first += kBatch) {
    const int64_t count = at_most(end - first, kBatch);
    for (auto& branch : branches) branch.start_batch(first, count);
    for (int64_t i = 0; i < count; ++i) {
      const T* grad = grads(first + i);
      for (auto& branch : branches) branch.add_head(first, i, grad);
    }
    for (auto& branch : branches) branch.finish_batch(first, count);
  }
}

}  // namespace

void cla_gate_backward(const ClaGateBackwardArgs& args) {
  parallel_rows(args.grad.rows(), 2 * args.grad.columns(), [&](int64_t begin, int64_t end) {
    with_16_bit_type(args.grad.dtype(),
                     [&](auto type) { differentiate_heads<decltype(type)>(args, begin, end); });
  });
}

}  // namespace cann::CANN_ISA
