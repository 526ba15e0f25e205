#include "Conversion/ToGPU/Ranking.h"

#include "Conversion/ToGPU/GridKernel.h"
#include "Dialect/Transforms/Chains.h"

using namespace mlir;

namespace reduc::ir {

Ranking::Ranking(ReducerOp op) : op(op), selection{nullptr, false} {
  if (!op.getBest())
    selection = selectionOf(op).value_or(selection);
  else if (!op.getBeats().empty())
    selection.condition = yielded(op.getBeats()).front();
  if (!selection.condition)
    return;

  Region &region = op.getBest() ? op.getBeats() : op.getCombine();
  SetVector<Value> sources;
  sources.insert(selection.condition);
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *source = sources[next].getDefiningOp())
      sources.insert_range(source->getOperands());

  Types state = op.getStateTypes();
  plan::Ints positions = positionFields(op);
  for (auto [field, type] : llvm::enumerate(state))
    if ((sources.contains(region.getArgument(field)) ||
         sources.contains(region.getArgument(state.size() + field))) &&
        !llvm::is_contained(positions, field)) {
      fields.push_back(static_cast<int64_t>(field));
      types.push_back(type);
    }
}

Values Ranking::keyOf(ValueRange state) const {
  return llvm::map_to_vector(fields,
                             [&](int64_t field) { return state[field]; });
}

Value Ranking::prefersLater(Emitter &b, ValueRange earlierKey,
                            ValueRange laterKey) {
  // Over dims, the latest are numbered first.
  bool latest = op.getLatest() && op.isBinned();
  if (!selection.condition)
    return b.boolean(latest || selection.takesRight);

  auto stateOf = [&](ValueRange key) {
    Values state = zeros(b, op.getStateTypes());
    for (auto [field, value] : llvm::zip(fields, key))
      state[field] = value;
    return state;
  };
  Values earlier = stateOf(earlierKey), later = stateOf(laterKey);
  auto negated = [&](Value condition) {
    return b.createOrFold<arith::XOrIOp>(condition, b.boolean(true));
  };
  if (op.getBest())
    return latest ? negated(b.apply(op.getBeats(), earlier, later)[0])
                  : b.apply(op.getBeats(), later, earlier)[0];
  combineAscending(b, op.getCombine(), positionFields(op), earlier, later);
  Value condition = b.mapped(selection.condition);
  return selection.takesRight ? condition : negated(condition);
}

Value Ranking::isBetter(Emitter &b, ValueRange entry, ValueRange other) {
  Value isEarlier = b.isLess(entry[0], other[0]);
  Values earlier = b.select(isEarlier, entry.drop_front(), other.drop_front());
  Values later = b.select(isEarlier, other.drop_front(), entry.drop_front());
  return b.createOrFold<arith::XOrIOp>(prefersLater(b, earlier, later),
                                       isEarlier);
}

} // namespace reduc::ir
