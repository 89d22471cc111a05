#include "cube/pack.h"

#include <algorithm>

#include "cube/words.h"
#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA::cube {
namespace {

constexpr int64_t kCacheLine = 64;

// A block takes a short stretch of each line, too short for the hardware to see a pattern in. So
// packing fetches this many lines ahead, or none for a long stretch.
constexpr int64_t lines_ahead(int64_t bytes) {
  constexpr int64_t kBytesAhead = 2048;
  return bytes > kBytesAhead / 2 ? 0 : kBytesAhead / std::max(bytes, 4 * kCacheLine);
}

// Elements as they stand in a word, one in the low bits of each lane.
template <int kPerWord, class T, class Lanes>
CANN_INLINE VecU load_codes(const T* from, Lanes lanes) {
  if constexpr (kPerWord == 1) {
    return bits_of(load(from, lanes));
  } else if constexpr (kPerWord == 4) {
    return extend(load_raw<Vector<uint8_t>>(from, lanes));
  } else if constexpr (std::is_same_v<T, int8_t>) {
    return (VecU)extend(load_raw<Vector<int8_t>>(from, lanes)) & 0xFFFF;
  } else {
    return extend(load_raw<Vector<uint16_t>>(from, lanes));
  }
}

// A line along the depth becomes consecutive words; the last is padded with zeros.
template <int kPerWord, class T>
void words_of_line(const void* line, int64_t count, Word* to) {
  const T* from = static_cast<const T*>(line);
  if constexpr (sizeof(T) * kPerWord == sizeof(Word)) {
    for_each_step<kLanes * kPerWord>(count, [&](int64_t k, auto lanes) {
      store_raw(to + k / kPerWord, load_raw<VecU>(from + k, lanes));
    });
  } else if constexpr (kPerWord == 2 && std::is_same_v<T, float>) {
    for_each_pair(count, [&](int64_t k, auto lanes) {
      store_raw(to + k / 2, bfloat16_words(load_consecutive(from + k, lanes)));
    });
  } else {
    for_each_vector(count, [&](int64_t k, auto lanes) {
      const VecU codes = load_codes<kPerWord>(from + k, lanes);
      if constexpr (kPerWord == 1) store_raw(to + k, codes);
      if constexpr (kPerWord == 2) store_raw(to + k / 2, pack_16(codes));
    });
  }
}

// kPerWord lines across the depth become one word for each column.
template <int kPerWord, class T>
void words_across_lines(const void* const* lines, int64_t count, Word flip, Word* to,
                        int64_t panel_stride) {
  const T* from[kPerWord];
  for (int i = 0; i < kPerWord; ++i) from[i] = static_cast<const T*>(lines[i]);
  for_each_vector(count, [&](uint64_t j, auto lanes) {
    VecU words{};
    if constexpr (kPerWord == 2 && std::is_same_v<T, float>) {
      words = bfloat16_words(load(from[0] + j, lanes), load(from[1] + j, lanes));
    } else {
#pragma GCC unroll 4
      for (int i = 0; i < kPerWord; ++i) {
        words |= load_codes<kPerWord>(from[i] + j, lanes) << (32 / kPerWord * i);
      }
    }
    store_raw(to + j / kPanelWidth * panel_stride + j % kPanelWidth,
              kPerWord == 4 ? words ^ flip : words);
  });
}

// The same for `words` words of the depth, from lines that lie `line_bytes` apart.
template <int kPerWord, class T>
[[gnu::flatten]] void words_across_matrix(const char* first, int64_t line_bytes, int64_t words,
                                          int64_t count, Word flip, Word* to, int64_t stride,
                                          int64_t panel_stride) {
  const int64_t bytes = count * sizeof(T);
  const int64_t ahead = lines_ahead(bytes) * line_bytes;
  for (; words > 0; --words, to += stride) {
    const void* lines[kPerWord];
    for (int i = 0; i < kPerWord; ++i, first += line_bytes) {
      lines[i] = first;
      for (int64_t at = 0; ahead != 0 && at < bytes; at += kCacheLine) {
        __builtin_prefetch(first + ahead + at, 0, 2);
      }
    }
    words_across_lines<kPerWord, T>(lines, count, flip, to, panel_stride);
  }
}

struct Converters {
  decltype(&words_of_line<1, float>) along;
  decltype(&words_across_lines<1, float>) across;
  decltype(&words_across_matrix<1, float>) across_matrix;
};

template <int kPerWord, class T>
constexpr Converters kConverters{words_of_line<kPerWord, T>, words_across_lines<kPerWord, T>,
                                 words_across_matrix<kPerWord, T>};

Converters converters_for(Engine engine, aclDataType dtype) {
  if (elements_per_word(engine) == 4) return kConverters<4, int8_t>;
  if (engine == Engine::kInt16x2) return kConverters<2, int8_t>;
  if (engine == Engine::kBFloat16x2) {
    return dtype == ACL_BF16 ? kConverters<2, BFloat16> : kConverters<2, float>;
  }
  if (dtype == ACL_FLOAT) return kConverters<1, float>;
  return dtype == ACL_BF16 ? kConverters<1, BFloat16> : kConverters<1, Half>;
}

class LineFetcher {
 public:
  LineFetcher(const Operand& operand, Span stretch)
      : source_(operand.source()), start_(stretch.start) {
    if (source_ == nullptr || !source_->has_dense_rows()) return;
    const int64_t bytes = stretch.count * source_->element_size();
    if (bytes == 0 || lines_ahead(bytes) == 0 || bytes == source_->row_axis().stride()) return;
    bytes_ = bytes, lines_ahead_ = lines_ahead(bytes);
  }

