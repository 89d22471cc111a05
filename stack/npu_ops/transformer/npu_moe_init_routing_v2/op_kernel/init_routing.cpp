#include "init_routing.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/affine_cast.h"
#include "kernels/float_rows.h"
#include "kernels/mx_blocks.h"
#include "kernels/scaled_cast.h"
#include "kernels/spread_rows.h"
#include "opdev/device.h"
#include "opdev/parallel.h"

namespace cann::CANN_ISA {
namespace {

// Counted from the first active expert; negative for any other.
int64_t active_expert(const InitRoutingArgs& args, int64_t slot) {
  const int64_t expert = args.experts.at<int32_t>(slot) - args.first_expert;
  return expert < args.active_experts ? expert : -1;
}

// A counting sort. Gives each slot its row or -1, and returns how many slots each expert has.
std::vector<int32_t> place_slots(const InitRoutingArgs& args, int32_t* row_of_slot) {
  std::vector<int32_t> counts(args.active_experts), starts(args.active_experts);
  const int64_t slots = args.experts.rows();
  for (int64_t slot = 0; slot < slots; ++slot) {
    const int64_t expert = active_expert(args, slot);
    row_of_slot[slot] = expert < 0 ? -1 : counts[expert]++;
  }
  for (int64_t e = 1; e < args.active_experts; ++e) {
    starts[e] = starts[e - 1] + (args.capacity > 0 ? args.capacity : counts[e - 1]);
  }
  for (int64_t slot = 0; slot < slots; ++slot) {
    const int32_t place = row_of_slot[slot];
    const bool is_dropped = place < 0 || (args.capacity > 0 && place >= args.capacity);
    row_of_slot[slot] = is_dropped ? -1 : starts[active_expert(args, slot)] + place;
  }
  return counts;
}

void write_row_idx(const InitRoutingArgs& args, const int32_t* row_of_slot, int64_t used_rows) {
  for (int32_t slot = 0; slot < args.experts.rows(); ++slot) {
    if (!args.lists_slots) {
      args.row_idx.at<int32_t>(slot) = row_of_slot[slot];
    } else if (row_of_slot[slot] >= 0) {
      args.row_idx.at<int32_t>(row_of_slot[slot]) = slot;
    }
  }
  if (args.lists_slots) leave_undefined(args.row_idx, used_rows);
}

void write_tally(const InitRoutingArgs& args, const std::vector<int32_t>& counts) {
  if (!args.has_tally) return leave_undefined(args.counts, 0);
  int64_t total = 0, listed = 0;
  for (int64_t e = 0; e < args.active_experts; ++e) {
    total += counts[e];
    if (args.tally != Tally::kPairs) {
      args.counts.at<int64_t>(listed++) = args.tally == Tally::kCounts ? counts[e] : total;
    } else if (counts[e] > 0) {
      args.counts.at<int64_t>(listed, 0) = args.first_expert + e;
      args.counts.at<int64_t>(listed++, 1) = counts[e];
    }
  }
  if (listed < args.counts.rows()) args.counts.fill_rows(listed, listed + 1, 0);
  leave_undefined(args.counts, listed + 1);
}

// Holds the codes and scales of one row. Each thread makes its own.
class TokenQuantizer {
 public:
  explicit TokenQuantizer(const InitRoutingArgs& args)
      : args_(args),
        width_(args.x.columns()),
        smoothing_(args.scale),
        smoothed_(width_),
        codes_(width_),
        scales_(args.expanded_scale.columns() * args.expanded_scale.element_size()) {}

  void quantize(Floats token, int64_t scale_row) {
    if (is_mx(args_.quantization)) {
      return quantize_mx(MxRecipe{args_.expanded.dtype()}, token, width_, codes_.get(),
                         scales_.get());
    }
    if (args_.quantization == RowQuantization::kStatic) {
      const Affine affine{&args_.scale.at<float>(0), &args_.offset.at<float>(0), false};
      return affine_cast(token, width_, affine, ACL_INT8, codes_.get());
    }
    if (args_.scale) token = smooth(token, smoothing_(scale_row));
    const float peak = peak_of(token, width_), scale = peak / 127;
    scaled_cast(token, width_, {scale, true, peak}, ACL_INT8, codes_.get());
    std::memcpy(scales_.get(), &scale, sizeof scale);
  }

