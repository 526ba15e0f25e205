#include "Target/Cpu.h"

#include "Support/Format.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace reduc::target {
namespace {

/// Refuses a CPU whose code would not run here.
void requireHostFeatures(const MCSubtargetInfo &cpu) {
  StringMap<bool> host = sys::getHostCPUFeatures();
  for (const SubtargetFeatureKV &feature : cpu.getEnabledProcessorFeatures()) {
    StringRef name = feature.Key;
    bool isVectorExtension = name.starts_with("avx") || name.starts_with("sse");
    if (auto found = host.find(name);
        isVectorExtension && found != host.end() && !found->second)
      throw makeError(Error::Kind::Value,
                      "REDUC_CPU={} needs {}, which this machine lacks",
                      cpu.getCPU().str(), name.str());
  }
}

} // namespace

Cpu::Cpu() {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  auto builder = check(orc::JITTargetMachineBuilder::detectHost());
  builder.setRelocationModel(Reloc::PIC_).setCodeModel(CodeModel::Small);
  machine = check(builder.createTargetMachine());

  if (const char *name = std::getenv("REDUC_CPU"); name && *name) {
    if (!machine->getMCSubtargetInfo()->isCPUStringValid(name))
      throw makeError(Error::Kind::Value,
                      "REDUC_CPU={} is not a CPU that LLVM knows", name);
    machine = check(builder.setCPU(name).setFeatures("").createTargetMachine());
    if (machine->getTargetTriple().isX86() && !has("64bit"))
      throw makeError(Error::Kind::Value, "REDUC_CPU={} is not a 64-bit CPU",
                      name);
  }
}

Cpu::~Cpu() = default;

bool Cpu::has(StringRef feature) const {
  return any_of(
      machine->getMCSubtargetInfo()->getEnabledProcessorFeatures(),
      [&](const SubtargetFeatureKV &on) { return on.Key == feature; });
}

unsigned Cpu::vectorBytes() const {
  return has("avx512bw") ? 64 : has("avx2") ? 32 : 16;
}

bool Cpu::hasNativeHalf() const { return has("f16c") || has("neon"); }

bool Cpu::hasNativeFma() const { return has("fma") || has("neon"); }

bool Cpu::hasNativeRounding() const { return has("sse4.1") || has("neon"); }

bool Cpu::hasNativeLdexp() const { return has("avx512vl"); }

Cpu::Library::~Library() {
  consumeError(linker.getExecutionSession().removeJITDylib(dylib));
}

void *Cpu::Library::find(StringRef symbol) const {
  return check(linker.lookup(dylib, symbol)).toPtr<void *>();
}

std::unique_ptr<Cpu::Library> Cpu::load(StringRef object) {
  if (!linker) {
    requireHostFeatures(*machine->getMCSubtargetInfo());
    linker = check(orc::LLJITBuilder()
                       .setPlatformSetUp(orc::setUpInactivePlatform)
                       .create());
  }
  // A library for each module, since their kernels have the same names.
  orc::JITDylib &library =
      check(linker->createJITDylib(std::to_string(numLoaded++)));
  auto loaded = std::make_unique<Library>(*linker, library);
  check(linker->addObjectFile(library, MemoryBuffer::getMemBufferCopy(object)));
  return loaded;
}

} // namespace reduc::target
