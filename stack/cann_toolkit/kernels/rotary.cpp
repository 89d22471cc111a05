#include "kernels/rotary.h"

#include "kernels/rotary_heads.h"
#include "kernels/runs.h"
#include "opdev/parallel.h"
#include "simd/pair_math.h"
#include "simd/prefetch.h"
#include "simd/simd.h"
#include "simd/stream.h"

namespace cann::CANN_ISA {
namespace {

// The rows of a run stay in the first-level cache between the two loops of the backward pass.
constexpr int64_t kGradRunRows = 32;

constexpr int64_t kBytesAhead = 2048;  // As in kernels/gated.h.

// Heads of up to 256 features.
constexpr int64_t kMostSharedCouples = 128;

// 2 * kLanes couples: each element of `a` turns with that of `b`.
struct Couples {
  Pair a, b;
};

// Where the couples from j on lie in a row of `count` couples.
struct InHalves {
  int64_t count;

  template <class T, class Lanes>
  CANN_INLINE Couples load(const T* row, int64_t j, Lanes lanes) const {
    return {load_pair(row + j, lanes), load_pair(row + count + j, lanes)};
  }
  template <class T, class Lanes>
  CANN_INLINE void store(T* row, int64_t j, Couples value, Lanes lanes) const {
    store_pair(row + j, value.a, lanes), store_pair(row + count + j, value.b, lanes);
  }
};

// InHalves may shuffle the couples among the lanes. This keeps their order, as AsNeighbours does.
struct InOrderedHalves {
  int64_t count;

  template <class T, class Lanes>
  CANN_INLINE Couples load(const T* row, int64_t j, Lanes lanes) const {
    return {load_consecutive(row + j, lanes), load_consecutive(row + count + j, lanes)};
  }
  template <class T, class Lanes>
  CANN_INLINE void store(T* row, int64_t j, Couples value, Lanes lanes) const {
    store_consecutive(row + j, value.a, lanes);
    store_consecutive(row + count + j, value.b, lanes);
  }
};

struct AsNeighbours {
  int64_t count;

  template <class T, class Lanes>
  CANN_INLINE Couples load(const T* row, int64_t j, Lanes lanes) const {
    const Pair low = load_even_odd(row + 2 * j, part(lanes, 0));
    const Pair high = load_even_odd(row + 2 * (j + kLanes), part(lanes, kLanes));
    return {{low.first, high.first}, {low.second, high.second}};
  }
  template <class T, class Lanes>
  CANN_INLINE void store(T* row, int64_t j, Couples value, Lanes lanes) const {
    store_even_odd(row + 2 * j, {value.a.first, value.b.first}, part(lanes, 0));
    store_even_odd(row + 2 * (j + kLanes), {value.a.second, value.b.second}, part(lanes, kLanes));
  }
  template <class Lanes>
  CANN_INLINE static Lanes part(Lanes lanes, int skip) {
    return doubled(part_of(lanes, skip, kLanes));
  }
  CANN_INLINE static Streamed part(Streamed, int) { return {}; }
};

// Where the couples lie in the rows that a kernel reads, in the tables, and in those that it
// writes.
template <class Source, class Table = Source, class Target = Source>
struct Layouts {
  explicit Layouts(int64_t count) : count(count), source{count}, table{count}, target{count} {}

