// From the compiler or the disk to kernels that can be called.

#pragma once

#include "JIT/Compiler.h"
#include "Runtime/GridLaunch.h"

namespace reduc::engine {

/// A program's kernels for one layout class.
struct Compiled {
  struct Stage {
    plan::Kernels kernels;
    runtime::LoadedKernels loaded;
    /// The most lanes that its vectors have.
    int64_t lanes = 1;
    runtime::GpuKernels onGpu = {};
  };
  /// Null for the CPU.
  const runtime::Gpu *gpu = nullptr;
  std::vector<Stage> stages;
  /// Unloads the CPU's.
  std::shared_ptr<void> library = nullptr;
};

/// Loads the code that is on disk for what `describe` gives, or else what
/// `compile` gives, which it saves.
std::shared_ptr<const Compiled>
obtainKernels(Compiler &compiler, const runtime::Gpu *gpu,
              llvm::function_ref<std::string()> describe,
              llvm::function_ref<Code()> compile);

} // namespace reduc::engine
