// Turns each reduction into a launch of kernels that follow its plan.

#include "reduc/Dialect/Passes.h"

#include "Dialect/Transforms/KernelBuilder.h"
#include "Dialect/Transforms/Maps.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_ORDERLOOPS
#include "reduc/Dialect/Passes.h.inc"

namespace {

func::FuncOp buildKernel(ReducerOp op, const plan::Plan &plan,
                         const std::string &name, KernelRole role) {
  if (!op.isBinned())
    return (plan.heaps ? buildHeapKernel : buildChainKernel)(op, plan, name,
                                                             role);
  return role == KernelRole::Main ? buildScanKernel(op, plan, name)
                                  : buildSweepKernel(op, plan, name, role);
}

void replaceByLaunch(ReducerOp op, const plan::Stage &stage,
                     const plan::Plan &plan, const std::string &name,
                     SymbolTable &symbols) {
  auto addKernel = [&](const std::string &symbol, KernelRole role) {
    return FlatSymbolRefAttr::get(
        symbols.insert(buildKernel(op, plan, symbol, role)));
  };
  bool binned = op.isBinned(), split = binned || plan.heaps;
  FlatSymbolRefAttr main, merge, empty, clear, finish;
  if (binned)
    clear = addKernel(name + "_clear", KernelRole::Clear);
  if (plan.emptiness != plan::Emptiness::Always)
    main = addKernel(name, KernelRole::Main);
  if (split && plan.merged)
    merge = addKernel(name + "_merge", KernelRole::Merge);
  if (binned)
    finish = addKernel(name + "_finish", KernelRole::Finish);
  else if (plan.emptiness != plan::Emptiness::Never && !stage.needsElements)
    empty = addKernel(name + "_empty", KernelRole::Empty);

  plan::Ints dims;
  for (int64_t dim : llvm::seq(op.getRank()))
    if (stage.reducedDims >> dim & 1)
      dims.push_back(dim);
  Emitter b(op);
  op->replaceAllUsesWith(b.make<LaunchOp>(
      op->getResultTypes(), op.getInputs(), tensorInits(op),
      capturesOf(op).arguments, op.getSizes(), dims, stage.keepdims,
      op.getEffectiveOrder(), stage.traits.usesPosition, stage.needsElements,
      op.getBestAttr(), stage.traits.stateBytes, b.getAttr<PlanAttr>(plan),
      split, main, merge, empty, clear, finish));
  op.erase();
}

struct OrderLoopsPass : impl::OrderLoopsBase<OrderLoopsPass> {
  void runOnOperation() override {
    if (failed(outlineKernels(getOperation(), /*reorder=*/true)))
      signalPassFailure();
  }
};

} // namespace

LogicalResult outlineKernels(ModuleOp module, bool reorder) {
  for (func::FuncOp function : hostFunctions(module)) {
    lowerMaps(function);
    SmallVector<Operation *> ops = stageOps(function);
    if (llvm::none_of(ops, llvm::IsaPred<ReducerOp>))
      continue;
    FailureOr<Example> example = readExample(function);
    if (failed(example))
      return failure();
    const auto &[schedule, instance] = *example;

    SymbolTable symbols(module);
    for (auto [index, op, stage, problem] :
         llvm::enumerate(ops, schedule.stages, instance.problems))
      if (auto reduce = dyn_cast<ReducerOp>(op))
        replaceByLaunch(reduce, stage, plan::choosePlan(problem, reorder),
                        schedule.name + "_" + std::to_string(index), symbols);
  }
  return success();
}

} // namespace reduc::ir
