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

namespace {

class SortedState {
public:
  SortedState(ReducerOp op, Type rank)
      : op(op), n(op.getBestAttr().getInt()), rank(rank),
        entryTypes(op.getStateTypes()) {
    if (rank)
      entryTypes.push_back(rank);
  }

  SmallVector<Field> fields() const {
    SmallVector<Field> all{{IntegerType::get(op->getContext(), 32)}};
    for (size_t field : llvm::seq(n * entryTypes.size()))
      all.push_back({entryTypes[field % entryTypes.size()]});
    return all;
  }

  Values map(Emitter &b, ValueRange elements, Value position) const {
    Values one = applyWithIndex<PositionOp>(op.getMap())(b, elements, position);
    // The latest are met first.
    if (rank)
      one.push_back(b.convert<arith::TruncIOp>(
          op.getLatest() ? b.sub(b.index(0), position) : position, rank));
    Value kept = op.getKeep() ? b.mapped(op.getKeep()) : b.boolean(true);
    Values state{b.convert<arith::ExtUIOp>(kept, b.getI32Type())};
    for ([[maybe_unused]] int64_t place : llvm::seq(n))
      state.append(one);
    return state;
  }

  /// In a fold, the right side is always one element.
  Values combine(Emitter &b, ValueRange best, ValueRange next) const {
    auto add = [&] {
      return insert(b, best, next[0], entry(next, 0), /*isLater=*/true);
    };
    if (!rank)
      return add();
    // Ranks are for a GPU, whose threads have no lanes for a branch to upset.
    Value wins = goesAbove(b, best, n - 1, entry(next, 0), /*isLater=*/true);
    return b.branch(wins, add, [&] { return Values(best); });
  }

  /// Takes the entries off the top of `right`, in a loop to keep the code
  /// short.
  Values merge(Emitter &b, ValueRange left, ValueRange right) const {
    Span places{b.index(0),
                b.convert<arith::ExtUIOp>(right[0], b.getI64Type())};
    Values merged = b.loop(
        places, concat(left, right.drop_front()), [&](Value, ValueRange both) {
          ValueRange rest = both.drop_front(left.size());
          ValueRange top = rest.take_front(entryTypes.size());
          Values state = insert(b, both.take_front(left.size()),
                                b.integer(b.getI32Type(), 1), top,
                                /*isLater=*/false);
          return concat(state, concat(rest.drop_front(top.size()), top));
        });
    merged.truncate(left.size());
    return merged;
  }

  Values finish(Emitter &b, ValueRange best, Value) const {
    Values results;
    for (int64_t place : llvm::seq(n))
      results.append(finishPlace(b, op, unranked(entry(best, place)),
                                 isFree(b, best, place)));
    return results;
  }

private:
  ValueRange entry(ValueRange state, int64_t place) const {
    return state.slice(1 + place * entryTypes.size(), entryTypes.size());
  }
  ValueRange unranked(ValueRange entry) const {
    return entry.drop_back(rank ? 1 : 0);
  }

  static Value isFree(Emitter &b, ValueRange state, int64_t place) {
    return b.compare(CmpIPredicate::sle, state[0],
                     b.integer(b.getI32Type(), place));
  }

  Value goesAbove(Emitter &b, ValueRange best, int64_t place, ValueRange given,
                  bool isLater) const {
    ValueRange held = entry(best, place);
    auto beats = [&](ValueRange x, ValueRange y) {
      return op.getBeats().empty()
                 ? b.boolean(false)
                 : b.apply(op.getBeats(), unranked(x), unranked(y))[0];
    };
    Value free = isFree(b, best, place), wins = beats(given, held);
    if (!isLater)
      wins = b.select(b.isLess(given.back(), held.back()),
                      b.isZero(beats(held, given)), wins);
    return b.either(free, wins);
  }

  /// `count` is 1, or 0 if there is no such entry.
  Values insert(Emitter &b, ValueRange best, Value count, ValueRange given,
                bool isLater) const {
    Values state{b.min(b.add(best[0], count), b.integer(b.getI32Type(), n))};
    Value present = b.isNonzero(count), wonAbove;
    for (int64_t place : llvm::seq(n)) {
      Value wins = b.both(present, goesAbove(b, best, place, given, isLater));
      Values moved(given);
      if (wonAbove)
        moved = b.select(wonAbove, entry(best, place - 1), moved);
      state.append(b.select(wins, moved, entry(best, place)));
      wonAbove = wins;
    }
    return state;
  }

  mutable ReducerOp op;
  int64_t n;
  Type rank;
  SmallVector<Type> entryTypes;
};

} // namespace

Reducer Reducer::sorting(ReducerOp op, Type rank) {
  SortedState sorted(op, rank);
  Reducer reducer;
  reducer.fields = sorted.fields();
  reducer.map = std::bind_front(&SortedState::map, sorted);
  reducer.combine = std::bind_front(&SortedState::combine, sorted);
  if (rank)
    reducer.merge = std::bind_front(&SortedState::merge, sorted);
  reducer.finish = std::bind_front(&SortedState::finish, sorted);
  return reducer;
}

} // namespace reduc::ir
