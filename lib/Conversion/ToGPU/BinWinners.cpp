// Bins that select one row, or the best n. A cell is a word for each place,
// which holds the number of the row that has it so far. So a state of any size
// changes by one atomic, with no lock, and is only mapped when the scan is
// over.
//
// A row goes down the places, takes the first that it is better for, and
// carries on with the row that had it. Each place thus ends with the best that
// reached it, in whatever order they came. A place only ever gets better, so
// even a stale read of it can turn a row away, as it does almost all of them.

#include "Conversion/ToGPU/BinKernel.h"

#include "Conversion/ToGPU/Ranking.h"
#include "Dialect/Transforms/CellState.h"

using namespace mlir;

namespace reduc::ir {
namespace {

constexpr int64_t kFree = -1;

class WinnersKernel : BinKernel {
public:
  WinnersKernel(ReducerOp op, const plan::Plan &plan, const std::string &name)
      : BinKernel(op, plan, name), ranking(op),
        n(static_cast<int64_t>(op.getBest().value_or(1))) {
    const Types &key = ranking.keyTypes();
    holdsKey = !grid.wide && key.size() == 1 && byteSize(key) <= 4;
    word = holdsKey ? b.getI64Type() : numberType();

    Values any = zeros(b, key);
    Value later = ranking.prefersLater(b, any, any);
    if (key.empty() && matchPattern(later, m_Constant()))
      byNumber =
          matchPattern(later, m_One()) ? AtomicKind::MaxS : AtomicKind::MinU;
  }

  GridCode build(KernelRole role) {
    if (role == KernelRole::Main)
      scan();
    else
      forCell([&](Value cell) {
        b.repeat({b.index(0), b.index(n)}, [&](Value place) {
          if (role == KernelRole::Clear)
            b.store(b.integer(word, kFree), scratch(), offsetAt(cell, place));
          else
            finish(b.load(word, scratch(), offsetAt(cell, place)), place);
        });
      });
    return {done(), n * byteSize(word)};
  }

private:
  Value offsetAt(Value cell, Value place) {
    return offsetOf(b, b.add(b.mul(b.resize(cell, b.getI64Type()), n), place),
                    word);
  }
  Value peek(Value cell, Value place) {
    return b.atomic(AtomicKind::Load, word, scratch(), offsetAt(cell, place));
  }
  Value isFree(Value held) { return b.isEqual(held, b.integer(word, kFree)); }

  Value wordOf(const Row &row) {
    if (!holdsKey)
      return b.resize(row.number, word);
    Value key = b.toBits(ranking.keyOf(row.state)[0], word);
    return b.either(b.make<arith::ShLIOp>(key, b.index(32)), row.number);
  }

  Value numberIn(Value held) {
    return b.resize(b.resize(held, numberType()), b.getI64Type());
  }

  /// A key that does not fit beside the number is read from the row again.
  Values entryOf(Value held) {
    Value number = numberIn(held);
    if (holdsKey)
      return {number, b.fromBits(b.make<arith::ShRUIOp>(held, b.index(32)),
                                 ranking.keyTypes()[0])};
    return concat(number, ranking.keyOf(stateOf(
                              b.make<arith::MaxSIOp>(number, b.index(0)))));
  }

  Value displaces(ValueRange entry, Value held) {
    return b.either(isFree(held), ranking.isBetter(b, entry, entryOf(held)));
  }

  void scan() {
    // If the latest win, meeting them first leaves the others nothing to do.
    forBatches(byNumber == AtomicKind::MaxS, nullptr, {},
               [&](ArrayRef<Row> rows, ValueRange) {
                 auto hopeful = llvm::map_to_vector(
                     rows, [&](const Row &row) { return hasHope(row); });
                 for (auto [row, tries] : llvm::zip(rows, hopeful))
                   b.when(tries, [&] { insert(row.cell, wordOf(row)); });
                 return Values();
               });
  }

  /// With no branch, so that the reads of a batch overlap.
  Value hasHope(const Row &row) {
    Value cell = b.select(row.counts, row.cell, b.zero(b.getI32Type()));
    Values entry = concat(row.number, ranking.keyOf(row.state));
    return b.both(row.counts, displaces(entry, peek(cell, b.index(n - 1))));
  }

  /// The loop carries the place, the word that seeks one, and what it has seen
  /// there.
  void insert(Value cell, Value given) {
    auto goesOn = [&](ValueRange at) {
      return concat(
          b.both(b.isLess(at[0], b.index(n)), b.isZero(isFree(at[1]))), at);
    };
    auto contest = [&](ValueRange at) {
      Value place = at[0], own = at[1], seen = at[2];
      auto passOn = [&](Value loser) {
        Value next = b.add(place, 1);
        return Values{next, loser,
                      n > 1 ? peek(cell, b.min(next, b.index(n - 1))) : seen};
      };
      auto take = [&] {
        Value offset = offsetAt(cell, place);
        if (byNumber) {
          Value found = b.atomic(*byNumber, word, scratch(), offset, own);
          return passOn(b.select(displaces(entryOf(own), found), found, own));
        }
        Value found =
            b.atomic(AtomicKind::SwapIf, word, scratch(), offset, {seen, own});
        return b.branch(
            b.isEqual(found, seen), [&] { return passOn(found); },
            [&] { return Values{place, own, found}; });
      };
      return b.branch(displaces(entryOf(own), seen), take,
                      [&] { return passOn(own); });
    };
    b.loopWhile({b.index(0), given, peek(cell, b.index(0))}, goesOn, contest);
  }

  void finish(Value held, Value place) {
    auto stateOr = [&](function_ref<Values()> nothing, Mapper mapper) {
      return b.branch(isFree(held), nothing,
                      [&] { return stateOf(numberIn(held), mapper); });
    };
    if (op.getBest()) {
      Values state =
          stateOr([&] { return zeros(b, op.getStateTypes()); }, nullptr);
      return storeResults(finishPlace(b, op, state, isFree(held)), place);
    }
    CellState cell(op);
    Values state = stateOr([&] { return cell.nothing(b); },
                           std::bind_front(cell.reducer.map, std::ref(b)));
    storeResults(cell.results(b, state, loadInits()));
  }

  Ranking ranking;
  int64_t n;
  /// Whether the key is in the high half of a word.
  bool holdsKey;
  Type word;
  /// If numbers alone decide, the atomic that keeps the better word.
  std::optional<AtomicKind> byNumber;
};

} // namespace

GridCode buildWinners(ReducerOp op, const plan::Plan &plan,
                      const std::string &name, KernelRole role) {
  return WinnersKernel(op, plan, name).build(role);
}

} // namespace reduc::ir
