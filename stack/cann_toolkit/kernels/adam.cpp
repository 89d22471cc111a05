// With g = gradient + l2 * p:
//
//   m = m + (1 - beta1) * (g - m)
//   v = beta2 * v + (1 - beta2) * g * g
//   p = decay * p + step_size * m / (sqrt(v) / correction + eps)
//
// A card runs this as torch's separate operators. So 16-bit values are rounded after each of those,
// and a float16 step whose eps rounds to zero fails here as it does there.
#include "kernels/adam.h"

#include <algorithm>
#include <vector>

#include "opdev/parallel.h"
#include "simd/loop.h"

namespace cann::CANN_ISA {
namespace {

// Long enough for the CPU's prefetcher to run freely, and short enough to even out the threads.
constexpr int64_t kBlock = 1 << 16;

struct Block {
  const softNpuPrivateAdamTensor* tensor;
  int64_t start;
};

template <class T>
void update(const softNpuPrivateAdamCall& call, Block block) {
  const softNpuPrivateAdamTensor& tensor = *block.tensor;
  T* const parameters = static_cast<T*>(tensor.parameter) + block.start;
  T* const averages = static_cast<T*>(tensor.average) + block.start;
  T* const squares = static_cast<T*>(tensor.square) + block.start;
  const T* const gradients = static_cast<const T*>(tensor.gradient) + block.start;
  const float decay = call.decay;
  const float l2 = call.l2;
  // The new average is reached from the nearer of its two ends, which rounds less.
  const bool is_nearer_old = call.beta1 > 0.5;
  const float from_nearer = is_nearer_old ? 1 - call.beta1 : -call.beta1;
  const float old_in_square = call.beta2;
  const float new_in_square = 1 - call.beta2;
  const float eps = widen(narrow<T>(call.eps));
  const float step_size = tensor.stepSize;
  const float inverse_correction = 1 / tensor.correction;

  for_each_vector(std::min(kBlock, tensor.count - block.start), [=](int64_t j, auto lanes) {
    const VecF p = load(parameters + j, lanes);
    VecF g = load(gradients + j, lanes);
    if (l2 != 0) g = round_to<T>(fma(l2, p, g));
    const VecF old_m = load(averages + j, lanes);
    const VecF m = round_to<T>(fma(from_nearer, g - old_m, is_nearer_old ? old_m : g));
    const VecF old_v = round_to<T>(load(squares + j, lanes) * old_in_square);
    const VecF v = round_to<T>(fma(new_in_square * g, g, old_v));
    const VecF root = round_to<T>(round_to<T>(sqrt(v)) * inverse_correction);
    store(averages + j, m, lanes);
    store(squares + j, v, lanes);
    store(parameters + j, round_to<T>(p * decay) + step_size * m / round_to<T>(root + eps), lanes);
  });
}

}  // namespace

void adam(const softNpuPrivateAdamCall& call) {
  std::vector<Block> blocks;
  int64_t elements = 0;
  for (size_t i = 0; i < call.tensorCount; ++i) {
    const softNpuPrivateAdamTensor& tensor = call.tensors[i];
    for (int64_t start = 0; start < tensor.count; start += kBlock)
      blocks.push_back({&tensor, start});
    elements += tensor.count;
  }
  const int threads = elements < 2 * kElementsPerThread ? 1 : thread_count();
  parallel_tasks(blocks.size(), threads, [&](NextTask next) {
    for (int64_t i; (i = next()) >= 0;) {
      with_float_type(blocks[i].tensor->dtype,
                      [&](auto type) { update<decltype(type)>(call, blocks[i]); });
    }
  });
}

}  // namespace cann::CANN_ISA
