#include "JIT/Compiler.h"

#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Kernel.h"
#include "Dialect/Transforms/Maps.h"
#include "Support/Format.h"
#include "reduc/Conversion/Passes.h"
#include "reduc/Dialect/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Pass/PassManager.h"

#include <pthread.h>

using namespace mlir;

namespace reduc::engine {
namespace {

struct Locks {
  std::recursive_mutex compiler;
  std::shared_mutex tables;
};

Locks &locks = *new Locks;

/// A fork waits until no other thread holds one, and the child starts afresh.
/// This is set up on loading, since a fork under way misses a new handler.
[[maybe_unused]] const int kForkHandler = pthread_atfork(
    [] {
      locks.compiler.lock();
      locks.tables.lock();
    },
    [] {
      locks.tables.unlock();
      locks.compiler.unlock();
    },
    [] { std::construct_at(&locks); });

std::string describe(Location location) {
  auto at = location->findInstanceOf<FileLineColLoc>();
  return at ? fmt::format("{}:{}:{}: ", at.getFilename().str(), at.getLine(),
                          at.getColumn())
            : "";
}

} // namespace

struct Compiler::Shared {
  Shared() {
    DialectRegistry registry;
    ir::registerDialects(registry);
    target::Machine::registerTranslations(registry);
    context.appendDialectRegistry(registry);
    context.loadDialect<ir::ReducDialect>();
    context.printOpOnDiagnostic(false);
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  std::optional<target::Cpu> cpu;
  std::map<unsigned, target::Nvptx> gpus;
  /// LLVM's release build has no assertions, so the tests set this.
  bool verifyEachPass = std::getenv("REDUC_VERIFY") != nullptr;
};

/// Never destroyed, since other threads may be running kernels at exit.
Compiler::Shared &Compiler::shared() {
  static auto *instance = new Shared;
  return *instance;
}

std::shared_mutex &tablesMutex() { return locks.tables; }

Compiler::Compiler()
    : lock(locks.compiler), handler(context(), [this](Diagnostic &diagnostic) {
        if (!message.empty() ||
            diagnostic.getSeverity() != DiagnosticSeverity::Error)
          return;
        location = describe(diagnostic.getLocation());
        message = diagnostic.str();
      }) {}

MLIRContext *Compiler::context() { return &shared().context; }

target::Cpu &Compiler::cpu() {
  std::optional<target::Cpu> &cpu = shared().cpu;
  return cpu ? *cpu : cpu.emplace();
}

void Compiler::check(LogicalResult result, Error::Kind kind) const {
  if (failed(result))
    throw Error(kind, location + message);
}

target::Nvptx &Compiler::nvptx(const runtime::Gpu *gpu) {
  unsigned capability = target::Nvptx::chosenOr(gpu ? gpu->getCapability()
                                                    : target::Nvptx::kOldest);
  return shared().gpus.try_emplace(capability, capability).first->second;
}

void Compiler::run(ModuleOp module, Error::Kind kindOfFailure,
                   function_ref<void(OpPassManager &)> addPasses) {
  PassManager manager(context());
  manager.enableVerifier(shared().verifyEachPass);
  addPasses(manager);
  check(manager.run(module), kindOfFailure);
}

void Compiler::fuse(ModuleOp module, bool forGpu) {
  run(module, Error::Kind::Internal, [&](OpPassManager &manager) {
    manager.addPass(ir::createFuse({.joinBins = !forGpu}));
  });
}

void Compiler::resume(ModuleOp module, unsigned numChunks) {
  run(module, Error::Kind::Value, [&](OpPassManager &manager) {
    manager.addPass(ir::createResume({numChunks}));
  });
}

void Compiler::partition(ModuleOp module) {
  run(module, Error::Kind::Internal,
      [&](OpPassManager &manager) { manager.addPass(ir::createPartition()); });
}

void Compiler::lower(ModuleOp module, const Passes &passes) {
  check(ir::verifyLoweredFor(module, /*gpu=*/false), Error::Kind::Value);
  ir::CpuPipelineOptions options;
  options.fuse = false;
  options.vectorBytes = cpu().vectorBytes();
  options.nativeHalf = cpu().hasNativeHalf();
  options.nativeFma = cpu().hasNativeFma();
  options.nativeRounding = cpu().hasNativeRounding();
  options.nativeLdexp = cpu().hasNativeLdexp();
  options.orderLoops = passes.orderLoops;
  options.split = passes.split;
  options.vectorize = passes.vectorize;
  options.peelInit = passes.peelInit;
  options.unswitch = passes.unswitch;
  run(module, Error::Kind::Internal,
      [&](OpPassManager &manager) { ir::buildCpuPipeline(manager, options); });
}

void Compiler::lower(ModuleOp module, const target::Nvptx &target) {
  check(ir::verifyLoweredFor(module, /*gpu=*/true), Error::Kind::Value);
  ir::NvptxPipelineOptions options;
  options.fuse = false;
  options.sm = target.capability();
  run(module, Error::Kind::Internal, [&](OpPassManager &manager) {
    ir::buildNvptxPipeline(manager, options);
  });
}

Code Compiler::compile(ModuleOp module, const Passes &passes,
                       const runtime::Gpu *gpu) {
  gpu ? lower(module, nvptx(gpu)) : lower(module, passes);
  Operation *entry = entriesOf(module).front();
  Code code{.schedule = scheduleOf(entry), .lanes = {}, .bytes = {}};
  entry->erase();

  for (const plan::Stage &stage : code.schedule.stages) {
    if (!stage.kernels)
      throw Error(Error::Kind::Parse, "a stage of the schedule has no kernels");
    Operation *main = module.lookupSymbol(stage.kernels->main);
    auto lanes =
        main ? main->getAttrOfType<IntegerAttr>(ir::kLanesAttrName) : nullptr;
    code.lanes.push_back(lanes ? lanes.getInt() : 1);
  }
  code.bytes = gpu ? nvptx(gpu).emitAssembly(module) : cpu().emitObject(module);
  return code;
}

plan::Schedule Compiler::scheduleOf(Operation *entry) const {
  if (auto function = dyn_cast<func::FuncOp>(entry)) {
    OwningOpRef<func::FuncOp> lowered = function.clone();
    ir::lowerMaps(*lowered);
    FailureOr<plan::Schedule> schedule = ir::readSchedule(*lowered);
    check(schedule, Error::Kind::Parse);
    return *schedule;
  }
  auto text = dyn_cast_if_present<StringAttr>(
      mlir::cast<LLVM::GlobalOp>(entry).getValueOrNull());
  llvm::Expected<plan::Schedule> schedule =
      plan::Schedule::deserialize(text ? text.getValue() : "");
  if (!schedule)
    throw makeError(Error::Kind::Parse, "the schedule is damaged: {}",
                    llvm::toString(schedule.takeError()));
  return *schedule;
}

SmallVector<Operation *> entriesOf(ModuleOp module) {
  SmallVector<Operation *> entries;
  llvm::append_range(entries, ir::hostFunctions(module));
  for (LLVM::GlobalOp global : module.getOps<LLVM::GlobalOp>())
    if (global->hasAttr(ir::kScheduleAttrName))
      entries.push_back(global);
  return entries;
}

std::string printModule(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module << "\n";
  return text;
}

void ModuleDeleter::operator()(Operation *module) const {
  std::lock_guard guard(locks.compiler);
  module->erase();
}

} // namespace reduc::engine
