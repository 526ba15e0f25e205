// A cell that holds a reducer's state. The smaller it is, the more of the table
// stays in cache, so it has a count only if `finish` reads that, and a flag
// only if no field can show that the bin is empty.

#include "Dialect/Transforms/Cells.h"

using namespace mlir;

namespace reduc::ir {
namespace {

/// Puts a field that no element decides before the state.
Reducer withLeading(const Reducer &inner, Type type) {
  bool isCount = type.isInteger(64);
  TypedAttr none = IntegerAttr::get(type, 0);
  Reducer outer = inner;
  outer.fields.insert(outer.fields.begin(),
                      {.type = type, .identity = none, .spare = none});
  outer.map = [=](Emitter &b, ValueRange elements, Value position) {
    Value one = b.integer(type, 1);
    return concat(one, inner.map(b, elements, position));
  };
  outer.lift = [=](Emitter &b, ValueRange elements) {
    Value zero = b.zero(type);
    return concat(zero, inner.lift(b, elements));
  };
  outer.combine = [=](Emitter &b, ValueRange left, ValueRange right) {
    Value both = isCount ? b.add(left[0], right[0])
                         : b.select(b.isZero(right[0]), left[0], right[0]);
    return concat(both,
                  inner.combine(b, left.drop_front(), right.drop_front()));
  };
  outer.finish = [=](Emitter &b, ValueRange state, Value) {
    return inner.finish(b, state.drop_front(), state[0]);
  };
  return outer;
}

class StateCells : public Cells {
public:
  explicit StateCells(ReducerOp op)
      : op(op), reducer(Reducer::binned(op)),
        startsFromInit(!op.getInits().empty() &&
                       op.getEffectiveOrder() == OrderClass::Fold) {
    Builder b(op);
    if (!op.getFinish().getOps<CountOp>().empty())
      reducer = withLeading(reducer, b.getI64Type());
    hasFlag = llvm::none_of(reducer.fields, showsAbsence);
    if (hasFlag)
      reducer = withLeading(reducer, b.getI8Type());
    offsets =
        packFields(llvm::map_to_vector(reducer.fields, [](const Field &field) {
          return field.isDead ? 0 : byteSize(field.type);
        }));
  }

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
    Values state = load(b, cell);
    Value absent = isAbsent(b, state);
    if (!inits.empty() && !startsFromInit)
      state = combine(b, {reducer.lift(b, inits)}, {state, absent});
    Values results = reducer.finish(b, state, nullptr);
    if (inits.empty())
      results = b.select(absent, emitVacant(b, op, absent), results);
    deliver(nullptr, results);
  }

private:
  /// A state, and whether it stands for no elements; null if it cannot.
  struct Side {
    ValueRange state;
    Value absent = {};
  };

  static bool showsAbsence(const Field &field) {
    return field.spare && !field.isDead;
  }

  Value isAbsent(Emitter &b, ValueRange state) const {
    if (startsFromInit)
      return {};
    const Field *field = llvm::find_if(reducer.fields, showsAbsence);
    Value held = state[field - reducer.fields.begin()];
    Value spare = b.constant(field->type, field->spare);
    return isa<FloatType>(field->type)
               ? b.compare(arith::CmpFPredicate::OEQ, held, spare)
               : b.compare(arith::CmpIPredicate::eq, held, spare);
  }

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

  Values nothing(Emitter &b) const {
    return llvm::map_to_vector(reducer.fields, [&](const Field &field) {
      TypedAttr value = field.spare ? field.spare : field.identity;
      return value ? b.constant(field.type, value) : b.zero(field.type);
    });
  }

  Values combine(Emitter &b, Side left, Side right) const {
    Values state = reducer.combine(b, left.state, right.state);
    for (auto [index, field] : llvm::enumerate(reducer.fields)) {
      if (left.absent && !field.identity)
        state[index] = b.select(left.absent, right.state[index], state[index]);
      if (right.absent && !field.identity)
        state[index] = b.select(right.absent, left.state[index], state[index]);
    }
    return state;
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

  ReducerOp op;
  Reducer reducer;
  /// A fold's init must come first. Any other is added to the last state, and
  /// so counts once however tables are merged.
  bool startsFromInit;
  /// Whether the first field only says that there is a state.
  bool hasFlag;
  plan::Ints offsets;
};

} // namespace

std::unique_ptr<Cells> stateCells(ReducerOp op) {
  return std::make_unique<StateCells>(op);
}

} // namespace reduc::ir
