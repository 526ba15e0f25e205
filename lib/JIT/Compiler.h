// The process's one MLIR context and target, and the locks on what is shared.

#pragma once

#include "Runtime/Launch.h"
#include "Target/Cpu.h"

#include "mlir/IR/Diagnostics.h"

#include <mutex>
#include <shared_mutex>

namespace reduc::engine {

/// Guards the tables of programs and kernels. It is held only for a look-up,
/// and never while waiting for the compiler.
std::shared_mutex &tablesMutex();

/// A program's code for one layout class.
struct Compiled {
  struct Stage {
    plan::Kernels kernels;
    runtime::LoadedKernels loaded;
    /// The most lanes that its vectors have.
    int64_t lanes;
  };
  std::vector<Stage> stages;
};

/// Exclusive use of MLIR and LLVM, for as long as it lives.
class Compiler {
public:
  Compiler();

  mlir::MLIRContext *context();
  target::Cpu &cpu();

  /// Throws the first diagnostic so far, if `result` is a failure.
  void check(mlir::LogicalResult result, Error::Kind kind) const;

  /// That diagnostic without its location.
  const std::string &firstMessage() const { return message; }

  void fuse(mlir::ModuleOp module);
  /// Throws if the program cannot take its first arguments in chunks.
  void resume(mlir::ModuleOp module, unsigned numChunks);

  /// Runs the rest of the CPU pipeline.
  void lower(mlir::ModuleOp module, const Passes &passes);

  /// Lowers a module of one program, and loads its kernels.
  Compiled compile(mlir::ModuleOp module, const Passes &passes);

  /// The schedule of a host function, or of the constant that it became.
  plan::Schedule scheduleOf(mlir::Operation *entry) const;

private:
  struct Shared;
  static Shared &shared();

  std::unique_lock<std::mutex> lock;
  std::string location, message;
  mlir::ScopedDiagnosticHandler handler;
};

/// The functions with reductions in `module`, lowered or not.
llvm::SmallVector<mlir::Operation *> entriesOf(mlir::ModuleOp module);

std::string printModule(mlir::ModuleOp module);

/// Frees a module, taking the compiler's lock to do so.
struct ModuleDeleter {
  void operator()(mlir::Operation *module) const;
};

} // namespace reduc::engine
