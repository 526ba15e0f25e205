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
    // A merge is rare where there are columns, and may not run twice.
    if (loops.empty() || loops.back() != plan.laneLoop || op.getBest() ||
        role == KernelRole::Merge)
      return forTasks(/*cutReduced=*/false,
                      [&] { forLoops(loops, [&] { visit(); }); });
    unsigned columns = loops.pop_back_val();
    return forTasks(/*cutReduced=*/false, [&] {
      forLoops(loops, [&] {
        forEach(columns, spans[columns], /*vectorize=*/true, [&] { visit(); });
      });
    });
  }

private:
  void visit() {
    Cell cell = cellAt(b.index(0));
    if (role == KernelRole::Clear)
      return cells->clear(b, cell, loadInits());
    if (role == KernelRole::Finish)
      return cells->finish(
          b, cell, loadInits(), [&](Value place, ValueRange results) {
            for (auto [index, value] : llvm::enumerate(results))
              storeResult(index, value, place);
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