  void write(int64_t row) const {
    args_.expanded.scatter(row, 0, width_, codes_.get());
    if (args_.quantization == RowQuantization::kStatic) return;
    args_.expanded_scale.scatter(row, 0, args_.expanded_scale.columns(), scales_.get());
  }

 private:
  Floats smooth(Floats token, const float* factors) {
    float* to = smoothed_.get();
    token.visit([=, width = width_](auto* values) {
      for_each_vector(width, [=](int64_t j, auto lanes) {
        store(to + j, load(values + j, lanes) * load(factors + j, lanes), lanes);
      });
    });
    return to;
  }

  const InitRoutingArgs& args_;
  const int64_t width_;
  RowReader<float> smoothing_;
  Scratch<float> smoothed_;
  Scratch<uint8_t> codes_, scales_;
};

// A token is quantised once, unless its experts smooth it differently.
void spread_quantized(const InitRoutingArgs& args, const int32_t* row_of_slot) {
  const int64_t width = args.x.columns(), top_k = args.top_k;
  const bool by_expert = args.scale.rows() > 1;
  parallel_rows(args.x.rows(), width * top_k, [&](int64_t begin, int64_t end) {
    FloatReader reader(args.x, width);
    TokenQuantizer quantizer(args);
    for (int64_t t = begin; t < end; ++t) {
      const Floats token = reader(t, 0, width);
      bool is_ready = false;
      for (int64_t slot = t * top_k; slot < (t + 1) * top_k; ++slot) {
        const int64_t row = row_of_slot[slot];
        if (row < 0 || row >= args.expanded.rows()) continue;
        if (!is_ready) quantizer.quantize(token, by_expert ? active_expert(args, slot) : 0);
        is_ready = !by_expert;
        quantizer.write(row);
      }
    }
  });
}

// The rows that no slot has: zeros if they pad an expert, and otherwise undefined.
void fill_unused_rows(const InitRoutingArgs& args, const Matrix& matrix,
                      const std::vector<int32_t>& counts, int64_t used_rows) {
  if (args.capacity == 0) return leave_undefined(matrix, used_rows);
  for (int64_t e = 0; e < args.active_experts; ++e) {
    if (counts[e] >= args.capacity) continue;
    matrix.fill_rows(e * args.capacity + counts[e], (e + 1) * args.capacity, 0);
  }
}

}  // namespace

void init_routing(const InitRoutingArgs& args) {
  const int64_t slots = args.experts.rows();
  const Scratch<int32_t> row_of_slot(slots);
  const std::vector<int32_t> counts = place_slots(args, row_of_slot.get());
  const int64_t used_rows = std::accumulate(counts.begin(), counts.end(), int64_t{0});
  write_row_idx(args, row_of_slot.get(), used_rows);
  write_tally(args, counts);

  const bool copies = args.quantization == RowQuantization::kNone;
  if (copies) {
    const Matrix rows = Matrix::single_column(Tensor::over(row_of_slot.get(), ACL_INT32, {slots}));
    spread_rows(args.x, rows, args.top_k, args.expanded);
    if (args.scale) spread_rows(args.scale, rows, args.top_k, args.expanded_scale);
  } else {
    spread_quantized(args, row_of_slot.get());
  }
  fill_unused_rows(args, args.expanded, counts, used_rows);
  const bool has_scales =
      copies ? static_cast<bool>(args.scale) : args.quantization != RowQuantization::kStatic;
  if (!has_scales) return leave_undefined(args.expanded_scale, 0);
  fill_unused_rows(args, args.expanded_scale, counts, used_rows);
}

}  // namespace cann::CANN_ISA
