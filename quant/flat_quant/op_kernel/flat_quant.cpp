#include "flat_quant.h"

#include "cube/pack.h"
#include "kernels/mx_blocks.h"
#include "kernels/scaled_cast.h"
#include "opdev/parallel.h"
#include "simd/simd.h"

namespace cann::CANN_ISA {
namespace {

// One thread's two products, with both transforms packed once.
class Transform {
 public:
  Transform(const FlatQuantArgs& args, cube::Engine engine)
      : args_(args),
        engine_(engine),
        p1_(p1_block_.as_left(cube::PlainOperand(args.p1), rows_, rows_)),
        p2_(args.p2 ? p2_block_.as_right(cube::PlainOperand(args.p2.transposed(0, 1)), columns_,
                                         columns_)
                    : cube::RightWords{}) {}

  // p1 @ (x[token] @ p2), flattened and rounded to T.
  template <class T>
  void apply(int64_t token, T* z) {
    const Tensor x = args_.x.selected(0, token);
    const cube::RightWords right =
        args_.p2 ? first_product(x)
                 : block_.as_right(cube::PlainOperand(x.transposed(0, 1)), columns_, rows_);
    multiply(p1_, right, rows_.count, second_);
    for (int64_t i = 0, width = columns_.count; i < rows_.count; ++i) {
      const float* sums = &second_[i * stride_];
      for_each_vector(
          width, [&](int64_t j, auto lanes) { store(z + i * width + j, load(sums + j), lanes); });
    }
  }

 private:
  void multiply(cube::LeftWords left, cube::RightWords right, int64_t depth,
                const Scratch<float>& sums) const {
    cube::multiply_words(engine_, left, right, {sums.get(), stride_}, rows_.count, columns_.count,
                         cube::words_in(engine_, depth), false);
  }

  cube::RightWords first_product(const Tensor& x) {
    multiply(block_.left_in_place_or_packed(cube::PlainOperand(x), rows_, columns_), p2_,
             columns_.count, first_);
    const Tensor sums = Tensor::over(first_.get(), ACL_FLOAT, {rows_.count, stride_});
    if (engine_ == cube::Engine::kBFloat16x2) {  // Packing rounds.
      return block_.as_right(cube::PlainOperand(Matrix(sums), false), columns_, rows_);
    }
    with_16_bit_type(x.dtype, [values = first_.get(), count = sums.numel()](auto type) {
      for (int64_t j = 0; j < count; j += kLanes)
        store(values + j, round_to<decltype(type)>(load(values + j)));
    });
    return {first_.get(), stride_};
  }

  const FlatQuantArgs& args_;
  const cube::Engine engine_;
  const cube::Span rows_{0, args_.x.shape[1]}, columns_{0, args_.x.shape[2]};
  const int64_t stride_ = round_up(columns_.count, kLanes);
  cube::PackedBlock p1_block_{engine_}, p2_block_{engine_}, block_{engine_};
  const cube::LeftWords p1_;
  const cube::RightWords p2_;
  const Scratch<float> first_{rows_.count * stride_}, second_{rows_.count * stride_};
};

// Returns the scale. `z` is overwritten.
float quantize_int4(Half* z, int64_t count, float clip_ratio, uint8_t* codes) {
  const float peak = peak_of(z, count);
  const float factor = peak == 0 ? 7.0f : 7.0f / clip_ratio / peak;
  for_each_vector(count,
                  [&](int64_t j, auto lanes) { store(z + j, load(z + j, lanes) * factor, lanes); });
  scaled_cast(z, count, Scaling::times(1.0f), ACL_INT4, codes);
  return peak * clip_ratio / 7.0f;
}

}  // namespace

void flat_quant(const FlatQuantArgs& args) {
  const cube::Engine engine = cube::engine_for(args.x.dtype);
  const int64_t count = args.x.shape[1] * args.x.shape[2];
  MxRecipe recipe;
  recipe.dtype = ACL_FLOAT4_E2M1;
  recipe.scale = args.dst_type_max == 0 ? MxScale::kExponentDown : MxScale::kUpAgainstMaximum;
  recipe.dst_type_max = args.dst_type_max;
  parallel_rows(args.x.shape[0], 4 * count, [&](int64_t begin, int64_t end) {
    Transform transform(args, engine);
    const Scratch<Half> halves(args.fp4 ? 0 : count);
    const Scratch<BFloat16> rounded(args.fp4 ? count : 0);
    const Scratch<uint8_t> codes(count / 2);
    RowWriter<uint8_t> scales(args.scale);
    for (int64_t token = begin; token < end; ++token) {
      if (args.fp4) {
        transform.apply(token, rounded.get());
        quantize_mx(recipe, rounded.get(), count, codes.get(), scales(token));
      } else {
        transform.apply(token, halves.get());
        args.scale.at<float>(token) =
            quantize_int4(halves.get(), count, args.clip_ratio, codes.get());
      }
      args.out.scatter(token, 0, args.out.columns(), codes.get());
    }
  });
}

}  // namespace cann::CANN_ISA
