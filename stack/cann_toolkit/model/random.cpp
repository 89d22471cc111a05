// Random numbers. Each is a hash of a key and its position, so threads share no state.
#include <cmath>
#include <cstring>

#include "common/numbers.h"
#include "model/graph.h"
#include "opdev/parallel.h"
#include "ops/elements.h"

namespace cann::model {
namespace {

constexpr int64_t kTile = 256;  // Even, as normal numbers come in pairs.
constexpr double kTwoPi = 6.283185307179586;

// SplitMix64: the number at a position of the sequence that a key starts.
uint64_t split_mix(uint64_t key, uint64_t position) {
  uint64_t x = key + (position + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

// The Box-Muller transform, of the two halves of each hash.
void fill_normal(uint64_t key, int64_t first, double mean, double scale, double (&tile)[kTile]) {
  for (int64_t i = 0; i < kTile; i += 2) {
    const uint64_t bits = split_mix(key, (first + i) / 2);
    const double radius = scale * std::sqrt(-2 * std::log(((bits >> 32) + 0.5) * 0x1p-32));
    const double angle = kTwoPi * static_cast<uint32_t>(bits) * 0x1p-32;
    tile[i] = mean + radius * std::cos(angle);
    tile[i + 1] = mean + radius * std::sin(angle);
  }
}

}  // namespace

// It is here, and not in ops/, because the overflow watch must be able to repeat its numbers.
CANN_OPERATOR(RandomNormalLike) {
  const Tensor& y = node.output(0, node.input(0).shape, node.output_dtype(0));
  y.require_dtype({ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_DOUBLE});
  Noise& noise = Node::of(node).graph().noise();
  uint64_t seed = noise.entropy;
  if (node.attribute("seed")) {
    const double given = node.number("seed", 0);
    std::memcpy(&seed, &given, sizeof seed);
  }
  const double mean = node.number("mean", 0);
  const double scale = node.number("scale", 1);
  node.run([=, &y, &noise] {
    const uint64_t key = split_mix(seed, noise.draws++);
    parallel_rows(ceil_div(y.numel(), kTile), 32 * kTile, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin * kTile; first < end * kTile; first += kTile) {
        double tile[kTile];
        fill_normal(key, first, mean, scale, tile);
        ops::write_elements(tile, y, first, 1, std::min(kTile, y.numel() - first));
      }
    });
  });
}

}  // namespace cann::model
