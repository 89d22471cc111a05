// The block quantiser of every MX operator. It works on dense stretches, on the calling thread, so
// a fused operator can hand it a tile that is still in the first-level cache.
#pragma once

#include "kernels/floats.h"
#include "kernels/mx_recipe.h"
#include "opdev/scratch.h"

namespace cann::CANN_ISA {

// Blocks along the stretch; a short last one is padded with zeros. Writes code_bytes(count) codes
// and a scale for each block. FP4 needs an even count. Meanwhile it prefetches what lies `ahead`
// bytes after the values.
void quantize_mx_blocks(const MxRecipe& recipe, Floats values, int64_t count, uint8_t* codes,
                        uint8_t* scales, int64_t ahead = 0);

// The same for a stretch that ends a row: an odd number of scales is followed by a spare 0.
inline void quantize_mx(const MxRecipe& recipe, Floats values, int64_t count, uint8_t* codes,
                        uint8_t* scales, int64_t ahead = 0) {
  if (count > 0) scales[2 * recipe.scale_pairs(count) - 1] = 0;
  quantize_mx_blocks(recipe, values, count, codes, scales, ahead);
}

// Blocks down the columns: observe each row of a block, choose the scales, then encode each row.
class MxColumns {
 public:
  MxColumns(const MxRecipe& recipe, int64_t max_width);

  void start_block(int64_t width);
  void observe(Floats row);
  // Sets pairs[2 * column + slot]. Slot 0 comes first, and clears slot 1.
  void choose_scales(uint8_t* pairs, int slot);
  // Also prefetches the row that is `ahead` bytes further on.
  void encode(Floats row, uint8_t* codes, int64_t ahead) const;

 private:
  const MxRecipe& recipe_;
  int64_t width_ = 0;
  aclDataType dtype_ = ACL_FLOAT;
  bool has_special_ = false;
  Scratch<float> peaks_;  // In the type of the rows.
  Scratch<float> factors_;
};

}  // namespace cann::CANN_ISA
