// A chain of element-wise steps, run a tile at a time so that only its ends touch memory.
#include <algorithm>

#include "model/broadcast.h"
#include "model/kernels/number_io.h"
#include "model/kernels/steps.h"
#include "opdev/parallel.h"
#include "opdev/scratch.h"

namespace cann::CANN_ISA {
namespace {

constexpr int kMaxInputs = 16, kMaxSteps = 64;
// A dozen registers of this many floats fit in the first-level cache.
constexpr int64_t kTile = 512;
constexpr DataTypes kExactInFloat32 = {ACL_FLOAT16, ACL_BF16,  ACL_FLOAT,
                                       ACL_INT8,    ACL_UINT8, ACL_BOOL};

struct Chain {
  std::vector<const Tensor*> inputs;
  std::vector<Step> steps;
  model::BroadcastRows rows;
  const Tensor& out;
  // Whole rows where those are short, so that a bias for each column is laid out only once.
  int64_t tile_size = rows.columns() > 0 && rows.columns() * kLanes <= kTile
                          ? kTile - kTile % (rows.columns() * kLanes)
                          : kTile;

  bool is_same_in_every_tile(int index) const {
    const int64_t size = inputs[index]->numel();
    return size == 1 || (rows.varies(index) && size == rows.columns() && tile_size % size == 0);
  }

  // The elements [first, first + count) of an input as the output sees it.
  const float* read(int index, int64_t first, int64_t count, float* tile) const {
    const Tensor& input = *inputs[index];
    if (input.numel() == out.numel()) return read_numbers(input, first, count, tile);
    const int64_t width = input.numel() == 1 ? first + count : rows.columns();
    for (int64_t done = 0, row = first / width, column = first % width; done < count;
         ++row, column = 0) {
      const int64_t length = std::min(count - done, width - column),
                    start = rows.offset(index, row);
      float* const to = tile + done;
      if (rows.varies(index)) {
        const float* from = read_numbers(input, start + column, length, to);
        if (length == count) return from;
        for_each_vector(
            length, [&](int64_t j, auto lanes) { store(to + j, load(from + j, lanes), lanes); });
      } else {
        const VecF value = splat(*read_numbers(input, start, 1, to));
        for_each_vector(length, [&](int64_t j, auto lanes) { store(to + j, value, lanes); });
      }
      done += length;
    }
    return tile;
  }

  void run(int64_t begin, int64_t end) const {
    const Scratch<float> tiles((inputs.size() + steps.size()) * tile_size);
    const float* registers[kMaxInputs + kMaxSteps];
    for (int64_t first = begin; first < end; first += tile_size) {
      const int64_t count = std::min(tile_size, end - first);
      size_t used = 0;
      for (; used < inputs.size(); ++used) {
        if (first == begin || !is_same_in_every_tile(used))
          registers[used] = read(used, first, count, &tiles[used * tile_size]);
      }
      float* const direct =
          out.dtype == ACL_FLOAT && !steps.empty() ? model::data_of<float>(out) + first : nullptr;
      for (const Step& step : steps) {
        float* result = direct && &step == &steps.back() ? direct : &tiles[used * tile_size];
        step(registers[step.registers[0]], registers[step.registers[1]],
             registers[step.registers[2]], result, count);
        registers[used++] = result;
      }
      if (!direct) write_numbers(registers[used - 1], out, first, count);
    }
  }
};

}  // namespace

void prepare_elementwise(const NodeArgs& args) {
  Node& node = args.node;
  const auto& program = node.attribute("program").items();
  require(node.input_count() <= kMaxInputs && program.size() <= kMaxSteps, kInvalid,
          "the chain is too long");
  std::vector<const Tensor*> inputs;
  std::vector<Shape> shapes;
  Shape shape = node.input(0).shape;
  for (int i = 0; i < node.input_count(); ++i) {
    inputs.push_back(&node.input(i));
    inputs[i]->require_dtype(kExactInFloat32);
    shapes.push_back(inputs[i]->shape);
    shape = model::broadcast_shapes(shape, shapes[i]);
  }
  std::vector<Step> steps;
  for (const model::Document& description : program) {
    const Step step = Step::parse(description, true);
    for (size_t index : step.registers)
      require(index < inputs.size() + steps.size(), kInvalid,
              "a step reads a register that is not written");
    steps.push_back(step);
  }
  const Tensor& out = node.output(0, shape, node.output_dtype(0));
  out.require_dtype(kExactInFloat32);
  node.run([chain = Chain{inputs, steps, {shape, shapes}, out}] {
    const int64_t count = chain.out.numel(), tile = chain.tile_size;
    parallel_rows(ceil_div(count, tile), tile, [&](int64_t begin, int64_t end) {
      chain.run(begin * tile, std::min(end * tile, count));
    });
  });
}

}  // namespace cann::CANN_ISA
