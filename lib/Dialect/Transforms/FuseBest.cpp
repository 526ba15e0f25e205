// Two selections of the best n share a state only if they pick the same
// elements. That is so if, in one region, their conditions come out as one
// value.

#include "Dialect/Transforms/Fuse.h"

#include "Dialect/IR/Tensors.h"
#include "Dialect/Transforms/Kernel.h"
#include "Dialect/Transforms/Reducer.h"

using namespace mlir;

namespace reduc::ir {

/// Takes the last two values off what `region` yields. Gives the one that they
/// both are, or else null.
static Value takeIfEqual(Region &region) {
  simplify(region.getParentOp());
  YieldOp yield = endOf(region);
  Values values(yield.getValues());
  Value second = values.pop_back_val(), first = values.pop_back_val();
  yield.getValuesMutable().assign(values);
  return first == second ? first : Value();
}

ReducerOp joinBest(ReducerOp first, ReducerOp second) {
  Emitter b(second);
  std::array parts{first, second};
  SetVector<Value> inputs(llvm::from_range,
                          concat(first.getInputs(), second.getInputs()));
  Values results = concat(first.getResults(), second.getResults());
  OwningOpRef<ReducerOp> joined =
      makeLike(b, first, ValueRange(results).getTypes(), inputs.getArrayRef(),
               ValueRange());
  joined->setBest(first.getBest());
  joined->setLatest(first.getLatest());

  Region &map = joined->getMap();
  b.fill(map, scalarTypes(joined->getInputs().getTypes()),
         [&](ValueRange elements) {
           Value position = b.make<PositionOp>();
           b.mapping.map(inputs, elements);
           Values states, keeps;
           for (ReducerOp part : parts) {
             states.append(applyWithIndex<PositionOp>(part.getMap())(
                 b, b.mapped(part.getInputs()), position));
             keeps.push_back(part.getKeep() ? b.mapped(part.getKeep())
                                            : b.boolean(true));
           }
           return concat(states, keeps);
         });
  endOf(map).getKeysMutable().assign(b.mapped(first.getKeys()));
  Value keep = takeIfEqual(map);
  if (!keep)
    return nullptr;
  Values both(yielded(map));
  SetVector<Value> fields(llvm::from_range, both);
  YieldOp yield = endOf(map);
  yield.getValuesMutable().assign(fields.getArrayRef());
  if (first.getKeep())
    yield.getKeepMutable().assign(keep);

  auto stateOf = [&](ReducerOp part, ValueRange state) {
    size_t width = part.getStateTypes().size();
    return llvm::map_to_vector(
        part == first ? ArrayRef(both).take_front(width)
                      : ArrayRef(both).take_back(width),
        [&](Value field) {
          return state[llvm::find(fields, field) - fields.begin()];
        });
  };
  auto ofBoth = [&](function_ref<Values(ReducerOp)> emit) {
    Values values = emit(first);
    return concat(values, emit(second));
  };
  Types state = joined->getStateTypes();
  if (!first.getBeats().empty()) {
    Region &beats = joined->getBeats();
    b.fill(beats, state, state, [&](ValueRange left, ValueRange right) {
      return ofBoth([&](ReducerOp part) {
        return b.apply(part.getBeats(), stateOf(part, left),
                       stateOf(part, right));
      });
    });
    Value wins = takeIfEqual(beats);
    if (!wins)
      return nullptr;
    endOf(beats).getValuesMutable().assign(wins);
  }
  b.fill(joined->getFinish(), state, [&](ValueRange entry) {
    return ofBoth([&](ReducerOp part) {
      Values own = stateOf(part, entry);
      return part.getFinish().empty() ? own : b.apply(part.getFinish(), own);
    });
  });
  b.fill(joined->getVacant(), {}, [&](ValueRange) {
    return ofBoth(
        [&](ReducerOp part) { return b.apply(part.getVacant(), {}); });
  });

  for (auto [old, result] : llvm::zip(results, joined->getResults()))
    old.replaceAllUsesWith(result);
  first.erase();
  second.erase();
  return joined.release();
}

} // namespace reduc::ir
