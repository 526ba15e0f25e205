// A cell that holds a reducer's state, on the CPU or in the hands of one
// thread.

#include "Dialect/Transforms/CellState.h"
#include "Dialect/Transforms/Cells.h"

using namespace mlir;

namespace reduc::ir {
namespace {

class StateCells : public Cells, CellState {
public:
  explicit StateCells(ReducerOp op)
      : CellState(op), offsets(packFields(llvm::map_to_vector(
                           reducer.fields, [](const Field &field) {
                             return field.isDead ? 0 : byteSize(field.type);
                           }))) {}

  int64_t bytes() const override { return offsets.back(); }

  Values map(Emitter &b, ValueRange elements, Value position) override {
    Values state = reducer.map(b, elements, position);
    for (auto [value, field] : llvm::zip(state, reducer.fields))
      value = field.isDead ? b.zero(field.type) : value;
    return state;
  }

  void clear(Emitter &b, const Cell &cell, ValueRange inits) override {
    store(b, cell, startsFromInit ? reducer.lift(b, inits) : nothing(b));
  }

  void add(Emitter &b, const Cell &cell, ValueRange state,
           Value kept) override {
    Values before = load(b, cell);
    // A selector takes few of its elements, so most need only be compared.
    if (Value wins = kept ? Value() : selectsRight(b, before, state))
      return b.when(b.either(isAbsent(b, before), wins),
                    [&] { store(b, cell, state); });
    // A cell has its first element once, which costs less than many selects.
    if (Value absent = isAbsent(b, before);
        absent && !kept &&
        llvm::count_if(reducer.fields,
                       [](const Field &field) { return !field.identity; }) > 1)
      return store(b, cell,
                   b.branch(
                       absent, [&] { return Values(state); },
                       [&] { return reducer.combine(b, before, state); }));
    Values after = combine(b, {before, isAbsent(b, before)}, {state});
    store(b, cell, kept ? b.select(kept, after, before) : after);
  }

  void addRun(Emitter &b, const Cell &cell, const Span &span,
              Body element) override {
    ChainSpec spec{.order = static_cast<OrderClass>(traitsOfBins(op).order),
                   .spans = {span},
                   .vectorize = true};
    auto join = [&](ValueRange left, ValueRange right) {
      Side first{left, isAbsent(b, left)};
      return combine(b, first, {right, isAbsent(b, right)});
    };
    Values run = b.chain(
        spec,
        [&](ValueRange index) {
          Values given = element(index);
          return b.select(given[0], ValueRange(given).drop_front(), nothing(b));
        },
        join);
    store(b, cell, join(load(b, cell), run));
  }

  void merge(Emitter &b, const Cell &cell, const Cell &other,
             Value shift) override {
    Values left = load(b, cell), right = load(b, other);
    Side first{left, isAbsent(b, left)};
    Value absent = isAbsent(b, right);
    for (auto [value, field] : llvm::zip(right, reducer.fields))
      value = field.isPosition ? b.add(value, shift) : value;
    store(b, cell, combine(b, first, {right, absent}));
  }

  void finish(Emitter &b, const Cell &cell, ValueRange inits,
              Deliver deliver) override {
    deliver(nullptr, results(b, load(b, cell), inits));
  }

private:
  /// The condition on which `combine` gives `right`, if it otherwise gives
  /// `left`.
  Value selectsRight(Emitter &b, ValueRange left, ValueRange right) const {
    Values state = reducer.combine(b, left, right);
    auto last = state.back().getDefiningOp<arith::SelectOp>();
    for (size_t field : llvm::seq<size_t>(hasFlag, state.size()))
      if (auto select = state[field].getDefiningOp<arith::SelectOp>();
          !select || !last ||
          !llvm::equal(select.getOperands(),
                       Values{last.getCondition(), right[field], left[field]}))
        return {};
    return last.getCondition();
  }

  Values load(Emitter &b, const Cell &cell) const {
    Values state;
    for (auto [field, at] : llvm::zip(reducer.fields, offsets))
      state.push_back(field.isDead ? b.zero(field.type)
                                   : cell.load(b, field.type, b.index(at)));
    return state;
  }

  void store(Emitter &b, const Cell &cell, ValueRange state) const {
    for (auto [field, at, value] : llvm::zip(reducer.fields, offsets, state))
      if (!field.isDead)
        cell.store(b, value, b.index(at));
  }

  plan::Ints offsets;
};

} // namespace

std::unique_ptr<Cells> stateCells(ReducerOp op) {
  return std::make_unique<StateCells>(op);
}

} // namespace reduc::ir
