#include "kernels/scaled_matmul.h"

#include <algorithm>
#include <optional>

#include "kernels/dequantized_operand.h"
#include "kernels/few_rows_matmul.h"
#include "kernels/minifloat_operand.h"
#include "kernels/product_epilogue.h"
#include "kernels/stored_floats.h"
#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

using cube::Span;

// 2^(byte - 127) of one block, for each of `span`.
void read_scales(const Tensor& mx_scale, Span span, int64_t block, double* scales) {
  const Matrix bytes(mx_scale, 1);
  for (int64_t i = 0; i < span.count; ++i) {
    const uint64_t byte = bytes.at<uint8_t>(span.start + i, block);
    scales[i] = byte == 255 ? double{kNaN} : bit_cast<double>((byte - 127 + 1023) << 52);
  }
}

// For scales at the ends of their range, which may cancel: each block of the depth is multiplied
// without them, and scaled in double precision.
void multiply_block_by_block(const ScaledProduct& product, cube::Sizes sizes) {
  constexpr int64_t kSide = 64;
  constexpr auto kEngine = cube::Engine::kFloat32;
  const MinifloatOperand left(product.left, {}), right(product.right, {});
  const int64_t across = ceil_div(sizes.columns, kSide);
  parallel_for(across * ceil_div(sizes.rows, kSide), 1, [&](int64_t begin, int64_t end) {
    cube::PackedBlock left_block(kEngine), right_block(kEngine);
    const Scratch<cube::Word> sums(kSide * kSide);
    const Scratch<double> totals(kSide * kSide);
    double row_scales[kSide], column_scales[kSide];
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t m = tile / across * kSide, n = tile % across * kSide;
      const cube::Result result{{m, std::min(kSide, sizes.rows - m)},
                                {n, std::min(kSide, sizes.columns - n)},
                                sums.get(),
                                kSide};
      std::fill_n(totals.get(), kSide * kSide, 0.0);
      for (int64_t k = 0; k < sizes.depth; k += kMxBlock) {
        const Span depth{k, std::min<int64_t>(kMxBlock, sizes.depth - k)};
        cube::multiply_words(kEngine, left_block.as_left(left, result.rows, depth),
                             right_block.as_right(right, result.columns, depth),
                             {sums.get(), kSide}, result.rows.count, result.columns.count,
                             depth.count, false);
        read_scales(product.left_mx_scale, result.rows, k / kMxBlock, row_scales);
        read_scales(product.right_mx_scale, result.columns, k / kMxBlock, column_scales);
        for (int64_t i = 0; i < result.rows.count; ++i) {
          for (int64_t j = 0; j < result.columns.count; ++j) {
            totals[i * kSide + j] += result.row(i)[j] * row_scales[i] * column_scales[j];
          }
        }
      }
      std::copy_n(totals.get(), kSide * kSide, result.row(0));
      finish_product(product, result);
    }
  });
}

cube::Sizes sizes_of(const ScaledProduct& product) {
  return {product.left.shape.before(-1).numel(), product.right.shape[0], product.left.shape[-1]};
}

// One side of a product, as the operand that its engine can pack.
class Side {
 public:
  Side(const ScaledProduct& product, const Tensor& codes, const Tensor& mx_scale,
       const BlockScales& blocks) {
    if (codes.dtype == ACL_INT4) {
      operand_ = &int4_.emplace(lines_of(codes));
    } else if (codes.dtype != ACL_INT8 && cann::bits_of(codes.dtype) <= 8) {
      operand_ = &minifloat_.emplace(codes, mx_scale);
    } else {
      operand_ = &plain_.emplace(codes);
    }
    const bool widens = is_integer_code(codes.dtype) && !product.has_integer_sums();
    const Precision precision = codes.dtype == ACL_FLOAT ? product.precision : Precision::kFull;
    if (widens || blocks.scale || precision != Precision::kFull) {
      operand_ = &dequantized_.emplace(*operand_, blocks, codes.shape[0], precision);
    }
  }

  const cube::Operand& operand() const { return *operand_; }
  bool left_the_range() const { return minifloat_ && minifloat_->left_the_range(); }

 private:
  std::optional<cube::PlainOperand> plain_;
  std::optional<Int4Operand> int4_;
  std::optional<MinifloatOperand> minifloat_;
  std::optional<DequantizedOperand> dequantized_;
  const cube::Operand* operand_;
};

// Every code of 8 bits or fewer is, even with an MX scale.
bool is_exact_in_bfloat16(const Tensor& codes, const BlockScales& blocks) {
  return codes.dtype != ACL_FLOAT16 && codes.dtype != ACL_FLOAT && !blocks.scale;
}

// What depends on the context, which only the launching thread has.
struct Choices {
  cube::Engine engine;
  std::optional<cube::Engine> few_rows_engine;  // None if that path must not be taken.
};

Choices choose_engines(const ScaledProduct& product) {
  if (product.has_integer_sums()) return {cube::engine_for(ACL_INT8), cube::engine_for(ACL_INT8)};
  const cube::Engine for_left = cube::engine_for(
      is_exact_in_bfloat16(product.left, product.left_blocks) ? ACL_BF16 : ACL_FLOAT);
  const bool right_is_exact = is_exact_in_bfloat16(product.right, product.right_blocks);
  Choices choices{right_is_exact ? for_left : cube::Engine::kFloat32, std::nullopt};
  // It sums in an order of its own, so a row would get other bits in a large batch.
  if (!softNpuIsDeterministic()) choices.few_rows_engine = for_left;
  return choices;
}

void multiply(const Choices& choices, const ScaledProduct& product) {
  const cube::Sizes sizes = sizes_of(product);
  if (sizes.rows == 0 || sizes.columns == 0) return;
  const auto epilogue = [&](const cube::Result& result) { finish_product(product, result); };
  const Side left(product, product.left, product.left_mx_scale, product.left_blocks);
  if (choices.few_rows_engine &&
      multiply_few_rows(*choices.few_rows_engine, left.operand(), product.right,
                        product.right_blocks, sizes, epilogue)) {
    return;
  }
  const bool right_is_plain = !product.right_blocks.scale && product.precision == Precision::kFull;
  if (choices.few_rows_engine && right_is_plain && !product.left_mx_scale &&
      multiply_stored_floats(left.operand(), product.right, sizes, epilogue)) {
    return;
  }
  const Side right(product, product.right, product.right_mx_scale, product.right_blocks);
  const cube::Places places =
      product.out_scale ? cube::Places{} : cube::places_of(Matrix(product.out));
  cube::multiply(choices.engine, left.operand(), right.operand(), sizes, epilogue, places);
  if (left.left_the_range() || right.left_the_range()) multiply_block_by_block(product, sizes);
}

}  // namespace

void scaled_matmul(const ScaledMatmulArgs& args) {
  if (args.count == 0) return;
  const ScaledProduct first = args.product(0);
  const Choices choices = choose_engines(first);
  if (args.count == 1) return multiply(choices, first);
  cube::for_each_product(
      args.count,
      [&](int64_t index) {
        return args.have_equal_sizes ? sizes_of(first) : sizes_of(args.product(index));
      },
      [&](int64_t index) { multiply(choices, args.product(index)); });
}

}  // namespace cann::CANN_ISA
