#include "kernels/sum_exp.h"

#include "kernels/pieces.h"
#include "simd/prefetch.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

// The exponentials fill the scheduler, so loads start late unless they are asked for this early.
constexpr int64_t kAheadBytes = 4096;

template <class T>
[[gnu::noinline]] float store_and_sum_exp(const T* logits, float maximum, float* out,
                                          int64_t count) {
  return accumulate(count, [&](VecF sum, int64_t j, auto lanes) {
    const VecF value = exp(load(logits + j, lanes) - maximum);
    store(out + j, value, lanes);
    return sum + value;
  });
}

// Two elements to a lane, which widen and round without a shuffle. `count` is even.
[[gnu::noinline]] float store_and_sum_exp(const BFloat16* logits, float maximum, BFloat16* out,
                                          int64_t count) {
  return accumulate(count / 2, [&](VecF sum, int64_t j, auto lanes) {
    prefetch_pair(logits + 2 * j, kAheadBytes);
    const Pair both = load_even_odd(logits + 2 * j, doubled(lanes));
    const Pair values{exp(both.first - maximum), exp(both.second - maximum)};
    store_even_odd(out + 2 * j, values, doubled(lanes));
    return sum + (values.first + values.second);
  });
}

template <class T>
void index_logit(const SumExpArgs& args, int64_t row, float maximum) {
  // Unsigned, so that a target below the start is out of range too, and nothing overflows.
  const uint64_t offset = static_cast<uint64_t>(args.target.at<int32_t>(row)) - args.vocab_start;
  const bool here = offset < static_cast<uint64_t>(args.logits.columns());
  args.target_mask.at<int32_t>(row) = !here;
  args.target_offset.at<int32_t>(row) = here ? static_cast<int32_t>(offset) : 0;
  args.predicted.at<float>(row) = here ? widen(args.logits.at<T>(row, offset)) - maximum : 0.0f;
}

template <class T, class Out>
void sum_exp_rows(const SumExpArgs& args) {
  parallel_pieces(args.logits.rows(), args.logits.columns(), true, [&](const Pieces& pieces) {
    RowReader<T> logits(args.logits, pieces.max_length());
    RowWriter<Out> exp_logits(args.exp_logits, pieces.max_length());
    double sum = 0;
    float maximum = 0;
    pieces.for_each([&](int64_t row, int64_t j, int64_t n) {
      if (j == 0) {  // Before the row is overwritten.
        sum = 0;
        maximum = widen(args.maximum.at<T>(row));
        index_logit<T>(args, row, maximum);
      }
      sum += store_and_sum_exp(logits(row, j, n), maximum, exp_logits(row, j, n), n);
      args.sum_exp.at<float>(row) = static_cast<float>(sum);
    });
  });
}

}  // namespace

void sum_exp_and_index_logit(const SumExpArgs& args) {
  if (args.logits.dtype() == ACL_FLOAT) return sum_exp_rows<float, float>(args);
  if (args.exp_logits.dtype() == ACL_FLOAT) return sum_exp_rows<BFloat16, float>(args);
  sum_exp_rows<BFloat16, BFloat16>(args);
}

}  // namespace cann::CANN_ISA
