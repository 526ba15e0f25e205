#include "Frontend/Regions.h"

using namespace mlir;

namespace reduc::frontend {
namespace {

/// Fills `region` with `body` of arguments of the `from` types, and casts what
/// it returns to the `to` types.
void fill(ir::Emitter &b, Region &region, ArrayRef<DType> from,
          ArrayRef<DType> to, function_ref<State(ArrayRef<Scalar>)> body) {
  auto types = llvm::map_to_vector(
      from, [&](DType dtype) { return ir::scalarType(b.getContext(), dtype); });
  b.fill(region, types, [&](ValueRange values) {
    State given;
    for (auto [value, dtype] : llvm::zip(values, from))
      given.emplace_back(b, value, ValueType{dtype});
    return emitAs(b, body(given), to);
  });
}

/// The same for a region that takes two lists.
void fill(ir::Emitter &b, Region &region, ArrayRef<DType> first,
          ArrayRef<DType> second, ArrayRef<DType> to,
          const Definition::Binary &body) {
  fill(b, region, llvm::to_vector(llvm::concat<const DType>(first, second)), to,
       [&](ArrayRef<Scalar> both) {
         return body(State(both.take_front(first.size())),
                     State(both.drop_front(first.size())));
       });
}

void buildBlockForm(ir::Emitter &b, ir::ReducerOp op,
                    const Definition &reducer) {
  const Definition::Block &block = *reducer.block;
  auto anchor = ArrayRef(reducer.state).take_front(block.anchored);
  DTypes totals = block.sums;
  totals.push_back(DType::Int32);
  op.setLength(block.length);
  fill(b, op.getAnchor(), anchor, anchor, anchor, block.anchor);
  fill(b, op.getTerms(), anchor, reducer.state, block.sums, block.terms);
  fill(b, op.getClose(), anchor, totals, reducer.state,
       [&](const State &picked, State sums) {
         Scalar count = sums.pop_back_val();
         return block.close(picked, sums, count);
       });
}

State finish(const Definition &reducer, ArrayRef<Scalar> state) {
  return reducer.finish ? reducer.finish(State(state))
                        : State(state.take_front(reducer.results.size()));
}

/// Whether `region` does nothing, and so may be left out.
bool yieldsArguments(Region &region) {
  ir::YieldOp yield = ir::endOf(region);
  return !yield.getKeep() && yield.getKeys().empty() &&
         llvm::equal(yield.getValues(), region.getArguments());
}

} // namespace

ir::Values emitAs(ir::Emitter &b, const State &state, ArrayRef<DType> dtypes) {
  ir::Values values;
  for (auto [scalar, dtype] : llvm::zip_equal(state, dtypes))
    values.push_back(scalar.emit(b, dtype));
  return values;
}

void addVacancy(Definition &reducer, const std::optional<Scalar> &minCount) {
  reducer.finish = [inner = reducer, minCount](const State &state) {
    State results = finish(inner, state);
    results.push_back(minCount ? emitIndex<ir::CountOp>(*state[0].emitter()) <
                                     *minCount
                               : false);
    return results;
  };
  if (reducer.empty)
    reducer.empty = [empty = reducer.empty, isVacant = minCount.has_value()] {
      State results = empty();
      results.push_back(isVacant);
      return results;
    };
  reducer.results.push_back(DType::Bool);
}

void buildRegions(ir::Emitter &b, ir::ReducerOp op, const Definition &reducer,
                  std::optional<DType> init, const State &vacant) {
  ArrayRef<DType> state = reducer.state, results = reducer.results;
  if (!op.getBest())
    fill(b, op.getCombine(), state, state, state, reducer.combine);
  else if (reducer.combine)
    fill(b, op.getBeats(), state, state, DType::Bool, reducer.combine);
  op.setLatest(op.getBest() && reducer.latest);
  if (reducer.block)
    buildBlockForm(b, op, reducer);
  fill(b, op.getFinish(), state, results,
       [&](ArrayRef<Scalar> last) { return finish(reducer, last); });

  if (init)
    fill(b, op.getLift(), *init, state, [&](ArrayRef<Scalar> given) {
      return reducer.lift ? reducer.lift(State(given)) : State(given);
    });
  else if (reducer.empty)
    fill(b, op.getEmpty(), {}, results,
         [&](ArrayRef<Scalar>) { return reducer.empty(); });
  else if (!vacant.empty())
    fill(b, op.getVacant(), {}, results,
         [&](ArrayRef<Scalar>) { return vacant; });

  for (Region *optional : {&op.getLift(), &op.getMap(), &op.getFinish()})
    if (!optional->empty() && yieldsArguments(*optional)) {
      optional->dropAllReferences();
      optional->getBlocks().clear();
    }
}

} // namespace reduc::frontend
