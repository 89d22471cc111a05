// Weighted sums of rows that lie anywhere in a matrix. Only kernel files can include this.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/routing.h"
#include "simd/pair_math.h"
#include "simd/prefetch.h"
#include "simd/simd.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {

inline float weight_of_slot(const Routing& routing, int64_t slot) {
  const Matrix& probs = routing.probs;
  if (!probs) return 1.0f;
  // widen goes through memory, which takes as long as summing a tenth of a row.
  if (probs.dtype() == ACL_FLOAT) return probs.at<float>(slot);
  if (probs.dtype() == ACL_BF16) return bit_cast<float>(uint32_t{probs.at<uint16_t>(slot)} << 16);
  return from_half(Vector<uint16_t>{probs.at<uint16_t>(slot)})[0];
}

// Each thread makes its own.
template <class T>
class RowSum {
 public:
  RowSum(const Matrix& from, const Matrix& to)
      : from_(from),
        writer_(to),
        streaming_(to.has_dense_rows() ? to.rows() * to.columns() * sizeof(T) : 0) {}

  // `upcoming` is a row that will be read soon, and is fetched meanwhile: the hardware cannot guess
  // it.
  void add(int64_t row, float weight, const void* upcoming) { add(from_, row, weight, upcoming); }

  // A row of another matrix of the same type and width.
  void add(const Matrix& matrix, int64_t row, float weight, const void* upcoming) {
    terms_.push_back({&matrix, row, weight, nullptr, static_cast<const T*>(upcoming)});
    all_dense_ &= matrix.has_dense_rows();
  }

  // Writes the sum, in the order of the terms, and starts the next one.
  void store(int64_t to_row) {
    const int64_t width = from_.columns(), count = terms_.size();
    const bool dense = std::exchange(all_dense_, true);
    const int64_t step = dense ? width : kTileWidth;
    const Scratch<T> tiles(dense ? 0 : count * step);
    T* to = writer_(to_row);
    for (int64_t column = 0; column < width; column += step) {
      const int64_t length = std::min(step, width - column);
      for (int64_t k = 0; k < count; ++k) {
        Term& term = terms_[k];
        if (!dense) term.matrix->gather(term.row, column, length, &tiles[k * step]);
        term.data = dense ? &term.matrix->template at<T>(term.row) : &tiles[k * step];
      }
      sum_terms(terms_.data(), count, to + column, length, streaming_.suits(to + column));
    }
    terms_.clear();
  }

 private:
  // Strided rows are copied in pieces this long, since there may be hundreds of terms.
  static constexpr int64_t kTileWidth = 256;

  struct Term {
    const Matrix* matrix;
    int64_t row;
    float weight;
    const T *data, *upcoming;
  };

  [[gnu::noinline, gnu::flatten]] static void sum_terms(const Term* terms, int64_t count, T* to,
                                                        int64_t length, bool streams) {
    const Pair zero = splat_pair(count > 0 ? -0.0f : 0.0f);  // Adding to -0 keeps the sign of a 0.
    // Several pairs at a time, so that the loop over the terms costs little.
    constexpr int kPairs = 4, kStep = 2 * kLanes;
    int64_t done = 0;
    for (; done + kPairs * kStep <= length; done += kPairs * kStep) {
      Pair sums[kPairs];
#pragma GCC unroll 4
      for (Pair& sum : sums) sum = zero;
      for (const Term* term = terms; term < terms + count; ++term) {
#pragma GCC unroll 4
        for (int i = 0; i < kPairs; ++i)
          sums[i] = add_term(*term, done + i * kStep, Full{}, sums[i]);
      }
#pragma GCC unroll 4
      for (int i = 0; i < kPairs; ++i) {
        maybe_streamed(streams, Full{},
                       [&](auto how) { store_pair(to + done + i * kStep, sums[i], how); });
      }
    }
    for_each_pair(length - done, [&](int64_t j, auto lanes) {
      Pair sum = zero;
      for (const Term* term = terms; term < terms + count; ++term)
        sum = add_term(*term, done + j, lanes, sum);
      store_pair(to + done + j, sum, lanes);
    });
  }

  template <class Lanes>
  CANN_INLINE static Pair add_term(const Term& term, int64_t j, Lanes lanes, Pair sum) {
    prefetch_pair(term.upcoming, j * sizeof(T));
    return fma(load_pair(term.data + j, lanes), splat_pair(term.weight), sum);
  }

  const Matrix& from_;
  RowWriter<T> writer_;
  const Streaming streaming_;
  std::vector<Term> terms_;
  bool all_dense_ = true;
};

}  // namespace cann::CANN_ISA
