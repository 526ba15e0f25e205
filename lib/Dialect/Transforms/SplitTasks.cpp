// Tasks that share outputs each leave their states in scratch memory, for a
// second kernel to merge in order.

#include "Dialect/Transforms/Split.h"

#include "Dialect/Transforms/Chains.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace reduc::ir {
namespace {

class TaskSplitter {
public:
  TaskSplitter(LoopNest &nest, const plan::Plan &plan)
      : nest(nest), plan(plan), b(nest.kernel),
        frame(b, plan, plan.loops.front().strides.size()) {}

  /// Wraps the body in a loop over tasks, each of which narrows the loops that
  /// are cut to its piece. Returns the task's part.
  Value loopOverTasks(bool cutReduced) {
    FrameReader::Task task = frame.task(wrapBody(), cutReduced);
    size_t kept = 0, reduced = 0;
    for (auto [loop, span] : llvm::zip(plan.loops, task.spans)) {
      if (!loop.reduced) {
        nest.kept[kept++]->setOperands({span.lower, span.upper});
        continue;
      }
      nest.chain.getLowersMutable()[reduced].set(span.lower);
      nest.chain.getUppersMutable()[reduced++].set(span.upper);
    }
    return task.part;
  }

  /// Stores the chain's state in place of finishing it. The merge brings init.
  void storeStates(Value part) {
    nest.chain.getFromMutable().clear();
    Block *body = nest.chain->getBlock();
    Operation *end = body->getTerminator();
    while (end->getPrevNode() != nest.chain)
      end->getPrevNode()->erase();

    b.setInsertionPoint(end);
    TypeRange state = nest.chain.getResultTypes();
    for (auto [field, value] : llvm::enumerate(nest.chain.getResults()))
      b.store(value, scratch(), stateOffset(state, field, part));
  }

  /// Makes the chain run over the stored states in place of the elements.
  void chainOverParts() {
    ChainOp chain = nest.chain;
    b.setInsertionPoint(chain);
    ChainSpec spec{.order = chain.getOrder(),
                   .spans = {{b.index(0), frame.numParts()}},
                   .from = Values(chain.getFrom()),
                   .cold = true};
    TypeRange state = chain.getResultTypes();
    chain->replaceAllUsesWith(chainLike(b, chain, spec, [&](ValueRange part) {
      Values fields;
      for (auto [field, type] : llvm::enumerate(state))
        fields.push_back(
            b.load(type, scratch(), stateOffset(state, field, part[0])));
      return fields;
    }));
    chain.erase();
  }

private:
  /// Returns the task's number, and leaves `b` at the start of the loop.
  Value wrapBody() {
    Block &entry = nest.kernel.front();
    b.setInsertionPoint(entry.getTerminator());
    auto loop =
        b.make<scf::ForOp>(nest.kernel.getArgument(FirstTask),
                           nest.kernel.getArgument(EndTask), b.index(1));
    for (Operation &op : llvm::make_early_inc_range(entry.without_terminator()))
      if (&op != loop && !isa<ParamOp, arith::ConstantOp>(op))
        op.moveBefore(loop.getBody()->getTerminator());
    b.setInsertionPointToStart(loop.getBody());
    return loop.getInductionVar();
  }

  Value scratch() { return nest.kernel.getArgument(Scratch); }

  /// Scratch memory holds an array for each field, indexed by the part and
  /// then the output.
  Value stateOffset(TypeRange state, size_t field, Value part) {
    Values indices, strides;
    Value outputs = b.index(1);
    auto each = nest.kept.rbegin();
    for (size_t index : llvm::reverse(llvm::seq(plan.loops.size()))) {
      if (plan.loops[index].reduced)
        continue;
      indices.push_back((each++)->getIndex());
      strides.push_back(b.mul(outputs, byteSize(state[field])));
      outputs = b.mul(outputs, frame.extent(index));
    }
    indices.push_back(part);
    strides.push_back(b.mul(outputs, byteSize(state[field])));
    if (field > 0) {
      indices.push_back(frame.numParts());
      strides.push_back(b.mul(outputs, byteSize(state.take_front(field))));
    }
    return b.offset(indices, strides);
  }

  LoopNest &nest;
  const plan::Plan &plan;
  Emitter b;
  FrameReader frame;
};

} // namespace

func::FuncOp splitTasks(LoopNest &nest, const plan::Plan &plan) {
  if (plan.loops.empty())
    return nullptr;
  if (!plan.merged || !nest.chain) {
    TaskSplitter(nest, plan).loopOverTasks(/*cutReduced=*/false);
    return nullptr;
  }

  IRMapping copies;
  auto merge = cast<func::FuncOp>(nest.kernel->clone(copies));
  merge.setName((nest.kernel.getName() + "_merge").str());
  LoopNest mergeNest{
      merge, {}, cast<ChainOp>(copies.lookup(nest.chain.getOperation()))};
  for (EachOp each : nest.kept)
    mergeNest.kept.push_back(cast<EachOp>(copies.lookup(each.getOperation())));

  TaskSplitter merger(mergeNest, plan);
  merger.loopOverTasks(/*cutReduced=*/false);
  merger.chainOverParts();

  TaskSplitter splitter(nest, plan);
  splitter.storeStates(splitter.loopOverTasks(/*cutReduced=*/true));
  return merge;
}

} // namespace reduc::ir