  void fetch_after(int64_t line) const {
    if (bytes_ == 0 || line + lines_ahead_ >= source_->rows()) return;
    const char* from = source_->address(line + lines_ahead_, start_);
    for (int64_t at = 0; at < bytes_; at += kCacheLine) __builtin_prefetch(from + at, 0, 2);
  }

 private:
  const Matrix* source_;
  int64_t start_, bytes_ = 0, lines_ahead_ = 0;
};

// With Operand::copy_lines, if the operand has it.
bool pack_together(Engine engine, const Operand& operand, Span outer, Span depth, Word* to,
                   int64_t stride) {
  const int per_word = elements_per_word(engine);
  const int64_t size = cann::bits_of(operand.dtype) / 8;
  if (size * per_word == sizeof(Word)) {
    // The elements of a last word that lie beyond the depth are zeros.
    for (int64_t i = 0; depth.count % per_word != 0 && i < outer.count; ++i) {
      to[i * stride + depth.count / per_word] = 0;
    }
    return operand.copy_lines(outer, depth, to, stride * sizeof(Word));
  }
  constexpr int64_t kLines = 12;  // They are converted while in the first-level cache.
  const auto convert = converters_for(engine, operand.dtype).along;
  const int64_t row_bytes = round_up(depth.count * size, sizeof(VecU));
  const Scratch<char> lines(kLines * row_bytes);
  for (int64_t first = 0; first < outer.count; first += kLines) {
    const Span some{outer.start + first, std::min(kLines, outer.count - first)};
    if (!operand.copy_lines(some, depth, lines.get(), row_bytes)) return false;
    for (int64_t i = 0; i < some.count; ++i) {
      convert(&lines[i * row_bytes], depth.count, to + (first + i) * stride);
    }
  }
  return true;
}

void pack_along(Engine engine, const Operand& operand, Span outer, Span depth, Word* to,
                int64_t stride) {
  const bool is_made = operand.line_bytes() < 0 && operand.source() == nullptr;
  if (is_made && pack_together(engine, operand, outer, depth, to, stride)) return;
  const auto convert = converters_for(engine, operand.dtype).along;
  const bool lines_are_words = engine == Engine::kFloat32 && operand.dtype == ACL_FLOAT;
  const Scratch<float> tile(operand.line_bytes() < 0 && !lines_are_words ? depth.count : 0);
  const LineFetcher fetcher(operand, depth);
  for (int64_t i = 0; i < outer.count; ++i, to += stride) {
    fetcher.fetch_after(outer.start + i);
    void* room = lines_are_words ? static_cast<void*>(to) : tile.get();
    const void* line = operand.line(outer.start + i, depth.start, depth.count, room);
    if (line != to) convert(line, depth.count, to);
  }
}

void pack_across(Engine engine, const Operand& operand, Span outer, Span depth, Word flip, Word* to,
                 int64_t stride, int64_t panel_stride) {
  const Converters converters = converters_for(engine, operand.dtype);
  const int per_word = elements_per_word(engine);
  int64_t k = 0;
  if (const int64_t words = depth.count / per_word; operand.line_bytes() >= 0 && words > 0) {
    const void* const first = operand.line(depth.start, outer.start, outer.count, nullptr);
    converters.across_matrix(static_cast<const char*>(first), operand.line_bytes(), words,
                             outer.count, flip, to, stride, panel_stride);
    k = words * per_word;
    to += words * stride;
  }
  if (k == depth.count) return;
  const int64_t tile_size = round_up(outer.count, kLanes);
  const Scratch<float> tiles(per_word * tile_size);
  const LineFetcher fetcher(operand, outer);
  for (; k < depth.count; k += per_word, to += stride) {
    const void* lines[4];
    for (int i = 0; i < per_word; ++i) {
      fetcher.fetch_after(depth.start + k + i);
      float* tile = &tiles[i * tile_size];
      lines[i] = k + i < depth.count
                     ? operand.line(depth.start + k + i, outer.start, outer.count, tile)
                     : std::memset(tile, 0, tile_size * sizeof(float));
    }
    converters.across(lines, outer.count, flip, to, panel_stride);
  }
}

// Transposes `rows` rows of `columns` words, at most kLanes of each, to `columns` whole vectors.
CANN_INLINE void transpose_block(const char* from, int64_t row_bytes, int rows, int columns,
                                 Word flip, Word* to, int64_t stride) {
  VecU block[kLanes];
  if (rows == kLanes && columns == kLanes) {
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) block[i] = load_raw<VecU>(from + i * row_bytes);
    transpose(block);
#pragma GCC unroll 16
    for (int i = 0; i < kLanes; ++i) store_raw(to + i * stride, block[i] ^ flip);
    return;
  }
  VecU edge[kLanes] = {};
  for (int i = 0; i < rows; ++i) {
    edge[i] = load_raw<VecU>(from + i * row_bytes, Partial{columns * int{sizeof(Word)}});
  }
  transpose(edge);
  for (int i = 0; i < columns; ++i) store_raw(to + i * stride, edge[i] ^ flip);
}

