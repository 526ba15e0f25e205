// The process's one MLIR context and target, and the locks on what is shared.

#pragma once

#include "Runtime/Gpu.h"
#include "Target/Cpu.h"
#include "Target/Nvptx.h"
#include "reduc/Plan/Schedule.h"

#include "mlir/IR/Diagnostics.h"

#include <mutex>
#include <shared_mutex>

namespace reduc::engine {

/// Guards the tables of programs and kernels. It is held only for a look-up,
/// and never while waiting for the compiler.
std::shared_mutex &tablesMutex();

/// A program for one layout class, as the compiler leaves it.
struct Code {
  /// Each stage has its kernels.
  plan::Schedule schedule;
  /// For each stage, the most lanes that its vectors have.
  std::vector<int64_t> lanes;
  /// An object file, or PTX.
  std::string bytes;
};

/// Exclusive use of MLIR and LLVM, for as long as it lives. A thread may
/// have several.
class Compiler {
public:
  Compiler();

  mlir::MLIRContext *context();
  target::Cpu &cpu();
  /// For that device, or with none for the oldest.
  target::Nvptx &nvptx(const runtime::Gpu *gpu);

  /// Throws the first diagnostic so far, if `result` is a failure.
  void check(mlir::LogicalResult result, Error::Kind kind) const;

  /// That diagnostic without its location.
  const std::string &firstMessage() const { return message; }

  void fuse(mlir::ModuleOp module, bool forGpu);
  /// Throws if the program cannot take its first arguments in chunks.
  void resume(mlir::ModuleOp module, unsigned numChunks);

  void partition(mlir::ModuleOp module);
  /// Runs the rest of the CPU pipeline.
  void lower(mlir::ModuleOp module, const Passes &passes);

  /// The same of the NVPTX pipeline.
  void lower(mlir::ModuleOp module, const target::Nvptx &target);
  /// For a module of one program.
  Code compile(mlir::ModuleOp module, const Passes &passes,
               const runtime::Gpu *gpu);

  /// The schedule of a host function, or of the constant that it became.
  plan::Schedule scheduleOf(mlir::Operation *entry) const;

private:
  void run(mlir::ModuleOp module, Error::Kind kindOfFailure,
           llvm::function_ref<void(mlir::OpPassManager &)> addPasses);

  struct Shared;
  static Shared &shared();

  std::unique_lock<std::recursive_mutex> lock;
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
