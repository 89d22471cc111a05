// A chain of element-wise steps, run a tile at a time so that only its ends touch memory.
#include <algorithm>

#include "model/broadcast.h"
#include "model/kernels/number_io.h"
#include "model/kernels/steps.h"
#include "opdev/parallel.h"
#include "opdev/scratch.h"

namespace cann::CANN_ISA {
namespace {

using model::data_of;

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
    return size == 1 || (size == rows.columns() && rows.varies(index) && tile_size % size == 0);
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

  // Steps to and from 8-bit codes are done as those are stored or loaded.
  bool loads_codes(const Step& step) const {
    const size_t index = step.registers[0];
    return step.name == "Dequantize" && index < inputs.size() &&
           inputs[index]->numel() == out.numel() &&
           (inputs[index]->dtype == ACL_INT8 || inputs[index]->dtype == ACL_UINT8);
  }
  bool stores_codes(const Step& step) const {
    const float point = step.parameters[1];
    return ((step.name == "ToInt8" && out.dtype == ACL_INT8) ||
            (step.name == "ToUint8" && out.dtype == ACL_UINT8)) &&
           point >= -128 && point <= 255 && point == static_cast<int32_t>(point);
  }

  void dequantize(const Step& step, int64_t first, int64_t count, float* to) const {
    const Tensor& codes = *inputs[step.registers[0]];
    const auto from = [=, scale = step.parameters[0], point = step.parameters[1]](auto* bytes) {
      for_each_vector(count, [=](int64_t j, auto lanes) {
        store(to + j, (load_codes(bytes + first + j, lanes) - point) * scale, lanes);
      });
    };
    codes.dtype == ACL_INT8 ? from(data_of<int8_t>(codes)) : from(data_of<uint8_t>(codes));
  }

  void quantize(const Step& step, const float* from, int64_t first, int64_t count) const {
    const float scale = step.parameters[0], point = step.parameters[1],
                low = (out.dtype == ACL_INT8 ? -128 : 0) - point;
    for_each_vector(count, [=, to = data_of<uint8_t>(out) + first](int64_t j, auto lanes) {
      store_codes(to + j, load(from + j, lanes) / scale, low, low + 255, point, lanes);
    });
  }

  void run(int64_t begin, int64_t end) const {
    const Scratch<float> tiles((inputs.size() + steps.size()) * tile_size);
    const float* registers[kMaxInputs + kMaxSteps] = {};
    bool is_read[kMaxInputs + kMaxSteps], is_loaded[kMaxSteps];
    std::fill_n(is_read, inputs.size(), steps.empty());
    for (size_t i = 0; i < steps.size(); ++i) {
      if ((is_loaded[i] = loads_codes(steps[i]))) continue;
      for (int64_t index : steps[i].registers) is_read[index] = true;
    }
    const bool is_stored = !steps.empty() && stores_codes(steps.back());
    for (int64_t first = begin; first < end; first += tile_size) {
      const int64_t count = std::min(tile_size, end - first);
      size_t used = 0;
      for (; used < inputs.size(); ++used) {
        if (is_read[used] && (first == begin || !is_same_in_every_tile(used)))
          registers[used] = read(used, first, count, &tiles[used * tile_size]);
      }
      float* const direct =
          out.dtype == ACL_FLOAT && !steps.empty() ? data_of<float>(out) + first : nullptr;
      for (size_t i = 0; i + is_stored < steps.size(); ++i) {
        const int64_t* operands = steps[i].registers;
        float* result = direct && i + 1 == steps.size() ? direct : &tiles[used * tile_size];
        is_loaded[i] ? dequantize(steps[i], first, count, result)
                     : steps[i](registers[operands[0]], registers[operands[1]],
                                registers[operands[2]], result, count);
        registers[used++] = result;
      }
      if (is_stored) {
        quantize(steps.back(), registers[steps.back().registers[0]], first, count);
      } else if (!direct) {
        write_numbers(registers[used - 1], out, first, count);
      }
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
