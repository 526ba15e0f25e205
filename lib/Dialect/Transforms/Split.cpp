#include "Dialect/Transforms/Split.h"

#include "Dialect/Transforms/Host.h"
#include "reduc/Dialect/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_SPLIT
#include "reduc/Dialect/Passes.h.inc"

std::optional<LoopNest> LoopNest::match(func::FuncOp kernel,
                                        const plan::Plan &plan) {
  LoopNest nest{kernel, {}, nullptr};
  Operation *parent = kernel;
  WalkResult walk = kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == kernel || op->getNumRegions() == 0)
      return WalkResult::advance();
    if (op->getParentOp() != parent || nest.chain || !isa<EachOp, ChainOp>(op))
      return WalkResult::interrupt();
    if (auto each = dyn_cast<EachOp>(op))
      nest.kept.push_back(each);
    nest.chain = dyn_cast<ChainOp>(op);
    parent = op;
    return WalkResult::advance();
  });
  size_t numReduced = llvm::count_if(
      plan.loops, [](const plan::Loop &loop) { return loop.reduced; });
  if (walk.wasInterrupted() || kernel->hasAttr(kLanesAttrName) ||
      nest.kept.size() != plan.loops.size() - numReduced ||
      (nest.chain ? nest.chain.getLowers().size() : 0) != numReduced)
    return std::nullopt;
  return nest;
}

namespace {

struct SplitPass : impl::SplitBase<SplitPass> {
  using SplitBase::SplitBase;

  void runOnOperation() override {
    if (failed(outlineKernels(getOperation(), /*reorder=*/false)))
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    for (func::FuncOp function : hostFunctions(getOperation()))
      for (LaunchOp launch : function.getOps<LaunchOp>())
        if (launch.getMain() && !launch.getSplit())
          split(launch, symbols);
  }

  void split(LaunchOp launch, SymbolTable &symbols) {
    auto kernel = symbols.lookup<func::FuncOp>(launch.getMainAttr().getAttr());
    plan::Plan plan = launch.getPlan().getValue();
    // A GPU's kernels are cut for its threads already.
    if (plan.grid) {
      launch.setSplit(true);
      if (!kernel->hasAttr(kLanesAttrName))
        formBlocks(kernel, /*vectorBytes=*/0);
      return tidy(kernel);
    }
    std::optional<LoopNest> nest = LoopNest::match(kernel, plan);
    if (!nest)
      return;

    launch.setSplit(true);
    if (func::FuncOp merge = splitTasks(*nest, plan)) {
      launch.setMerge(symbols.insert(merge, std::next(kernel->getIterator())));
      tidy(merge);
    }
    formStrip(*nest, plan);
    if (vectorBytes > 0)
      formStreams(kernel);
    formBlocks(kernel, vectorBytes);
    tidy(kernel);
  }
};

} // namespace
} // namespace reduc::ir
