// A cell that holds the best n: a count, and n entries with the best first.
// Elements come in order, so an entry needs no rank to break ties.
//
// Where each element beats all before it, as for the last n, the entries are a
// ring instead. Its count runs up to 2n and then steps back to n.

#include "Dialect/Transforms/Cells.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace reduc::ir {
namespace {

/// Moving every entry by selects beats a branch that is often mispredicted, up
/// to this many values.
constexpr int64_t kMaxValuesToSelect = 12;

class BestCells : public Cells {
public:
  explicit BestCells(ReducerOp op)
      : op(op), n(op.getBestAttr().getInt()), types(op.getStateTypes()),
        isRing(op.getLatest() && op.getBeats().empty()) {
    plan::Ints sizes;
    for (Type type : types)
      sizes.push_back(n * byteSize(type));
    sizes.push_back(sizeof(int32_t));
    offsets = packFields(sizes);
  }

  int64_t bytes() const override { return offsets.back(); }

  Values map(Emitter &b, ValueRange elements, Value position) override {
    return applyWithIndex<PositionOp>(op.getMap())(b, elements, position);
  }

  void clear(Emitter &b, const Cell &cell, ValueRange) override {
    storeCount(b, cell, b.index(0));
  }

  void add(Emitter &b, const Cell &cell, ValueRange state,
           Value kept) override {
    if (kept)
      return b.when(kept, [&] { add(b, cell, state, nullptr); });
    Value count = loadCount(b, cell);
    if (isRing)
      return addToRing(b, cell, state, count);
    Value hasRoom = b.compare(CmpIPredicate::slt, count, b.index(n));
    Value beatsWorst = wins(b, state, load(b, cell, b.index(n - 1)));
    b.when(b.either(hasRoom, beatsWorst), [&] {
      if (op.getBeats().empty())
        store(b, cell, count, state);
      else if (n * std::ssize(types) <= kMaxValuesToSelect)
        insertBySelects(b, cell, state, count);
      else
        store(b, cell, raise(b, cell, state, atMost(b, count, n - 1)), state);
      storeCount(b, cell, atMost(b, b.add(count, 1), n));
    });
  }

  void merge(Emitter &b, const Cell &cell, const Cell &other,
             Value shift) override {
    Value count = loadCount(b, other), filled = atMost(b, count, n);
    b.repeat({b.index(0), filled}, [&](Value step) {
      // Ties must arrive in the order of their elements.
      Value place = op.getLatest() ? b.sub(b.add(filled, -1), step) : step;
      Values entry = load(b, other, slotOf(b, place, count));
      for (int64_t field : positionFields(op))
        entry[field] = b.add(entry[field], shift);
      add(b, cell, entry, nullptr);
    });
  }

  void finish(Emitter &b, const Cell &cell, ValueRange,
              Deliver deliver) override {
    Value count = loadCount(b, cell);
    b.repeat({b.index(0), b.index(n)}, [&](Value place) {
      Values entry = load(b, cell, slotOf(b, place, count));
      deliver(place, finishPlace(b, op, entry,
                                 b.compare(CmpIPredicate::sge, place, count)));
    });
  }

private:
  static Value atMost(Emitter &b, Value value, int64_t most) {
    return b.make<arith::MinSIOp>(value, b.index(most));
  }

  /// `value` modulo n, for one below 2n.
  Value wrap(Emitter &b, Value value) const {
    return b.make<arith::MinUIOp>(value, b.add(value, -n));
  }

  Value slotOf(Emitter &b, Value place, Value count) const {
    return isRing ? wrap(b, b.sub(b.add(wrap(b, count), n - 1), place)) : place;
  }

  /// Whether a later element goes above `entry`.
  Value wins(Emitter &b, ValueRange later, ValueRange entry) {
    if (op.getBeats().empty())
      return b.boolean(false);
    return op.getLatest() ? b.isZero(b.apply(op.getBeats(), entry, later)[0])
                          : b.apply(op.getBeats(), later, entry)[0];
  }

  void addToRing(Emitter &b, const Cell &cell, ValueRange state, Value count) {
    store(b, cell, wrap(b, count), state);
    Value next = b.add(count, 1);
    storeCount(b, cell,
               b.select(b.compare(CmpIPredicate::eq, next, b.index(2 * n)),
                        b.index(n), next));
  }

  void insertBySelects(Emitter &b, const Cell &cell, ValueRange state,
                       Value count) {
    Values above;
    Value wonAbove;
    for (int64_t place : llvm::seq(n)) {
      Values entry = load(b, cell, b.index(place));
      Value isFree = b.compare(CmpIPredicate::sle, count, b.index(place));
      Value won = b.either(isFree, wins(b, state, entry));
      Values moved =
          wonAbove ? b.select(wonAbove, above, state) : Values(state);
      store(b, cell, b.index(place), b.select(won, moved, entry));
      above = entry;
      wonAbove = won;
    }
  }

  /// Moves `hole` up past each entry that `state` beats.
  Value raise(Emitter &b, const Cell &cell, ValueRange state, Value hole) {
    auto beatsAbove = [&](ValueRange at) {
      Value up = b.make<arith::MaxSIOp>(b.add(at[0], -1), b.index(0));
      Values entry = load(b, cell, up);
      Value isBelowTop = b.isNonzero(at[0]);
      return concat({b.both(isBelowTop, wins(b, state, entry)), at[0]}, entry);
    };
    return b.loopWhile(hole, beatsAbove, [&](ValueRange found) {
      store(b, cell, found[0], found.drop_front());
      return Values{b.add(found[0], -1)};
    })[0];
  }

  Value loadCount(Emitter &b, const Cell &cell) const {
    return b.convert<arith::ExtUIOp>(
        cell.load(b, b.getI32Type(), b.index(offsets[types.size()])),
        b.getI64Type());
  }

  void storeCount(Emitter &b, const Cell &cell, Value count) const {
    Value narrow = b.convert<arith::TruncIOp>(count, b.getI32Type());
    cell.store(b, narrow, b.index(offsets[types.size()]));
  }

  Value at(Emitter &b, size_t field, Value slot) const {
    return b.add(b.mul(slot, byteSize(types[field])), offsets[field]);
  }

  Values load(Emitter &b, const Cell &cell, Value slot) const {
    Values entry;
    for (auto [field, type] : llvm::enumerate(types))
      entry.push_back(cell.load(b, type, at(b, field, slot)));
    return entry;
  }

  void store(Emitter &b, const Cell &cell, Value slot, ValueRange entry) const {
    for (auto [field, value] : llvm::enumerate(entry))
      cell.store(b, value, at(b, field, slot));
  }

  ReducerOp op;
  int64_t n;
  Types types;
  bool isRing;
  /// Of each field's entries, and then of the count.
  plan::Ints offsets;
};

} // namespace

std::unique_ptr<Cells> bestCells(ReducerOp op) {
  return std::make_unique<BestCells>(op);
}

} // namespace reduc::ir
