#include "kernels/routing.h"

#include "kernels/row_sum.h"
#include "opdev/parallel.h"

namespace cann::CANN_ISA {

void combine_rows(const CombineArgs& args) {
  if (args.tokens.columns() == 0) return;
  const Routing& routing = args.routing;
  const int64_t top_k = routing.top_k, work = args.tokens.columns() * (top_k + 1) / 2;
  with_float_type(args.tokens.dtype(), [&](auto type) {
    parallel_rows(args.tokens.rows(), work, [&](int64_t begin, int64_t end) {
      RowSum<decltype(type)> sum(routing.permuted, args.tokens);
      for (int64_t token = begin; token < end; ++token) {
        for (const Matrix* skip : {&args.skip1, &args.skip2}) {
          if (*skip) sum.add(*skip, token, 1.0f, skip->address(std::min(token + 1, end - 1), 0));
        }
        for (int64_t slot = token * top_k; slot < (token + 1) * top_k; ++slot) {
          const int64_t row = routing.row(slot);
          const float weight = weight_of_slot(routing, slot);
          if (row >= 0) sum.add(row, weight, routing.address_hint(slot + top_k));
          if (!args.bias) continue;
          const int64_t expert = args.expert_of_slot.at<int32_t>(slot);
          sum.add(args.bias, expert, weight, args.bias.address(expert, 0));
        }
        sum.store(token);
      }
    });
  });
}

}  // namespace cann::CANN_ISA
