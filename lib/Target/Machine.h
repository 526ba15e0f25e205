// From the LLVM dialect to a target's code. Not thread-safe.

#pragma once

#include "reduc/Error.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace reduc::target {

class Machine {
public:
  static void registerTranslations(mlir::DialectRegistry &registry);

  llvm::StringRef name() const;
  /// All about it that decides the code.
  std::string identity() const;

  std::string emitLlvm(mlir::ModuleOp module);
  std::string emitAssembly(mlir::ModuleOp module);
  std::string emitObject(mlir::ModuleOp module);

protected:
  Machine();
  ~Machine();

  static void check(llvm::Error error) {
    if (error)
      throw Error(Error::Kind::Internal, toString(std::move(error)));
  }
  template <typename T>
  static T check(llvm::Expected<T> expected) {
    check(expected.takeError());
    return std::forward<T>(*expected);
  }

  std::unique_ptr<llvm::TargetMachine> machine;
  /// Assembly that every module begins with.
  llvm::StringRef preamble;

private:
  std::string compile(mlir::ModuleOp module, bool toAssembly);
  /// Calls `use` on the module as optimised LLVM IR.
  void translate(mlir::ModuleOp module,
                 llvm::function_ref<void(llvm::Module &)> use);
};

} // namespace reduc::target
