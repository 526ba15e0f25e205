// What a table holds for each bin, and the code that changes it.

#pragma once

#include "Dialect/IR/Regions.h"
#include "Dialect/Transforms/Reducer.h"

namespace reduc::ir {

/// Where one cell is. `Plan/Bins.h` describes the table.
struct Cell {
  /// The `type` that lies `at` bytes into the cell.
  mlir::Value load(Emitter &b, mlir::Type type, mlir::Value at) const;
  void store(Emitter &b, mlir::Value value, mlir::Value at) const;
  void prefetch(Emitter &b, int64_t bytes) const;

  mlir::Value table, width, rowBytes;
  /// The row is `bin` beyond `row`.
  mlir::Value bin;
  OffsetOp row, column;
};

class Cells {
public:
  using Value = mlir::Value;
  using ValueRange = mlir::ValueRange;

  static std::unique_ptr<Cells> of(ReducerOp op);
  virtual ~Cells() = default;

  virtual int64_t bytes() const = 0;

  /// From elements to what `add` takes.
  virtual Values map(Emitter &b, ValueRange elements, Value position) = 0;

  /// `inits` has an element of each of the op's.
  virtual void clear(Emitter &b, const Cell &cell, ValueRange inits) = 0;

  /// Adds what comes after all that the cell has. With a condition `kept`, a
  /// state is added with no branch, and so can be in lanes.
  virtual void add(Emitter &b, const Cell &cell, ValueRange state,
                   Value kept) = 0;

  /// The same for all that `other` has, with `shift` added to its positions.
  virtual void merge(Emitter &b, const Cell &cell, const Cell &other,
                     Value shift) = 0;

  /// Gives `deliver` the results, for each place of the best n or with a null
  /// one.
  using Deliver = llvm::function_ref<void(Value place, ValueRange results)>;
  virtual void finish(Emitter &b, const Cell &cell, ValueRange inits,
                      Deliver deliver) = 0;

  /// Adds a run of states by way of a chain. For an index of `span`, `element`
  /// gives whether to take it, and then the state. Not for a fold, or `best`.
  virtual void addRun(Emitter &b, const Cell &cell, const Span &span,
                      Body element) {}
};

std::unique_ptr<Cells> stateCells(ReducerOp op);
std::unique_ptr<Cells> bestCells(ReducerOp op);

/// Places fields of these sizes, largest first, and then gives the size of the
/// whole. That is a power of two if little padding makes it one, since then no
/// cell lies across two cache lines.
plan::Ints packFields(llvm::ArrayRef<int64_t> sizes);

plan::Traits traitsOfBins(ReducerOp op);

} // namespace reduc::ir
