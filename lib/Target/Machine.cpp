#include "Target/Machine.h"

#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace reduc::target {

/// The IR is already vectorised and unrolled, so a full pipeline would take
/// several times as long and leave the same loops.
constexpr StringLiteral kPipeline =
    "function(early-cse,instcombine<no-verify-fixpoint>,adce,simplifycfg,"
    "loop-mssa(loop-rotate,licm))";

Machine::Machine() = default;
Machine::~Machine() = default;

void Machine::registerTranslations(mlir::DialectRegistry &registry) {
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
  mlir::registerNVVMDialectTranslation(registry);
}

StringRef Machine::name() const { return machine->getTargetCPU(); }

std::string Machine::identity() const {
  return (name() + " " + machine->getTargetFeatureString() + "\n").str();
}

void Machine::translate(mlir::ModuleOp module,
                        function_ref<void(Module &)> use) {
  LLVMContext context;
  std::unique_ptr<Module> translated = mlir::translateModuleToLLVMIR(
      module, context, "reduc", /*disableVerification=*/true);
  if (!translated)
    throw Error(Error::Kind::Internal,
                "the kernels do not translate to LLVM IR");
  translated->setDataLayout(machine->createDataLayout());
  translated->setTargetTriple(machine->getTargetTriple());
  translated->setModuleInlineAsm(preamble);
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

std::string Machine::compile(mlir::ModuleOp module, bool toAssembly) {
  SmallVector<char, 0> output;
  translate(module, [&](Module &optimized) {
    raw_svector_ostream stream(output);
    legacy::PassManager passes;
    machine->addPassesToEmitFile(passes, stream, nullptr,
                                 toAssembly ? CodeGenFileType::AssemblyFile
                                            : CodeGenFileType::ObjectFile);
    passes.run(optimized);
  });
  return {output.begin(), output.end()};
}

std::string Machine::emitLlvm(mlir::ModuleOp module) {
  std::string text;
  translate(module,
            [&](Module &optimized) { raw_string_ostream(text) << optimized; });
  return text;
}

std::string Machine::emitAssembly(mlir::ModuleOp module) {
  return compile(module, /*toAssembly=*/true);
}

std::string Machine::emitObject(mlir::ModuleOp module) {
  return compile(module, /*toAssembly=*/false);
}

} // namespace reduc::target
