// Turns each reduction into a launch of a GPU's kernels.

#include "reduc/Conversion/Passes.h"

#include "Conversion/ToGPU/GridKernel.h"
#include "Conversion/ToGPU/Threads.h"
#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Outline.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_DISTRIBUTE
#include "reduc/Conversion/Passes.h.inc"

namespace {

/// In the order of `plan::Route`.
constexpr RouteBuilder *kBuilders[] = {buildTeams, buildShortlist, buildAtomics,
                                       buildWinners, buildPartition};

/// PTX has no way to quote a name.
std::string asIdentifier(std::string name) {
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  return llvm::isDigit(name.front()) ? "_" + name : name;
}

Outlined outlineForGpu(ReducerOp op, const plan::Stage &stage,
                       const plan::Problem &problem, const std::string &given) {
  Outlined kernels{.plan = plan::planGrid(problem),
                   .reports = stage.traits.checksKeys,
                   .stateBytes = stage.traits.stateBytes};
  const plan::Plan &plan = kernels.plan;
  plan::Route route = plan.grid->route;
  std::string name = asIdentifier(given);

  kernels.build(op, stage, name, plan.merged,
                [&](const std::string &symbol, KernelRole role) {
                  GridCode code = kBuilders[static_cast<int>(route)](
                      op, plan, symbol, role);
                  kernels.stateBytes = code.stateBytes;
                  code.kernel.walk([&](VacantIfOp) { kernels.reports = true; });
                  return code.kernel;
                });
  if (route == plan::Route::Partition) {
    kernels.steps = buildSortSteps(op, plan, name);
    kernels.steps.push_back(buildGather(op, plan, name + "_gather"));
  }
  return kernels;
}

void passScalarsByValue(func::FuncOp function) {
  auto immediate =
      LayoutAttr::get(function.getContext(), {}, {}, Encoding::Immediate,
                      plan::kDynamic, plan::kWidestLoadBytes);
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (!isa<TensorType>(type) && !function.getArgAttr(index, kLayoutAttrName))
      function.setArgAttr(index, kLayoutAttrName, immediate);
}

struct DistributePass : impl::DistributeBase<DistributePass> {
  void runOnOperation() override {
    llvm::for_each(hostFunctions(getOperation()), passScalarsByValue);
    if (failed(outline(getOperation(), outlineForGpu)))
      signalPassFailure();
  }
};

} // namespace
} // namespace reduc::ir
