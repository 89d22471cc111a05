// out = 1 / (1 + exp(clamp(-(hidden . w1 + embedding . w2 + bias) / temperature, low, high)))
#include "confidence_head.h"

#include <algorithm>

#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

// One stream of reads would leave memory idle at the end of each page.
constexpr int64_t kBytesAhead = 4096;

template <class T>
CANN_INLINE float dot_fetching(const T* row, const T* weight, int64_t count) {
  return accumulate(count, [=](VecF sum, int64_t j, auto lanes) {
    if (j % kSumLanes == 0) __builtin_prefetch(row + j + kBytesAhead / sizeof(T), 0, 2);
    return fma(load(row + j, lanes), load(weight + j, lanes), sum);
  });
}

template <class T>
void score_rows(const ConfidenceHeadArgs& args, float temperature, int64_t begin, int64_t end) {
  RowReader<T> hidden(args.hidden), embedding(args.embedding), weight_reader(args.weight);
  RowReader<float> bias(args.bias, kLanes);
  RowWriter<float> out(args.out, kLanes);
  const T* const weight = args.weight.columns() > 0 ? weight_reader(0) : nullptr;
  const int64_t width = args.hidden.columns();
  const int64_t embedding_width = args.weight.columns() - width;
  for (int64_t first = begin; first < end; first += kLanes) {
    const Partial lanes{static_cast<int>(std::min<int64_t>(kLanes, end - first))};
    float dots[kLanes] = {};
    for (int i = 0; i < lanes.count; ++i) {
      if (width > 0) dots[i] = dot_fetching(hidden(first + i), weight, width);
      if (embedding_width > 0)
        dots[i] += dot_fetching(embedding(first + i), weight + width, embedding_width);
    }
    VecF logits = load(dots);
    if (args.bias) logits += load(bias(0, first, lanes.count), lanes);
    const VecF exponents = clamp(-logits / temperature, args.low, args.high);
    store(out(0, first, lanes.count), 1.0f / (1.0f + exp(exponents)), lanes);
  }
}

}  // namespace

void confidence_head(const ConfidenceHeadArgs& args) {
  const float given = args.temperature ? args.temperature.at<float>(0) : 0.0f;
  const float temperature = given == 0 ? 1.0f : given;
  parallel_rows(args.out.columns(), args.weight.columns() + 1, [&](int64_t begin, int64_t end) {
    with_16_bit_type(args.hidden.dtype(),
                     [&](auto type) { score_rows<decltype(type)>(args, temperature, begin, end); });
  });
}

}  // namespace cann::CANN_ISA
