// The generator is the Mersenne Twister, MT19937. An element takes two of its words, the high one
// first. Their low 53 bits are a fraction, and the element is one if that is below the probability.
#include "kernels/bernoulli.h"

#include <algorithm>
#include <cmath>

#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

constexpr int kWords = SOFT_NPU_TWISTER_WORDS;
constexpr int kFarWord = 397;
constexpr int kFractionBits = 53;

// Word i + kWords of the sequence follows from the words i, i + 1 and i + kFarWord.
void extend_sequence(uint32_t* words) {
  for (int i = 0; i < kWords; i += kLanes) {
    const VecU second = load_raw<VecU>(words + i + 1);
    const VecU joined = (load_raw<VecU>(words + i) & kSignBit) | (second & ~kSignBit);
    const VecU twisted = (joined >> 1) ^ (-(second & 1) & 0x9908B0DF);
    store_raw(words + i + kWords, load_raw<VecU>(words + i + kFarWord) ^ twisted);
  }
}

CANN_INLINE VecU tempered(VecU word) {
  word ^= word >> 11;
  word ^= word << 7 & 0x9D2C5680;
  word ^= word << 15 & 0xEFC60000;
  return word ^ word >> 18;
}

template <class T>
void write_elements(const uint32_t* words, int64_t count, uint64_t limit, T* out) {
  const uint32_t high_limit = limit >> 32;
  const uint32_t low_limit = limit;
  for_each_vector(count, [=](int64_t j, auto lanes) {
    const Pair both =
        deinterleave({load_raw<VecF>(words + 2 * j), load_raw<VecF>(words + 2 * j + kLanes)});
    const VecU high = tempered(bits_of(both.first)) & ((1u << (kFractionBits - 32)) - 1);
    const VecU low = tempered(bits_of(both.second));
    const VecI is_one = (high < high_limit) | ((high == high_limit) & (low < low_limit));
    store(out + j, is_one ? splat(1.0f) : VecF{}, lanes);
  });
}

template <class T>
void draw(const softNpuPrivateBernoulliCall& call) {
  const uint64_t limit = std::ceil(std::ldexp(call.probability, kFractionBits));
  // The state and the next one, with room for a pair of vectors to reach beyond them.
  uint32_t words[2 * kWords + 2 * kLanes] = {};
  std::copy_n(call.state, kWords, words);
  int64_t used = *call.used;
  for (int64_t done = 0; done < call.count;) {
    extend_sequence(words);
    const int64_t count = std::min((2 * kWords - used) / 2, call.count - done);
    write_elements(words + used, count, limit, static_cast<T*>(call.out) + done);
    done += count;
    used += 2 * count;
    if (used <= kWords) continue;  // As in torch, a state is kept until a word beyond it is used.
    std::copy_n(words + kWords, kWords, words);
    used -= kWords;
  }
  std::copy_n(words, kWords, call.state);
  *call.used = used;
}

}  // namespace

void bernoulli(const softNpuPrivateBernoulliCall& call) {
  if (call.dtype == ACL_BOOL) return draw<int8_t>(call);
  with_float_type(call.dtype, [&](auto type) { draw<decltype(type)>(call); });
}

}  // namespace cann::CANN_ISA
