#include "opapi/standard/formula.h"

#include <algorithm>

#include "ops/broadcast.h"
#include "ops/elements.h"

namespace cann::standard {

// A step with its operands, a tensor or a scalar.
struct Term::Parts {
  const char* step = nullptr;
  std::vector<Term> operands;
  std::vector<double> parameters;
  Tensor tensor;
  Scalar scalar;
  bool is_condition = false;
};

namespace {

using Parts = Term::Parts;

// Without the repeats of a broadcast view, which the operators make themselves.
Tensor without_repeats(Tensor x) {
  for (int i = 0; i < x.rank(); ++i) {
    if (x.strides[i] == 0 && x.shape[i] > 1) x.shape[i] = 1;
  }
  return x;
}

class Evaluation {
 public:
  Evaluation(Program& program, aclDataType dtype) : program_(program), dtype_(dtype) {}

  Tensor operator()(const Parts& formula, aclDataType result) {
    add_leaves(formula);
    if (!ops::is_kernel_float(dtype_) || !formula.step) {
      return program_.cast(one_by_one(formula), result).expanded(shape_);
    }
    add_steps(formula);
    const Tensor value =
        program_.call("Elementwise", inputs_, {{"program", Attribute::list(steps_)}}, result);
    program_.allow_in_place();
    return value.expanded(shape_);
  }

 private:
  size_t input_of(const Parts& leaf) const {
    return std::find(leaves_.begin(), leaves_.end(), &leaf) - leaves_.begin();
  }

  void add_leaves(const Parts& term) {
    for (const Term& operand : term.operands) add_leaves(*operand.parts);
    if (term.step || input_of(term) < leaves_.size()) return;
    leaves_.push_back(&term);
    if (!term.tensor) {
      inputs_.push_back(
          program_.constant(term.scalar, ops::is_kernel_float(dtype_) ? ACL_FLOAT : dtype_));
      return;
    }
    shape_ = ops::broadcast_shapes(shape_, term.tensor.shape);
    const Tensor x = without_repeats(term.tensor);
    const bool is_widened_on_load = dtype_ == ACL_FLOAT && ops::is_kernel_float(x.dtype);
    inputs_.push_back(term.is_condition || is_widened_on_load ? x : program_.cast(x, dtype_));
  }

  // Returns the register of the term.
  int64_t add_steps(const Parts& term) {
    if (!term.step) return input_of(term);
    std::vector<Attribute> words{term.step};
    for (const Term& operand : term.operands) words.emplace_back(add_steps(*operand.parts));
    words.insert(words.end(), term.parameters.begin(), term.parameters.end());
    steps_.push_back(Attribute::list(words));
    return inputs_.size() + steps_.size() - 1;
  }

  Tensor one_by_one(const Parts& term) {
    if (!term.step) return inputs_[input_of(term)];
    Tensors operands;
    for (const Term& operand : term.operands) operands.push_back(one_by_one(*operand.parts));
    const Tensor value = program_.call(term.step, operands, {}, dtype_);
    program_.allow_in_place();
    return value;
  }

  Program& program_;
  aclDataType dtype_;
  Shape shape_;
  std::vector<const Parts*> leaves_;
  Tensors inputs_;
  std::vector<Attribute> steps_;
};

}  // namespace

Term::Term(const Tensor& tensor) : parts(std::make_shared<Parts>()) { parts->tensor = tensor; }

Term::Term(const Scalar& scalar) : parts(std::make_shared<Parts>()) { parts->scalar = scalar; }

Term::Term(const char* step, std::initializer_list<Term> operands,
           std::initializer_list<double> parameters)
    : parts(std::make_shared<Parts>()) {
  parts->step = step;
  parts->operands = std::vector<Term>(operands);
  parts->parameters = parameters;
}

Term::Term(const Term&) = default;
Term::~Term() = default;

Term Term::condition(const Tensor& tensor) {
  const Term term(tensor);
  term.parts->is_condition = true;
  return term;
}

Tensor evaluate(Program& program, const Term& formula, aclDataType dtype, aclDataType result) {
  return Evaluation(program, dtype)(*formula.parts, result == ACL_DT_UNDEFINED ? dtype : result);
}

}  // namespace cann::standard