  int64_t count;
  Source source;
  Table table;
  Target target;
};

template <class T, class Layout>
[[gnu::noinline, gnu::flatten]] void turn_rows(Run<const T> x, Run<const T> cos, Run<const T> sin,
                                               Run<T> y, int64_t rows, Layout layout,
                                               bool transposed, bool streams) {
  struct Factors {
    Couples own, cross;
  };
  const auto factors_of = [&](int64_t t, int64_t j, auto lanes) {
    const Couples s = layout.table.load(sin[t], j, lanes);
    return Factors{layout.table.load(cos[t], j, lanes),
                   transposed ? Couples{s.b, -s.a} : Couples{-s.a, s.b}};
  };
  const auto turn_with = [&](auto factors) {
    for (int64_t t = 0; t < rows; ++t) {
      // Without the attributes, GCC 9 refuses to inline what these lambdas call.
      for_each_pair(layout.count, [&](int64_t j, auto lanes) CANN_INLINE_LAMBDA {
        prefetch_pair(x[t] + 2 * j, kBytesAhead);
        prefetch_pair(x[t] + 2 * (j + kLanes), kBytesAhead);
        const auto [a, b] = layout.source.load(x[t], j, lanes);
        const Factors& f = factors(t, j, lanes);
        const Couples turned{fma(b, f.cross.a, a * f.own.a), fma(a, f.cross.b, b * f.own.b)};
        maybe_streamed(streams, lanes, [&](auto how) CANN_INLINE_LAMBDA {
          layout.target.store(y[t], j, turned, how);
        });
      });
    }
  };
  if (rows == 1 || cos.stride != 0 || sin.stride != 0 || layout.count > kMostSharedCouples)
    return turn_with(factors_of);
  // The heads of a token share a row of each table, which is then widened once.
  constexpr uint64_t kStep = 2 * kLanes;
  Factors shared[kMostSharedCouples / kStep];
  for_each_pair(layout.count,
                [&](int64_t j, auto lanes) { shared[j / kStep] = factors_of(0, j, lanes); });
  turn_with([&](int64_t, int64_t j, auto) -> const Factors& { return shared[j / kStep]; });
}

// The float32 sums for one row of each table, at one step of the loop over it.
struct TableSums {
  Couples cos, sin;
};

template <class T, class Layout>
[[gnu::noinline, gnu::flatten]] void add_table_grads(Run<const T> grad_y, Run<const T> x,
                                                     int64_t rows, Layout layout, TableSums* sums) {
  for_each_pair(layout.count, [&](int64_t j, auto lanes) {
    TableSums sum = *sums;
    for (int64_t t = 0; t < rows; ++t) {
      // This loop runs down the columns, so it fetches the next run, which the hardware would not.
      for (const Run<const T>& run : {grad_y, x}) {
        const int64_t next_run = rows * run.stride * sizeof(T);
        prefetch_pair(run[t] + 2 * j, next_run), prefetch_pair(run[t] + 2 * (j + kLanes), next_run);
      }
      const Couples dy = layout.source.load(grad_y[t], j, lanes);
      const Couples v = layout.target.load(x[t], j, lanes);
      sum.cos = {fma(dy.a, v.a, sum.cos.a), fma(dy.b, v.b, sum.cos.b)};
      sum.sin = {fma(dy.a, -v.b, sum.sin.a), fma(dy.b, v.a, sum.sin.b)};
    }
    *sums++ = sum;
  });
}

template <class T>
bool can_stream(const Streaming& streaming, Run<T> y, int64_t couples) {
  return streaming.suits(y[0]) && streaming.suits(y[1]) && streaming.suits(y[0] + couples);
}

// A result that replaces its input is in the cache already.
int64_t bytes_to_stream(const RotaryArgs& args) {
  if (!args.y.has_dense_rows() || args.y.address(0, 0) == args.x.address(0, 0)) return 0;
  return args.y.rows() * args.y.columns() * args.y.element_size();
}

template <class T, class Layout>
class Turner {
 public:
  Turner(const RotaryArgs& args, Layout layout)
      : args_(args), layout_(layout), x_(args.x), cos_(args.cos), sin_(args.sin), y_(args.y) {}

  // Turns at most `most` rows from `row` on. Returns how many, and those rows of x.
  std::pair<int64_t, Run<const T>> operator()(int64_t row, int64_t most) {
    const int64_t rows = run_length(row, most, args_.x, args_.cos, args_.sin, args_.y);
    const Run<const T> x = x_(row);
    const Run<T> y = y_(row);
    const bool streams = can_stream(streaming_, y, layout_.count);
    turn_rows(x, cos_(row), sin_(row), y, rows, layout_, args_.transposed, streams);
    return {rows, x};
  }

