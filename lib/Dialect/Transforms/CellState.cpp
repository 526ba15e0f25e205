#include "Dialect/Transforms/CellState.h"

using namespace mlir;

namespace reduc::ir {

/// Puts a field that no element decides before the state.
static Reducer withLeading(const Reducer &inner, Type type) {
  bool isCount = type.isInteger(64);
  TypedAttr none = IntegerAttr::get(type, 0);
  Reducer outer = inner;
  outer.fields.insert(
      outer.fields.begin(),
      {.type = type,
       .lone = OperationName(isCount ? arith::AddIOp::getOperationName()
                                     : arith::OrIOp::getOperationName(),
                             type.getContext()),
       .identity = none,
       .spare = none});
  outer.map = [=](Emitter &b, ValueRange elements, Value position) {
    Value one = b.integer(type, 1);
    return concat(one, inner.map(b, elements, position));
  };
  outer.lift = [=](Emitter &b, ValueRange elements) {
    Value zero = b.zero(type);
    return concat(zero, inner.lift(b, elements));
  };
  outer.combine = [=](Emitter &b, ValueRange left, ValueRange right) {
    Value both =
        isCount ? b.add(left[0], right[0]) : b.either(left[0], right[0]);
    return concat(both,
                  inner.combine(b, left.drop_front(), right.drop_front()));
  };
  outer.finish = [=](Emitter &b, ValueRange state, Value) {
    return inner.finish(b, state.drop_front(), state[0]);
  };
  return outer;
}

static bool showsAbsence(const Field &field) {
  return field.spare && !field.isDead;
}

CellState::CellState(ReducerOp op)
    : op(op), reducer(Reducer::binned(op)),
      startsFromInit(!op.getInits().empty() &&
                     op.getEffectiveOrder() == OrderClass::Fold) {
  Builder b(op);
  if (!op.getFinish().getOps<CountOp>().empty())
    reducer = withLeading(reducer, b.getI64Type());
  hasFlag = llvm::none_of(reducer.fields, showsAbsence);
  if (hasFlag)
    reducer = withLeading(reducer, b.getI8Type());
}

Value CellState::isAbsent(Emitter &b, ValueRange state) const {
  if (startsFromInit)
    return {};
  const Field *field = llvm::find_if(reducer.fields, showsAbsence);
  Value held = state[field - reducer.fields.begin()];
  Value spare = b.constant(field->type, field->spare);
  return isa<FloatType>(field->type)
             ? b.compare(arith::CmpFPredicate::OEQ, held, spare)
             : b.compare(arith::CmpIPredicate::eq, held, spare);
}

Values CellState::nothing(Emitter &b) const {
  return llvm::map_to_vector(reducer.fields, [&](const Field &field) {
    TypedAttr value = field.spare ? field.spare : field.identity;
    return value ? b.constant(field.type, value) : b.zero(field.type);
  });
}

Values CellState::combine(Emitter &b, Side left, Side right) const {
  Values state = reducer.combine(b, left.state, right.state);
  for (auto [index, field] : llvm::enumerate(reducer.fields)) {
    if (left.absent && !field.identity)
      state[index] = b.select(left.absent, right.state[index], state[index]);
    if (right.absent && !field.identity)
      state[index] = b.select(right.absent, left.state[index], state[index]);
  }
  return state;
}

Values CellState::results(Emitter &b, Values state, ValueRange inits) const {
  Value absent = isAbsent(b, state);
  if (!inits.empty() && !startsFromInit)
    state = combine(b, {reducer.lift(b, inits)}, {state, absent});
  Values finished = reducer.finish(b, state, nullptr);
  return inits.empty() ? b.select(absent, emitVacant(b, op, absent), finished)
                       : finished;
}

} // namespace reduc::ir
