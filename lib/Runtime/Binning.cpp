#include "Runtime/Binning.h"

#include "Runtime/Memory.h"
#include "Runtime/Threads.h"
#include "Support/Arithmetic.h"
#include "Support/Format.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace reduc::runtime {

using plan::TableSlot;

Binning::Binning(const plan::Kernels &compiled, const LoadedKernels &loaded,
                 const plan::Stage &stage, const plan::Problem &problem)
    : plan(compiled.plan), kernels(loaded), operands(stage.operands()),
      sizes(problem.sizes()), shape(problem),
      hasRows(!llvm::is_contained(problem.space(), 0)) {
  requireConforming(kernels.clear && kernels.main && kernels.finish &&
                        plan.merged == bool(kernels.merge),
                    plan, problem);
  for (size_t result :
       llvm::seq(operands.size() - stage.results.size(), operands.size()))
    resultBytes += problem.operands[result].elementSize *
                   std::max<int64_t>(stage.traits.best, 1);
  scanTasks = plan::cutScan(plan, problem);
  sweepTasks = plan::cutSweep(plan, problem);
  scanFrame = plan::makeFrame(plan, problem, scanTasks);
  sweepFrame = plan::makeFrame(plan, problem, sweepTasks);
  slot(scanFrame, TableSlot::Width) = shape.width;
  slot(sweepFrame, TableSlot::Width) = shape.width;
}

int64_t &Binning::slot(plan::Frame &frame, TableSlot slot) const {
  plan::FrameLayout slots(operands.size() + plan::numVirtualOperands(true));
  return frame[slots.ofTable(plan.loops.size(), slot)];
}

int64_t Binning::bytesWithResults() const {
  return saturatingMultiply(shape.cells(), shape.cellBytes + resultBytes);
}

Table Binning::allocateTable(const Context &context) const {
  return allocate(shape.bytes(), context);
}

//===----------------------------------------------------------------------===//
// Sweeps
//===----------------------------------------------------------------------===//

void Binning::sweep(Kernel kernel, plan::Frame frame, void *table,
                    const Context &context) const {
  runTasks(shape.cells() > 0 ? sweepTasks.count() : 0, sweepTasks.threaded,
           context,
           [&](int64_t task) { kernel(frame.data(), table, task, task + 1); });
  if (frame[plan::FrameLayout::kVacant] != 0)
    throw vacantResult(!sizes.empty());
}

void Binning::clear(void *table, Origins origins,
                    const Context &context) const {
  sweep(kernels.clear, withOrigins(sweepFrame, operands, origins), table,
        context);
}

void Binning::merge(void *table, const void *other, int64_t shift,
                    Origins origins, const Context &context) const {
  plan::Frame frame = withOrigins(sweepFrame, operands, origins);
  slot(frame, TableSlot::Other) = reinterpret_cast<intptr_t>(other);
  slot(frame, TableSlot::Shift) = shift;
  sweep(kernels.merge, frame, table, context);
}

void Binning::finish(void *table, Origins origins,
                     const Context &context) const {
  sweep(kernels.finish, withOrigins(sweepFrame, operands, origins), table,
        context);
}

//===----------------------------------------------------------------------===//
// Scans
//===----------------------------------------------------------------------===//

bool Binning::canRunBeside(const Binning &other) const {
  auto outline = [](const Binning &binning) {
    const plan::Tasks &tasks = binning.scanTasks;
    return std::tuple(
        llvm::ArrayRef(tasks.cuts).drop_back(binning.sizes.size()), tasks.parts,
        binning.plan.merged);
  };
  return outline(*this) == outline(other);
}

plan::Sharing Binning::sharingOf(llvm::ArrayRef<Scan> scans,
                                 const Context &context) {
  int64_t bytes = 0;
  for (const Scan &scan : scans)
    bytes += scan.binning->shape.bytes();
  const Binning &largest = *std::ranges::max(scans, {}, [](const Scan &scan) {
                              return scan.binning->shape.cells();
                            }).binning;
  return plan::shareScan(largest.plan, largest.scanTasks, largest.shape, bytes,
                         threadsFor(context));
}