bool is_packed_already(Engine engine, const Operand& operand, Span depth) {
  const int per_word = elements_per_word(engine);
  return operand.along_depth && operand.line_bytes() >= 0 && depth.count % per_word == 0 &&
         cann::bits_of(operand.dtype) * per_word == 32;
}

int lanes_left(int64_t total, int64_t done) { return std::min<int64_t>(kLanes, total - done); }

}  // namespace

void pack_rows(Engine engine, const Operand& operand, Span outer, Span depth, Word* to,
               int64_t stride) {
  if (operand.along_depth) return pack_along(engine, operand, outer, depth, to, stride);
  const int64_t width = round_up(outer.count, kLanes), per_word = elements_per_word(engine);
  const Scratch<Word> band(kLanes * width);
  for (int64_t k = 0, words = words_in(engine, depth.count); k < words; k += kLanes) {
    const int64_t done = k * per_word;
    const Span part{depth.start + done, std::min(kLanes * per_word, depth.count - done)};
    pack_across(engine, operand, outer, part, 0, band.get(), width, kPanelWidth);
    for (int64_t i = 0; i < outer.count; i += kLanes) {
      transpose_block(reinterpret_cast<const char*>(&band[i]), width * sizeof(Word),
                      lanes_left(words, k), lanes_left(outer.count, i), 0, to + i * stride + k,
                      stride);
    }
  }
}

