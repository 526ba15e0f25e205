// What the kernels of a `reduc.bin` share.

#pragma once

#include "Dialect/Transforms/Cells.h"
#include "Dialect/Transforms/KernelBuilder.h"
#include "reduc/Plan/Bins.h"

namespace reduc::ir {

class TableKernel : protected KernelBuilder {
protected:
  using Value = mlir::Value;
  using ValueRange = mlir::ValueRange;
  using Step = llvm::function_ref<void()>;

  TableKernel(ReducerOp op, const plan::Plan &plan, const std::string &name)
      : KernelBuilder(op, plan, name), cells(Cells::of(op)) {}

  /// Makes `body` the kernel's, for each of its tasks.
  mlir::func::FuncOp forTasks(bool cutReduced, Step body) {
    b.repeat({kernel.getArgument(FirstTask), kernel.getArgument(EndTask)},
             [&](Value number) {
               spans = frame.task(number, cutReduced).spans;
               body();
             });
    return done();
  }

  /// Runs `body` inside the task's pieces of `loops`.
  void forLoops(llvm::ArrayRef<unsigned> loops, Step body) {
    if (loops.empty())
      return body();
    b.repeat(spans[loops.front()], [&](Value index) {
      indices[loops.front()] = index;
      forLoops(loops.drop_front(), body);
    });
  }

  /// The same for one loop, whose iterations are independent.
  EachOp forEach(unsigned loop, const Span &span, bool vectorize, Step body) {
    return b.each(span, vectorize, [&](Value index, Value) {
      indices[loop] = index;
      body();
    });
  }

  Value read(llvm::StringRef label, plan::TableSlot slot) {
    return frame.read(label, frame.slotOf(slot), b.getI64Type());
  }

  /// The cell that is `bin` rows beyond `indices`.
  Cell cellAt(Value bin) {
    size_t row = operands.size() + 1, column = row + 1;
    Value width = plan::hasColumns(plan) ? read("width", plan::TableSlot::Width)
                                         : b.index(1);
    auto counter = [&](size_t operand) {
      return frame.offset(operand, indices).getDefiningOp<OffsetOp>();
    };
    return {kernel.getArgument(Scratch),
            width,
            b.mul(width, cells->bytes()),
            bin,
            counter(row),
            counter(column)};
  }

  std::unique_ptr<Cells> cells;
  /// The task's piece of each loop.
  llvm::SmallVector<Span> spans;
};

} // namespace reduc::ir
