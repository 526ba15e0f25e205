// Bins of any reducer. Rows are taken a bounded range at a time:
//
//   main     list a *pair* for each: its cell, and its place in the range
//   sort     by cell, keeping the order within each
//   gather   a thread adds the rows of a cell to it, in order
//
// So a cell is in the hands of one thread, and is as it would be on the CPU.
// Unless the op is a fold, `gather` stops at every `kFanIn`th pair, where
// another thread takes over with a spare cell. `merge` then does the same for
// those, level by level, so that a bin with most of the rows has many threads.

#include "Conversion/ToGPU/BinKernel.h"

#include "Dialect/Transforms/Cells.h"

using namespace mlir;
using reduc::plan::GridSlot;

namespace reduc::ir {
namespace {

class PartitionKernel : BinKernel {
public:
  PartitionKernel(ReducerOp op, const plan::Plan &plan, const std::string &name)
      : BinKernel(op, plan, name), cells(Cells::of(op)),
        cellBytes(static_cast<int64_t>(
            llvm::alignTo(cells->bytes(), alignof(int64_t)))),
        firstRow(kernel.getArgument(FirstTask)),
        numRows(b.sub(kernel.getArgument(EndTask), firstRow)),
        numCells(read("cells", GridSlot::Units)),
        pairs(readPointer("pairs", GridSlot::Pairs)) {}

  GridCode build(KernelRole role) {
    if (role == KernelRole::Main)
      listPairs();
    else if (role == KernelRole::Merge)
      mergeLevel();
    else
      forCell([&](Value cell) {
        if (role == KernelRole::Clear)
          return cells->clear(b, cellAt(cell), loadInits());
        cells->finish(
            b, cellAt(cell), loadInits(),
            [&](Value, ValueRange results) { storeResults(results); });
      });
    return {done(), cellBytes};
  }

  func::FuncOp buildGather() {
    forStretch(b.index(1), /*ofRows=*/true, [&](const Stretch &stretch) {
      if (plan.merged)
        b.when(stretch.isSpare, [&] { cells->clear(b, stretch.target, {}); });
      walk(stretch, stretch.first, b.index(1), [&](Value at) {
        Value row = b.add(firstRow, b.both(pairAt(at), b.index(UINT32_MAX)));
        auto map = std::bind_front(&Cells::map, cells.get(), std::ref(b));
        cells->add(b, stretch.target, stateOf(row, map), nullptr);
      });
    });
    return done();
  }

private:
  Cell cellAt(Value number) {
    auto none = b.offset({}, {}).getDefiningOp<OffsetOp>();
    return {scratch(), b.index(1), b.index(cellBytes), number, none, none};
  }

  /// The spare cells follow the table's.
  Value spareFor(Value at) {
    return b.add(numCells, b.div(at, b.index(plan::kFanIn)));
  }

  Value pairAt(Value at) {
    return b.load(b.getI64Type(), pairs, offsetOf(b, at, b.getI64Type()));
  }
  Value cellOfPair(Value at) {
    return b.make<arith::ShRUIOp>(pairAt(at), b.index(32));
  }

  /// A row with no bin gets the cell past the last.
  void listPairs() {
    Value at = globalThread();
    b.when(b.isLess(at, numRows), [&] {
      Row row = mapRow(b.add(firstRow, at));
      reportIfPastEnd(row);
      Value cell =
          b.select(row.counts, b.resize(row.cell, b.getI64Type()), numCells);
      b.store(b.either(b.make<arith::ShLIOp>(cell, b.index(32)), at), pairs,
              offsetOf(b, at, b.getI64Type()));
    });
  }

  /// Pairs of one cell, which one thread combines into `target`.
  struct Stretch {
    Value first, end, cell;
    Cell target;
    Value isSpare;
  };

  /// Each thread has one of every `stride`th pair. Above the rows, a pair
  /// stands for a spare cell if its own goes on from the pair before it.
  void forStretch(Value stride, bool ofRows,
                  function_ref<void(const Stretch &)> body) {
    Value item = globalThread(), at = b.mul(item, stride);
    b.when(b.isLess(at, numRows), [&] {
      Value cell = cellOfPair(at);
      auto reachesBack = [&](Value distance) {
        Value before = b.sub(at, b.min(distance, at));
        return b.both(b.isZero(b.isLess(at, distance)),
                      b.isEqual(cellOfPair(before), cell));
      };
      Value goesOn = reachesBack(b.index(1));
      Value exists =
          b.both(b.isLess(cell, numCells), ofRows ? Value() : goesOn);
      Value isFirst = b.isZero(ofRows ? goesOn : reachesBack(b.add(stride, 1)));

      Value branch = b.rem(item, b.index(plan::kFanIn));
      Value takesOver = plan.merged ? b.isZero(branch) : b.boolean(false);
      Value end = b.mul(b.add(b.sub(item, branch), plan::kFanIn), stride);
      Value isSpare = b.both(takesOver, goesOn);
      b.when(b.both(exists, b.either(isFirst, takesOver)), [&] {
        body({at, plan.merged ? b.min(end, numRows) : numRows, cell,
              cellAt(b.select(isSpare, spareFor(at), cell)), isSpare});
      });
    });
  }

  void walk(const Stretch &stretch, Value from, Value stride,
            function_ref<void(Value at)> body) {
    b.loopWhile(
        from,
        [&](ValueRange at) {
          Value cell = cellOfPair(b.min(at[0], b.add(stretch.end, -1)));
          return concat(b.both(b.isLess(at[0], stretch.end),
                               b.isEqual(cell, stretch.cell)),
                        at);
        },
        [&](ValueRange at) {
          body(at[0]);
          return Values{b.add(at[0], stride)};
        });
  }

  void mergeLevel() {
    Value stride = read("stride", GridSlot::Stride);
    forStretch(stride, /*ofRows=*/false, [&](const Stretch &stretch) {
      // A spare target is the first of the cells to merge.
      Value from = b.select(stretch.isSpare, b.add(stretch.first, stride),
                            stretch.first);
      walk(stretch, from, stride, [&](Value at) {
        cells->merge(b, stretch.target, cellAt(spareFor(at)), b.index(0));
      });
    });
  }

  std::unique_ptr<Cells> cells;
  int64_t cellBytes;
  Value firstRow, numRows, numCells, pairs;
};

} // namespace

GridCode buildPartition(ReducerOp op, const plan::Plan &plan,
                        const std::string &name, KernelRole role) {
  return PartitionKernel(op, plan, name).build(role);
}

func::FuncOp buildGather(ReducerOp op, const plan::Plan &plan,
                         const std::string &name) {
  return PartitionKernel(op, plan, name).buildGather();
}

} // namespace reduc::ir
