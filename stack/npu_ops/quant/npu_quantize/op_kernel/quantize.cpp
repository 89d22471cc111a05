#include "quantize.h"

#include "kernels/affine_cast.h"
#include "kernels/float_rows.h"
#include "kernels/pieces.h"

namespace cann::CANN_ISA {
namespace {

void read_offsets(const Matrix& offsets, float* to) {
  const aclDataType dtype = offsets.dtype();
  if (dtype != ACL_INT8 && dtype != ACL_UINT8 && dtype != ACL_INT32)
    return read_row(offsets, 0, to);
  RowReader<uint8_t> reader(offsets, offsets.columns() * offsets.element_size());
  const uint8_t* bytes = reader(0);
  for_each_vector(offsets.columns(), [&](int64_t j, auto lanes) {
    if (dtype == ACL_UINT8)
      return store(to + j, to_float((VecI)load_bytes(bytes + j, lanes)), lanes);
    if (dtype == ACL_INT8)
      return store(to + j, load(reinterpret_cast<const int8_t*>(bytes) + j, lanes), lanes);
    store(to + j, load(reinterpret_cast<const int32_t*>(bytes) + j, lanes), lanes);
  });
}

}  // namespace

void quantize_statically(const QuantizeArgs& args) {
  const int64_t channels = args.scales.columns(), per_element = args.dtype == ACL_INT4 ? 8 : 1;
  const Scratch<float> scales(channels), offsets(args.offsets ? channels : 0);
  read_row(args.scales, 0, scales.get());
  if (args.offsets) read_offsets(args.offsets, offsets.get());

  parallel_pieces(args.x.rows(), args.x.columns(), false, [&](const Pieces& pieces) {
    FloatReader x(args.x, pieces.max_length());
    RowWriter<uint8_t> y(args.y, pieces.max_length() * args.y.element_size());
    pieces.for_each([&](int64_t row, int64_t column, int64_t count) {
      const int64_t channel = args.by_column ? column : row % channels;
      const Affine affine{&scales[channel], args.offsets ? &offsets[channel] : nullptr,
                          args.by_column, args.divides};
      affine_cast(x(row, column, count), count, affine, args.dtype,
                  y(row, column / per_element, count / per_element));
    });
  });
}

}  // namespace cann::CANN_ISA
