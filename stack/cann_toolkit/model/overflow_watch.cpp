#include "model/overflow_watch.h"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>

#include "acl/acl_mdl.h"
#include "model/graph.h"
#include "model/held.h"

namespace cann::model {
namespace {

using ops::all_elements;
using ops::bytes_of;
using ops::data_of;
using ops::is_float;

constexpr uint16_t kSign = 0x8000, kInfinite = 0x7C00;
// Each costs a run. Past them, the first suspect is named.
constexpr int kMostSuspectsTried = 8;

bool is_infinite(uint16_t bits) { return (bits & ~kSign) == kInfinite; }

bool has_infinity(const Value* value) {
  if (value == nullptr || value->tensor.dtype != ACL_FLOAT16) return false;
  const uint16_t* bits = data_of<uint16_t>(value->tensor);
  return std::any_of(bits, bits + value->tensor.numel(), is_infinite);
}

// Replaces each infinity with one of the greatest finite numbers. Infinities are all equal, which
// ArgMax or a comparison would notice. So these differ from one another, and the two trials give
// them opposite orders.
void saturate(const Tensor& tensor, int64_t seed, bool reversed) {
  constexpr int64_t kLevels = 61;  // A prime, so that a usual stride does not repeat a level.
  uint16_t* const bits = data_of<uint16_t>(tensor);
  for (int64_t i = 0; i < tensor.numel(); ++i) {
    if (!is_infinite(bits[i])) continue;
    const int64_t level = (i + seed) % kLevels;
    bits[i] -= 1 + (reversed ? kLevels - 1 - level : level);
  }
}

bool is_unharmed(const Tensor& found, const Tensor& wanted) {
  if (found.shape != wanted.shape) return false;
  if (std::memcmp(found.data(), wanted.data(), bytes_of(found)) == 0) return true;
  if (!is_float(found.dtype)) return false;
  const std::vector<float> ours = all_elements<float>(found), theirs = all_elements<float>(wanted);
  float largest = 0;
  for (float value : theirs) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return std::equal(ours.begin(), ours.end(), theirs.begin(),
                    [largest](float a, float b) { return cann::is_unharmed(a, b, largest); });
}

// The compiler adds these to change a type. They have no name in the model.
bool is_conversion(const Node& node) {
  return node.op() == "Elementwise" && node.attribute("program").items().empty();
}

// A node at fault. If its result is stored, also its readers, which would narrow that again.
std::string nodes_to_keep(const Node& culprit, bool is_stored, const Body& body) {
  std::vector<std::string_view> names;
  const auto add = [&](const Node& node) {
    if (std::find(names.begin(), names.end(), node.name()) == names.end())
      names.push_back(node.name());
  };
  if (!is_conversion(culprit)) add(culprit);
  for (const auto& node : body.nodes()) {
    if (is_stored && node->reads_a_result_of(culprit) && !is_conversion(*node)) add(*node);
  }
  if (names.empty()) add(culprit);
  std::string listed;
  for (std::string_view name : names) listed.append(listed.empty() ? "" : ", ").append(name);
  return listed;
}

}  // namespace

// What a run gave: its outputs, or its error.
class OverflowWatch::Outcome {
 public:
  explicit Outcome(const Error& error) : error_(error) {}
  explicit Outcome(const std::vector<Value*>& outputs) {
    for (const Value* value : outputs) outputs_.emplace_back(value->tensor);
  }

  bool agrees_with(const Outcome& other) const {
    if (error_ || other.error_) return error_ && other.error_;
    return std::equal(
        outputs_.begin(), outputs_.end(), other.outputs_.begin(),
        [](const Held& a, const Held& b) { return is_unharmed(a.tensor(), b.tensor()); });
  }

  // After a run that agrees with this one, and so has the same shapes.
  void restore(const std::vector<Value*>& outputs) const {
    if (error_) throw *error_;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor &from = outputs_[i].tensor(), &to = outputs[i]->tensor;
      // An output may be a weight or the caller's input, which must not be written.
      if (std::memcmp(to.data(), from.data(), bytes_of(from)) != 0)
        std::memcpy(to.data(), from.data(), bytes_of(from));
    }
  }

 private:
  std::optional<Error> error_;
  std::vector<Held> outputs_;
};

OverflowWatch::Cause OverflowWatch::cause_in(const Node& node) {
  return node.op() == "Unclipped" ? Cause::kClip : Cause::kOverflow;
}

