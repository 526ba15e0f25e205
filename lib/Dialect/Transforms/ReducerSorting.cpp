// The best n in registers. The state is a count and then n entries, best first,
// and an element moves down every entry that it beats, with no branch.

#include "Dialect/Transforms/Reducer.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace reduc::ir {

Values finishPlace(Emitter &b, ReducerOp op, ValueRange state, Value isFree) {
  Values results =
      op.getFinish().empty() ? Values(state) : b.apply(op.getFinish(), state);
  return b.select(isFree, b.apply(op.getVacant(), {}), results);
}

Reducer Reducer::sorting(ReducerOp op) {
  int64_t n = op.getBestAttr().getInt();
  auto types = op.getStateTypes();
  auto entry = [width = types.size()](ValueRange state, int64_t place) {
    return state.slice(1 + place * width, width);
  };
  auto isFree = [](Emitter &b, ValueRange state, int64_t place) {
    return b.compare(CmpIPredicate::sle, state[0],
                     b.integer(b.getI32Type(), place));
  };

  Reducer reducer;
  reducer.fields = {{IntegerType::get(op.getContext(), 32)}};
  for (size_t field : llvm::seq(n * types.size()))
    reducer.fields.push_back({types[field % types.size()]});

  reducer.map = [=](Emitter &b, ValueRange elements, Value position) mutable {
    Values one = applyWithIndex<PositionOp>(op.getMap())(b, elements, position);
    Value kept = op.getKeep() ? b.mapped(op.getKeep()) : b.boolean(true);
    Values state{b.convert<arith::ExtUIOp>(kept, b.getI32Type())};
    for ([[maybe_unused]] int64_t place : llvm::seq(n))
      state.append(one);
    return state;
  };

  // In a fold, the right side is always one element.
  reducer.combine = [=](Emitter &b, ValueRange best, ValueRange next) mutable {
    Values state{b.make<arith::MinSIOp>(b.add(best[0], next[0]),
                                        b.integer(b.getI32Type(), n))};
    Value present = b.isNonzero(next[0]), wonAbove;
    for (int64_t place : llvm::seq(n)) {
      Value wins = isFree(b, best, place);
      if (!op.getBeats().empty())
        wins = b.make<arith::OrIOp>(wins, b.apply(op.getBeats(), entry(next, 0),
                                                  entry(best, place))[0]);
      wins = b.make<arith::AndIOp>(present, wins);
      Values moved(entry(next, 0));
      if (wonAbove)
        moved = b.select(wonAbove, entry(best, place - 1), moved);
      state.append(b.select(wins, moved, entry(best, place)));
      wonAbove = wins;
    }
    return state;
  };

  reducer.finish = [=](Emitter &b, ValueRange best, Value) {
    Values results;
    for (int64_t place : llvm::seq(n))
      results.append(
          finishPlace(b, op, entry(best, place), isFree(b, best, place)));
    return results;
  };
  return reducer;
}

} // namespace reduc::ir
