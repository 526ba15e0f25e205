// A program that is compiled and planned for some shapes and strides.

#pragma once

#include "JIT/Kernels.h"
#include "JIT/Placement.h"
#include "Runtime/Binning.h"
#include "reduc/Array.h"

namespace reduc::engine {

struct Form;

/// The arrays of one run.
struct Buffers {
  /// For each buffer; null for a view, or if it is not needed.
  llvm::SmallVector<const Array *, 8> arrays;
  llvm::SmallVector<intptr_t, 8> origins;
  llvm::SmallVector<Array, 2> allocated;
};

/// All of a call but the addresses of its arrays.
struct Call {
  Call(const Form &form, plan::Instance instance,
       std::shared_ptr<const Compiled> kernels);

  const plan::Ints &shapeOfResult(size_t index) const;

  /// Passes each result to `deliver`, in order.
  void run(llvm::ArrayRef<Array> arguments, Outs outs, const Context &context,
           llvm::function_ref<void(const Array &)> deliver) const;

  // The steps of that.

  /// Allocates the buffers that are not given, but for those that `isUnused`.
  void bind(Buffers &buffers, llvm::ArrayRef<Array> arguments, Outs outs,
            const Context &context,
            llvm::function_ref<bool(size_t)> isUnused = nullptr) const;
  void runStages(llvm::ArrayRef<int64_t> pass, const Buffers &buffers,
                 const Context &context) const;
  void requireRoomForBins() const;

  const runtime::Binning &binningOf(int64_t stage) const {
    return std::get<runtime::Binning>(launches[stage]);
  }

  const Form &form;
  plan::Instance instance;
  std::shared_ptr<const Compiled> kernels;
  const Compiled &compiled;
  /// For each stage.
  std::vector<
      std::variant<runtime::Launch, runtime::Binning, runtime::GridLaunch>>
      launches;
  /// The stages in the order that they run. Those of one pass over memory have
  /// bins, unless there is only one.
  std::vector<plan::Ints> passes;

private:
  void runBins(llvm::ArrayRef<int64_t> pass, runtime::Origins origins,
               const Context &context) const;
};

/// The plan of `call` in words.
std::string explain(const Call &call, const Context &context);

} // namespace reduc::engine
