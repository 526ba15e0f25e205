// A program as the host sees it: plain data, with no IR in it.

#pragma once

#include "reduc/DType.h"
#include "reduc/Error.h"
#include "reduc/Plan/Plan.h"

#include "llvm/Support/Error.h"

#include <expected>
#include <span>
#include <vector>

namespace reduc::plan {

/// An argument, a constant, a stage's result or a view of one.
struct Buffer {
  DType dtype = DType::Bool;
  /// As declared: extents may be dynamic.
  Ints shape;
  /// A constant's elements, in hexadecimal.
  std::optional<std::string> constant = std::nullopt;
  /// The earlier buffer that a view adds dims of extent 1 to.
  std::optional<int64_t> viewOf = std::nullopt;
};

/// What a stage is compiled to.
struct Kernels {
  Plan plan;
  /// Whether `main` takes a range of tasks, or does all the work in one.
  bool split = false;
  /// Symbols, each empty if there is no such kernel. `merge` follows `main`,
  /// and `empty` replaces both when there are no elements.
  std::string main, merge, empty;
  /// For bins, these come before and after.
  std::string clear, finish;

  // The rest is for a GPU.

  /// For each `SortStep`, if it is a partition.
  std::vector<std::string> steps = {};
  /// What a state takes in scratch memory, or a cell in its table.
  int64_t stateBytes = 0;
  /// Whether one may find an error in the data, so that the host must wait.
  bool reports = false;
};

/// A boolean of rank 0, which must be true.
struct Requirement {
  int64_t buffer = 0;
  std::string message;
};

/// One reduction. It names its operands by their index in `Schedule::buffers`.
struct Stage {
  Ints inputs, inits, scalars, results;
  /// The numbers of bins. Those that are dynamic are the values of these
  /// arguments, in order.
  Ints sizes, sizeArguments;
  uint32_t reducedDims = 0;
  bool keepdims = false;
  /// Whether reducing no elements is an error.
  bool needsElements = false;
  Traits traits;
  std::optional<Kernels> kernels;
  /// On its results.
  std::vector<Requirement> requirements;

  /// In the order of `Problem::operands`.
  Ints operands() const;
};

/// Two lists of buffers that must broadcast to the same shape.
struct SameSpace {
  Ints first, second;
  std::string message;
};

/// Runs its stages in order, allocating each one's results first.
struct Schedule {
  std::string name;
  /// The arguments come first.
  std::vector<Buffer> buffers;
  unsigned numArguments = 0;
  std::vector<Stage> stages;
  Ints results;
  std::vector<SameSpace> sameSpaces;

  /// Whether shapes depend on the value of this argument.
  bool isSize(int64_t argument) const;

  std::string serialize() const;
  static llvm::Expected<Schedule> deserialize(llvm::StringRef text);
};

/// A schedule applied to particular arguments.
struct Instance {
  /// For each buffer.
  std::vector<Layout> layouts;
  /// For each stage.
  std::vector<Problem> problems;
};

/// Infers every shape, or says which do not fit. A result is row-major unless
/// it has a layout in `outs`, which may be shorter than the results.
std::expected<Instance, Error>
instantiate(const Schedule &schedule, llvm::ArrayRef<Layout> arguments,
            llvm::ArrayRef<std::optional<Layout>> outs);

/// A dense layout for the `index`th result, whose dims are in the order that
/// they have in its stage's input. Nothing where that says no more than
/// row-major does.
std::optional<Layout> layoutLikeInput(const Schedule &schedule,
                                      const Instance &instance, size_t index);

/// Widens `space` to take in `shape`, if the two broadcast.
bool broadcastInto(Ints &space, const Ints &shape);

Error noElements(std::span<const int64_t> space);
Error wrongOutShape(std::span<const int64_t> out,
                    std::span<const int64_t> result);

} // namespace reduc::plan
