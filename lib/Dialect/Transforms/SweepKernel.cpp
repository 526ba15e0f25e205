// The kernels that visit each cell of a table: to clear it, to merge another
// table's into it, and to finish it.

#include "Dialect/Transforms/TableKernel.h"

using namespace mlir;

namespace reduc::ir {
namespace {

class SweepKernel : TableKernel {
public:
  SweepKernel(ReducerOp op, const plan::Plan &plan, const std::string &name,
              KernelRole role)
      : TableKernel(op, plan, name), role(role) {}

  func::FuncOp build() {
    SmallVector<unsigned> loops = plan::sweepLoops(plan);
    return forTasks(/*cutReduced=*/false, [&] {
      if (loops.empty())
        return visit();
      forLoops(ArrayRef(loops).drop_back(), [&] { visitRun(loops.back()); });
    });
  }

private:
  void visitRun(unsigned loop) {
    Span span = spans[loop];
    auto run = [&](bool vectorize) {
      forEach(loop, span, vectorize, [&] { visit(); }).setOnce(!vectorize);
      return Values();
    };
    // A merge may not run twice on a cell, and is rare where there are columns.
    bool takesLanes = !op.getBest() && role != KernelRole::Merge;
    bool isDense = plan.loops[loop].strides[operands.size() + 1] == 1 &&
                   cells->bytes() <= plan::kMaxShuffledCellBytes;
    if (!takesLanes || role != KernelRole::Finish || !isDense) {
      run(takesLanes && loop == plan.laneLoop);
      return;
    }
    Value length = b.sub(span.upper, span.lower);
    b.branch(
        b.compare(arith::CmpIPredicate::slt, length,
                  b.index(plan::kSweepLanes)),
        [&] { return run(false); },
        [&] {
          span.least = plan::kSweepLanes;
          return run(true);
        });
  }

  void visit() {
    Cell cell = cellAt(b.index(0));
    if (role == KernelRole::Clear)
      return cells->clear(b, cell, loadInits());
    if (role == KernelRole::Finish)
      return cells->finish(b, cell, loadInits(),
                           [&](Value place, ValueRange results) {
                             storeResults(results, place);
                           });
    Cell other = cell;
    other.table = frame.read("other", frame.slotOf(plan::TableSlot::Other),
                             b.getType<PointerType>());
    cells->merge(b, cell, other, read("shift", plan::TableSlot::Shift));
  }

  KernelRole role;
};

} // namespace

func::FuncOp buildSweepKernel(ReducerOp op, const plan::Plan &plan,
                              const std::string &name, KernelRole role) {
  return SweepKernel(op, plan, name, role).build();
}

} // namespace reduc::ir
