// The kernel that adds rows to a table. Only the update of a cell has to be
// scalar, so all else is done first, for a block of rows at a time:
//
//   each row of the block:  bins[i], states[i] = map(load)      in lanes
//   list the rows that have a bin                               with no branch
//   if those look to share a few: add a chain for each, and list the rest
//   for each row of the list:  table[bins[i]] += states[i]
//
// The last step runs a block behind the others, and meanwhile prefetches the
// cells of the next. Without that, a core soon learns that two rows may share a
// cell, and then waits out one cache miss at a time.
//
// Where a run of columns has one key, the lanes update those cells directly.

#include "Dialect/Transforms/TableKernel.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace reduc::ir {
namespace {

constexpr int64_t kCachedTableBytes = 32 << 10;

class ScanKernel : TableKernel {
public:
  ScanKernel(ReducerOp op, const plan::Plan &plan, const std::string &name)
      : TableKernel(op, plan, name), firstBinLoop(plan::firstBinLoop(plan)) {
    std::fill(indices.begin() + firstBinLoop, indices.end(), b.index(0));
  }

  func::FuncOp build() {
    return forTasks(/*cutReduced=*/true, [&] {
      plan::scansAcross(plan) ? scanColumns() : scanBlocks();
    });
  }

private:
  //===--------------------------------------------------------------------===//
  // One row
  //===--------------------------------------------------------------------===//

  struct Row : Bin {
    Values state;
    /// Whether its bin is one that this call adds to.
    Value isOwned;
  };

  Value i32(Value value) { return b.resize(value, b.getI32Type()); }

  Row mapRow() {
    Values elements = loadInputs();
    Value origin = frame.start(operands.size(), "origin");
    Values state = cells->map(b, elements, b.add(position(), origin));
    Bin bin = findBin();
    return {bin, state, b.both(bin.isInside, ownsGroupOf(bin.number))};
  }

  Value ownsGroupOf(Value bin) {
    auto constant = [&](int64_t n) { return b.integer(bin.getType(), n); };
    Value run =
        b.make<arith::ShRUIOp>(bin, constant(llvm::Log2_64(plan::kBinsPerRun)));
    Value group = b.make<arith::AndIOp>(run, constant(plan::kNumGroups - 1));
    Value first = i32(read("first_owned", plan::TableSlot::FirstOwned));
    Value count = i32(read("owned", plan::TableSlot::NumOwned));
    return b.compare(CmpIPredicate::ult, b.sub(group, first), count);
  }

  void reportIfPastEnd(const Row &row) {
    if (!row.isPastEnd)
      return;
    b.forLanes(b.both(row.kept, row.isPastEnd), row.keys, [&](ValueRange keys) {
      auto tell = [&](size_t slot, Value value) {
        b.store(b.resize(value, b.getI64Type()), kernel.getArgument(Frame),
                b.index(static_cast<int64_t>(slot * sizeof(int64_t))));
      };
      tell(plan::FrameLayout::kVacant, b.index(1));
      for (auto [index, key] : llvm::enumerate(keys))
        tell(frame.slotOf(plan::TableSlot::BadKeys) + index, key);
    });
  }

  Cell cellOf(Value bin) {
    return cellAt(b.convert<arith::ExtUIOp>(bin, b.getI64Type()));
  }

  static SmallVector<unsigned> loops(unsigned first, unsigned end) {
    return llvm::to_vector(llvm::seq(first, end));
  }

  //===--------------------------------------------------------------------===//
  // Across columns
  //===--------------------------------------------------------------------===//

  void scanColumns() {
    unsigned columns = firstBinLoop - 1;
    const Span &span = spans[columns];
    forLoops(loops(0, columns), [&] {
      indices[columns] = span.lower;
      Row first = mapRow();
      b.when(first.isOwned, [&] {
        forEach(columns, span, /*vectorize=*/!op.getBest(), [&] {
          Row row = mapRow();
          cells->add(b, cellOf(first.number), row.state,
                     row.kept ? row.kept : b.boolean(true));
        }).setOnce(true);
      });
      if (first.isPastEnd)
        b.when(first.isPastEnd,
               [&] { forLoops(columns, [&] { reportIfPastEnd(mapRow()); }); });
    });
  }

  //===--------------------------------------------------------------------===//
  // Blocks of rows
  //===--------------------------------------------------------------------===//

  /// A value for each row of a block, in local memory unless it is a constant.
  struct Spill {
    Type type;
    Value memory;
    TypedAttr constant = {};
  };

  /// The memory holds two blocks, the second from this index.
  static constexpr int64_t kHalf = plan::kRowsPerBlock + 2 * CompactOp::kStep;

