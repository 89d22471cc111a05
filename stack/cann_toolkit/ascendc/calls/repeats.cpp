#include "ascendc/calls/repeats.h"

#include "common/numbers.h"

namespace softnpu {
namespace {

constexpr int kBlockBits = kBlockBytes * 8;

// More than any UB holds, and small enough that no offset overflows.
constexpr int64_t kMostLanes = int64_t{1} << 24;

}  // namespace

Repeats::Repeats(Call& call, const Operand* operands, int operand_count, const Lanes& lanes)
    : operands_(operands), operand_count_(operand_count), is_dense_(lanes.kind == Lanes::kCount) {
  int widest = 8;
  bool has_block_strides = false, reuses_bits = false;
  for (int k = 0; k < operand_count; ++k) {
    widths_[k] = width_of(operands[k].type);
    if (operands[k].is_scalar) continue;
    widest = std::max(widest, widths_[k]);
    has_block_strides |= operands[k].block_stride != 1;
    reuses_bits |= widths_[k] == 1 && operands[k].repeat_stride == 0;
  }
  lanes_each_ = kRepeatBytes * 8 / widest;
  only_span_ = {0, static_cast<uint64_t>(lanes_each_)};
  piece_lanes_ = has_block_strides ? kBlockBits / widest : lanes_each_;
  is_one_run_ = is_dense_ && !reuses_bits;

  Settings& settings = call.core.settings;
  if (is_dense_ && call.core.arch() != kArch950) {
    settings.mask = Settings().mask;
    settings.mask_counts = false;
  } else if (!is_dense_ && lanes.kind != Lanes::kKept) {
    settings.mask = lanes;
  }
  const Lanes& mask = is_dense_ ? lanes : settings.mask;
  const bool counts = is_dense_ || settings.mask_counts;
  const int64_t asked = counts ? static_cast<int64_t>(mask.low) : lanes.repeats;
  if (asked < 0 || asked > kMostLanes) {
    call.refuse(text("gets ", counts ? "a count of " : "a repeat count of ", asked));
  }
  total_ = counts ? asked : asked * lanes_each_;
  count_ = cann::ceil_div(total_, lanes_each_);
  if (!counts) find_spans(mask);
}

void Repeats::find_spans(const Lanes& mask) {
  const auto lanes = static_cast<uint64_t>(lanes_each_);
  if (mask.kind == Lanes::kLength) {
    only_span_.end = std::min(mask.low, lanes);
    return;
  }
  only_span_.end = 0;
  for (uint64_t lane = 0; lane < lanes; ++lane) {
    if (!((lane / 64 % 2 ? mask.high : mask.low) >> lane % 64 & 1)) continue;
    if (spans_.empty() || spans_.back().end != lane) spans_.push_back({lane, lane});
    ++spans_.back().end;
  }
}

Run Repeats::piece_at(int64_t repeat, int64_t lane, int64_t stop) const {
  Run piece{
      {}, repeat * lanes_each_ + lane, std::min(stop - lane, piece_lanes_ - lane % piece_lanes_)};
  for (int k = 0; k < operand_count_; ++k) {
    const Operand& operand = operands_[k];
    if (widths_[k] == 1) {
      piece.first[k] = operand.repeat_stride == 0 ? lane : piece.lane;
    } else if (is_dense_ || operand.is_scalar) {
      piece.first[k] = piece.lane;
    } else {
      const int64_t per_block = kBlockBits / widths_[k];
      const int64_t block =
          repeat * operand.repeat_stride + lane / per_block * operand.block_stride;
      piece.first[k] = block * per_block + lane % per_block;
    }
  }
  return piece;
}

bool Repeats::continues(const Run& run, const Run& piece) const {
  for (int k = 0; k < operand_count_; ++k) {
    if (run.first[k] + run.count != piece.first[k]) return false;
  }
  return run.lane + run.count == piece.lane;
}

Elements read_elements(Call& call, const Operand& operand, int64_t first, int64_t count) {
  if (operand.is_scalar) return Elements::scalar(operand.scalar, operand.type);
  const int width = width_of(operand.type);
  const int64_t begin = first * width / 8, end = cann::ceil_div((first + count) * width, 8);
  call.read(operand.local, begin, end - begin);
  return {operand.local.address, operand.type, first};
}

Elements write_elements(Call& call, const Operand& operand, int64_t first, int64_t count) {
  const int width = width_of(operand.type);
  const int64_t begin = first * width / 8, end = cann::ceil_div((first + count) * width, 8);
  call.write(operand.local, begin, end - begin);
  return {operand.local.address, operand.type, first};
}

void Collected::append(const uint8_t* start, int64_t bytes) {
  const uint64_t before = bytes_.size() * 8;
  bytes_.insert(bytes_.end(), start, start + bytes);
  if (!call_.checks()) return;
  for (const MarkedPart& part :
       call_.core.undefined.parts_of(bits_at(start, bytes), call_.caller)) {
    undefined_.push_back({{before + part.bits.begin, before + part.bits.end}, part.first_reader});
  }
}

void Collected::append_bits(uint64_t bits, int bytes) {
  for (int i = 0; i < bytes; ++i) bytes_.push_back(bits >> 8 * i);
}

void Collected::store(const Local& to, int64_t offset) {
  call_.store(to, offset, bytes_.data(), size());
  if (!undefined_.empty()) {
    call_.core.undefined.replace(bits_at(to.address + offset, size()), undefined_);
  }
  bytes_.clear();
  undefined_.clear();
}

}  // namespace softnpu
