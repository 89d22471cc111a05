// Fails a run that a float16 overflow spoils, for a model whose precision nobody chose.
//
// Noticing an overflow is free: the CPU raises a flag when it narrows a number that is too large,
// and fused kernels report through a HalfRange. A node that overflowed is a *suspect*. Many do no
// harm, as when a Sigmoid follows. So a run that has suspects is repeated as a *trial*, in which
// they are *resolved*: a stored result stays finite, and an unstored one keeps its float32 value.
// If the outputs are the same, they did not depend on the overflow.
//
// A constant that was clipped to fit float16 is judged alike; see the operator Unclipped.
#pragma once

#include <optional>
#include <vector>

#include "model/node.h"

namespace cann::model {

class OverflowWatch {
 public:
  // A trial must draw the same random numbers, so it winds `draws` back.
  explicit OverflowWatch(uint64_t& draws) : draws_(draws) {}

  // Runs the body, whose outputs are then those of its first run.
  void execute(Body& body, const std::vector<Value*>& outputs);

  // Around each node's work.
  void before(Node& node) const;
  void after(Node& node, const std::vector<Value*>& results);

 private:
  enum class Cause { kOverflow, kClip };
  struct Suspect {
    const Node* node;
    Cause cause;
    int value;  // Which of its unstored values, or HalfRange::kNone for its result.
  };
  struct Trial {
    Cause resolves;
    const Node* spared = nullptr;  // It alone is left as it was.
    bool reversed = false;         // The order among results that stay finite.
  };
  class Outcome;

  static Cause cause_in(const Node& node);
  bool resolves(const Node& node) const;
  Outcome run(Body& body, const std::vector<Value*>& outputs, std::optional<Trial> trial);
  const Suspect& culprit(Body& body, const std::vector<Value*>& outputs, Trial trial,
                         const Outcome& resolved);
  [[noreturn]] static void blame(const Suspect& suspect, const Body& body);

  uint64_t& draws_;
  uint64_t draws_before_ = 0;
  std::vector<Suspect> suspects_;
  std::optional<Trial> trial_;
};

}  // namespace cann::model
