#include "JIT/Executable.h"

#include "Dialect/Transforms/Host.h"
#include "JIT/PerThread.h"
#include "Runtime/Memory.h"
#include "Support/Format.h"
#include "reduc/Dialect/Reduc.h"
#include "reduc/Plan/Fusion.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace reduc::engine {
namespace {

int flagsOf(const Passes &passes) {
  return passes.orderLoops | passes.split << 1 | passes.vectorize << 2 |
         passes.peelInit << 3 | passes.fuse << 4 | passes.unswitch << 5;
}

/// Everything that a `Call` depends on, as numbers.
class CallKey {
public:
  void add(int64_t word) {
    words.push_back(word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  }

  void add(const Array &array) {
    add(array.rank() << 16 | static_cast<int>(array.encoding()) << 8 |
        static_cast<int>(array.dtype()));
    // What a GPU's kernel loads at once depends on the address.
    if (std::optional<int> device = array.device())
      add(kOnDevice + *device * plan::kWidestLoadBytes +
          runtime::originOf(array) % plan::kWidestLoadBytes);
    for (int dim = 0; dim < array.rank(); ++dim) {
      add(array.shape()[dim]);
      add(array.strides()[dim]);
    }
  }

  /// No rank or extent is near this.
  static constexpr int64_t kOnDevice = INT64_MIN;

  SmallVector<int64_t, 16> words;
  uint64_t hash = 0;
};

struct RecentCall {
  std::vector<int64_t> key;
  std::shared_ptr<const Call> call;
};

struct RecentCalls {
  static constexpr int kSlotBits = 7;
  std::vector<RecentCall> slots{1 << kSlotBits};

