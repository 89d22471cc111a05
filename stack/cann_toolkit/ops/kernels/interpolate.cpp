// One dimension of a linear or cubic Resize.
#include <algorithm>

#include "opdev/parallel.h"
#include "opdev/scratch.h"
#include "ops/kernels/blend.h"
#include "ops/kernels/float_io.h"
#include "ops/kernels/squares.h"

namespace cann::CANN_ISA {
namespace {

template <class T>
CANN_INLINE void interpolate_row(const InterpolateArgs& args, int64_t position, const T* x,
                                 int64_t width, float* out) {
  const std::vector<Tap>& taps = args.taps[position];
  if (taps.empty()) return static_cast<void>(std::fill_n(out, width, args.outside));
  blend(x, width, taps.data(), taps.size(), width, out);
}

// Two lines of memory, to be fetched `step` bytes at a time.
struct Upcoming {
  const char *first, *last;
  int64_t step, at = 0;
};

// For a last dimension that shrinks so much that most of a line is never read. Memory would idle
// meanwhile, so it fetches what the next line is made from.
void sum_sparsely(const std::vector<std::vector<Tap>>& taps, float outside, const float* line,
                  float* out, Upcoming upcoming) {
  for (const std::vector<Tap>& each : taps) {
    __builtin_prefetch(upcoming.first + upcoming.at, 0, 2);
    __builtin_prefetch(upcoming.last + upcoming.at, 0, 2);
    upcoming.at += upcoming.step;
    VecF sum = splat(each.empty() ? outside : 0.0f);
    for (const Tap tap : each) sum = fma(line[tap.source], tap.weight, sum);
    *out++ = sum[0];
  }
}

void interpolate_rows(const InterpolateArgs& args, int64_t begin, int64_t end) {
  const int64_t inner = args.split.inner, length = args.taps.size();
  const bool direct = args.y.dtype == ACL_FLOAT && !args.inner_taps;
  const int64_t shrunk = args.inner_taps ? args.inner_taps->size() : 0;
  const Scratch<float> tile(direct ? 0 : inner + shrunk);
  with_float_type(args.x.dtype, [&](auto type) {
    const auto* x = ops::data_of<decltype(type)>(args.x);
    for (int64_t row = begin, outer = row / length, position = row % length; row < end; ++row) {
      float* out = direct ? ops::data_of<float>(args.y) + row * inner : tile.get();
      interpolate_row(args, position, x + outer * args.split.length * inner, inner, out);
      if (args.inner_taps) {
        const std::vector<Tap>& next = args.taps[std::min(position + 1, length - 1)];
        const auto line_of = [&](size_t tap) {
          const int64_t source = next.empty() ? 0 : next[tap].source;
          return reinterpret_cast<const char*>(x + (outer * args.split.length + source) * inner);
        };
        const Upcoming upcoming{line_of(0), line_of(next.size() - 1),
                                static_cast<int64_t>(inner * sizeof(type) / shrunk)};
        sum_sparsely(*args.inner_taps, args.outside, out, out + inner, upcoming);
        write_floats(out + inner, args.y, row * shrunk, shrunk);
      } else if (!direct) {
        write_floats(out, args.y, row * inner, inner);
      }
      if (++position == length) position = 0, ++outer;
    }
  });
}

// to[column * to_stride + row] = from[row * from_stride + column], where both have room for whole
// squares.
void transpose_padded(const float* from, int64_t from_stride, int64_t rows, int64_t columns,
                      float* to, int64_t to_stride) {
  for (int64_t i = 0; i < rows; i += kLanes) {
    for (int64_t j = 0; j < columns; j += kLanes) {
      transpose_square(
          kLanes, kLanes, [=](int k) { return load(from + (i + k) * from_stride + j); },
          [=](int k, VecF row) { store(to + (j + k) * to_stride + i, row); });
    }
  }
}

// Rows of a few elements would leave the lanes idle, so each lane takes a line of its own.
void interpolate_across_lines(const InterpolateArgs& args, int64_t begin, int64_t end) {
  const int64_t inner = args.split.inner, length = args.taps.size();
  const int64_t before = args.split.length * inner, after = length * inner,
                stride = round_up(std::max(before, after), kLanes);
  const Scratch<float> lines(kLanes * stride), from(kLanes * stride), to(kLanes * stride);
  std::fill_n(lines.get(), kLanes * stride, 0.0f);
  for (int64_t first = begin; first < end; first += kLanes) {
    const int64_t count = std::min<int64_t>(kLanes, end - first);
    for (int64_t i = 0; i < count; ++i) {
      float* const line = &lines[i * stride];
      const float* values = read_floats(args.x, (first + i) * before, before, line);
      if (values != line) std::copy_n(values, before, line);
    }
    transpose_padded(lines.get(), stride, kLanes, before, from.get(), kLanes);
    for (int64_t position = 0; position < length; ++position)
      interpolate_row(args, position, from.get(), inner * kLanes, &to[position * inner * kLanes]);
    transpose_padded(to.get(), kLanes, after, kLanes, lines.get(), stride);
    for (int64_t i = 0; i < count; ++i)
      write_floats(&lines[i * stride], args.y, (first + i) * after, after);
  }
}

void interpolate_sparsely(const InterpolateArgs& args, int64_t begin, int64_t end) {
  const int64_t length = args.taps.size();
  const Scratch<float> line(length);
  for (int64_t outer = begin; outer < end; ++outer) {
    const float* x = ops::data_of<float>(args.x) + outer * args.split.length;
    const char* const next = reinterpret_cast<const char*>(x + args.split.length);
    const int64_t step = args.split.length * sizeof(float) / length;
    sum_sparsely(args.taps, args.outside, x, line.get(), {next, next, step});
    write_floats(line.get(), args.y, outer * length, length);
  }
}

}  // namespace

void interpolate(const InterpolateArgs& args) {
  const int64_t outer = args.split.outer, inner = args.split.inner, length = args.taps.size();
  if (inner == 1 && args.x.dtype == ACL_FLOAT && are_sparse(args.taps, args.split.length)) {
    return parallel_rows(outer, 4 * length, [&](int64_t begin, int64_t end) {
      interpolate_sparsely(args, begin, end);
    });
  }
  if (!args.inner_taps && inner < kLanes / 2 && outer >= kLanes / 2) {
    return parallel_rows(outer, length * inner, [&](int64_t begin, int64_t end) {
      interpolate_across_lines(args, begin, end);
    });
  }
  parallel_rows(outer * length, inner + kLanes,
                [&](int64_t begin, int64_t end) { interpolate_rows(args, begin, end); });
}

}  // namespace cann::CANN_ISA
