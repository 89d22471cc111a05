// A chain of element-wise steps, run a tile at a time so that only its ends touch memory.
#include <algorithm>

#include "model/broadcast.h"
#include "model/kernels/float_io.h"
#include "model/kernels/steps.h"
#include "opdev/parallel.h"
#include "opdev/scratch.h"

namespace cann::CANN_ISA {
namespace {

constexpr int kMaxInputs = 16, kMaxSteps = 64;
// A dozen registers of this many floats fit in the first-level cache.
constexpr int64_t kTile = 512;

struct Chain {
  std::vector<const Tensor*> inputs;
  std::vector<Step> steps;
  model::BroadcastRows rows;
  const Tensor& out;

  // The elements [first, first + count) of an input as the output sees it.
  const float* read(int index, int64_t first, int64_t count, float* tile) const {
    const Tensor& input = *inputs[index];
    if (input.numel() == out.numel()) return read_floats(input, first, count, tile);
    const int64_t width = input.numel() == 1 ? first + count : rows.columns();
    for (int64_t done = 0, row = first / width, column = first % width; done < count;
         ++row, column = 0) {
      const int64_t length = std::min(count - done, width - column),
                    start = rows.offset(index, row);
      float* const to = tile + done;
      if (rows.varies(index)) {
        const float* from = read_floats(input, start + column, length, to);
        if (length == count) return from;
        for_each_vector(
            length, [&](int64_t j, auto lanes) { store(to + j, load(from + j, lanes), lanes); });
      } else {
        const VecF value = splat(*read_floats(input, start, 1, to));
        for_each_vector(length, [&](int64_t j, auto lanes) { store(to + j, value, lanes); });
      }
      done += length;
    }
    return tile;
  }

  void run(int64_t begin, int64_t end) const {
    const Scratch<float> tiles((inputs.size() + steps.size()) * kTile);
    const float* registers[kMaxInputs + kMaxSteps];
    for (int64_t first = begin; first < end; first += kTile) {
      const int64_t count = std::min(kTile, end - first);
      size_t used = 0;
      for (; used < inputs.size(); ++used)
        registers[used] = read(used, first, count, &tiles[used * kTile]);
      float* const direct =
          out.dtype == ACL_FLOAT && !steps.empty() ? model::data_of<float>(out) + first : nullptr;
      for (const Step& step : steps) {
        float* result = direct && &step == &steps.back() ? direct : &tiles[used * kTile];
        step(registers[step.registers[0]], registers[step.registers[1]], result, count);
        registers[used++] = result;
      }
      if (!direct) write_floats(registers[used - 1], out, first, count);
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
    inputs[i]->require_dtype(kFloatTypes);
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
  const Tensor& out = float_output(node, shape);
  node.run([chain = Chain{inputs, steps, {shape, shapes}, out}] {
    const int64_t count = chain.out.numel();
    parallel_rows(ceil_div(count, kTile), kTile, [&](int64_t begin, int64_t end) {
      chain.run(begin * kTile, std::min(end * kTile, count));
    });
  });
}

}  // namespace cann::CANN_ISA
