#include "JIT/Executable.h"

#include "Runtime/Memory.h"
#include "Support/Format.h"
#include "reduc/Device.h"

#include <unistd.h>

namespace reduc::engine {

using runtime::Binning;

/// The first stage that could run after all that `stage` reads is there.
static int64_t earliestPlace(const plan::Schedule &schedule,
                             const plan::Stage &stage) {
  int64_t place = 0;
  for (int64_t buffer :
       llvm::concat<const int64_t>(stage.inputs, stage.inits)) {
    while (std::optional<int64_t> source = schedule.buffers[buffer].viewOf)
      buffer = *source;
    for (auto [index, earlier] : llvm::enumerate(schedule.stages))
      if (llvm::is_contained(earlier.results, buffer))
        place = std::max<int64_t>(place, index + 1);
  }
  return place;
}

Call::Call(const Form &form, plan::Instance given,
           std::shared_ptr<const Compiled> loaded)
    : form(form), instance(std::move(given)), kernels(std::move(loaded)),
      compiled(*kernels) {
  for (const auto &[index, code, stage, problem] : llvm::enumerate(
           compiled.stages, form.schedule.stages, instance.problems)) {
    auto pass = passes.end();
    if (compiled.gpu) {
      launches.emplace_back(runtime::GridLaunch(*compiled.gpu, code.kernels,
                                                code.onGpu, stage, problem));
    } else if (stage.traits.binned) {
      Binning binning(code.kernels, code.loaded, stage, problem);
      int64_t earliest = earliestPlace(form.schedule, stage);
      pass = llvm::find_if(passes, [&](const plan::Ints &stages) {
        const auto *first = std::get_if<Binning>(&launches[stages.front()]);
        return first && stages.front() >= earliest &&
               first->canRunBeside(binning);
      });
      launches.emplace_back(std::move(binning));
    } else {
      launches.emplace_back(
          runtime::Launch(code.kernels, code.loaded, stage, problem));
    }
    (pass == passes.end() ? passes.emplace_back() : *pass)
        .push_back(static_cast<int64_t>(index));
  }
}

const plan::Ints &Call::shapeOfResult(size_t index) const {
  return instance.layouts[form.schedule.results[index]].shape;
}

void Call::bind(Buffers &buffers, llvm::ArrayRef<Array> arguments, Outs outs,
                const Context &context,
                llvm::function_ref<bool(size_t)> isUnused) const {
  const plan::Schedule &schedule = form.schedule;
  auto &[arrays, origins, allocated] = buffers;
  arrays.resize(schedule.buffers.size());
  for (auto [index, argument] : llvm::enumerate(arguments))
    arrays[index] = &argument;
  allocated.reserve(arrays.size() - arguments.size());
  for (const auto &[index, constant] : form.constants) {
    arrays[index] = &constant;
    if (const runtime::Gpu *gpu = compiled.gpu) {
      arrays[index] = &allocated.emplace_back(runtime::allocateArray(
          constant.dtype(), constant.shape(), std::nullopt, context, gpu));
      if (constant.size() > 0)
        gpu->upload(arrays[index]->rawData(), constant.rawData(),
                    constant.size() * sizeOf(constant.dtype()), context.stream);
    }
  }
  for (auto [result, out] : llvm::zip(schedule.results, outs))
    if (out)
      arrays[result] = out;

  for (auto [index, array, buffer] :
       llvm::enumerate(arrays, schedule.buffers)) {
    if (!array && !buffer.viewOf && !(isUnused && isUnused(index)))
      array = &allocated.emplace_back(runtime::allocateArray(
          buffer.dtype, instance.layouts[index].shape,
          Strides(instance.layouts[index].strides), context, compiled.gpu));
    if (!array)
      origins.push_back(buffer.viewOf ? origins[*buffer.viewOf] : 0);
    else if (compiled.gpu && !array->device())
      origins.push_back(bitsOf(*array));
    else
      origins.push_back(runtime::originOf(*array));
  }
}

void Call::runStages(llvm::ArrayRef<int64_t> pass, const Buffers &buffers,
                     const Context &context) const {
  const auto &launch = launches[pass[0]];
  if (const auto *onCpu = std::get_if<runtime::Launch>(&launch))
    onCpu->run(buffers.origins, context);
  else if (const auto *onGpu = std::get_if<runtime::GridLaunch>(&launch))
    onGpu->run(buffers.origins, context);
  else
    return runBins(pass, buffers.origins, context);
  for (const auto &[buffer, message] :
       form.schedule.stages[pass[0]].requirements)
    if (!copyToHost(*buffers.arrays[buffer], context).at<bool>())
      throw Error(Error::Kind::Value, message);
}

/// The system may promise more than this, and then end the process for using
/// it.
static const int64_t kPhysicalBytes =
    sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);

void Call::requireRoomForBins() const {
  int64_t left = kPhysicalBytes;
  for (auto [launch, problem] : llvm::zip(launches, instance.problems)) {
    const auto *binning = std::get_if<Binning>(&launch);
    left -= binning ? binning->bytesWithResults() : 0;
    if (left < 0)
      throw makeError(Error::Kind::Memory,
                      "bins of shape {} need more for their states and results "
                      "than the {} bytes that this machine has",
                      formatShape(problem.sizes()), kPhysicalBytes);
  }
}

void Call::runBins(llvm::ArrayRef<int64_t> pass, runtime::Origins origins,
                   const Context &context) const {
  requireRoomForBins();
  llvm::SmallVector<runtime::Table> tables;
  llvm::SmallVector<Binning::Scan> scans;
  for (int64_t stage : pass) {
    tables.push_back(binningOf(stage).allocateTable(context));
    scans.push_back({&binningOf(stage), tables.back().get()});
  }
  for (const Binning::Scan &scan : scans)
    scan.binning->clear(scan.table, origins, context);
  Binning::run(scans, origins, context);
  for (const Binning::Scan &scan : scans)
    scan.binning->finish(scan.table, origins, context);
}

void Call::run(llvm::ArrayRef<Array> arguments, Outs outs,
               const Context &context,
               llvm::function_ref<void(const Array &)> deliver) const {
  // Everything is allocated first, so that a failure leaves `outs` untouched.
  Buffers buffers;
  bind(buffers, arguments, outs, context);
  for (const plan::Ints &pass : passes)
    runStages(pass, buffers, context);
  for (int64_t result : form.schedule.results)
    deliver(*buffers.arrays[result]);
}

} // namespace reduc::engine
