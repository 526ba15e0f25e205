// What the three routes for bins share. To them a *row* is any element, by its
// number in the order of the plan's loops, and a cell is a number too.

#pragma once

#include "Conversion/ToGPU/GridKernel.h"

namespace reduc::ir {

class BinKernel : protected GridKernel {
protected:
  BinKernel(ReducerOp op, const plan::Plan &plan, const std::string &name);

  struct Row {
    Value number;
    Values state;
    /// An i32, which means nothing unless the row `counts`.
    Value cell, counts;
    Bin bin;
  };

  using Mapper =
      llvm::function_ref<Values(ValueRange elements, Value position)>;

  /// Without a mapper, the state is as the op's `map` gives it.
  Values stateOf(Value number, Mapper mapper = nullptr);
  Row mapRow(Value number, Mapper mapper = nullptr);
  void reportIfPastEnd(const Row &row);

  /// Goes through the block's rows, a batch for each thread at a time, from
  /// the end if `backward`.
  Values forBatches(
      bool backward, Mapper mapper, ValueRange carried,
      llvm::function_ref<Values(llvm::ArrayRef<Row>, ValueRange carried)> body);

  /// Gives each thread a cell, and the indices of its results.
  void forCell(llvm::function_ref<void(Value cell)> body);

private:
  /// The cell that is `bin` bins beyond `indices`.
  Value cellAt(Value bin);
};

} // namespace reduc::ir