bool OverflowWatch::resolves(const Node& node) const {
  return trial_ && trial_->resolves == cause_in(node) && trial_->spared != &node;
}

void OverflowWatch::before(Node& node) const {
  node.half_range().reset(!resolves(node));
  if (std::fetestexcept(FE_OVERFLOW)) std::feclearexcept(FE_OVERFLOW);
}

void OverflowWatch::after(Node& node, const std::vector<Value*>& results) {
  // The flag alone may come from float32 arithmetic, and an infinity alone from a division by zero.
  const bool stored =
      std::fetestexcept(FE_OVERFLOW) && std::any_of(results.begin(), results.end(), has_infinity);
  const int unstored = node.half_range().first_overflow();
  if (!stored && unstored == HalfRange::kNone) return;
  const auto known = std::find_if(suspects_.begin(), suspects_.end(),
                                  [&](const Suspect& suspect) { return suspect.node == &node; });
  if (!trial_ && known == suspects_.end()) {  // A Loop repeats its nodes.
    suspects_.push_back({&node, cause_in(node), unstored});
  } else if (stored && resolves(node)) {
    for (const Value* value : results) {
      if (has_infinity(value)) saturate(value->tensor, known - suspects_.begin(), trial_->reversed);
    }
  }
}

OverflowWatch::Outcome OverflowWatch::run(Body& body, const std::vector<Value*>& outputs,
                                          std::optional<Trial> trial) {
  trial_ = trial;
  draws_ = draws_before_;
  try {
    body.execute();
    for (int i = 0; i < body.output_count(); ++i) body.output(i);  // Each must have been made.
  } catch (const Error& error) {
    // An overflow can also end a run, as when it becomes an index.
    if (suspects_.empty() || error.status == ACL_ERROR_RT_MODEL_ABORT_NORMAL) throw;
    return Outcome(error);
  }
  return suspects_.empty() ? Outcome(std::vector<Value*>{}) : Outcome(outputs);
}

void OverflowWatch::execute(Body& body, const std::vector<Value*>& outputs) {
  suspects_.clear();
  draws_before_ = draws_;
  const Outcome first = run(body, outputs, std::nullopt);
  if (suspects_.empty()) return;
  for (const Trial trial :
       {Trial{Cause::kClip}, Trial{Cause::kOverflow}, Trial{Cause::kOverflow, nullptr, true}}) {
    const auto is_resolved = [&](const Suspect& each) { return each.cause == trial.resolves; };
    if (std::none_of(suspects_.begin(), suspects_.end(), is_resolved)) continue;
    const Outcome resolved = run(body, outputs, trial);
    if (!first.agrees_with(resolved)) blame(culprit(body, outputs, trial, resolved), body);
  }
  first.restore(outputs);
}

// The first suspect that spoils the run even when all the others are resolved.
const OverflowWatch::Suspect& OverflowWatch::culprit(Body& body, const std::vector<Value*>& outputs,
                                                     Trial trial, const Outcome& resolved) {
  std::vector<const Suspect*> candidates;
  for (const Suspect& suspect : suspects_) {
    if (suspect.cause == trial.resolves) candidates.push_back(&suspect);
  }
  for (size_t i = 0; candidates.size() > 1 && i < candidates.size() && i < kMostSuspectsTried;
       ++i) {
    trial.spared = candidates[i]->node;
    if (!run(body, outputs, trial).agrees_with(resolved)) return *candidates[i];
  }
  return *candidates[0];
}

void OverflowWatch::blame(const Suspect& suspect, const Body& body) {
  const std::string origin = suspect.node->origin(suspect.value);
  fail(ACL_ERROR_RT_AICORE_OVER_FLOW,
       suspect.cause == Cause::kClip ? text("a constant of ", origin, " is clipped to fit float16")
                                     : text(origin, " overflows float16"),
       ", whose greatest number is 65504, and this spoils the result. Compile with "
       "--precision_mode_v2=origin for the model's own types, or with --precision_mode=force_fp32 "
       "if those are float16. To widen only these nodes, add them to the file of --keep_dtype, "
       "one to a line: ",
       nodes_to_keep(*suspect.node, suspect.value == HalfRange::kNone, body),
       ". --precision_mode=force_fp16 gives the spoilt result, as on a card");
}

}  // namespace cann::model
