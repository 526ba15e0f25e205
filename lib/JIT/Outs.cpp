// Results that the caller has a place for. A kernel writes there directly when
// that is safe; otherwise the result is computed aside and then copied.

#include "JIT/Executable.h"

#include "Runtime/Memory.h"
#include "Support/Format.h"
#include "Support/Promotion.h"
#include "reduc/Expr.h"

namespace reduc::engine {

static void checkOut(const Array &out, DType result) {
  if (promote(result, out.dtype()) != out.dtype())
    throw makeError(Error::Kind::Type,
                    "out holds {}, which is too narrow for a result of {}",
                    out.dtype(), result);
  if (!out.isWritable())
    throw Error(Error::Kind::Value, "out is read-only");
  if (runtime::mayOverlapItself(out))
    throw makeError(
        Error::Kind::Value,
        "out has shape {} and strides {}, so its elements share memory",
        out.shape().str(), out.strides().str());
}

/// Whether the kernel that computes result `index` may write to its out.
static bool isDirect(const plan::Schedule &schedule,
                     llvm::ArrayRef<Array> arguments,
                     llvm::ArrayRef<Array> outs, size_t index) {
  const Array &out = outs[index];
  int64_t result = schedule.results[index];
  const plan::Buffer &buffer = schedule.buffers[result];
  auto overlaps = [&](const Array &other) {
    return &other != &out && runtime::mayOverlap(out, other);
  };
  // The best n are stored side by side, and fusion may move any result there.
  bool keepsBest = llvm::any_of(schedule.stages, [](const plan::Stage &stage) {
    return stage.traits.best != 0;
  });
  return result >= schedule.numArguments && !buffer.constant && !keepsBest &&
         llvm::count(schedule.results, result) == 1 &&
         buffer.dtype == out.dtype() &&
         llvm::none_of(arguments,
                       [&](const Array &argument) {
                         return runtime::mayOverlap(out, argument);
                       }) &&
         llvm::none_of(outs, overlaps);
}

void runInto(Executable &executable, llvm::ArrayRef<Array> arguments,
             llvm::ArrayRef<Array> outs, const Context &context) {
  const plan::Schedule &schedule = executable.getSchedule();
  if (outs.size() != schedule.results.size())
    throw makeError(Error::Kind::Value, "@{} has {} results, but got {} outs",
                    schedule.name, schedule.results.size(), outs.size());
  llvm::SmallVector<const Array *> direct;
  for (auto [index, out, result] : llvm::enumerate(outs, schedule.results)) {
    checkOut(out, schedule.buffers[result].dtype);
    direct.push_back(isDirect(schedule, arguments, outs, index) ? &out
                                                                : nullptr);
  }

  // An out that is not written directly must be where the others are too.
  llvm::SmallVector<const Array *> all(llvm::make_pointer_range(outs));
  deviceOf(arguments, all);

  std::shared_ptr<const Call> call =
      executable.prepare(arguments, direct, context);
  for (auto [index, out] : llvm::enumerate(outs))
    if (const plan::Ints &shape = call->shapeOfResult(index);
        !llvm::equal(out.shape(), shape))
      throw plan::wrongOutShape(out.shape(), shape);

  llvm::SmallVector<Array, 1> results;
  call->run(arguments, direct, context, [&](const Array &result) {
    // An argument that is returned could be overwritten before it is copied.
    bool isArgument = schedule.results[results.size()] < schedule.numArguments;
    results.push_back(isArgument ? evaluate(result.values(), context) : result);
  });
  for (auto [result, out, written] : llvm::zip(results, outs, direct))
    if (!written)
      evaluateInto(cast(result.values(), out.dtype()),
                   runtime::viewAs(out, out.dtype()), context);
}

} // namespace reduc::engine
