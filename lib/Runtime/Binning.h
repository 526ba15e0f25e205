// Running the kernels of a stage with bins, on tables that the caller keeps.

#pragma once

#include "Runtime/Launch.h"
#include "reduc/Plan/Bins.h"

namespace reduc::runtime {

using Table = std::shared_ptr<void>;

/// What a `Launch` is to other stages.
class Binning {
public:
  Binning(const plan::Kernels &kernels, const LoadedKernels &loaded,
          const plan::Stage &stage, const plan::Problem &problem);

  int64_t bytesWithResults() const;
  /// Its bytes are not set.
  Table allocateTable(const Context &context) const;
  void clear(void *table, Origins origins, const Context &context) const;
  /// Adds `other`, whose rows come later, and whose positions lack `shift`.
  void merge(void *table, const void *other, int64_t shift, Origins origins,
             const Context &context) const;
  void finish(void *table, Origins origins, const Context &context) const;

  /// The adding of a stage's rows to a table, with positions from `start`.
  struct Scan {
    const Binning *binning;
    void *table;
    int64_t start = 0;
  };
  /// The scans take turns, a task at a time, and so make one pass over memory.
  /// A key past the end throws, and leaves the tables unspecified.
  static void run(llvm::ArrayRef<Scan> scans, Origins origins,
                  const Context &context);
  /// Throws if that would, and changes nothing.
  void checkKeys(Origins origins, const Context &context) const;

  bool canRunBeside(const Binning &other) const;
  static plan::Sharing sharingOf(llvm::ArrayRef<Scan> scans,
                                 const Context &context);

  const plan::TableShape &getShape() const { return shape; }
  const plan::Tasks &getTasks() const { return scanTasks; }

private:
  static void scanShares(llvm::ArrayRef<Scan> scans, plan::Sharing sharing,
                         Origins origins, const Context &context,
                         int64_t numGroups);

  int64_t &slot(plan::Frame &frame, plan::TableSlot slot) const;
  void sweep(Kernel kernel, plan::Frame frame, void *table,
             const Context &context) const;
  Error pastTheEnd(plan::Frame &frame) const;

  plan::Plan plan;
  LoadedKernels kernels;
  plan::Ints operands, sizes;
  plan::TableShape shape;
  int64_t resultBytes = 0;
  bool hasRows;
  plan::Tasks scanTasks, sweepTasks;
  plan::Frame scanFrame, sweepFrame;
};

} // namespace reduc::runtime
