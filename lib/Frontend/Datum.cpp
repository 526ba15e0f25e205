#include "Frontend/Datum.h"

#include "reduc/Error.h"

namespace reduc::frontend {
namespace {

using enum Operator;

std::optional<Scalar> foldPresent(Operator op,
                                  llvm::ArrayRef<std::optional<Scalar>> list) {
  std::optional<Scalar> result;
  for (const std::optional<Scalar> &condition : list)
    if (condition)
      result = result ? apply(op, {*result, *condition}) : *condition;
  return result;
}

[[noreturn]] void refuseOnTimes() {
  throw Error(Error::Kind::Type,
              "datetime64 and timedelta64 values can only be compared and "
              "selected; cast them to int64 for anything else");
}

/// The unit that `operands` share, if they are times.
std::optional<uint32_t> commonUnit(llvm::ArrayRef<Datum> operands) {
  auto typed = llvm::make_filter_range(
      operands, [](const Datum &x) { return !x.isUntyped; });
  if (!llvm::all_equal(llvm::map_range(typed, std::mem_fn(&Datum::timeUnit))))
    throw Error(Error::Kind::Type,
                "datetime64 and timedelta64 values mix only with those of the "
                "same type and unit");
  return typed.empty() ? std::nullopt : typed.begin()->timeUnit;
}

Datum applyToTimes(ir::Emitter &b, Operator op, llvm::ArrayRef<Datum> operands,
                   uint32_t unit) {
  Scalar x = cast(b, operands.front().value, DType::Int64);
  Scalar y = cast(b, operands.back().value, DType::Int64);
  Scalar isNaT = isEqual(x, kNaT) | isEqual(y, kNaT);
  switch (op) {
  case IsFinite:
    return {~isNaT};
  case NotEqual:
    return {apply(op, {x, y}) | isNaT};
  case Equal:
  case Less:
  case LessEqual:
    return {apply(op, {x, y}) & ~isNaT};
  case Minimum:
  case Maximum:
    return {.value = ifelse(isNaT, kNaT, apply(op, {x, y})), .timeUnit = unit};
  default:
    refuseOnTimes();
  }
}

Datum choose(ir::Emitter &b, const Datum &condition, const Datum &ifTrue,
             const Datum &ifFalse) {
  if (condition.timeUnit)
    refuseOnTimes();
  Datum chosen{
      .value = apply(b, IfElse, {condition.value, ifTrue.value, ifFalse.value}),
      .timeUnit = commonUnit({ifTrue, ifFalse})};
  if (ifTrue.missing || ifFalse.missing)
    chosen.missing = apply(b, IfElse,
                           {condition.value, ifTrue.missing.value_or(false),
                            ifFalse.missing.value_or(false)});
  chosen.missing = anyOf({condition.missing, chosen.missing});
  return chosen;
}

/// False settles an and, and true an or, whatever the other side is.
Datum applyLogic(ir::Emitter &b, Operator op, const Datum &x, const Datum &y) {
  auto settles = [&](const Datum &side) {
    Datum deciding = side;
    if (op == And)
      deciding.value = apply(b, Invert, {side.value});
    return deciding.isTrue(b);
  };
  Scalar settled = settles(x) | settles(y);
  return {op == And ? ~settled : settled,
          *anyOf({x.missing, y.missing}) & ~settled};
}

Datum compute(ir::Emitter &b, Operator op, llvm::ArrayRef<Datum> operands) {
  const Datum &x = operands.front(), &y = operands.back();
  if (op == Spanning)
    return x;
  if (op == IsMissing)
    return {cast(b, x.missing.value_or(false), DType::Bool)};
  if (op == AtLeast || op == AtMost) {
    // Only a negative number does not fit uint64.
    const ValueType &bound = y.value.type();
    bool isSlack = bound.weak && !bound.fitsIn(x.value.dtype()) &&
                   x.value.dtype() != DType::Bool &&
                   bound.fitsIn(DType::UInt64) == (op == AtMost);
    return isSlack ? x : compute(b, op == AtMost ? Minimum : Maximum, operands);
  }
  if (op == IfElse)
    return choose(b, x, operands[1], y);

  std::optional<Scalar> missing =
      &x == &y ? x.missing : anyOf({x.missing, y.missing});
  if (missing && (op == And || op == Or) && x.value.dtype() == DType::Bool &&
      y.value.dtype() == DType::Bool)
    return applyLogic(b, op, x, y);
  bool hasTime = x.timeUnit || y.timeUnit;
  if (hasTime &&
      (op == Add || op == Subtract || op == Multiply || op == Divide))
    refuseOnTimes();
  Datum result = hasTime
                     ? applyToTimes(b, op, operands, *commonUnit(operands))
                     : Datum{apply(b, op,
                                   llvm::map_to_vector<2>(
                                       operands, std::mem_fn(&Datum::value)))};
  result.missing = missing;
  return result;
}

} // namespace

Datum Datum::alwaysMissing(ir::Emitter &b) {
  return {.value = false,
          .missing = cast(b, Scalar(true), DType::Bool),
          .isUntyped = true};
}

std::optional<Scalar> Datum::isNumber() const {
  if (timeUnit)
    return ~isEqual(value, kNaT);
  return isFloat(value.dtype()) ? std::optional(isEqual(value, value))
                                : std::nullopt;
}

Scalar Datum::isTrue(ir::Emitter &b) const {
  Scalar truth = cast(b, value, DType::Bool);
  return missing ? truth & ~*missing : truth;
}

Datum apply(ir::Emitter &b, Operator op, llvm::ArrayRef<Datum> operands) {
  Datum result = compute(b, op, operands);
  result.masked =
      result.missing && llvm::any_of(operands, std::mem_fn(&Datum::masked));
  return result;
}

Datum cast(ir::Emitter &b, const Datum &x, DType dtype) {
  if (x.timeUnit && dtype != DType::Int64)
    refuseOnTimes();
  return {cast(b, x.value, dtype), x.missing, x.masked};
}

std::optional<Scalar> allOf(llvm::ArrayRef<std::optional<Scalar>> conditions) {
  return foldPresent(And, conditions);
}

std::optional<Scalar> anyOf(llvm::ArrayRef<std::optional<Scalar>> conditions) {
  return foldPresent(Or, conditions);
}

} // namespace reduc::frontend
