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

static std::string line(std::string_view label, const std::string &value) {
  return fmt::format("  {:<8} {}\n", label, value);
}

static std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

static std::string describeLoops(const Compiled::Stage &code,
                                 const plan::Tasks &tasks) {
  const plan::Plan &plan = code.kernels.plan;
  std::string text;
  for (auto [index, loop, cut] : llvm::enumerate(plan.loops, tasks.cuts))
    if (index + plan.binLoops.value_or(0) < plan.loops.size())
      text += line(fmt::format("loop {}", index),
                   fmt::format("{} dim{} {}, {} iterations{}",
                               loop.reduced ? "reduces" : "keeps",
                               loop.dims.size() > 1 ? "s" : "",
                               fmt::join(loop.dims, ", "), cut.extent,
                               cut.pieces > 1
                                   ? fmt::format(" in {} pieces", cut.pieces)
                                   : ""));
  return plan.grid ? text
                   : text + line("lanes", describeLanes(plan, code.lanes));
}

static std::string describeWork(const plan::Tasks &tasks, int64_t shares,
                                int64_t scratchBytes, const Context &context) {
  int64_t used = std::clamp<int64_t>(shares, 1, runtime::threadsFor(context));
  return line("tasks",
              fmt::format("{} on {}{}", tasks.count(), counted(used, "thread"),
                          used > 1 && !tasks.threaded
                              ? " in a run of calls, and else on 1"
                              : "")) +
         line("scratch", fmt::format("{} bytes", scratchBytes));
}

static std::string describeLaunch(const Call &call, int64_t stage,
                                  const Context &context) {
  const Compiled::Stage &code = call.compiled.stages[stage];
  const plan::Problem &problem = call.instance.problems[stage];
  if (problem.hasNoOutputs())
    return "  there are no outputs\n";
  const auto &tasks =
      std::get<runtime::Launch>(call.launches[stage]).getTasks();
  std::string text = describeLoops(code, tasks);
  if (int64_t rows = code.kernels.plan.stripRows;
      code.kernels.split && rows != 0)
    text += line("strip", fmt::format("{} rows at a time", rows));
  return text +
         line("state", fmt::format("{} bytes", problem.traits.stateBytes)) +
         describeWork(tasks, tasks.count(), tasks.scratchBytes, context);
}

static std::string describeScans(const Call &call, const plan::Ints &pass,
                                 const Context &context) {
  const plan::Tasks &tasks = call.binningOf(pass.front()).getTasks();
  std::string text = describeLoops(call.compiled.stages[pass.front()], tasks);
  llvm::SmallVector<runtime::Binning::Scan> scans;
  int64_t bytes = 0;
  for (int64_t stage : pass) {
    scans.push_back({&call.binningOf(stage), nullptr});
    const plan::TableShape &shape = call.binningOf(stage).getShape();
    bytes += shape.bytes();
    text += line("table",
                 fmt::format("bins of shape {}, in {} of {} bytes",
                             formatShape(call.instance.problems[stage].sizes()),
                             counted(shape.cells(), "cell"), shape.cellBytes));
  }
  auto [tables, owners] = runtime::Binning::sharingOf(scans, context);
  text += line("sharing",
               fmt::format("{} of rows, each with {} of its bins",
                           counted(tables, "range"), counted(owners, "owner")));
  return text + describeWork(tasks, tasks.outputPieces * tables * owners,
                             tables * bytes, context);
}

static std::string describeGrid(const Call &call, int64_t stage) {
  const Compiled::Stage &code = call.compiled.stages[stage];
  const plan::Problem &problem = call.instance.problems[stage];
  const std::optional<plan::Grid> &grid = code.kernels.plan.grid;
  if (!grid || problem.hasNoOutputs())
    return "  there are no outputs\n";
  const auto &launch = std::get<runtime::GridLaunch>(call.launches[stage]);
  const plan::Dispatch &dispatch = launch.getDispatch();

  std::string text =
      describeLoops(code, plan::singleTask(code.kernels.plan, problem)) +
      line("route", plan::kRouteNames[static_cast<int>(grid->route)]);
  if (problem.traits.binned)
    text += line("table", fmt::format("bins of shape {}, in {} of {} bytes",
                                      formatShape(problem.sizes()),
                                      counted(dispatch.units, "cell"),
                                      code.kernels.stateBytes));
  else
    text +=
        line("thread", fmt::format("{}, and {} of {} at a time",
                                   counted(grid->lanes, "output"),
                                   counted(grid->batch, "run"), grid->run)) +
        line("team",
             fmt::format("{}, {} apart", counted(dispatch.team, "thread"),
                         dispatch.width)) +
        line("blocks", fmt::format("{}, in {}", dispatch.blocks(),
                                   counted(dispatch.parts, "part")));
  return text +
         line("scratch", fmt::format("{} bytes", launch.scratchBytes())) +
         line("waits", code.kernels.reports ? "for errors in the data" : "no");
}

std::string explain(const Call &call, const Context &context) {
  Compiler compiler;
  const runtime::Gpu *gpu = call.compiled.gpu;
  const std::string &name = call.form.schedule.name;
  std::string text =
      gpu ? fmt::format("@{} for {}, on CUDA device {}\n", name,
                        compiler.nvptx(gpu).name().str(), gpu->getOrdinal())
          : fmt::format("@{} for {}, with {}-byte vectors\n", name,
                        compiler.cpu().name().str(),
                        compiler.cpu().vectorBytes());
  for (auto [index, pass] : llvm::enumerate(call.passes)) {
    const plan::Problem &problem = call.instance.problems[pass.front()];
    text += fmt::format("pass {} over memory, of shape {}\n", index + 1,
                        formatShape(problem.space()));
    text += gpu ? describeGrid(call, pass.front())
            : problem.traits.binned
                ? describeScans(call, pass, context)
                : describeLaunch(call, pass.front(), context);
  }
  return text;
}

} // namespace reduc::engine
