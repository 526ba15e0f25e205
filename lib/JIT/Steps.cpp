// From a traced program to its steps, and how they are wired.

#include "JIT/Traced.h"

#include "Runtime/Memory.h"

using namespace mlir;

namespace reduc::engine {

/// The text does not depend on the arrays, so equal steps are plainly equal.
static std::vector<Step> takeApart(Form &form) {
  Compiler compiler;
  if (!form.steps.empty())
    return form.steps;
  OwningOpRef<ModuleOp> module = mlir::cast<ModuleOp>(form.module->clone());
  compiler.partition(*module);
  std::vector<Step> steps;
  for (ModuleOp step : llvm::make_early_inc_range(module->getOps<ModuleOp>())) {
    step->remove();
    step.removeSymNameAttr();
    steps.push_back(Step::parse(printModule(*OwningOpRef(step))));
  }
  return form.steps = steps;
}

static Steps::Call wire(const Step &step, const plan::Stage &stage,
                        const plan::Schedule &schedule) {
  auto uses = [&](const plan::Ints &buffers) {
    std::vector<Steps::Use> all;
    for (int64_t buffer : buffers) {
      auto rank = static_cast<int>(schedule.buffers[buffer].shape.size());
      while (std::optional<int64_t> source = schedule.buffers[buffer].viewOf)
        buffer = *source;
      all.push_back({static_cast<size_t>(buffer), rank});
    }
    return all;
  };
  Steps::Call call{step,
                   uses(stage.inputs),
                   uses(stage.inits),
                   {stage.scalars.begin(), stage.scalars.end()},
                   {stage.results.begin(), stage.results.end()},
                   {},
                   stage.keepdims,
                   stage.sizeArguments.size(),
                   stage.traits.best};
  llvm::append_range(call.scalars, stage.sizeArguments);
  for (int dim = 0; dim < kMaxRank; ++dim)
    if (stage.reducedDims >> dim & 1)
      call.reducedDims.push_back(dim);
  return call;
}

Steps Traced::steps(llvm::ArrayRef<Array> arguments,
                    const std::shared_ptr<void> &owner,
                    const Context &context) const {
  bool forGpu = llvm::any_of(arguments, [](const Array &argument) {
    return argument.rank() > 0 && argument.device();
  });
  Form &form = executable->formFor(arguments, context.passes, forGpu);
  const plan::Schedule &schedule = form.schedule;
  plan::Instance instance = form.instantiate(arguments, {});

  Steps steps;
  for (auto [buffer, layout] : llvm::zip(schedule.buffers, instance.layouts))
    steps.values.push_back({buffer.dtype, layout.shape, std::nullopt});
  for (auto [value, argument] : llvm::zip(steps.values, arguments))
    value.given = runtime::viewAs(argument, argument.dtype(), owner);
  for (const auto &[buffer, constant] : form.constants)
    steps.values[buffer].given = constant;

  for (auto [step, stage] : llvm::zip_equal(takeApart(form), schedule.stages))
    steps.calls.push_back(wire(step, stage, schedule));

  const int64_t *next = schedule.results.begin();
  for (const frontend::Signature &signature : results) {
    Steps::Result &result =
        steps.results.emplace_back(*next++, std::nullopt, signature.timeUnit);
    if (signature.nulls != Nulls::None)
      result.mask = *next++;
  }
  return steps;
}

} // namespace reduc::engine