 private:
  const RotaryArgs& args_;
  Layout layout_;
  Runs<RowReader<T>> x_, cos_, sin_;
  Runs<RowWriter<T>> y_;
  const Streaming streaming_{bytes_to_stream(args_)};
};

template <class F>
void with_type_and_layout(aclDataType dtype, int64_t width, Pairing pairing, bool transposed,
                          F body) {
  const int64_t couples = width / 2;
  with_float_type(dtype, [&](auto type) {
    if (pairing == Pairing::kHalves) return body(type, Layouts<InHalves>(couples));
    if (pairing == Pairing::kNeighbours) return body(type, Layouts<AsNeighbours>(couples));
    using Halves = InOrderedHalves;
    if (transposed) return body(type, Layouts<Halves, Halves, AsNeighbours>(couples));
    body(type, Layouts<AsNeighbours, Halves, Halves>(couples));
  });
}

template <class F>
void with_type_and_layout(const RotaryArgs& args, F body) {
  with_type_and_layout(args.x.dtype(), args.x.columns(), args.pairing, args.transposed, body);
}

template <class T, class Layout>
void table_grad_rows(const RotaryGradArgs& args, Layout layout, int64_t begin, int64_t end) {
  Turner<T, Layout> turn(args, layout);
  Runs<RowReader<T>> forward_x(args.forward_x);
  RowWriter<T> grad_cos(args.grad_cos), grad_sin(args.grad_sin);
  const int64_t steps = ceil_div(layout.count, 2 * kLanes);
  const Scratch<TableSums> sums(steps);
  for (int64_t table_row = begin; table_row < end; ++table_row) {
    std::fill_n(sums.get(), steps, TableSums{});
    const int64_t last = (table_row + 1) * args.repeats;
    for (int64_t row = table_row * args.repeats; row < last;) {
      const int64_t most = run_length(row, std::min(last - row, kGradRunRows), args.forward_x);
      const auto [rows, grad_y] = turn(row, most);
      add_table_grads(grad_y, forward_x(row), rows, layout, sums.get());
      row += rows;
    }
    T *cos_row = grad_cos(table_row), *sin_row = grad_sin(table_row);
    for_each_pair(layout.count, [&](int64_t j, auto lanes) {
      layout.table.store(cos_row, j, sums[j / (2 * kLanes)].cos, lanes);
      layout.table.store(sin_row, j, sums[j / (2 * kLanes)].sin, lanes);
    });
  }
}

}  // namespace

void turn_heads(const Heads& heads, const void* x, const void* cos, const void* sin, void* y,
                const Streaming& streaming) {
  with_type_and_layout(heads.dtype, heads.width, heads.pairing, false, [&](auto type, auto layout) {
    using T = decltype(type);
    const auto run = [](const void* first, int64_t stride) {
      return Run<const T>{static_cast<const T*>(first), stride};
    };
    const Run<T> to{static_cast<T*>(y), heads.stride};
    turn_rows(run(x, heads.stride), run(cos, 0), run(sin, 0), to, heads.count, layout, false,
              can_stream(streaming, to, layout.count));
  });
}

void rotary(const RotaryArgs& args) {
  with_type_and_layout(args, [&](auto type, auto layout) {
    parallel_rows(args.x.rows(), args.x.columns(), [&](int64_t row, int64_t end) {
      Turner<decltype(type), decltype(layout)> turn(args, layout);
      while (row < end) row += turn(row, end - row).first;
    });
  });
}

void rotary_with_table_grads(const RotaryGradArgs& args) {
  const int64_t work = std::max<int64_t>(args.repeats, 1) * args.x.columns();
  with_type_and_layout(args, [&](auto type, auto layout) {
    parallel_rows(args.grad_cos.rows(), work, [&](int64_t begin, int64_t end) {
      table_grad_rows<decltype(type)>(args, layout, begin, end);
    });
  });
}

}  // namespace cann::CANN_ISA
