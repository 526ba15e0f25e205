// A select computes both its sides. Where one side needs a load that nothing
// else does, a branch can save the memory traffic:
//
//   select(c, a[i], b[i])  =>  select(c, any(c) ? a[i] : 0, any(!c) ? b[i] : 0)
//
// If all lanes share one condition, the branch is the select, and if a loop
// does not change that condition, the branch moves around the loop.

#include "reduc/Dialect/Passes.h"

#include "Dialect/IR/Vectors.h"
#include "Dialect/Transforms/Kernel.h"
#include "Dialect/Transforms/Maps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_UNSWITCH
#include "reduc/Dialect/Passes.h.inc"

namespace {

/// In a longer loop, a branch that always goes one way costs nothing worth the
/// time to compile a copy.
constexpr int kMaxOpsToCopy = 64;

bool isLoop(Operation *op) { return isa<scf::ForOp, EachOp>(op); }

void hoistInvariants(func::FuncOp kernel) {
  kernel.walk([](Operation *loop) {
    if (!isLoop(loop))
      return;
    moveLoopInvariantCode(
        &loop->getRegion(0),
        [](Value value, Region *body) {
          return !body->isAncestor(value.getParentRegion());
        },
        [](Operation *op, Region *) { return canMove(op); },
        [&](Operation *op, Region *) { op->moveBefore(loop); });
  });
}

/// The ops beside its owner that nothing but one operand needs.
class Side {
public:
  explicit Side(OpOperand &use) : use(use) {
    SmallVector<Value> pending{use.get()};
    while (!pending.empty()) {
      Operation *op = pending.pop_back_val().getDefiningOp();
      if (op && op->getBlock() == use.getOwner()->getBlock() &&
          (canMove(op) || isCostly(op)) && isNeededOnlyHere(op) &&
          ops.insert(op))
        llvm::append_range(pending, op->getOperands());
    }
  }

  bool isWorthSkipping() const {
    return llvm::any_of(
        ops, [](Operation *op) { return loadsOperand(op) || isCostly(op); });
  }

  ArrayRef<Operation *> getOps() const { return ops.getArrayRef(); }

  /// Moves the ops to where `b` inserts, and gives the operand.
  Values moveTo(Emitter &b) const {
    for (Operation *op : llvm::reverse(ops))
      op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
    return {use.get()};
  }

private:
  bool isNeededOnlyHere(Operation *op) const {
    return llvm::all_of(op->getUses(), [&](OpOperand &other) {
      return &other == &use || ops.contains(other.getOwner());
    });
  }

