#include "dequant_situ_quant.h"

#include "kernels/row_groups.h"
#include "kernels/row_quant.h"
#include "kernels/situ.h"
#include "opdev/device.h"

namespace cann::CANN_ISA {
namespace {

// A value for each column, or with a mask of 0 the same vector for all of them.
struct Operand {
  const float* values;
  int64_t mask;

  template <class Lanes>
  CANN_INLINE VecF at(int64_t j, Lanes lanes) const {
    return load(values + (j & mask), lanes);
  }
};

class OperandReader {
 public:
  // `neutral` stands in for an absent matrix.
  OperandReader(const Matrix& matrix, float neutral, int64_t max_count)
      : varies_(matrix.columns() > 1), reader_(matrix, max_count) {
    store(constant_, splat(matrix && !varies_ ? matrix.at<float>(0) : neutral));
  }

  // For a single divisor.
  void replace_zero_by_one() {
    if (constant_[0] == 0) store(constant_, splat(1.0f));
  }

  Operand operator()(int64_t row, int64_t column, int64_t count) {
    return varies_ ? Operand{reader_(row, column, count), -1} : Operand{constant_, 0};
  }

 private:
  bool varies_;
  RowReader<float> reader_;
  alignas(64) float constant_[kLanes];
};

// A stretch of the gate or of the linear half.
template <class T>
struct Quantized {
  const T* x;
  Operand weight_scale, bias;
  float activation_scale;
  int64_t next_row;

  template <class Lanes>
  CANN_INLINE VecF at(int64_t j, Lanes lanes) const {
    prefetch_pair(x + j, next_row);
    const VecF value = load(x + j, lanes);
    if constexpr (!std::is_integral_v<T>) return value;
    return value * weight_scale.at(j, lanes) * activation_scale + bias.at(j, lanes);
  }
};

template <class T>
class HalfReader {
 public:
  HalfReader(const DequantSituQuantArgs& args, bool second, int64_t max_count)
      : first_column_(second ? args.y.columns() : 0),
        next_row_(next_row_of(args.x)),
        activation_scale_(args.activation_scale),
        x_(args.x, max_count),
        weight_scale_(args.weight_scale, 1.0f, max_count),
        bias_(args.bias, -0.0f, max_count) {}

  Quantized<T> operator()(int64_t row, int64_t group, int64_t j, int64_t n) {
    j += first_column_;
    return {x_(row, j, n), weight_scale_(group, j, n), bias_(group, j, n),
            activation_scale_ ? activation_scale_.at<float>(row) : 1.0f, next_row_};
  }

 private:
  int64_t first_column_, next_row_;
  const Matrix& activation_scale_;
  RowReader<T> x_;
  OperandReader weight_scale_, bias_;
};

template <class T>
[[gnu::noinline, gnu::flatten]] Stretch activate(Quantized<T> gate, Quantized<T> up, Situ<> situ,
                                                 Operand scale, Operand offset, bool is_static,
                                                 int64_t count, float* tile) {
  return {tile, max_magnitude(count, [&](int64_t j, auto lanes) {
            VecF v = situ(gate.at(j, lanes), up.at(j, lanes));
            if constexpr (std::is_same_v<T, int8_t>) {
              v = is_static ? v / scale.at(j, lanes) + offset.at(j, lanes) : v * scale.at(j, lanes);
            }
            store(tile + j, v, lanes);
            return v;
          })};
}

template <class T>
void quantize_rows(const DequantSituQuantArgs& args, const RowGroups& groups) {
  const Situ<> situ(args.beta, args.linear_beta);
  const bool gate_is_second = args.halves == Halves::kGateSecond;
  parallel_rows(groups.covered_rows(), args.x.columns(), [&](int64_t begin, int64_t end) {
    RowQuantizer quantizer(args.y, ACL_INT8, args.y.columns());
    const int64_t most = quantizer.max_count();
    HalfReader<T> gate(args, gate_is_second, most), up(args, !gate_is_second, most);
    OperandReader scale(args.quant_scale, 1.0f, most), offset(args.quant_offset, 0.0f, most);
    if (args.is_static) scale.replace_zero_by_one();
    for (int64_t row = begin; row < end; ++row) {
      const int64_t group = groups.group_of(row);
      const auto source = [&](int64_t j, int64_t n, float* tile) {
        return activate(gate(row, group, j, n), up(row, group, j, n), situ, scale(0, j, n),
                        offset(0, j, n), args.is_static, n, tile);
      };
      if (args.is_static) {
        quantizer.cast(row, source, Scaling::times(1.0f));
        continue;
      }
      quantizer.quantize(row, source, [&](float peak) {
        const float step = peak * (1.0f / 127);
        return Scaling::times(1.0f / (args.y_scale.at<float>(row) = step == 0 ? 1.0f : step));
      });
    }
  });
}

}  // namespace

void dequant_situ_quant(const DequantSituQuantArgs& args) {
  const RowGroups groups = RowGroups::from_counts(args.counts, args.x.rows());
  const auto run = [&](auto type) { quantize_rows<decltype(type)>(args, groups); };
  if (args.x.dtype() == ACL_INT8) {
    run(int8_t{});
  } else if (args.x.dtype() == ACL_INT32) {
    run(int32_t{});
  } else {
    with_16_bit_type(args.x.dtype(), run);
  }
  leave_undefined(args.y, groups.covered_rows());
  leave_undefined(args.y_scale, args.is_static ? 0 : groups.covered_rows());
}

}  // namespace cann::CANN_ISA
