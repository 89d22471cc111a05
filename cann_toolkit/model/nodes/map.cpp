#include "model/nodes/map.h"

#include <algorithm>

#include "common/numbers.h"
#include "model/broadcast.h"
#include "opdev/parallel.h"

namespace cann::model {

constexpr int64_t kTile = 256;

template <class Wide>
void map_tiles(Node& node, int inputs, aclDataType out_dtype, TileFunction<Wide> function) {
  std::vector<const Tensor*> operands;
  std::vector<Shape> shapes;
  Shape shape;
  for (int i = 0; i < inputs; ++i) {
    operands.push_back(&node.input(i));
    shapes.push_back(operands[i]->shape);
    shape = broadcast_shapes(shape, shapes[i]);
  }
  const Tensor& out = node.output(0, shape, out_dtype);
  node.run([operands, function, rows = BroadcastRows(shape, shapes), &out] {
    const int64_t per_row = ceil_div(rows.columns(), kTile);
    parallel_rows(rows.rows() * per_row, std::min(rows.columns(), kTile),
                  [&](int64_t begin, int64_t end) {
                    Wide tiles[3][kTile] = {};
                    for (int64_t tile = begin; tile < end; ++tile) {
                      const int64_t row = tile / per_row, column = tile % per_row * kTile,
                                    count = std::min(kTile, rows.columns() - column);
                      for (size_t i = 0; i < operands.size(); ++i) {
                        read_elements(*operands[i], rows.offset(i, row) + column * rows.varies(i),
                                      rows.varies(i), count, tiles[i]);
                      }
                      function(tiles[0], tiles[1], tiles[2], count);
                      write_elements(tiles[0], out, row * rows.columns() + column, 1, count);
                    }
                  });
  });
}

template void map_tiles(Node&, int, aclDataType, TileFunction<double>);
template void map_tiles(Node&, int, aclDataType, TileFunction<int64_t>);
template void map_tiles(Node&, int, aclDataType, TileFunction<uint64_t>);

}  // namespace cann::model
