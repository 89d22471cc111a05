#include "ascendc/calls/support.h"

#include "ascendc/numbers/elements.h"

namespace softnpu {
namespace {

constexpr unsigned mode(Round round) { return 1u << static_cast<int>(round); }

constexpr unsigned kNone = mode(Round::kNone);
constexpr unsigned kFive = mode(Round::kRint) | mode(Round::kFloor) | mode(Round::kCeil) |
                           mode(Round::kAway) | mode(Round::kTrunc);
constexpr unsigned kAny = ~0u;

struct CastRule {
  aclDataType from, to;
  unsigned modes;
};

// Ascend 950 has these and many more, which are not checked.
constexpr CastRule kCastsOfA2[] = {
    {ACL_FLOAT, ACL_FLOAT16, kFive | kNone | mode(Round::kOdd)},
    {ACL_FLOAT, ACL_BF16, kFive},
    {ACL_FLOAT, ACL_FLOAT, kFive},
    {ACL_FLOAT, ACL_INT16, kFive},
    {ACL_FLOAT, ACL_INT32, kFive},
    {ACL_FLOAT, ACL_INT64, kFive},
    {ACL_FLOAT16, ACL_FLOAT, kNone},
    {ACL_FLOAT16, ACL_INT16, kFive},
    {ACL_FLOAT16, ACL_INT32, kFive},
    {ACL_FLOAT16, ACL_INT8, kFive | kNone},
    {ACL_FLOAT16, ACL_UINT8, kFive | kNone},
    {ACL_FLOAT16, ACL_INT4, kFive | kNone},
    {ACL_BF16, ACL_FLOAT, kNone},
    {ACL_BF16, ACL_INT32, kFive},
    {ACL_INT32, ACL_FLOAT, kFive | kNone},
    {ACL_INT32, ACL_INT16, kNone},
    {ACL_INT32, ACL_INT64, kNone},
    {ACL_INT32, ACL_FLOAT16, kAny},
    {ACL_INT16, ACL_FLOAT16, kFive | kNone},
    {ACL_INT16, ACL_FLOAT, kNone},
    {ACL_INT8, ACL_FLOAT16, kNone},
    {ACL_UINT8, ACL_FLOAT16, kNone},
    {ACL_INT4, ACL_FLOAT16, kNone},
    {ACL_INT64, ACL_INT32, kNone},
    {ACL_INT64, ACL_FLOAT, kFive},
};

constexpr const char* kModeNames[] = {"CAST_NONE", "CAST_RINT",   "CAST_FLOOR",
                                      "CAST_CEIL", "CAST_ROUND",  "CAST_TRUNC",
                                      "CAST_ODD",  "CAST_HYBRID", "UNKNOWN"};

void require_cast(const Call& call, Round round, aclDataType to, aclDataType from) {
  const auto pair = [&] { return text("from ", name_of(from), " to ", name_of(to)); };
  for (const CastRule& rule : kCastsOfA2) {
    if (rule.from != from || rule.to != to) continue;
    if (rule.modes & mode(round)) return;
    call.refuse(text(pair(), " has no mode ", kModeNames[static_cast<int>(round)], " on this chip"),
                rule.modes == kNone ? "use CAST_NONE" : "use CAST_RINT");
  }
  call.refuse(text(pair(), " does not exist on this chip"),
              "cast in two steps, through half or float");
}

bool has_integer_form(Op op) {
  switch (op) {
    case Op::kExp:
    case Op::kLog:
    case Op::kSqrt:
    case Op::kRsqrt:
    case Op::kReciprocal:
    case Op::kLeakyRelu:
      return false;
    default:
      return true;
  }
}

bool a2_has(Op op, aclDataType type) {
  if (type == ACL_FLOAT || type == ACL_FLOAT16) return true;
  switch (op) {
    case Op::kCopy:
    case Op::kSelect:
      return width_of(type) == 16 || width_of(type) == 32;
    case Op::kNot:
    case Op::kAnd:
    case Op::kOr:
      return width_of(type) <= 32;
    case Op::kShiftLeft:
    case Op::kShiftRight:
      return is_integer(type) && (width_of(type) == 16 || width_of(type) == 32);
    case Op::kEqual:
      return type == ACL_INT32;
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kMax:
    case Op::kMin:
    case Op::kRelu:
    case Op::kAbs:
    case Op::kAddRelu:
    case Op::kSubRelu:
      return type == ACL_INT16 || type == ACL_INT32;
    default:
      return false;
  }
}

}  // namespace

void require_instruction(const Call& call, Formula formula, aclDataType to, aclDataType from) {
  const bool strict = call.checks() && call.core.arch() != kArch950;
  if (formula.op == Op::kCast) {
    if (strict) require_cast(call, formula.round, to, from);
    if (call.checks() && from == ACL_FLOAT && width_of(to) <= 8 && is_integer(to)) {
      call.refuse(text("from float32 to ", name_of(to), " does not exist"), "cast through half");
    }
    return;
  }
  if ((is_integer(from) && !has_integer_form(formula.op)) ||
      (strict && !a2_has(formula.op, from))) {
    call.refuse(text("has no form for ", name_of(from), " on this chip"), "cast to float first");
  }
}

}  // namespace softnpu