  OpOperand &use;
  /// Each comes after all its users.
  SetVector<Operation *> ops;
};

/// The scalar that is in every lane of `condition`, if one is.
Value uniformValue(Value condition) {
  if (!isa<VectorType>(condition.getType()))
    return condition;
  if (auto broadcast = condition.getDefiningOp<vector::BroadcastOp>())
    return uniformValue(broadcast.getSource());
  auto last = condition.getDefiningOp<vector::InsertOp>();
  int64_t lanes = 0;
  for (auto row = last; row && row.getValueToStore() == last.getValueToStore();
       row = row.getDest().getDefiningOp<vector::InsertOp>())
    lanes += numLanes(row.getValueToStoreType());
  return lanes == numLanes(condition.getType())
             ? uniformValue(last.getValueToStore())
             : Value();
}

/// Returns the branch that takes the place of `select`, if one does.
scf::IfOp guardSides(arith::SelectOp select) {
  Side ifTrue(select.getTrueValueMutable());
  Side ifFalse(select.getFalseValueMutable());
  if (!ifTrue.isWorthSkipping() && !ifFalse.isWorthSkipping())
    return nullptr;

  Emitter b(select);
  Value condition = select.getCondition();
  if (Value uniform = uniformValue(condition)) {
    Values chosen = b.branch(
        uniform, [&] { return ifTrue.moveTo(b); },
        [&] { return ifFalse.moveTo(b); });
    select->replaceAllUsesWith(chosen);
    select.erase();
    return chosen.front().getDefiningOp<scf::IfOp>();
  }

  auto guard = [&](const Side &side, Value taken, OpOperand &use) {
    if (side.isWorthSkipping())
      use.set(b.branch(
                   anyLane(b, taken), [&] { return side.moveTo(b); },
                   [&] { return Values{b.zero(select.getType())}; })
                  .front());
  };
  // A thread would wait for its condition, only to load what a neighbour has.
  if (b.function()->hasAttr(kThreadAttrName))
    return nullptr;
  guard(ifTrue, condition, select.getTrueValueMutable());
  guard(ifFalse, b.isZero(condition), select.getFalseValueMutable());
  return nullptr;
}

/// The rows of a tile go to as many selects, and its one load is needed if any
/// of them takes its row.
void guardTiles(func::FuncOp kernel, ArrayRef<arith::SelectOp> selects) {
  // The innermost select that a row goes to comes first.
  DenseMap<Operation *, OpOperand *> sideOfRow;
  for (arith::SelectOp select : selects)
    for (OpOperand &use : select->getOpOperands().drop_front())
      for (Side side(use); Operation *op : side.getOps())
        if (isa<RowOp>(op))
          sideOfRow.try_emplace(op, &use);

  kernel.walk([&](LoadOp tile) {
    auto isOnlyForASide = [&](Operation *row) {
      OpOperand *side = sideOfRow.lookup(row);
      return side && row->getBlock() == tile->getBlock() &&
             succeeded(raiseAbove(side->getOwner()->getOperand(0), tile));
    };
    if (!loadsOperand(tile) || !llvm::all_of(tile->getUsers(), isOnlyForASide))
      return;
    Emitter b(tile);
    Value taken;
    for (Operation *row : tile->getUsers()) {
      OpOperand *side = sideOfRow[row];
      Value condition = side->getOwner()->getOperand(0);
      condition =
          side->getOperandNumber() == 1 ? condition : b.isZero(condition);
      taken = taken ? b.make<arith::OrIOp>(taken, condition) : condition;
    }
    tile->replaceAllUsesWith(b.branch(
        anyLane(b, taken), [&] { return Values(b.clone(*tile)->getResults()); },
        [&] { return Values{b.zero(tile.getType())}; }));
    tile.erase();
  });
}

bool isShortAndInnermost(Operation *loop) {
  int count = 0;
  return !loop->walk([&](Operation *op) {
                return ++count > kMaxOpsToCopy || (op != loop && isLoop(op))
                           ? WalkResult::interrupt()
                           : WalkResult::advance();
              })
              .wasInterrupted();
}

/// Copies `loop` for each answer to `condition`, with the branches on it taken.
void unswitch(Operation *loop, Value condition) {
  Emitter b(loop);
  auto copyFor = [&](bool answer) {
    Operation *copy = b.clone(*loop);
    copy->walk([&](scf::IfOp branch) {
      if (branch.getCondition() != condition || branch.getNumResults() == 0)
        return;
      Block *taken = answer ? branch.thenBlock() : branch.elseBlock();
      for (Operation &op :
           llvm::make_early_inc_range(taken->without_terminator()))
        op.moveBefore(branch);
      branch->replaceAllUsesWith(taken->getTerminator()->getOperands());
      branch.erase();
    });
    return Values(copy->getResults());
  };
  loop->replaceAllUsesWith(b.branch(
      condition, [&] { return copyFor(true); },
      [&] { return copyFor(false); }));
  loop->erase();
}

struct UnswitchPass : impl::UnswitchBase<UnswitchPass> {
  void runOnOperation() override {
    if (failed(outlineKernels(getOperation(), /*reorder=*/false)))
      return signalPassFailure();
    // On a GPU, branches would keep the loads of a batch from going together.
    DenseSet<StringRef> threadsOfMaps;
    getOperation().walk([&](LaunchOp launch) {
      if (launch.getDims().empty())
        threadsOfMaps.insert(launch.getMain().value_or(""));
    });
    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      if (kernel->hasAttr(kThreadAttrName) &&
          !threadsOfMaps.contains(kernel.getName()))
        continue;
      // It is too late for lanes, and for the loops to be cut.
      kernel.walk([](EachOp each) { each.setVectorize(false); });
      tidy(kernel);
      hoistInvariants(kernel);

      SmallVector<arith::SelectOp> selects;
      kernel.walk([&](arith::SelectOp select) {
        if (!select->getParentOfType<ChainOp>())
          selects.push_back(select);
      });
      guardTiles(kernel, selects);
      llvm::MapVector<Operation *, scf::IfOp> invariant;
      // Outer selects first, so that they take the inner ones with them.
      for (arith::SelectOp select : llvm::reverse(selects))
        if (scf::IfOp branch = guardSides(select))
          if (Operation *loop = branch->getParentOp();
              isLoop(loop) && isShortAndInnermost(loop) &&
              branch.getCondition().getParentBlock() != branch->getBlock())
            invariant.try_emplace(loop, branch);
      for (auto [loop, branch] : invariant)
        unswitch(loop, branch.getCondition());
      tidy(kernel);
    }
  }
};

} // namespace
} // namespace reduc::ir
