#include "Target/Nvptx.h"

#include "Support/Format.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace reduc::target {

/// Newer GPUs compile PTX for this one. For their own, LLVM pairs float32 ops,
/// and ptxas fuses a paired multiply and add although they are marked not to.
constexpr unsigned kNewest = 90;

Nvptx::Nvptx(unsigned capability) : sm(std::min(capability, kNewest)) {
  if (sm < kOldest)
    throw makeError(
        Error::Kind::Device,
        "reduc needs a GPU of sm_{} or later, but this one is sm_{}", kOldest,
        sm);
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();

  // The loops are unrolled already, and more would take the driver up to half
  // as long again.
  preamble = ".pragma \"nounroll\";";

  Triple triple("nvptx64-nvidia-cuda");
  std::string unused;
  const Target &target = *TargetRegistry::lookupTarget(triple, unused);
  std::unique_ptr<MCSubtargetInfo> known(
      target.createMCSubtargetInfo(triple, "", ""));
  auto architecture = [&] { return fmt::format("sm_{}", sm); };
  while (!known->isCPUStringValid(architecture()))
    --sm;
  machine.reset(target.createTargetMachine(triple, architecture(), "",
                                           TargetOptions(), std::nullopt));
}

unsigned Nvptx::chosenOr(unsigned fallback) {
  StringRef name = std::getenv("REDUC_GPU"), digits = name;
  if (name.empty())
    return fallback;
  uint8_t chosen = 0;
  if (!digits.consume_front("sm_") || digits.getAsInteger(10, chosen) ||
      chosen < kOldest)
    throw makeError(Error::Kind::Value,
                    "REDUC_GPU={} is not an architecture such as sm_90, from "
                    "sm_{} on",
                    name.str(), kOldest);
  return chosen;
}

} // namespace reduc::target