Error Binning::pastTheEnd(plan::Frame &frame) const {
  llvm::ArrayRef keys(&slot(frame, TableSlot::BadKeys), sizes.size());
  size_t at = 0;
  while (keys[at] < sizes[at])
    ++at;
  return runtime::pastTheEnd(keys[at], sizes[at]);
}

/// `scans` has those of the first table, then those of the second, and so on.
/// They add the rows of their first `numGroups` groups of bins.
void Binning::scanShares(llvm::ArrayRef<Scan> scans, plan::Sharing sharing,
                         Origins origins, const Context &context,
                         int64_t numGroups) {
  const Binning &leader = *scans.front().binning;
  const plan::Tasks &tasks = leader.scanTasks;
  size_t perTable = scans.size() / sharing.tables;
  std::atomic<bool> failed = false;
  std::optional<Error> error;

  auto work = [&](int64_t share) {
    int64_t owner = share % sharing.owners;
    int64_t table = share / sharing.owners % sharing.tables;
    int64_t piece = share / sharing.owners / sharing.tables;
    llvm::ArrayRef<Scan> own = scans.slice(table * perTable, perTable);
    auto frames = llvm::map_to_vector<2>(own, [&](const Scan &scan) {
      const Binning &binning = *scan.binning;
      plan::Frame frame =
          withOrigins(binning.scanFrame, binning.operands, origins);
      frame[plan::FrameLayout::origin(binning.operands.size())] = scan.start;
      int64_t first = numGroups * owner / sharing.owners;
      binning.slot(frame, TableSlot::FirstOwned) = first;
      binning.slot(frame, TableSlot::NumOwned) =
          numGroups * (owner + 1) / sharing.owners - first;
      return frame;
    });
    for (int64_t part : llvm::seq(tasks.parts * table / sharing.tables,
                                  tasks.parts * (table + 1) / sharing.tables)) {
      if (failed || isCancelled(context))
        return;
      for (auto [scan, frame] : llvm::zip(own, frames)) {
        const Binning &binning = *scan.binning;
        int64_t task =
            plan::taskNumber(binning.plan, binning.scanTasks, piece, part);
        binning.kernels.main(frame.data(), scan.table, task, task + 1);
        if (frame[plan::FrameLayout::kVacant] != 0 && !failed.exchange(true))
          error = binning.pastTheEnd(frame);
      }
    }
  };
  if (leader.hasRows)
    runTasks(tasks.outputPieces * sharing.tables * sharing.owners,
             tasks.threaded, context, work);
  if (error)
    throw *error;
}

void Binning::run(llvm::ArrayRef<Scan> scans, Origins origins,
                  const Context &context) {
  plan::Sharing sharing = sharingOf(scans, context);
  llvm::SmallVector<Scan> all(scans);
  llvm::SmallVector<Table> copies;
  for (size_t index : llvm::seq(scans.size(), sharing.tables * scans.size())) {
    Scan &scan = all.emplace_back(scans[index % scans.size()]);
    scan.table =
        copies.emplace_back(scan.binning->allocateTable(context)).get();
    scan.binning->clear(scan.table, origins, context);
  }
  scanShares(all, sharing, origins, context, plan::kNumGroups);
  for (size_t index : llvm::seq(scans.size(), all.size()))
    all[index].binning->merge(scans[index % scans.size()].table,
                              all[index].table, /*shift=*/0, origins, context);
}

void Binning::checkKeys(Origins origins, const Context &context) const {
  int64_t threads = std::min<int64_t>(threadsFor(context), scanTasks.parts);
  scanShares(llvm::SmallVector<Scan>(threads, {this, nullptr}),
             {.tables = threads}, origins, context, /*numGroups=*/0);
}

} // namespace reduc::runtime