  Spill allocate(Type type) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&kernel.front());
    return {type, b.make<LocalOp>(2 * kHalf * byteSize(type))};
  }

  /// Of the row at `index`, counted from `first` if that is given.
  Value offsetIn(const Spill &spilled, Value index, Value first = {}) {
    int64_t size = byteSize(spilled.type);
    return first ? b.offset({index, first}, {b.index(size), b.index(-size)})
                 : b.offset(index, b.index(size));
  }

  Spill spill(Value value, Value index, Value first) {
    if (TypedAttr constant; matchPattern(value, m_Constant(&constant)))
      return {value.getType(), nullptr, constant};
    Spill spilled = allocate(value.getType());
    b.store(value, spilled.memory, offsetIn(spilled, index, first));
    return spilled;
  }

  Value reload(const Spill &spilled, Value index) {
    return spilled.constant
               ? b.constant(spilled.type, spilled.constant)
               : b.load(spilled.type, spilled.memory, offsetIn(spilled, index));
  }

  Values stateAt(Value index) {
    return llvm::map_to_vector(
        states, [&](const Spill &spilled) { return reload(spilled, index); });
  }

  Value listed(Value index) {
    return b.convert<arith::ExtUIOp>(reload(list, index), b.getI64Type());
  }

  void scanBlocks() {
    unsigned rows = plan::blockedLoop(plan);
    Span blocks = spans[rows];
    blocks.step = plan::kRowsPerBlock;
    list = allocate(b.getI16Type());
    forLoops(loops(0, rows), [&] {
      if (rows + 1 == firstBinLoop && plan.laneLoop)
        return scanAhead(blocks);
      b.repeat(blocks, [&](Value lower) {
        forLoops(loops(rows + 1, firstBinLoop), [&] {
          Value half = b.index(0),
                count = listRows(mapBlock(lower, half), half);
          b.repeat({half, count}, [&](Value index) { addListed(index); });
        });
      });
    });
  }

  void scanAhead(Span blocks) {
    // Whatever the list holds is then safe to prefetch for.
    b.repeat({b.index(0), b.index(2 * kHalf / 4)}, [&](Value word) {
      b.store(b.index(0), list.memory,
              b.offset(word, b.index(sizeof(int64_t))));
    });
    Value end = std::exchange(blocks.upper, b.add(blocks.upper, blocks.step));
    b.loop(
        blocks, {b.index(0), b.index(0)}, [&](Value lower, ValueRange carried) {
          Value half = carried[0], waiting = carried[1];
          Value behind = b.sub(b.index(kHalf), half);
          Values next = b.branch(
              b.compare(CmpIPredicate::slt, lower, end),
              [&] {
                Span block = mapBlock(lower, half);
                return Values{block.lower, block.upper, listRows(block, half)};
              },
              [&] { return Values(3, b.index(0)); });
          Value count = next[2];
          b.when(b.compare(CmpIPredicate::eq, lower, blocks.lower), [&] {
            b.repeat({b.index(0), count},
                     [&](Value index) { prefetchListed(index); });
          });
          addWaiting(waiting, behind, half);
          return Values{
              behind, plan.hot ? relieveHotBins({next[0], next[1]}, half, count)
                               : count};
        });
  }

  /// Adds the rows that are listed from `first`, and prefetches for as many
  /// from `next`, unless the table stays in L1 anyway.
  void addWaiting(Value count, Value first, Value next) {
    auto add = [&](bool prefetches) {
      b.repeat({b.index(0), count}, [&](Value index) {
        if (prefetches)
          prefetchListed(b.add(next, index));
        addListed(b.add(first, index));
      });
      return Values();
    };
    if (!plan.hot)
      return (void)add(true);
    b.branch(
        b.isLess(numBins(),
                 b.integer(b.getI32Type(), kCachedTableBytes / cells->bytes())),
        [&] { return add(false); }, [&] { return add(true); });
  }

  Value numBins() {
    Value total = b.integer(b.getI32Type(), 1);
    for (unsigned loop : loops(firstBinLoop, plan.loops.size()))
      total = b.mul(total, i32(frame.extent(loop)));
    return total;
  }

  /// Maps the rows from `lower` into a half of the memory. Gives their indices
  /// there.
  Span mapBlock(Value lower, Value half) {
    unsigned rows = plan::blockedLoop(plan);
    const Span &whole = spans[rows];
    // A last block that is too short for lanes maps some rows again.
    Span block{
        b.make<arith::MinSIOp>(lower, b.add(whole.upper, -whole.least)),
        b.make<arith::MinSIOp>(b.add(lower, plan::kRowsPerBlock), whole.upper),
        whole.least};
    Value first = b.sub(block.lower, half);
    forEach(rows, block, /*vectorize=*/plan.laneLoop.has_value(), [&] {
      Row row = mapRow();
      reportIfPastEnd(row);
      Value bin = b.select(b.both(row.kept, row.isOwned), row.number, noBin());
      bins = spill(bin, indices[rows], first);
      for (Value field : row.state)
        states.push_back(spill(field, indices[rows], first));
    });
    return {b.sub(lower, first), b.sub(block.upper, first)};
  }

  Value noBin() { return b.integer(b.getI32Type(), -1); }

  Value listRows(const Span &block, Value half) {
    return b.make<CompactOp>(bins.memory, block.lower, block.upper, list.memory,
                             half);
  }

  void addListed(Value index) {
    Value row = listed(index);
    cells->add(b, cellOf(reload(bins, row)), stateAt(row), nullptr);
  }

  void prefetchListed(Value index) {
    cellOf(reload(bins, listed(index))).prefetch(b, cells->bytes());
  }

  //===--------------------------------------------------------------------===//
  // Rows that share a cell, whose updates would wait for one another
  //===--------------------------------------------------------------------===//

  /// Looks at a few rows of the list. Gives the number that are then on it.
  Value relieveHotBins(Span block, Value half, Value count) {
    // With fewer rows on the list, a chain would mostly take nothing.
    block.least = plan::kRowsPerBlock / 4;
    auto sample = [&](int64_t eighths, int64_t further = 0) {
      Value index = b.make<arith::ShRUIOp>(b.mul(count, eighths), b.index(3));
      return reload(bins, listed(b.add(b.add(half, index), further)));
    };
    auto same = [&](Value x, Value y) {
      return b.compare(CmpIPredicate::eq, x, y);
    };
    bool isCommutative = traitsOfBins(op).order == Order::Commutative;
    auto look = [&] {
      Value middle = sample(4), early = sample(1), late = sample(7);
      Value isHot = same(early, middle), total = numBins();
      // If there are only a few bins, every one of them is hot.
      Value areFew = b.compare(
          CmpIPredicate::sle, total,
          b.integer(b.getI32Type(),
                    isCommutative ? plan::fewBins(cells->bytes()) : 0));
      return b.branch(
          b.either(areFew, b.both(isHot, same(middle, late))),
          [&] {
            Values range = b.select(areFew, {b.zero(total.getType()), total},
                                    {middle, b.add(middle, 1)});
            return Values{addAllOf(range[0], range[1], block, half)};
          },
          [&] {
            Value hasRuns = same(early, sample(1, 1));
            if (isCommutative)
              b.when(b.either(hasRuns, same(late, sample(7, 1))),
                     [&] { breakUpRuns(block, half, count); });
            return Values{count};
          });
    };
    return b.branch(b.compare(CmpIPredicate::sge, count, b.index(block.least)),
                    look, [&] { return Values{count}; })[0];
  }

  /// Adds the rows of each bin in [first, end) as a chain, and lists the
  /// others.
  Value addAllOf(Value first, Value end, const Span &block, Value half) {
    Type wide = b.getI64Type();
    b.repeat({b.resize(first, wide), b.resize(end, wide)}, [&](Value index) {
      Value hot = i32(index);
      cells->addRun(b, cellAt(index), block, [&](ValueRange row) {
        Value taken = b.compare(CmpIPredicate::eq, reload(bins, row[0]), hot);
        return concat(taken, stateAt(row[0]));
      });
    });
    auto isHot = [&](Value bin) {
      Value offset = b.sub(bin, first);
      return b.compare(CmpIPredicate::ult, offset, b.sub(end, first));
    };
    b.each(block, /*vectorize=*/true, [&](Value row, Value) {
      Value bin = reload(bins, row);
      b.store(b.select(isHot(bin), noBin(), bin), bins.memory,
              offsetIn(bins, row));
    });
    return listRows(block, half);
  }

  /// Shuffles the quarters of the list together, since sorted keys have short
  /// runs.
  void breakUpRuns(const Span &block, Value half, Value count) {
    constexpr int64_t kWays = 4;
    Spill sorted = allocate(list.type);
    b.make<CompactOp>(bins.memory, block.lower, block.upper, sorted.memory,
                      b.index(0));
    Value length = b.div(count, b.index(kWays));
    b.repeat({b.index(0), length}, [&](Value step) {
      for (int64_t way : llvm::seq(kWays)) {
        Value row = reload(sorted, b.add(b.mul(length, way), step));
        Value place = b.add(b.add(half, way), b.mul(step, kWays));
        b.store(row, list.memory, offsetIn(list, place));
      }
    });
  }

  unsigned firstBinLoop;
  Spill bins, list;
  SmallVector<Spill> states;
};

} // namespace

func::FuncOp buildScanKernel(ReducerOp op, const plan::Plan &plan,
                             const std::string &name) {
  return ScanKernel(op, plan, name).build();
}

} // namespace reduc::ir
