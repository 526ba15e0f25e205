#include "Target/Cpu.h"

#include "Support/Format.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace reduc::target {
namespace {

/// The IR is already vectorised and unrolled, so a full pipeline would take
/// several times as long and leave the same loops.
constexpr StringLiteral kPipeline =
    "function(early-cse,instcombine<no-verify-fixpoint>,adce,simplifycfg,"
    "loop-mssa(loop-rotate,licm))";

void check(llvm::Error error) {
  if (error)
    throw Error(Error::Kind::Internal, toString(std::move(error)));
}

template <typename T>
T check(Expected<T> expected) {
  check(expected.takeError());
  return std::forward<T>(*expected);
}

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

void Cpu::registerTranslations(mlir::DialectRegistry &registry) {
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
}

StringRef Cpu::name() const { return machine->getTargetCPU(); }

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

void Cpu::translate(mlir::ModuleOp module, function_ref<void(Module &)> use) {
  LLVMContext context;
  std::unique_ptr<Module> translated = mlir::translateModuleToLLVMIR(
      module, context, "reduc", /*disableVerification=*/true);
  if (!translated)
    throw Error(Error::Kind::Internal,
                "the kernels do not translate to LLVM IR");
  translated->setDataLayout(machine->createDataLayout());
  translated->setTargetTriple(machine->getTargetTriple());
  for (Function &kernel : *translated)
    kernel.setDoesNotThrow();

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine.get());
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  check(builder.parsePassPipeline(passes, kPipeline));
  passes.run(*translated, modules);
  use(*translated);
}

SmallVector<char, 0> Cpu::compile(mlir::ModuleOp module, bool toAssembly) {
  SmallVector<char, 0> output;
  translate(module, [&](Module &optimized) {
    raw_svector_ostream stream(output);
    legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, stream, nullptr,
                                 toAssembly ? CodeGenFileType::AssemblyFile
                                            : CodeGenFileType::ObjectFile);
    passes.run(optimized);
  });
  return output;
}

std::string Cpu::emitLlvm(mlir::ModuleOp module) {
  std::string text;
  translate(module,
            [&](Module &optimized) { raw_string_ostream(text) << optimized; });
  return text;
}

std::string Cpu::emitAssembly(mlir::ModuleOp module) {
  SmallVector<char, 0> text = compile(module, /*toAssembly=*/true);
  return {text.begin(), text.end()};
}

Cpu::Symbols Cpu::load(mlir::ModuleOp module) {
  if (!linker) {
    requireHostFeatures(*machine->getMCSubtargetInfo());
    linker = check(orc::LLJITBuilder()
                       .setPlatformSetUp(orc::setUpInactivePlatform)
                       .create());
  }
  // A library for each module, since their kernels have the same names.
  orc::JITDylib &library =
      check(linker->createJITDylib(std::to_string(numLoaded++)));
  check(linker->addObjectFile(
      library, std::make_unique<SmallVectorMemoryBuffer>(
                   compile(module, /*toAssembly=*/false), false)));
  return [this, &library](StringRef name) {
    return check(linker->lookup(library, name)).toPtr<void *>();
  };
}

} // namespace reduc::target