  RecentCall &slotFor(const CallKey &key) {
    return slots[key.hash >> (64 - kSlotBits)];
  }
};

Array constantArray(const plan::Buffer &buffer, StringRef hex) {
  Array array = Array::empty(buffer.dtype, buffer.shape);
  std::string bytes;
  if (!llvm::tryGetFromHex(hex, bytes) ||
      std::ssize(bytes) != array.size() * sizeOf(buffer.dtype))
    throw Error(Error::Kind::Parse, "a constant of the schedule is damaged");
  llvm::copy(bytes, static_cast<char *>(array.rawData()));
  return array.readOnly();
}

} // namespace

Form::Form(Compiler &compiler, OwningOpRef<ModuleOp> owned)
    : schedule(compiler.scheduleOf(entriesOf(*owned).front())) {
  for (auto [index, buffer] : llvm::enumerate(schedule.buffers))
    if (buffer.constant)
      constants.try_emplace(static_cast<int64_t>(index),
                            constantArray(buffer, *buffer.constant));
  module.reset(owned.release());
}

plan::Instance Form::instantiate(ArrayRef<Array> arguments, OutLayouts outs,
                                 bool forGpu) const {
  if (arguments.size() != schedule.numArguments)
    throw makeError(Error::Kind::Value, "@{} takes {} argument{}, but got {}",
                    schedule.name, schedule.numArguments,
                    schedule.numArguments == 1 ? "" : "s", arguments.size());
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (argument.dtype() != schedule.buffers[index].dtype)
      throw makeError(
          Error::Kind::Type, "argument {} holds {}, but @{} takes {}", index,
          argument.dtype(), schedule.name, schedule.buffers[index].dtype);

  auto instance =
      plan::instantiate(schedule, layoutsOf(schedule, arguments, forGpu), outs);
  if (!instance)
    throw instance.error();
  return *std::move(instance);
}

OwningOpRef<ModuleOp> Form::specialize(Compiler &compiler,
                                       ArrayRef<Array> arguments,
                                       OutLayouts outs, bool forGpu) const {
  OwningOpRef<ModuleOp> copy = mlir::cast<ModuleOp>(module->clone());
  auto function = dyn_cast<func::FuncOp>(entriesOf(*copy).front());
  if (!function)
    return copy;
  auto attribute = [&](const plan::Layout &layout) {
    return ir::LayoutAttr::get(compiler.context(), layout.shape, layout.strides,
                               layout.encoding, layout.value, layout.alignment);
  };
  for (auto [index, layout] :
       llvm::enumerate(layoutsOf(schedule, arguments, forGpu)))
    function.setArgAttr(index, ir::kLayoutAttrName, attribute(layout));
  function.removeResAttrsAttr();
  for (auto [index, out] : llvm::enumerate(outs))
    if (out)
      function.setResultAttr(index, ir::kLayoutAttrName, attribute(*out));
  return copy;
}

std::string Form::describe(Compiler &compiler,
                           const LayoutClass &layouts) const {
  // The plans stand for the example layouts.
  OwningOpRef<ModuleOp> copy = mlir::cast<ModuleOp>(module->clone());
  for (func::FuncOp function : ir::hostFunctions(*copy)) {
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
  }
  std::string text = std::to_string(layouts.passes);
  llvm::raw_string_ostream stream(text);
  copy->print(stream, OpPrintingFlags().printGenericOpForm().assumeVerified());
  for (const plan::Plan &plan : layouts.plans)
    stream << ir::PlanAttr::get(compiler.context(), plan);
  return text;
}

Executable::Executable(Compiler &compiler, OwningOpRef<ModuleOp> module)
    : written(compiler, std::move(module)) {
  static std::atomic<int64_t> numCreated = 0;
  id = ++numCreated;
  for (unsigned argument : llvm::seq(written.schedule.numArguments))
    if (written.schedule.isSize(argument))
      sizes.push_back(argument);
}

Form &Executable::formFor(ArrayRef<Array> arguments, const Passes &passes,
                          bool forGpu) {
  plan::Instance instance = written.instantiate(arguments, {}, forGpu);
  if (!passes.fuse ||
      llvm::any_of(written.schedule.stages, [](const plan::Stage &stage) {
        return bool(stage.kernels);
      }))
    return written;
  std::vector<int64_t> key = plan::fusionClass(written.schedule, instance);
  key.insert(key.begin(), forGpu);
  return *fused.findOrMake(key, [&](Compiler &compiler) {
    auto module = written.specialize(compiler, arguments, {}, forGpu);
    compiler.fuse(*module, forGpu);
    return std::make_shared<Form>(compiler, std::move(module));
  });
}

std::shared_ptr<const Call> Executable::prepare(ArrayRef<Array> arguments,
                                                Outs outs,
                                                const Context &context) {
  const Passes &passes = context.passes;
  CallKey key;
  key.add(id << 32 | std::ssize(arguments) << 8 | context.keepOrder << 7 |
          flagsOf(passes));
  for (const Array &argument : arguments)
    key.add(argument);
  for (size_t argument : sizes)
    key.add(argument < arguments.size() ? sizeIn(arguments[argument]) : 0);
  for (const Array *out : outs)
    out ? key.add(*out) : key.add(-1);
  auto *recent = perThread<RecentCalls>();
  if (recent && llvm::equal(recent->slotFor(key).key, key.words))
    return recent->slotFor(key).call;

  std::optional<int> device = deviceOf(arguments, outs);
  const runtime::Gpu *gpu = device ? &runtime::Gpu::get(*device) : nullptr;
  bool forGpu = gpu != nullptr;
  Form &form = formFor(arguments, passes, forGpu);
  const plan::Schedule &schedule = form.schedule;
  std::vector<std::optional<plan::Layout>> layouts(schedule.results.size());
  for (auto [layout, out] : llvm::zip(layouts, outs))
    if (out)
      layout = layoutOf(*out, forGpu);
  plan::Instance instance = form.instantiate(arguments, layouts, forGpu);
  if (context.keepOrder && outs.empty()) {
    for (auto [index, layout] : llvm::enumerate(layouts))
      layout = plan::layoutLikeInput(schedule, instance, index);
    instance = form.instantiate(arguments, layouts, forGpu);
  }
  Form::LayoutClass layoutClass{gpu ? 0 : flagsOf(passes), gpu, {}};
  for (auto [stage, problem] : llvm::zip(schedule.stages, instance.problems))
    if (!stage.kernels)
      layoutClass.plans.push_back(
          gpu ? plan::planGrid(problem)
              : plan::choosePlan(problem, passes.orderLoops));
  if (gpu)
    for (auto [plan, problem] : llvm::zip(layoutClass.plans, instance.problems))
      plan::requireRoomForFrame(plan, problem);
  auto compiled =
      form.compiled.findOrMake(layoutClass, [&](Compiler &compiler) {
        return obtainKernels(
            compiler, gpu, [&] { return form.describe(compiler, layoutClass); },
            [&] {
              return compiler.compile(
                  *form.specialize(compiler, arguments, layouts, forGpu),
                  passes, gpu);
            });
      });
  auto call = std::make_shared<Call>(form, std::move(instance), compiled);
  if (recent)
    recent->slotFor(key) = {{key.words.begin(), key.words.end()}, call};
  return call;
}

Executable &Executable::resumed(ArrayRef<Array> arguments, unsigned numChunks) {
  Form &form = formFor(arguments, {});
  return *form.resumed.findOrMake(numChunks, [&](Compiler &compiler) {
    auto module = form.specialize(compiler, arguments, {});
    compiler.resume(*module, numChunks);
    return std::make_shared<Executable>(compiler, std::move(module));
  });
}

void appendArgument(Arguments &arguments, const Array &array) {
  arguments.push_back(array.values());
  if (array.nulls() != Nulls::None)
    arguments.push_back(array.flags());
}

} // namespace reduc::engine
