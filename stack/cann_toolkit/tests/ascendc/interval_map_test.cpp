// IntervalMap against a plain array, under random changes.
#include "ascendc/checker/interval_map.h"

#include <random>
#include <vector>

#include "expect.h"

int main() {
  constexpr uint64_t kSize = 64;
  std::mt19937 random(1);
  const auto any_range = [&] {
    const uint64_t a = random() % (kSize + 1), b = random() % (kSize + 1);
    return softnpu::Range{std::min(a, b), std::max(a, b)};
  };
  softnpu::IntervalMap<int> map;
  std::vector<int> plain(kSize);  // 0 is no value.
  for (int step = 0; step < 20000; ++step) {
    const softnpu::Range changed = any_range();
    const int value = random() % 4;
    value == 0 ? map.erase(changed) : map.assign(changed, value);
    std::fill(plain.begin() + changed.begin, plain.begin() + changed.end, value);

    const softnpu::Range asked = any_range();
    std::vector<int> seen(kSize);
    map.visit(asked, [&](softnpu::Range part, int found) {
      for (uint64_t i = part.begin; i < part.end; ++i) seen.at(i) += found;
    });
    for (uint64_t i = 0; i < kSize; ++i) {
      EXPECT(seen[i] == (asked.begin <= i && i < asked.end ? plain[i] : 0));
    }
  }

  map.clear();
  for (uint64_t i = 0; i < 1000; ++i) map.assign({i, i + 1}, 7);
  EXPECT(map.size() == 1);
}
