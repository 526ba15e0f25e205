#include "Dialect/Transforms/Outline.h"

#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Maps.h"

using namespace mlir;

namespace reduc::ir {

void Outlined::build(
    ReducerOp op, const plan::Stage &stage, const std::string &name,
    bool withMerge,
    function_ref<func::FuncOp(const std::string &, KernelRole)> make) {
  if (plan.emptiness != plan::Emptiness::Always)
    main = make(name, KernelRole::Main);
  if (withMerge)
    merge = make(name + "_merge", KernelRole::Merge);
  if (op.isBinned()) {
    clear = make(name + "_clear", KernelRole::Clear);
    finish = make(name + "_finish", KernelRole::Finish);
  } else if (plan.emptiness != plan::Emptiness::Never && !stage.needsElements) {
    empty = make(name + "_empty", KernelRole::Empty);
  }
}

static void replaceByLaunch(ReducerOp op, const plan::Stage &stage,
                            const Outlined &kernels, SymbolTable &symbols) {
  auto add = [&](func::FuncOp kernel) {
    return kernel ? FlatSymbolRefAttr::get(symbols.insert(kernel)) : nullptr;
  };
  FlatSymbolRefAttr clear = add(kernels.clear), main = add(kernels.main);
  auto steps =
      llvm::to_vector_of<Attribute>(llvm::map_range(kernels.steps, add));
  FlatSymbolRefAttr merge = add(kernels.merge), finish = add(kernels.finish);

  plan::Ints dims;
  for (int64_t dim : llvm::seq(op.getRank()))
    if (stage.reducedDims >> dim & 1)
      dims.push_back(dim);

  Emitter b(op);
  op->replaceAllUsesWith(b.make<LaunchOp>(
      op->getResultTypes(), op.getInputs(), tensorInits(op),
      capturesOf(op).arguments, op.getSizes(), dims, stage.keepdims,
      op.getEffectiveOrder(), stage.traits.usesPosition, stage.needsElements,
      op.getBestAttr(), kernels.stateBytes, b.getAttr<PlanAttr>(kernels.plan),
      kernels.split, main, merge, add(kernels.empty), clear, finish,
      steps.empty() ? nullptr : b.getArrayAttr(steps), kernels.reports));
  op.erase();
}

LogicalResult outline(ModuleOp module, Outliner outliner) {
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
    for (const auto &[index, op, stage, problem] :
         llvm::enumerate(ops, schedule.stages, instance.problems))
      if (auto reduce = dyn_cast<ReducerOp>(op))
        replaceByLaunch(reduce, stage,
                        outliner(reduce, stage, problem,
                                 schedule.name + "_" + std::to_string(index)),
                        symbols);
  }
  return success();
}

} // namespace reduc::ir
