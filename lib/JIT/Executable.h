// A program with its kernels. A call goes through three caches:
//
//   exact shapes and strides -> Call       per thread, with no lock
//   fusion class             -> Form       per program
//   layout class             -> Compiled   per form

#pragma once

#include "JIT/Compiler.h"
#include "reduc/Program.h"

#include <list>

namespace reduc::engine {

/// For each result, the array that its kernel writes to, or null to allocate.
using Outs = llvm::ArrayRef<const Array *>;
using OutLayouts = llvm::ArrayRef<std::optional<plan::Layout>>;

/// The stages of a program, as it was written or as it was fused.
struct Form {
  Form(Compiler &compiler, mlir::OwningOpRef<mlir::ModuleOp> module);

  /// Throws if the arrays do not fit.
  plan::Instance instantiate(llvm::ArrayRef<Array> arguments,
                             OutLayouts outs) const;

  /// A copy of the module, with the layouts of these arrays on its function.
  mlir::OwningOpRef<mlir::ModuleOp> specialize(Compiler &compiler,
                                               llvm::ArrayRef<Array> arguments,
                                               OutLayouts outs) const;

  /// The passes that were run, and the plan of each stage.
  using LayoutClass = std::pair<int, std::vector<plan::Plan>>;

  plan::Schedule schedule;
  /// For each buffer that is a constant.
  llvm::DenseMap<int64_t, Array> constants;
  std::unique_ptr<mlir::Operation, ModuleDeleter> module;
  std::list<std::pair<LayoutClass, Compiled>> compiled;
};

/// All of a call but the addresses of its arrays.
struct Call {
  const Form *form;
  plan::Instance instance;
  const Compiled *compiled;
  std::vector<runtime::Launch> launches;

  const plan::Ints &shapeOfResult(size_t index) const {
    return instance.layouts[form->schedule.results[index]].shape;
  }

  /// Passes each result to `deliver`, in order.
  void run(llvm::ArrayRef<Array> arguments, Outs outs, const Context &context,
           llvm::function_ref<void(const Array &)> deliver) const;
};

class Executable {
public:
  /// `module` holds one entry, and the kernels that it may have.
  Executable(Compiler &compiler, mlir::OwningOpRef<mlir::ModuleOp> module);

  /// As it was written. Every form has the same arguments and results.
  const plan::Schedule &getSchedule() const { return written.schedule; }

  /// Checks the arrays, and fuses for them if need be.
  Form &formFor(llvm::ArrayRef<Array> arguments, const Passes &passes);

  /// The same, and compiles for them if need be.
  std::shared_ptr<const Call> prepare(llvm::ArrayRef<Array> arguments,
                                      Outs outs, const Context &context);

private:
  /// Unlike its address, this is never used again.
  int64_t id;
  Form written;
  std::list<std::pair<std::vector<int64_t>, Form>> fused;
};

/// The plan of `call` in words.
std::string explain(const Call &call, const Context &context);

/// Each array, followed by its flags if it has missing elements.
using Arguments = llvm::SmallVector<Array, 4>;
void appendArgument(Arguments &arguments, const Array &array);

/// Writes each result to its `out`, whatever those overlap.
void runInto(Executable &executable, llvm::ArrayRef<Array> arguments,
             llvm::ArrayRef<Array> outs, const Context &context);

} // namespace reduc::engine