void pack_columns(Engine engine, const Operand& operand, Span outer, Span depth, Word* to,
                  int64_t stride, int64_t panel_stride) {
  const Word flip = engine == Engine::kInt8x4 ? 0x80808080 : 0;
  if (!operand.along_depth) {
    return pack_across(engine, operand, outer, depth, flip, to, stride, panel_stride);
  }
  const int64_t words = words_in(engine, depth.count), width = round_up(words, kLanes) + kLanes;
  const bool in_place = is_packed_already(engine, operand, depth);
  const int64_t row_bytes = in_place ? operand.line_bytes() : width * int64_t{sizeof(Word)};
  const Scratch<Word> band(in_place ? 0 : kLanes * width);
  for (int64_t i = 0; i < outer.count; i += kLanes) {
    const Span lines{outer.start + i, lanes_left(outer.count, i)};
    const void* from = band.get();
    if (in_place) {
      from = operand.line(lines.start, depth.start, depth.count, nullptr);
    } else {
      pack_along(engine, operand, lines, depth, band.get(), width);
    }
    Word* columns = to + i / kPanelWidth * panel_stride + i % kPanelWidth;
    for (int64_t k = 0; k < words; k += kLanes) {
      transpose_block(static_cast<const char*>(from) + k * sizeof(Word), row_bytes, lines.count,
                      lanes_left(words, k), flip, columns + k * stride, stride);
    }
  }
}

int64_t PackedBlock::reserve(int64_t rows, int64_t row_words) {
  // Long rows are kept off a power of two, where they would share one set of the cache.
  const int64_t stride = round_up(row_words, kLanes) + (row_words >= 256 ? kLanes : 0);
  if (rows * stride > capacity_) words_ = Scratch<Word>(capacity_ = rows * stride);
  return stride;
}

LeftWords PackedBlock::as_left(const Operand& operand, Span outer, Span depth) {
  const int64_t stride = reserve(outer.count, words_in(engine_, depth.count));
  if (depth.count > 0) pack_rows(engine_, operand, outer, depth, words_.get(), stride);
  return {words_.get(), stride * int64_t{sizeof(Word)}};
}

LeftWords PackedBlock::left_in_place_or_packed(const Operand& operand, Span outer, Span depth) {
  if (depth.count == 0 || !is_packed_already(engine_, operand, depth))
    return as_left(operand, outer, depth);
  return {operand.line(outer.start, depth.start, depth.count, nullptr), operand.line_bytes()};
}

RightWords PackedBlock::as_right(const Operand& operand, Span outer, Span depth) {
  const int64_t stride = reserve(words_in(engine_, depth.count), outer.count);
  if (depth.count > 0) pack_columns(engine_, operand, outer, depth, words_.get(), stride);
  return {words_.get(), stride};
}

PackedWeights::PackedWeights(Engine engine, const Operand& operand, int64_t columns, int64_t depth)
    : engine_(engine),
      words_per_column_(words_in(engine, depth)),
      memory_(round_up(columns, kPanelWidth) * words_per_column_ * sizeof(Word)) {
  if (depth == 0) return;
  constexpr int64_t kBand = 64;  // Whole panels on every instruction set.
  parallel_rows(ceil_div(columns, kBand), kBand * depth, [&](int64_t begin, int64_t end) {
    const Span outer{begin * kBand, std::min(end * kBand, columns) - begin * kBand};
    pack_columns(engine, operand, outer, {0, depth}, words() + outer.start * words_per_column_,
                 kPanelWidth, words_per_column_ * kPanelWidth);
  });
}

}  // namespace cann::CANN_ISA::cube
