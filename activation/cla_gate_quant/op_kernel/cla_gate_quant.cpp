#include "cla_gate_quant.h"

#include "kernels/mx_fused.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

constexpr int64_t kMaxTileHeads = kTile / 128;

// One thread's reading of a branch.
template <class T>
class Branch {
 public:
  Branch(const ClaGateQuantArgs& args, int index)
      : next_row(next_row_of(args.attention[index])),
        head_size_(args.head_size),
        attention_(args.attention[index], kTile),
        logits_(args.logits[index], kMaxTileHeads) {}

  void read(int64_t row, int64_t column, int64_t count) {
    values = attention_(row, column, count);
    const T* logits = logits_(row, column / head_size_, count / head_size_);
    for_each_vector(count / head_size_, [&](int64_t h, auto lanes) {
      store(gates + h, sigmoid(load(logits + h, lanes)));
    });
  }

  const int64_t next_row;
  const T* values = nullptr;
  float gates[kMaxTileHeads];

 private:
  int64_t head_size_;
  RowReader<T> attention_, logits_;
};

// tile = global gate * global value + local gate * local value
template <class T>
[[gnu::noinline, gnu::flatten]] void blend(const Branch<T>& global, const Branch<T>& local,
                                           int64_t count, int64_t head_size, T* tile) {
  const T *first = global.values, *second = local.values;
  const int64_t first_ahead = global.next_row, second_ahead = local.next_row;
  for (int64_t head = 0, j = 0; j < count; ++head) {
    const Pair first_gate = splat_pair(global.gates[head]),
               second_gate = splat_pair(local.gates[head]);
    for (const int64_t end = j + head_size; j < end; j += 2 * kLanes) {
      prefetch_pair(first + j, first_ahead);
      prefetch_pair(second + j, second_ahead);
      const Pair gated = first_gate * load_pair(first + j, Full{});
      store_pair(tile + j, fma(second_gate, load_pair(second + j, Full{}), gated), Full{});
    }
  }
}

}  // namespace

void cla_gate_quant(const ClaGateQuantArgs& args) {
  with_16_bit_type(args.blend.x.dtype(), [&](auto type) {
    using T = decltype(type);
    quantize_fused(args.blend, 1, [&](MxRun run) {
      Branch<T> global(args, 0), local(args, 1);
      run([&](int64_t row, int64_t column, int64_t count, MxTiles tiles) {
        global.read(row, column, count);
        local.read(row, column, count);
        blend(global, local, count, args.head_size, tiles.part<T>(0));
      });
    });
  });
}

}  // namespace cann::CANN_ISA
