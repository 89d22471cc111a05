#include "pack_nibbles.h"

#include <algorithm>

#include "opdev/parallel.h"
#include "simd/minifloat.h"
#include "simd/packing.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {

void pack_nibbles(const PackNibblesArgs& args) {
  constexpr int64_t kStretch = 4096;
  const int64_t width = args.values.columns();
  const int64_t per_element = 2 * args.out.element_size();
  const bool is_float = args.values.dtype() == ACL_FLOAT;
  parallel_rows(args.values.rows(), width, [&](int64_t begin, int64_t end) {
    const MinifloatEncoder encoder(minifloat_format(ACL_FLOAT4_E2M1));
    RowReader<float> reader(args.values, kStretch);  // An int32 passes through as its bits.
    RowWriter<uint8_t> writer(args.out, kStretch / 2);
    for (int64_t row = begin; row < end; ++row) {
      for (int64_t start = 0; start < width; start += kStretch) {
        const int64_t count = std::min(kStretch, width - start);
        const float* const from = reader(row, start, count);
        uint8_t* const to = writer(row, start / per_element, count / per_element);
        for_each_pair(count, [=](int64_t j, auto lanes) {
          const Pair pair = load_even_odd(from + j, lanes);
          const Codes codes = is_float ? Codes{encoder(pair.first), encoder(pair.second)}
                                       : Codes{bits_of(pair.first) & 15, bits_of(pair.second) & 15};
          store_codes<4, float>(to + j / 2, codes, lanes);
        });
      }
    }
  });
}

}  // namespace cann::CANN_ISA
