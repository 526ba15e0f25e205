// From the LLVM dialect to machine code in this process. Not thread-safe.

#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <functional>
#include <memory>

namespace llvm {
class Module;
class TargetMachine;
namespace orc {
class LLJIT;
} // namespace orc
} // namespace llvm

namespace reduc::target {

class Cpu {
public:
  /// The host's, or the one that `REDUC_CPU` names.
  Cpu();
  ~Cpu();

  static void registerTranslations(mlir::DialectRegistry &registry);

  llvm::StringRef name() const;
  unsigned vectorBytes() const;
  /// Whether it converts float16 in hardware.
  bool hasNativeHalf() const;
  /// Whether these are instructions, not library calls.
  bool hasNativeFma() const;
  bool hasNativeRounding() const;
  bool hasNativeLdexp() const;

  std::string emitLlvm(mlir::ModuleOp module);
  std::string emitAssembly(mlir::ModuleOp module);

  /// Finds the address of a symbol.
  using Symbols = std::function<void *(llvm::StringRef)>;
  /// The code stays loaded for as long as this object lives.
  Symbols load(mlir::ModuleOp module);

private:
  bool has(llvm::StringRef feature) const;
  /// Calls `use` on the module as optimised LLVM IR.
  void translate(mlir::ModuleOp module,
                 llvm::function_ref<void(llvm::Module &)> use);
  llvm::SmallVector<char, 0> compile(mlir::ModuleOp module, bool toAssembly);

  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::orc::LLJIT> linker;
  size_t numLoaded = 0;
};

} // namespace reduc::target
