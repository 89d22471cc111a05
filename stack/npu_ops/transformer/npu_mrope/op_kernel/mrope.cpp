#include "mrope.h"

#include "kernels/indices.h"
#include "kernels/rotary_heads.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

// A token's cosines and sines, with each at both places of its pair. Each thread makes its own.
template <class T>
class Tables {
 public:
  explicit Tables(const MropeArgs& args)
      : args_(args),
        pairs_(args.cache.columns() / 2),
        cache_(args.cache),
        chosen_(2 * pairs_),
        tables_(4 * pairs_) {}

  void look_up(int64_t token) {
    const T* angles = cached(0, token);
    if (!args_.row_of_pair.empty()) {
      std::copy_n(angles, 2 * pairs_, chosen_.get());
      for (int32_t row = 1; row < args_.positions.rows(); ++row) choose(row, cached(row, token));
      angles = chosen_.get();
    }
    repeat(angles, cos());
    repeat(angles + pairs_, sin());
  }

  T* cos() const { return tables_.get(); }
  T* sin() const { return tables_.get() + 2 * pairs_; }

 private:
  const T* cached(int64_t row, int64_t token) {
    return cache_(
        index_within(index_at(args_.positions, row, token), 0, args_.cache.rows(), "positions"));
  }

  void choose(int32_t row, const T* angles) {
    for_each_vector(pairs_, [&](int64_t j, auto lanes) {
      const VecI is_own = load_raw<VecI>(&args_.row_of_pair[j], lanes) == row;
      for (const int64_t at : {j, pairs_ + j}) {
        store(&chosen_[at], is_own ? load(angles + at, lanes) : load(&chosen_[at], lanes), lanes);
      }
    });
  }

  void repeat(const T* values, T* table) const {
    if (args_.pairing == Pairing::kHalves) {
      std::copy_n(values, pairs_, table);
      std::copy_n(values, pairs_, table + pairs_);
      return;
    }
    for_each_vector(pairs_, [&](int64_t j, auto lanes) {
      const VecF value = load(values + j, lanes);
      store_even_odd(table + 2 * j, {value, value}, doubled(lanes));
    });
  }

  const MropeArgs& args_;
  const int64_t pairs_;
  RowReader<T> cache_;
  Scratch<T> chosen_, tables_;
};

template <class T>
class ProjectionTurner {
 public:
  ProjectionTurner(const MropeArgs& args, const MropeArgs::Projection& rows)
      : heads_{rows.x.dtype(), args.pairing, rows.x.columns() / args.head_size,
               args.cache.columns(), args.head_size},
        x_(rows.x),
        y_(rows.y),
        streaming_(rows.y.has_dense_rows() ? rows.y.rows() * rows.y.columns() * sizeof(T) : 0) {}

  void operator()(int64_t token, const Tables<T>& tables) {
    if (heads_.count == 0) return;
    const T* x = x_(token);
    T* y = y_(token);
    turn_heads(heads_, x, tables.cos(), tables.sin(), y, streaming_);
    const int64_t unturned = heads_.stride - heads_.width;
    for (int64_t head = 0; unturned > 0 && head < heads_.count; ++head) {
      const int64_t first = head * heads_.stride + heads_.width;
      std::copy_n(x + first, unturned, y + first);
    }
  }

 private:
  const Heads heads_;
  RowReader<T> x_;
  RowWriter<T> y_;
  const Streaming streaming_;
};

}  // namespace

void mrope(const MropeArgs& args) {
  const int64_t width = args.query.x.columns() + args.key.x.columns();
  with_float_type(args.cache.dtype(), [&](auto type) {
    using T = decltype(type);
    parallel_rows(args.query.x.rows(), width, [&](int64_t begin, int64_t end) {
      Tables<T> tables(args);
      ProjectionTurner<T> turn_query(args, args.query), turn_key(args, args.key);
      for (int64_t token = begin; token < end; ++token) {
        tables.look_up(token);
        turn_query(token, tables);
        turn_key(token, tables);
      }
    });
  });
}

}  // namespace cann::CANN_ISA
