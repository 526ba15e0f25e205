#include "Dialect/Transforms/Heaps.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace reduc::ir {

constexpr int64_t kAbsent = INT64_MAX;

Heaps::Heaps(Emitter &b, ReducerOp op, int64_t count)
    : b(b), op(op), n(op.getBestAttr().getInt()), count(count),
      types(concat(b.getI64Type(), op.getStateTypes())) {
  // A child that does not exist is read from one spare level.
  for (Type type : types)
    fields.push_back(b.make<LocalOp>((n + 1) * count * byteSize(type)));
}

Value Heaps::offset(Value slot, Value index, Type type) {
  return b.offset({slot, index},
                  {b.index(byteSize(type)), b.index(count * byteSize(type))});
}

Values Heaps::load(Value slot, Value index) {
  Values entry;
  for (auto [field, type] : llvm::zip(fields, types))
    entry.push_back(b.load(type, field, offset(slot, index, type)));
  return entry;
}

void Heaps::store(Value slot, Value index, ValueRange entry) {
  for (auto [field, value] : llvm::zip(fields, entry))
    b.store(value, field, offset(slot, index, value.getType()));
}

void Heaps::clear(Value slot) {
  Values absent =
      llvm::map_to_vector(types, [&](Type type) { return b.zero(type); });
  absent.front() = b.index(kAbsent);
  b.loop({b.index(0), b.index(n + 1)}, {}, [&](Value index, ValueRange) {
    store(slot, index, absent);
    return Values();
  });
}

Value Heaps::isAbsent(ValueRange entry) {
  return b.compare(CmpIPredicate::eq, entry.front(), b.index(kAbsent));
}

Value Heaps::beats(ValueRange state, ValueRange other) {
  return op.getBeats().empty() ? b.boolean(false)
                               : b.apply(op.getBeats(), state, other).front();
}

Value Heaps::isWorse(ValueRange entry, ValueRange other) {
  Value later = b.compare(CmpIPredicate::sgt, entry.front(), other.front());
  Value loses = beats(other.drop_front(), entry.drop_front());
  Value wins = beats(entry.drop_front(), other.drop_front());
  Value goesByRank = b.make<arith::OrIOp>(
      b.make<arith::OrIOp>(isAbsent(entry), isAbsent(other)),
      b.compare(CmpIPredicate::eq, wins, loses));
  return b.select(goesByRank, later, loses);
}

Value Heaps::admitsLater(Value slot, ValueRange state) {
  Values worst = load(slot, b.index(0));
  Value better = beats(state, ValueRange(worst).drop_front());
  return b.createOrFold<arith::OrIOp>(isAbsent(worst), better);
}

/// Sifts a hole down from the root, to where `entry` belongs.
void Heaps::replaceRoot(Value slot, ValueRange entry, Value size) {
  auto findWorseChild = [&](ValueRange hole) {
    Value left = b.add(b.mul(hole[0], 2), 1), right = b.add(left, 1);
    auto child = [&](Value index) {
      return concat(index, load(slot, b.make<arith::MinSIOp>(index, size)));
    };
    auto existsAndIsWorse = [&](ValueRange child, ValueRange other) -> Value {
      Value exists = b.compare(CmpIPredicate::slt, child.front(), size);
      return b.make<arith::AndIOp>(exists, isWorse(child.drop_front(), other));
    };
    Values first = child(left), second = child(right);
    Values worse =
        b.select(existsAndIsWorse(second, ValueRange(first).drop_front()),
                 second, first);
    return concat({existsAndIsWorse(worse, entry), hole[0]}, worse);
  };
  Values end = b.loopWhile(b.index(0), findWorseChild, [&](ValueRange found) {
    Value hole = found[0], child = found[1];
    store(slot, hole, found.drop_front(2));
    return Values{child};
  });
  store(slot, end.front(), entry);
}

void Heaps::replaceWorst(Value slot, ValueRange entry) {
  replaceRoot(slot, entry, b.index(n));
}

void Heaps::offer(Value slot, ValueRange entry) {
  b.when(isWorse(load(slot, b.index(0)), entry),
         [&] { replaceWorst(slot, entry); });
}

void Heaps::drain(Value slot, function_ref<void(Value, ValueRange)> visit) {
  b.loop({b.index(0), b.index(n)}, {}, [&](Value taken, ValueRange) {
    Value last = b.sub(b.index(n - 1), taken);
    visit(last, load(slot, b.index(0)));
    replaceRoot(slot, load(slot, last), last);
    return Values();
  });
}

} // namespace reduc::ir
