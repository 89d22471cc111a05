// The left operand of a convolution: each output pixel's inputs, gathered as Cube packs them.
#pragma once

#include "cube/operand.h"
#include "ops/window.h"

namespace cann::CANN_ISA {

class Patches final : public cube::Operand {
 public:
  // For a group of the channels of a channels-last image. Each byte of its padding is `padding`.
  Patches(const ops::Window& window, const Tensor& x, cube::Span channels, uint8_t padding = 0);

  // Line 0 is then this pixel's.
  void start_at(int64_t pixel) { first_pixel_ = pixel; }

  int64_t line_bytes() const override { return one_to_one_ ? pixel_bytes_ : -1; }
  const void* line(int64_t index, int64_t start, int64_t count, void* tile) const override;
  bool copy_lines(cube::Span outer, cube::Span depth, void* to, int64_t row_bytes) const override;

 private:
  // The bytes [first, end) of some lines, and where they go.
  struct Target {
    int64_t first, end;
    char* data;
    int64_t row_bytes;
  };

  void copy_pixels(const ops::Window::Pixel& first, int64_t count, bool are_inside,
                   const Target& target) const;
  void copy_runs(const char* from, int64_t at, int64_t bytes, int64_t count,
                 const Target& target) const;

  const ops::Window& window_;
  const int64_t size_, pixel_bytes_, tap_bytes_;
  const char* const data_;
  const uint8_t padding_;
  const bool one_to_one_;
  // The output columns [inside_begin_, inside_end_) have no tap in the padding at either side.
  const int64_t inside_begin_, inside_end_;
  int64_t first_pixel_ = 0;
};

}  // namespace cann::CANN_ISA
