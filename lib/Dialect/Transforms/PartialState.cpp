#include "Dialect/Transforms/PartialState.h"

#include "Dialect/IR/Tensors.h"
#include "Dialect/Transforms/Chains.h"

using namespace mlir;

namespace reduc::ir {

/// Whether the passes hold `field` in float64, as they do a sum.
static bool isWidened(ReducerOp op, unsigned field) {
  if (op.getBest() || op.getEffectiveOrder() == OrderClass::Fold)
    return false;
  Operation *lone = isolatedOp(op.getCombine(), field);
  return isa_and_present<arith::AddFOp>(lone) ||
         (op.isBinned() && isa_and_present<arith::MulFOp>(lone));
}

PartialState::PartialState(ReducerOp op, bool inOrder)
    : op(op), inOrder(inOrder && op.getInits().empty() && canShift(op)),
      isCounted(!op.getFinish().getOps<CountOp>().empty()) {
  Builder b(op);
  held = {b.getI1Type()};
  if (isCounted)
    held.push_back(b.getI64Type());
  plan::Ints positions = positionFields(op);
  Region &finish = op.getFinish();
  for (auto [field, type] : llvm::enumerate(op.getStateTypes())) {
    if (this->inOrder && llvm::is_contained(positions, field) &&
        !finish.empty() && finish.getArgument(field).use_empty())
      continue;
    fields.push_back(static_cast<int64_t>(field));
    held.push_back(isWidened(op, field) ? b.getF64Type() : type);
  }
}

plan::Ints PartialState::positions() const {
  plan::Ints ofOp = positionFields(op), own;
  for (auto [index, field] : llvm::enumerate(fields))
    if (llvm::is_contained(ofOp, field))
      own.push_back(static_cast<int64_t>(numLeading() + index));
  return own;
}

Values PartialState::encode(Emitter &b, ValueRange state, Value count) const {
  Values partial{b.boolean(true)};
  if (isCounted)
    partial.push_back(count);
  for (int64_t field : fields)
    partial.push_back(
        b.convert<arith::ExtFOp>(state[field], held[partial.size()]));
  return partial;
}

Values PartialState::decode(Emitter &b, ValueRange partial) const {
  Types types = op.getStateTypes();
  Values state =
      llvm::map_to_vector(types, [&](Type type) { return b.zero(type); });
  for (auto [field, value] :
       llvm::zip(fields, partial.drop_front(numLeading())))
    state[field] = b.convert<arith::TruncFOp>(value, types[field]);
  return state;
}

Values PartialState::combine(Emitter &b, ValueRange left,
                             ValueRange right) const {
  Values first = decode(b, left), second = decode(b, right);
  Values state = combineAscending(b, op.getCombine(),
                                  inOrder ? positionFields(op) : plan::Ints(),
                                  first, second);
  Values both{b.either(left[0], right[0])};
  if (isCounted)
    both.push_back(b.add(left[1], right[1]));
  for (int64_t field : fields) {
    size_t at = both.size();
    both.push_back(isWidened(op, field)
                       ? b.makeNamed(loneOp(op.getCombine(), field)->getName(),
                                     {left[at], right[at]}, held[at])
                       : state[field]);
  }
  return both;
}

Values PartialState::combineAny(Emitter &b, ValueRange left,
                                ValueRange right) const {
  Values ifLeft = b.select(right[0], combine(b, left, right), left);
  return b.select(left[0], ifLeft, right);
}

void PartialState::keepThosePresent(ReducerOp over) {
  endOf(over.getMap()).getKeepMutable().assign(yielded(over.getMap())[0]);
}

void PartialState::fillMap(Emitter &b, Region &region, Value origin,
                           Body wrap) const {
  b.fill(region, scalarTypes(op.getInputs().getTypes()),
         [&](ValueRange elements) {
           Value position = b.make<PositionOp>();
           return wrap(applyWithIndex<PositionOp>(op.getMap())(
               b, elements, origin ? b.add(position, origin) : position));
         });
  if (Value keep = op.getKeep())
    endOf(region).getKeepMutable().assign(b.mapped(keep));
  endOf(region).getKeysMutable().assign(b.mapped(op.getKeys()));
}

/// Copies a region, with the scalars that `b` has for those that it captures.
static void copyRegion(Emitter &b, Region &from, Region &to) {
  if (!from.empty())
    b.fill(to, from.getArgumentTypes(),
           [&](ValueRange arguments) { return b.apply(from, arguments); });
}

void PartialState::reduceInto(Emitter &b, ReducerOp chunk, Value origin) const {
  chunk.setOrder(op.getOrder());
  chunk.setLength(op.getLength());
  chunk.setBest(op.getBest());
  chunk.setLatest(op.getLatest());
  fillMap(b, chunk.getMap(), origin,
          [](ValueRange state) { return Values(state); });
  for (auto part :
       {&ReducerOp::getCombine, &ReducerOp::getAnchor, &ReducerOp::getTerms,
        &ReducerOp::getClose, &ReducerOp::getBeats})
    copyRegion(b, (op.*part)(), (chunk.*part)());
  if (!chunk.getInits().empty())
    copyRegion(b, op.getLift(), chunk.getLift());

  b.fill(chunk.getFinish(), op.getStateTypes(), [&](ValueRange state) {
    return encode(b, state, isCounted ? b.make<CountOp>() : Value());
  });
  b.fill(op.getBest() ? chunk.getVacant() : chunk.getEmpty(), {},
         [&](ValueRange) {
           return llvm::map_to_vector(held,
                                      [&](Type type) { return b.zero(type); });
         });
}

void PartialState::concludeIn(Emitter &b, ReducerOp whole) const {
  b.fill(whole.getCombine(), held, held,
         [&](ValueRange left, ValueRange right) {
           return combine(b, left, right);
         });
  if (!whole.getInits().empty())
    b.fill(whole.getLift(), scalarTypes(op.getInits().getTypes()),
           [&](ValueRange inits) {
             Values state = op.getLift().empty() ? Values(inits)
                                                 : b.apply(op.getLift(), inits);
             return encode(b, state, b.index(0));
           });
  b.fill(whole.getFinish(), held, [&](ValueRange last) {
    Values state = decode(b, last);
    Values results = applyWithIndex<CountOp>(op.getFinish())(
        b, state, isCounted ? last[1] : Value());
    for (Value field : state)
      skipRounding(field, results);
    return results;
  });
  copyRegion(b, op.getEmpty(), whole.getEmpty());
  copyRegion(b, op.getVacant(), whole.getVacant());
}

} // namespace reduc::ir
