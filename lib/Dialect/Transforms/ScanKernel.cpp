// The kernel that adds rows to a table. Only the update of a cell has to be
// scalar, so all else is done first, for a block of rows at a time:
//
//   each row of the block:  bins[i], states[i] = map(load)      in lanes
//   list the rows that have a bin                               with no branch
//   if those look to share one: add them as a chain, and list the rest
//   for each row of the list:  table[bins[i]] += states[i]
//
// Where a run of columns has one key, the lanes update those cells directly.

#include "Dialect/Transforms/TableKernel.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using arith::CmpIPredicate;

namespace reduc::ir {
namespace {

class ScanKernel : TableKernel {
public:
  ScanKernel(ReducerOp op, const plan::Plan &plan, const std::string &name)
      : TableKernel(op, plan, name),
        firstBinLoop(plan.loops.size() - op.getSizes().size()) {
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

  struct Row {
    Values state, keys;
    /// Null if it always is.
    Value kept;
    /// Its keys as one i32, and whether that is a bin which this call adds to.
    Value bin, isOwned;
    /// Null if that is not an error.
    Value isPastEnd;
  };

  Value resize(Value value, Type type) {
    return value.getType().getIntOrFloatBitWidth() >
                   type.getIntOrFloatBitWidth()
               ? b.convert<arith::TruncIOp>(value, type)
               : b.convert<arith::ExtSIOp>(value, type);
  }

  Value i32(Value value) { return resize(value, b.getI32Type()); }

  Row mapRow() {
    Values elements = loadInputs();
    Value origin = frame.start(operands.size(), "origin");
    Row row;
    row.state = cells->map(b, elements, b.add(position(), origin));
    row.keys = b.mapped(op.getKeys());
    row.kept = op.getKeep() ? b.mapped(op.getKeep()) : Value();
    row.bin = b.zero(b.getI32Type());

    Value isInside, isGiven;
    for (auto [index, given] : llvm::enumerate(row.keys)) {
      Value key = given.getType().isInteger(64) ? given : i32(given);
      Value size = resize(frame.extent(firstBinLoop + index), key.getType());
      isInside = b.both(isInside, b.compare(CmpIPredicate::ult, key, size));
      isGiven = b.both(
          isGiven, b.compare(CmpIPredicate::sge, key, b.zero(key.getType())));
      row.bin = b.add(b.mul(row.bin, i32(size)), i32(key));
    }
    if (isInside && !op.getLenient())
      row.isPastEnd = b.both(isGiven, b.isZero(isInside));
    row.isOwned = b.both(isInside, ownsGroupOf(row.bin));
    return row;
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
        b.store(resize(value, b.getI64Type()), kernel.getArgument(Frame),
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
          cells->add(b, cellOf(first.bin), row.state, row.kept);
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

  Spill allocate(Type type) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&kernel.front());
    return {type, b.make<LocalOp>((plan::kRowsPerBlock + CompactOp::kStep) *
                                  byteSize(type))};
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
    Span whole = spans[rows];
    whole.step = plan::kRowsPerBlock;
    forLoops(loops(0, rows), [&] {
      b.repeat(whole, [&](Value lower) {
        // A last block that is too short for lanes maps some rows again.
        Value first =
            b.make<arith::MinSIOp>(lower, b.add(whole.upper, -whole.least));
        Value end =
            b.make<arith::MinSIOp>(b.add(lower, whole.step), whole.upper);
        forLoops(loops(rows + 1, firstBinLoop), [&] {
          mapBlock(rows, {first, end, whole.least});
          addBlock({b.sub(lower, first), b.sub(end, first)});
        });
      });
    });
  }

  void mapBlock(unsigned rows, const Span &block) {
    forEach(rows, block, /*vectorize=*/plan.laneLoop.has_value(), [&] {
      Row row = mapRow();
      reportIfPastEnd(row);
      Value bin = b.select(b.both(row.kept, row.isOwned), row.bin, noBin());
      bins = spill(bin, indices[rows], block.lower);
      for (Value field : row.state)
        states.push_back(spill(field, indices[rows], block.lower));
    });
  }

  Value noBin() { return b.integer(b.getI32Type(), -1); }

  Value listRows(const Span &block) {
    return b.make<CompactOp>(bins.memory, block.lower, block.upper,
                             list.memory);
  }

  void addBlock(const Span &block) {
    list = allocate(b.getI16Type());
    Value count = listRows(block);
    if (plan.hot)
      count = addHotBin(block, count);
    b.repeat({b.index(0), count}, [&](Value index) {
      Value row = listed(index);
      cells->add(b, cellOf(reload(bins, row)), stateAt(row), nullptr);
    });
  }

  /// Updates of one cell wait for one another, each through memory. If three
  /// rows far apart share a bin, this adds all of its rows at once. It gives
  /// the number of those that are then left on the list.
  Value addHotBin(Span block, Value count) {
    // With fewer rows on the list, the chain would mostly take nothing.
    block.least = plan::kRowsPerBlock / 4;
    auto unchanged = [&] { return Values{count}; };
    Value isLong = b.compare(CmpIPredicate::sge, count, b.index(block.least));
    return b.branch(
        isLong,
        [&] {
          auto sample = [&](int64_t eighths) {
            Value index =
                b.make<arith::ShRUIOp>(b.mul(count, eighths), b.index(3));
            return reload(bins, listed(index));
          };
          Value hot = sample(4);
          auto isHot = [&](Value bin) {
            return b.compare(CmpIPredicate::eq, bin, hot);
          };
          Value early = isHot(sample(1)), late = isHot(sample(7));
          return b.branch(
              b.both(early, late),
              [&] {
                cells->addRun(b, cellOf(hot), block, [&](ValueRange row) {
                  Value taken = isHot(reload(bins, row[0]));
                  return concat(taken, stateAt(row[0]));
                });
                b.each(block, /*vectorize=*/true, [&](Value row, Value) {
                  Value bin = reload(bins, row);
                  b.store(b.select(isHot(bin), noBin(), bin), bins.memory,
                          offsetIn(bins, row));
                });
                return Values{listRows(block)};
              },
              unchanged);
        },
        unchanged)[0];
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
