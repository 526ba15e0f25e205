// Machine code in this process.

#pragma once

#include "Target/Machine.h"

namespace llvm::orc {
class JITDylib;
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

  /// Code in memory, which goes when this does.
  class Library {
  public:
    Library(llvm::orc::LLJIT &linker, llvm::orc::JITDylib &dylib)
        : linker(linker), dylib(dylib) {}
    Library(const Library &) = delete;
    ~Library();

    void *find(llvm::StringRef symbol) const;

  private:
    llvm::orc::LLJIT &linker;
    llvm::orc::JITDylib &dylib;
  };
  std::unique_ptr<Library> load(llvm::StringRef object);

private:
  bool has(llvm::StringRef feature) const;

  std::unique_ptr<llvm::orc::LLJIT> linker;
  size_t numLoaded = 0;
};

} // namespace reduc::target
