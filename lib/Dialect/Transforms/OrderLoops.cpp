// Turns each reduction into a launch of kernels that follow its plan.

#include "reduc/Dialect/Passes.h"

#include "Dialect/Transforms/Outline.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_ORDERLOOPS
#include "reduc/Dialect/Passes.h.inc"

namespace {

func::FuncOp buildKernel(ReducerOp op, const plan::Plan &plan,
                         const std::string &name, KernelRole role) {
  if (!op.isBinned())
    return (plan.lists ? buildListKernel : buildChainKernel)(op, plan, name,
                                                             role);
  return role == KernelRole::Main ? buildScanKernel(op, plan, name)
                                  : buildSweepKernel(op, plan, name, role);
}

Outlined outlineForCpu(ReducerOp op, const plan::Stage &stage,
                       const plan::Plan &plan, const std::string &name) {
  Outlined kernels{.plan = plan,
                   .split = op.isBinned() || plan.lists,
                   .stateBytes = stage.traits.stateBytes};
  kernels.build(op, stage, name, kernels.split && plan.merged,
                [&](const std::string &symbol, KernelRole role) {
                  return buildKernel(op, plan, symbol, role);
                });
  return kernels;
}

struct OrderLoopsPass : impl::OrderLoopsBase<OrderLoopsPass> {
  void runOnOperation() override {
    if (failed(outlineKernels(getOperation(), /*reorder=*/true)))
      signalPassFailure();
  }
};

} // namespace

LogicalResult outlineKernels(ModuleOp module, bool reorder) {
  return outline(module, [&](ReducerOp op, const plan::Stage &stage,
                             const plan::Problem &problem,
                             const std::string &name) {
    return outlineForCpu(op, stage, plan::choosePlan(problem, reorder), name);
  });
}

} // namespace reduc::ir
