// Copies between strided views, a tile of two dimensions at a time.
#include <algorithm>

#include "opdev/parallel.h"
#include "ops/kernels/general.h"
#include "ops/kernels/squares.h"

namespace cann::CANN_ISA {
namespace {

struct Dimension {
  int64_t size = 1, from = 0, to = 0;  // The strides are in elements.
};

// The corner of a tile, in both views.
template <class T>
struct Corner {
  const T* from;
  T* to;
};

template <class T>
using TileCopy = void (*)(const T* from, T* to, Dimension rows, Dimension columns, Corner<T> next);

template <class T>
void copy_rows(const T* from, T* to, Dimension rows, Dimension columns, Corner<T>) {
  constexpr size_t kWorthACall = 1024;
  for (int64_t i = 0; i < rows.size; ++i, from += rows.from, to += rows.to) {
    if (columns.size * sizeof(T) >= kWorthACall) {
      std::memmove(to, from, columns.size * sizeof(T));
      continue;
    }
    for_each_step<sizeof(VecU) / sizeof(T)>(columns.size, [=](int64_t j, auto lanes) {
      store_raw(to + j, load_raw<VecU>(from + j, lanes), lanes);
    });
  }
}

template <class T>
void fill_rows(const T* from, T* to, Dimension rows, Dimension columns, Corner<T>) {
  constexpr int kCount = sizeof(VecU) / sizeof(T);
  for (int64_t i = 0; i < rows.size; ++i, from += rows.from, to += rows.to) {
    const auto value = *from + Vector<T, kCount>{};
    for_each_step<kCount>(columns.size,
                          [=](int64_t j, auto lanes) { store_raw(to + j, value, lanes); });
  }
}

template <class T>
void copy_one_by_one(const T* from, T* to, Dimension rows, Dimension columns, Corner<T>) {
  if (columns.size < std::min<int64_t>(rows.size, 8)) std::swap(rows, columns);
  for (int64_t i = 0; i < rows.size; ++i, from += rows.from, to += rows.to) {
#pragma GCC unroll 4
    for (int64_t j = 0; j < columns.size; ++j) to[j * columns.to] = from[j * columns.from];
  }
}

// The source runs along the rows' dimension, and the target along the columns'. Those are too many
// streams for the hardware to follow, so each access fetches its like in the next tile.
template <class T>
void copy_transposed(const T* from, T* to, Dimension rows, Dimension columns, Corner<T> next) {
  const auto square = [=](int64_t i, int64_t j, auto down, auto across) CANN_INLINE_LAMBDA {
    transpose_square(
        count_of(across), count_of(down),
        [=](int k) CANN_INLINE_LAMBDA {
          __builtin_prefetch(next.from + (j + k) * columns.from + i, 0, 2);
          const auto raw = load_raw<Vector<T>>(from + (j + k) * columns.from + i, down);
          if constexpr (sizeof(T) == 4) {
            return raw;
          } else {
            return extend(raw);
          }
        },
        [=](int k, VecU row) CANN_INLINE_LAMBDA {
          __builtin_prefetch(next.to + (i + k) * rows.to + j, 0, 2);
          T* const at = to + (i + k) * rows.to + j;
          if constexpr (sizeof(T) == 1) store_raw(at, pack_8(row), across);
          if constexpr (sizeof(T) == 2) store_raw(at, pack_16(row), across);
          if constexpr (sizeof(T) == 4) store_raw(at, row, across);
        });
  };
  for (int64_t i = 0; i < rows.size; i += kLanes) {
    for (int64_t j = 0; j < columns.size; j += kLanes) {
      const Partial down{static_cast<int>(std::min<int64_t>(kLanes, rows.size - i))},
          across{static_cast<int>(std::min<int64_t>(kLanes, columns.size - j))};
      down.count + across.count == 2 * kLanes ? square(i, j, Full{}, Full{})
                                              : square(i, j, down, across);
    }
  }
}

// The same for bytes, in squares of whole vectors. Four source lines make one line of words.
void copy_transposed_bytes(const uint8_t* from, uint8_t* to, Dimension rows, Dimension columns,
                           Corner<uint8_t> next) {
  constexpr int kSide = sizeof(VecU);
  if (rows.size % kSide != 0 || columns.size % kSide != 0) {
    return copy_transposed(from, to, rows, columns, next);
  }
  for (int64_t i = 0; i < rows.size; i += kSide) {
    for (int64_t j = 0; j < columns.size; j += kSide) {
      VecU words[kLanes][4];
      for (int line = 0; line < kSide; line += 4) {
#pragma GCC unroll 4
        for (int k = 0; k < 4; ++k) {
          const int64_t at = (j + line + k) * columns.from + i;
          __builtin_prefetch(next.from + at, 0, 2);
          words[line / 4][k] = load_raw<VecU>(from + at);
        }
        transpose_bytes(words[line / 4]);
      }
      for (int byte = 0; byte < 4; ++byte) {
        const auto read = [&](int k) CANN_INLINE_LAMBDA { return words[k][byte]; };
        transpose_square(kLanes, kLanes, read, [=](int k, VecU row) CANN_INLINE_LAMBDA {
          const int64_t at = (i + 4 * k + byte) * rows.to + j;
          __builtin_prefetch(next.to + at, 0, 2);
          store_raw(to + at, row);
        });
      }
    }
  }
}

// Vector kPart of three planes that are interleaved. The first step takes two planes' lanes, and
// the second adds the third's.
template <int kPart, bool kAddsThird>
struct OfThreePlanes {
  static constexpr int at(int i) {
    const int pixel = (kPart * kLanes + i) / 3;
    const int plane = (kPart * kLanes + i) % 3;
    if (kAddsThird) return plane == 2 ? kLanes + pixel : i;
    return plane == 1 ? kLanes + pixel : pixel;
  }
};

template <int kPart>
CANN_INLINE VecU interleaved(VecU first, VecU second, VecU third) {
  return shuffle<OfThreePlanes<kPart, true>>(shuffle<OfThreePlanes<kPart, false>>(first, second),
                                             third);
}

// The planes of a colour image, to its pixels.
template <class T>
void interleave_three(const T* from, T* to, Dimension rows, Dimension columns, Corner<T>) {
  for_each_vector(rows.size, [=](int64_t i, auto lanes) {
    const VecU first = load_raw<VecU>(from + i, lanes);
    const VecU second = load_raw<VecU>(from + columns.from + i, lanes);
    const VecU third = load_raw<VecU>(from + 2 * columns.from + i, lanes);
    const VecU pixels[] = {interleaved<0>(first, second, third),
                           interleaved<1>(first, second, third),
                           interleaved<2>(first, second, third)};
    std::memcpy(to + 3 * i, pixels, 3 * count_of(lanes) * sizeof(T));
  });
}

// The dimensions, innermost first, merged where both views allow. There are at least two.
int merged_dimensions(const CopyArgs& args, Dimension* dims) {
  int count = 0;
  for (int i = args.from.rank(); i-- > 0;) {
    const Dimension next{args.from.shape[i], args.from.strides[i], args.to.strides[i]};
    if (next.size == 1) continue;
    Dimension* const last = count > 0 ? &dims[count - 1] : nullptr;
    if (last && next.from == last->size * last->from && next.to == last->size * last->to) {
      last->size *= next.size;
    } else {
      dims[count++] = next;
    }
  }
  return std::max(count, 2);
}

template <class T>
void copy_as(const CopyArgs& args) {
  constexpr int64_t kTile = 4096;  // Both sides of a tile stay in the first-level cache.
  Dimension dims[Shape::kCapacity];
  const int rank = merged_dimensions(args, dims);
  const Dimension &columns = dims[0], &rows = dims[1];
  TileCopy<T> copy = copy_one_by_one<T>;
  int64_t width = std::min(columns.size, kTile);
  if (columns.to == 1 && (columns.from == 0 || columns.from == 1)) {
    if (columns.size > 2) copy = columns.from == 0 ? fill_rows<T> : copy_rows<T>;
  } else if (auto dense = std::find_if(dims + 1, dims + rank, [](auto d) { return d.from == 1; });
             dense != dims + rank) {
    std::swap(dims[1], *dense);
    width = std::min(columns.size, kTile / std::min<int64_t>(rows.size, 64) / 16 * 16);
    [[maybe_unused]] const bool fills_squares =
        columns.to == 1 && std::min(rows.size, columns.size) >= 4;
    if constexpr (sizeof(T) == 1) {
      if (fills_squares) copy = copy_transposed_bytes;
    } else if constexpr (sizeof(T) <= 4) {
      if (fills_squares) copy = copy_transposed<T>;
    }
    if constexpr (sizeof(T) == 4) {
      if (columns.to == 1 && columns.size == 3 && rows.to == 3) copy = interleave_three<T>;
    }
  }
  const int64_t height =
      std::min(rows.size, width <= 256 ? kTile / width / 16 * 16 : kTile / width);
  const int64_t across = ceil_div(columns.size, width), down = ceil_div(rows.size, height);
  const int64_t planes = args.from.numel() / columns.size / rows.size;
  const auto corner_of = [&](int64_t task) {
    const int64_t column = task % across * width;
    const int64_t row = task / across % down * height;
    Corner<T> corner{ops::data_of<T>(args.from) + row * rows.from + column * columns.from,
                     ops::data_of<T>(args.to) + row * rows.to + column * columns.to};
    for (int64_t dim = 2, rest = task / across / down; rest > 0; rest /= dims[dim++].size) {
      corner.from += rest % dims[dim].size * dims[dim].from;
      corner.to += rest % dims[dim].size * dims[dim].to;
    }
    return corner;
  };
  parallel_rows(planes * down * across, width * height, [&](int64_t begin, int64_t end) {
    Corner<T> corner = corner_of(begin);
    for (int64_t task = begin; task < end; ++task) {
      const Corner<T> next = task + 1 < end ? corner_of(task + 1) : corner;
      const int64_t column = task % across * width;
      const int64_t row = task / across % down * height;
      copy(corner.from, corner.to, {std::min(height, rows.size - row), rows.from, rows.to},
           {std::min(width, columns.size - column), columns.from, columns.to}, next);
      corner = next;
    }
  });
}

}  // namespace

void copy_strided_view(const CopyArgs& args) {
  if (args.from.numel() == 0) return;
  ops::with_same_size_type(args.from, [&](auto type) { copy_as<decltype(type)>(args); });
}

}  // namespace cann::CANN_ISA
