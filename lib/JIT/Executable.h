// A program with its kernels. A call goes through four caches:
//
//   exact shapes and strides -> Call       per thread, with no lock
//   fusion class             -> Form       per program
//   layout class             -> Compiled   per form
//   all of that, by its hash -> Code       on disk

#pragma once

#include "JIT/Call.h"
#include "JIT/RecentTable.h"
#include "reduc/Program.h"
#include "reduc/Steps.h"

namespace reduc::engine {

class Executable;

using OutLayouts = llvm::ArrayRef<std::optional<plan::Layout>>;

/// The stages of a program, as it was written or as it was fused.
struct Form {
  Form(Compiler &compiler, mlir::OwningOpRef<mlir::ModuleOp> module);

  /// Throws if the arrays do not fit.
  plan::Instance instantiate(llvm::ArrayRef<Array> arguments, OutLayouts outs,
                             bool forGpu = false) const;

  /// A copy of the module, with the layouts of these arrays on its function.
  mlir::OwningOpRef<mlir::ModuleOp> specialize(Compiler &compiler,
                                               llvm::ArrayRef<Array> arguments,
                                               OutLayouts outs,
                                               bool forGpu = false) const;

  struct LayoutClass {
    /// Those that were run on the CPU.
    int passes;
    const runtime::Gpu *gpu;
    /// For each stage.
    std::vector<plan::Plan> plans;

    bool operator==(const LayoutClass &) const = default;
    // NOLINTNEXTLINE(readability-identifier-naming): LLVM looks for it.
    friend llvm::hash_code hash_value(const LayoutClass &layouts) {
      return llvm::hash_combine_range(layouts.plans);
    }
  };

  /// All that decides the code for that class, but for the target.
  std::string describe(Compiler &compiler, const LayoutClass &layouts) const;

  /// Most programs meet a handful.
  static constexpr size_t kMaxLayoutClasses = 256;

  plan::Schedule schedule;
  /// For each buffer that is a constant.
  llvm::DenseMap<int64_t, Array> constants;
  std::unique_ptr<mlir::Operation, ModuleDeleter> module;
  RecentTable<LayoutClass, const Compiled> compiled{kMaxLayoutClasses};
  /// For each stage, once they have been asked for. The compiler's lock guards
  /// them.
  std::vector<Step> steps;
  /// For a number of arguments that come in chunks.
  RecentTable<unsigned, Executable> resumed;
};

class Executable {
public:
  /// `module` holds one entry, and the kernels that it may have.
  Executable(Compiler &compiler, mlir::OwningOpRef<mlir::ModuleOp> module);

  /// As it was written. Every form has the same arguments and results.
  const plan::Schedule &getSchedule() const { return written.schedule; }

  /// Checks the arrays, and fuses for them if need be.
  Form &formFor(llvm::ArrayRef<Array> arguments, const Passes &passes,
                bool forGpu = false);

  /// The same, and compiles for them if need be.
  std::shared_ptr<const Call> prepare(llvm::ArrayRef<Array> arguments,
                                      Outs outs, const Context &context);

  /// The program as it is fused for these arrays, after `reduc-resume`. It must
  /// not be fused again.
  Executable &resumed(llvm::ArrayRef<Array> arguments, unsigned numChunks);

private:
  /// Unlike its address, this is never used again.
  int64_t id;
  Form written;
  /// The arguments that are numbers of bins.
  llvm::SmallVector<size_t> sizes;
  /// By the fusion class, after whether it is for a GPU. None is ever dropped.
  RecentTable<std::vector<int64_t>, Form> fused;
};

/// Each array, followed by its flags if it has missing elements.
using Arguments = llvm::SmallVector<Array, 4>;
void appendArgument(Arguments &arguments, const Array &array);

/// Writes each result to its `out`, whatever those overlap.
void runInto(Executable &executable, llvm::ArrayRef<Array> arguments,
             llvm::ArrayRef<Array> outs, const Context &context);

} // namespace reduc::engine
