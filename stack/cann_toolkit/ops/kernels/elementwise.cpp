// A chain of element-wise steps, run a tile at a time so that only its ends touch memory.
#include <algorithm>
#include <bitset>
#include <cmath>
#include <numeric>

#include "kernels/half_overflow.h"
#include "opdev/parallel.h"
#include "opdev/scratch.h"
#include "ops/broadcast.h"
#include "ops/kernels/float_writer.h"
#include "ops/kernels/number_io.h"
#include "ops/kernels/steps.h"

namespace cann::CANN_ISA {
namespace {

using ops::data_of;

constexpr int kMaxInputs = 16, kMaxSteps = 64;
// A dozen registers of this many floats fit in the first-level cache.
constexpr int64_t kTile = 512;
constexpr DataTypes kExactInFloat32 = {ACL_FLOAT16, ACL_BF16,  ACL_FLOAT,
                                       ACL_INT8,    ACL_UINT8, ACL_BOOL};

struct Chain {
  std::vector<const Tensor*> inputs;
  std::vector<Step> steps;
  ops::BroadcastRows rows;
  const Tensor& out;
  std::bitset<kMaxSteps> limited;  // The steps whose results overflow as a float16 does.
  HalfRange* range;                // Null if there are none.
  // Whole rows where those are short, so that a bias for each column is laid out only once.
  int64_t period = std::lcm<int64_t>(rows.columns(), kLanes);
  int64_t tile_size = period > 0 && period <= kTile ? kTile - kTile % period : kTile;

  // How many elements of the output in a row see the same tile of an input. 0 if none do.
  int64_t steady_length(int index) const {
    if (inputs[index]->numel() == 1) return out.numel();
    const bool repeats = rows.varies(index) && tile_size % rows.columns() == 0;
    return repeats ? rows.repeats(index) * rows.columns() : 0;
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

  // One thread's registers, for the elements [first, first + count).
  struct Tile {
    float* memory;
    const float* registers[kMaxInputs + kMaxSteps] = {};
    std::bitset<kMaxSteps> is_loaded{};
    int64_t first = 0, count = 0;
  };

  // Runs step `index` into `result`, or if that is null into its own register.
  float* run_step(size_t index, Tile& tile, float* result = nullptr) const {
    const Step& step = steps[index];
    const size_t target = inputs.size() + index;
    if (result == nullptr) result = tile.memory + target * tile_size;
    if (tile.is_loaded[index]) {
      dequantize(step, tile.first, tile.count, result);
    } else {
      step(tile.registers[step.registers[0]], tile.registers[step.registers[1]],
           tile.registers[step.registers[2]], result, tile.count);
    }
    tile.registers[target] = result;
    return result;
  }

  // Runs the steps from `index` to `end` of a tile in which step `index` overflows. They also run
  // without the overflow, so that one which does no harm here need not be reported.
  void run_with_overflow(size_t index, size_t end, Tile& tile, float* direct) const {
    float wanted[kTile];
    for (size_t i = index; i < end; ++i) run_step(i, tile, i + 1 == end ? wanted : nullptr);
    size_t first = end;
    const float* found = nullptr;
    for (size_t i = index; i < end; ++i) {
      float* const result = run_step(i, tile, i + 1 == end ? direct : nullptr);
      if (limited[i] && overflow_at(kHalfOverflow, result, tile.count)) first = std::min(first, i);
      found = result;
    }
    float largest = 0;
    for (int64_t j = 0; j < tile.count; ++j) {
      if (std::isfinite(wanted[j])) largest = std::max(largest, std::abs(wanted[j]));
    }
    for (int64_t j = 0; j < tile.count; ++j) {
      if (found[j] != wanted[j] && !is_unharmed(found[j], wanted[j], largest))
        return range->report(first);
    }
  }

  // The last step writes to `direct`, unless that is null.
  void run_steps(size_t end, Tile& tile, float* direct) const {
    for (size_t i = 0; i < end; ++i) {
      const float* result = run_step(i, tile, i + 1 == end ? direct : nullptr);
      if (limited[i] && range->applies() && reaches(kHalfOverflow, result, tile.count))
        return run_with_overflow(i, end, tile, direct);
    }
  }

  void run(int64_t begin, int64_t end) const {
    const Scratch<float> memory((inputs.size() + steps.size()) * tile_size);
    Tile tile{memory.get()};
    bool is_read[kMaxInputs + kMaxSteps];
    std::fill_n(is_read, inputs.size(), steps.empty());
    for (size_t i = 0; i < steps.size(); ++i) {
      tile.is_loaded[i] = loads_codes(steps[i]);
      if (tile.is_loaded[i]) continue;
      for (int64_t index : steps[i].registers) is_read[index] = true;
    }
    const bool is_stored = !steps.empty() && stores_codes(steps.back());
    const auto lies_apart = [&](const Tensor* input) { return input->data() != out.data(); };
    const FloatWriter writer(out, std::all_of(inputs.begin(), inputs.end(), lies_apart));
    // Asked once, since memory idles between one tile's stores and the next one's loads.
    const float* plain_data[kMaxInputs];
    int64_t steady[kMaxInputs];
    int64_t good_until[kMaxInputs] = {};  // Of the tile that each input has.
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool is_plain = inputs[i]->dtype == ACL_FLOAT && inputs[i]->numel() == out.numel();
      plain_data[i] = is_plain ? data_of<float>(*inputs[i]) : nullptr;
      steady[i] = steady_length(i);
    }
    for (tile.first = begin; tile.first < end; tile.first += tile_size) {
      tile.count = std::min(tile_size, end - tile.first);
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (plain_data[i]) {
          tile.registers[i] = plain_data[i] + tile.first;
        } else if (is_read[i] && tile.first + tile.count > good_until[i]) {
          tile.registers[i] = read(i, tile.first, tile.count, tile.memory + i * tile_size);
          if (steady[i] > 0) good_until[i] = round_up(tile.first + 1, steady[i]);
        }
      }
      float* const direct = steps.empty() ? nullptr : writer.direct(tile.first);
      run_steps(steps.size() - is_stored, tile, direct);
      const float* const result = tile.registers[inputs.size() + steps.size() - 1];
      if (is_stored) {
        quantize(steps.back(), tile.registers[steps.back().registers[0]], tile.first, tile.count);
      } else if (writer.streams()) {
        writer.write(result, tile.first, tile.count);
      } else if (!direct) {
        write_numbers(result, out, tile.first, tile.count);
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
    shape = ops::broadcast_shapes(shape, shapes[i]);
  }
  std::vector<Step> steps;
  for (const ops::Document& description : program) {
    const Step step = Step::parse(description, true);
    for (size_t index : step.registers)
      require(index < inputs.size() + steps.size(), kInvalid,
              "a step reads a register that is not written");
    steps.push_back(step);
  }
  const Tensor& out = node.output(0, shape, node.output_dtype(0));
  out.require_dtype(kExactInFloat32);
  std::bitset<kMaxSteps> limited;
  HalfRange* range = nullptr;
  // Not the last step: it may overwrite an input, which a second try of the tile would need.
  for (size_t i = 0; i + 1 < steps.size(); ++i) {
    limited[i] = node.range_of(i) != nullptr;
    if (limited[i]) range = node.range_of(i);
  }
  node.run([chain = Chain{inputs, steps, {shape, shapes}, out, limited, range}] {
    const int64_t count = chain.out.numel(), tile = chain.tile_size;
    parallel_rows(ceil_div(count, tile), tile, [&](int64_t begin, int64_t end) {
      chain.run(begin * tile, std::min(end * tile, count));
    });
  });
}

}  // namespace cann::CANN_ISA
