// A call's plan in words.

#include "JIT/Executable.h"

#include "Runtime/Threads.h"
#include "Support/Format.h"

namespace reduc::engine {

static std::string describeLanes(const plan::Plan &plan, int64_t lanes) {
  if (lanes == 1 || !plan.laneLoop)
    return "none";
  const plan::Loop &inner = plan.loops.back();
  bool tiled = inner.isStatic() && *plan.laneLoop + 1 < plan.loops.size();
  bool along = plan.loops[*plan.laneLoop].reduced;
  std::string text =
      fmt::format("{}, {} loop {}", lanes,
                  along ? "along" : "across the outputs of", *plan.laneLoop);
  if (tiled && inner.reduced)
    text += fmt::format(", each taking {} elements at once", inner.least);
  else if (tiled && along)
    text += fmt::format(", with {} outputs interleaved", inner.least);
  return text;
}

static std::string describeStage(const Compiled::Stage &code,
                                 const plan::Problem &problem,
                                 const plan::Tasks &tasks, int threads) {
  const plan::Plan &plan = code.kernels.plan;
  std::string text;
  auto line = [&](std::string_view label, const std::string &value) {
    text += fmt::format("  {:<8} {}\n", label, value);
  };
  for (auto [index, loop, cut] : llvm::enumerate(plan.loops, tasks.cuts))
    line(fmt::format("loop {}", index),
         fmt::format(
             "{} dim{} {}, {} iterations{}", loop.reduced ? "reduces" : "keeps",
             loop.dims.size() > 1 ? "s" : "", fmt::join(loop.dims, ", "),
             cut.extent,
             cut.pieces > 1 ? fmt::format(" in {} pieces", cut.pieces) : ""));
  line("lanes", describeLanes(plan, code.lanes));
  if (code.kernels.split && plan.stripRows != 0)
    line("strip", fmt::format("{} rows at a time", plan.stripRows));
  line("state", fmt::format("{} bytes", problem.traits.stateBytes));
  int64_t used = tasks.threaded ? std::min<int64_t>(threads, tasks.count()) : 1;
  line("tasks", fmt::format("{} on {} thread{}", tasks.count(), used,
                            used == 1 ? "" : "s"));
  line("scratch", fmt::format("{} bytes", tasks.scratchBytes));
  return text;
}

std::string explain(const Call &call, const Context &context) {
  Compiler compiler;
  std::string text = fmt::format(
      "@{} for {}, with {}-byte vectors\n", call.form->schedule.name,
      compiler.cpu().name().str(), compiler.cpu().vectorBytes());
  for (auto [index, code, problem, launch] : llvm::enumerate(
           call.compiled->stages, call.instance.problems, call.launches)) {
    text += fmt::format("pass {} over memory, of shape {}\n", index + 1,
                        formatShape(problem.extents));
    text += problem.hasNoOutputs()
                ? "  there are no outputs\n"
                : describeStage(code, problem, launch.getTasks(),
                                runtime::threadsFor(context));
  }
  return text;
}

} // namespace reduc::engine
