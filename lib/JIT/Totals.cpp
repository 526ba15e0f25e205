#include "JIT/Totals.h"

#include "Runtime/Memory.h"

namespace reduc::engine {

using runtime::Binning;

Totals::Totals(Executable &given, llvm::ArrayRef<Array> examples,
               unsigned numChunks)
    : program(&given.resumed(examples, numChunks)) {
  const plan::Schedule &schedule = program->getSchedule();
  stream = plan::streamOf(schedule, numChunks, /*resumed=*/true).value();
}

Totals Totals::clone(const Context &context) const {
  Totals copy = *this;
  for (Table &table : copy.tables) {
    runtime::Table memory = runtime::allocate(table.shape.bytes(), context);
    std::memcpy(memory.get(), table.data(), table.shape.bytes());
    table.memory = memory;
  }
  return copy;
}

void Totals::start(Run &run, llvm::ArrayRef<Array> arguments, Source from,
                   const Context &context) const {
  Context unfused = context;
  unfused.passes.fuse = unfused.keepOrder = false;
  run.call = program->prepare(arguments, {}, unfused);
  auto isUnused = [&](size_t buffer) {
    return !llvm::is_contained({Source::Constants, from},
                               stream.sources[buffer]);
  };
  run.call->bind(run.buffers, arguments, {}, context, isUnused);

  for (auto [index, stage] : llvm::enumerate(program->getSchedule().stages)) {
    if (isUnused(stage.results.front()))
      continue;
    auto number = static_cast<int64_t>(index);
    if (const int64_t *found = llvm::find(stream.accumulating, number);
        found != stream.accumulating.end())
      run.call->binningOf(number).finish(
          tables[found - stream.accumulating.begin()].data(),
          run.buffers.origins, context);
    else
      run.call->runStages(number, run.buffers, context);
  }
}

std::vector<Totals::Table> Totals::makeTables(const Run &run,
                                              const Context &context) const {
  run.call->requireRoomForBins();
  std::vector<Table> fresh;
  for (int64_t stage : stream.accumulating) {
    const Binning &binning = run.call->binningOf(stage);
    Table &table =
        fresh.emplace_back(binning.getShape(), binning.allocateTable(context));
    // Padding is serialised too, and must not show what memory once held.
    std::memset(table.data(), 0, table.shape.bytes());
    binning.clear(table.data(), run.buffers.origins, context);
  }
  return fresh;
}

int64_t Totals::positionsPerRow(const Call &call, int64_t stage) const {
  // A bin that takes a whole chunk as one row counts the elements of that.
  const plan::Schedule &schedule = program->getSchedule();
  int64_t input = schedule.stages[stage].inputs.front();
  for (auto [index, earlier] : llvm::enumerate(schedule.stages))
    if (earlier.results.front() == input && (earlier.reducedDims & 1) != 0 &&
        stream.sources[input] == Source::Rows)
      stage = static_cast<int64_t>(index);

  const plan::Problem &problem = call.instance.problems[stage];
  int64_t count = 1;
  for (auto [dim, extent] : llvm::enumerate(problem.extents))
    count *= dim > 0 && problem.isReduced(dim) ? extent : 1;
  return count;
}

void Totals::add(llvm::ArrayRef<Array> arguments, int64_t before,
                 const Context &context, llvm::function_ref<void()> commit) {
  Run run;
  start(run, arguments, Source::Rows, context);
  auto checking =
      llvm::filter_to_vector(stream.accumulating, [&](int64_t stage) {
        return program->getSchedule().stages[stage].traits.checksKeys;
      });
  int64_t bytes = 0;
  for (const Table &table : tables)
    bytes += table.shape.bytes();

  // A bad key must change nothing. So the rows go to new tables, or to copies,
  // unless it is quicker to read them twice.
  if (tables.empty() ||
      (!checking.empty() &&
       plan::isQuickerToCopy(bytes,
                             run.call->instance.problems[checking[0]]))) {
    Totals next = clone(context);
    if (tables.empty())
      next.tables = makeTables(run, context);
    next.scan(run, before, context);
    tables = std::move(next.tables);
    return;
  }
  for (int64_t stage : checking)
    run.call->binningOf(stage).checkKeys(run.buffers.origins, context);
  commit();
  scan(run, before, context);
}

void Totals::scan(const Run &run, int64_t before, const Context &context) {
  const Call &call = *run.call;
  for (const plan::Ints &pass : call.passes) {
    llvm::SmallVector<Binning::Scan> scans;
    for (auto [stage, table] : llvm::zip(stream.accumulating, tables))
      if (llvm::is_contained(pass, stage))
        scans.push_back({&call.binningOf(stage), table.data(),
                         before * positionsPerRow(call, stage)});
    if (!scans.empty())
      Binning::run(scans, run.buffers.origins, context);
  }
}

void Totals::requireMergeable() const {
  for (int64_t stage : stream.accumulating) {
    const plan::Traits &traits = program->getSchedule().stages[stage].traits;
    if (traits.order == Order::Fold)
      throw Error(Error::Kind::Value,
                  "a fold cannot merge, since it goes on from one row to the "
                  "next; give its order, or update one accumulator");
    if (!traits.canShift)
      throw Error(Error::Kind::Value,
                  "a reducer that computes with its position cannot merge, "
                  "since the later rows were counted from 0");
  }
}

void Totals::merge(llvm::ArrayRef<Array> arguments, const Totals &later,
                   int64_t before, const Context &context,
                   llvm::function_ref<void()> commit) {
  Run run;
  start(run, arguments, Source::Constants, context);
  commit();
  for (auto [stage, table, other] :
       llvm::zip_equal(stream.accumulating, tables, later.tables))
    run.call->binningOf(stage).merge(table.data(), other.data(),
                                     before * positionsPerRow(*run.call, stage),
                                     run.buffers.origins, context);
}

void Totals::resize(llvm::ArrayRef<Array> arguments, const Context &context) {
  if (tables.empty())
    return;
  bool binsEachRow = llvm::any_of(
      program->getSchedule().stages, [&](const plan::Stage &stage) {
        return stage.traits.binned &&
               stream.sources[stage.results.front()] != Source::Totals;
      });
  if (binsEachRow)
    throw Error(Error::Kind::Value,
                "the bins cannot grow, since the function also bins something "
                "other than its rows");
  Run run;
  start(run, arguments, Source::Constants, context);
  std::vector<Table> fresh = makeTables(run, context);
  // Groups are the leading dim of the bins, so new ones come after the old.
  for (auto [from, to] : llvm::zip(tables, fresh))
    for (int64_t outer : llvm::seq(from.shape.outer)) {
      int64_t length = from.shape.bytes() / from.shape.outer;
      std::memcpy(to.data() + outer * (to.shape.bytes() / to.shape.outer),
                  from.data() + outer * length, length);
    }
  tables = std::move(fresh);
}

void Totals::finish(llvm::ArrayRef<Array> arguments, const Context &context,
                    llvm::function_ref<void(const Array &)> deliver) const {
  Run run;
  start(run, arguments, Source::Totals, context);
  for (int64_t result : program->getSchedule().results)
    deliver(*run.buffers.arrays[result]);
}

std::vector<std::string_view> Totals::save() const {
  std::vector<std::string_view> saved;
  for (const Table &table : tables)
    saved.emplace_back(table.data(), table.shape.bytes());
  return saved;
}

bool Totals::load(llvm::ArrayRef<Array> arguments,
                  llvm::ArrayRef<std::string_view> saved) {
  plan::Instance instance =
      program->formFor(arguments, Passes::none()).instantiate(arguments, {});
  for (auto [stage, bytes] : llvm::zip(stream.accumulating, saved)) {
    plan::TableShape shape(instance.problems[stage]);
    if (std::ssize(bytes) != shape.bytes())
      return false;
    llvm::copy(
        bytes,
        tables.emplace_back(shape, runtime::allocate(bytes.size(), {})).data());
  }
  return saved.size() == stream.accumulating.size();
}

} // namespace reduc::engine
