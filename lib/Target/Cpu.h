// Machine code in this process.

#pragma once

#include "Target/Machine.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace reduc::target {

class Cpu : public Machine {
public:
  /// The host's, or the one that `REDUC_CPU` names.
  Cpu();
  ~Cpu();

  unsigned vectorBytes() const;
  /// Whether it converts float16 in hardware.
  bool hasNativeHalf() const;
  /// Whether these are instructions, not library calls.
  bool hasNativeFma() const;
  bool hasNativeRounding() const;
  bool hasNativeLdexp() const;

  /// Finds the address of a symbol.
  using Symbols = std::function<void *(llvm::StringRef)>;
  /// The code stays loaded for as long as this object lives.
  Symbols load(mlir::ModuleOp module);

private:
  bool has(llvm::StringRef feature) const;

  std::unique_ptr<llvm::orc::LLJIT> linker;
  size_t numLoaded = 0;
};

} // namespace reduc::target
