// A program with its kernels. A call goes through two caches:
//
//   exact shapes and strides -> Call       per thread, with no lock
//   layout class             -> Compiled   per program

#pragma once

#include "JIT/Compiler.h"
#include "reduc/Program.h"

#include <list>

namespace reduc::engine {

/// For each result, the array that its kernel writes to, or null to allocate.
using Outs = llvm::ArrayRef<const Array *>;

/// All of a call but the addresses of its arrays.
struct Call {
  plan::Instance instance;
  const Compiled *compiled;
  std::vector<runtime::Launch> launches;
};

class Executable {
public:
  /// `module` holds one entry, and the kernels that it may have.
  Executable(Compiler &compiler, mlir::OwningOpRef<mlir::ModuleOp> module);

  const plan::Schedule &getSchedule() const { return schedule; }

  /// Checks the arrays, and compiles for them if need be.
  std::shared_ptr<const Call> prepare(llvm::ArrayRef<Array> arguments,
                                      Outs outs, const Passes &passes);

  /// Passes each result to `deliver`, in order.
  void run(const Call &call, llvm::ArrayRef<Array> arguments, Outs outs,
           const Context &context,
           llvm::function_ref<void(const Array &)> deliver) const;

  /// A copy of the module, with the layouts of these arrays on its function.
  mlir::OwningOpRef<mlir::ModuleOp> specialize(Compiler &compiler,
                                               llvm::ArrayRef<Array> arguments,
                                               Outs outs) const;

  /// Throws if the arrays do not fit the program.
  plan::Instance instantiate(llvm::ArrayRef<Array> arguments, Outs outs) const;

private:
  /// The passes that were run, and the plan of each stage.
  struct LayoutClass {
    int passes;
    std::vector<plan::Plan> plans;
    bool operator==(const LayoutClass &) const = default;
  };

  const Compiled *findCompiled(const LayoutClass &key) const;
  const Compiled &compile(const plan::Instance &instance,
                          llvm::ArrayRef<Array> arguments, Outs outs,
                          const Passes &passes);

  /// Unlike its address, this is never used again.
  int64_t id;
  plan::Schedule schedule;
  std::unique_ptr<mlir::Operation, ModuleDeleter> module;
  /// For each buffer that is a constant.
  llvm::DenseMap<int64_t, Array> constants;
  std::list<std::pair<LayoutClass, Compiled>> compiled;
};

/// The plan of `call` in words.
std::string explain(const plan::Schedule &schedule, const Call &call,
                    const Context &context);

/// Runs a program of one result, into `out` if there is one.
Array runForOne(Executable &executable, llvm::ArrayRef<Array> arguments,
                const std::optional<Array> &out, const Context &context);

/// Writes each result to its `out`, whatever those overlap.
void runInto(Executable &executable, llvm::ArrayRef<Array> arguments,
             llvm::ArrayRef<Array> outs, const Context &context);

/// Casts the elements of `from` into `to`, which it must not overlap.
void copyInto(const Array &from, const Array &to, const Context &context);

} // namespace reduc::engine
