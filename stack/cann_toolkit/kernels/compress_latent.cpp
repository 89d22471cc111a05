#include "kernels/compress_latent.h"

#include "opdev/parallel.h"
#include "simd/simd.h"
#include "simd/table.h"

namespace cann::CANN_ISA {
namespace {

constexpr int64_t kWidth = CompressLatentArgs::kWidth, kCodeBytes = CompressLatentArgs::kCodeBytes;
constexpr int kEdges = CompressLatentArgs::kCentroids - 1;

// Counts the edges that a value has reached, in four steps of a binary search.
class Codebook {
 public:
  explicit Codebook(const float* sorted_edges)
      : middle_(sorted_edges[7]),
        second_(sorted_edges + 3, 8),
        third_(sorted_edges + 1, 4),
        fourth_(sorted_edges, 2) {}

  CANN_INLINE VecU operator()(VecF value) const {
    VecI code = value >= middle_ ? splat(1) : VecI{};
    code = descend(code, value >= second_[code]);
    code = descend(code, value >= third_[code]);
    return (VecU)descend(code, value >= fourth_[code]);
  }

 private:
  CANN_INLINE static VecI descend(VecI code, VecI right) {
    code += code;
    return right ? code + 1 : code;
  }

  float middle_;
  Table<2> second_;
  Table<4> third_;
  Table<8> fourth_;
};

// The count does not depend on the order of the edges. No value reaches a NaN, so those go last.
Codebook read_codebook(const Matrix& centroids) {
  float edges[kEdges];
  for (int b = 0; b < kEdges; ++b) {
    const float edge = (centroids.at<float>(b) + centroids.at<float>(b + 1)) * 0.5f;
    int place = b;
    for (; place > 0 && edge == edge && !(edges[place - 1] <= edge); --place)
      edges[place] = edges[place - 1];
    edges[place] = edge;
  }
  return Codebook(edges);
}

CANN_INLINE float length_of(const float* z) { return __builtin_sqrtf(dot(z, z, kWidth) + 1e-16f); }

[[gnu::noinline]] void compress_row(const float* z, float length, uint8_t* out, Codebook code) {
  const float inverse = 1.0f / length;
  for (int64_t i = 0; i < kCodeBytes; i += kLanes) {
    const auto [even, odd] = load_even_odd(z + 2 * i, Full{});
    store_bytes(out + i, code(even * inverse) | code(odd * inverse) << 4);
  }
}

void store_length(const CompressLatentArgs& args, int64_t row, Half length, uint8_t* out) {
  if (args.lengths) {
    args.lengths.at<Half>(row) = length;
    return;
  }
  std::memset(out + kCodeBytes, 0, args.out.columns() - kCodeBytes);
  out[kCodeBytes] = length.bits & 0xFF;
  out[kCodeBytes + 1] = length.bits >> 8;
}

}  // namespace

void compress_latent(const CompressLatentArgs& args) {
  const Codebook codebook = read_codebook(args.centroids);
  parallel_rows(args.latent.rows(), kWidth, [&](int64_t begin, int64_t end) {
    // Each length is found a row ahead, so that the search hides its long chain of latencies.
    RowReader<float> readers[2] = {RowReader<float>(args.latent), RowReader<float>(args.latent)};
    RowWriter<uint8_t> out(args.out);
    const float* next = readers[begin % 2](begin);
    float next_length = length_of(next);
    for (int64_t row = begin; row < end; ++row) {
      const float* z = next;
      const float length = next_length;
      if (row + 1 < end) next = readers[(row + 1) % 2](row + 1), next_length = length_of(next);
      uint8_t* bytes = out(row);
      compress_row(z, length, bytes, codebook);
      store_length(args, row, narrow<Half>(length), bytes);
    }
  });
}

}  // namespace cann::CANN_ISA
