#include "JIT/Executable.h"

#include "JIT/PerThread.h"
#include "Runtime/Memory.h"
#include "Support/Format.h"
#include "reduc/Dialect/Reduc.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace reduc::engine {
namespace {

int bitsOf(const Passes &passes) {
  return passes.orderLoops | passes.split << 1 | passes.vectorize << 2 |
         passes.peelInit << 3;
}

plan::Layout layoutOf(const Array &array) {
  return {plan::Ints(array.shape().begin(), array.shape().end()),
          plan::Ints(array.strides().begin(), array.strides().end()),
          array.isByteSwapped()};
}

/// Everything that a `Call` depends on, as numbers.
class CallKey {
public:
  void add(int64_t word) {
    words.push_back(word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  }

  void add(const Array &array) {
    add(array.rank() << 16 | array.isByteSwapped() << 8 |
        static_cast<int>(array.dtype()));
    for (int dim = 0; dim < array.rank(); ++dim) {
      add(array.shape()[dim]);
      add(array.strides()[dim]);
    }
  }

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

Executable::Executable(Compiler &compiler, OwningOpRef<ModuleOp> owned)
    : schedule(compiler.scheduleOf(entriesOf(*owned).front())) {
  static std::atomic<int64_t> numCreated = 0;
  id = ++numCreated;
  for (auto [index, buffer] : llvm::enumerate(schedule.buffers))
    if (buffer.constant)
      constants.try_emplace(static_cast<int64_t>(index),
                            constantArray(buffer, *buffer.constant));
  module.reset(owned.release());
}

plan::Instance Executable::instantiate(ArrayRef<Array> arguments,
                                       Outs outs) const {
  if (arguments.size() != schedule.numArguments)
    throw makeError(Error::Kind::Value, "@{} takes {} argument{}, but got {}",
                    schedule.name, schedule.numArguments,
                    schedule.numArguments == 1 ? "" : "s", arguments.size());
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (argument.dtype() != schedule.buffers[index].dtype)
      throw makeError(
          Error::Kind::Type, "argument {} holds {}, but @{} takes {}", index,
          argument.dtype(), schedule.name, schedule.buffers[index].dtype);

  auto instance = plan::instantiate(
      schedule, llvm::map_to_vector(arguments, layoutOf),
      llvm::map_to_vector(outs, [](const Array *out) {
        return out ? std::optional(layoutOf(*out)) : std::nullopt;
      }));
  if (const auto *error = std::get_if<Error>(&instance))
    throw *error;
  return std::get<plan::Instance>(std::move(instance));
}

OwningOpRef<ModuleOp> Executable::specialize(Compiler &compiler,
                                             ArrayRef<Array> arguments,
                                             Outs outs) const {
  OwningOpRef<ModuleOp> copy = mlir::cast<ModuleOp>(module->clone());
  auto function = dyn_cast<func::FuncOp>(entriesOf(*copy).front());
  if (!function)
    return copy;
  auto attribute = [&](const Array &array) {
    plan::Layout layout = layoutOf(array);
    return ir::LayoutAttr::get(compiler.context(), layout.shape, layout.strides,
                               layout.swapped);
  };
  for (auto [index, argument] : llvm::enumerate(arguments))
    function.setArgAttr(index, ir::kLayoutAttrName, attribute(argument));
  function.removeResAttrsAttr();
  for (auto [index, out] : llvm::enumerate(outs))
    if (out)
      function.setResultAttr(index, ir::kLayoutAttrName, attribute(*out));
  return copy;
}

const Compiled *Executable::findCompiled(const LayoutClass &key) const {
  std::shared_lock lock(tablesMutex());
  auto found = llvm::find(llvm::make_first_range(compiled), key).getCurrent();
  return found == compiled.end() ? nullptr : &found->second;
}

const Compiled &Executable::compile(const plan::Instance &instance,
                                    ArrayRef<Array> arguments, Outs outs,
                                    const Passes &passes) {
  LayoutClass key{bitsOf(passes), {}};
  for (auto [stage, problem] : llvm::zip(schedule.stages, instance.problems))
    if (!stage.kernels)
      key.plans.push_back(plan::choosePlan(problem, passes.orderLoops));
  if (const Compiled *known = findCompiled(key))
    return *known;

  Compiler compiler;
  // Another thread may have compiled it while this one waited.
  if (const Compiled *known = findCompiled(key))
    return *known;
  Compiled fresh =
      compiler.compile(*specialize(compiler, arguments, outs), passes);
  std::lock_guard lock(tablesMutex());
  return compiled.emplace_back(std::move(key), std::move(fresh)).second;
}

std::shared_ptr<const Call> Executable::prepare(ArrayRef<Array> arguments,
                                                Outs outs,
                                                const Passes &passes) {
  CallKey key;
  key.add(id << 32 | std::ssize(arguments) << 4 | bitsOf(passes));
  for (const Array &argument : arguments)
    key.add(argument);
  for (const Array *out : outs)
    out ? key.add(*out) : key.add(-1);
  auto *recent = perThread<RecentCalls>();
  if (recent && llvm::equal(recent->slotFor(key).key, key.words))
    return recent->slotFor(key).call;

  auto call = std::make_shared<Call>();
  call->instance = instantiate(arguments, outs);
  call->compiled = &compile(call->instance, arguments, outs, passes);
  for (auto [code, stage, problem] : llvm::zip(
           call->compiled->stages, schedule.stages, call->instance.problems))
    call->launches.emplace_back(code.kernels, code.loaded, stage, problem);
  if (recent)
    recent->slotFor(key) = {{key.words.begin(), key.words.end()}, call};
  return call;
}

void Executable::run(const Call &call, ArrayRef<Array> arguments, Outs outs,
                     const Context &context,
                     function_ref<void(const Array &)> deliver) const {
  SmallVector<const Array *, 8> buffers(schedule.buffers.size());
  for (auto [index, argument] : llvm::enumerate(arguments))
    buffers[index] = &argument;
  for (const auto &[index, constant] : constants)
    buffers[index] = &constant;
  for (auto [result, out] : llvm::zip(schedule.results, outs))
    if (out)
      buffers[result] = out;

  // Everything is allocated first, so that a failure leaves `outs` untouched.
  SmallVector<Array, 2> allocated;
  allocated.reserve(llvm::count(buffers, nullptr));
  SmallVector<void *, 8> addresses;
  for (auto [index, buffer] : llvm::enumerate(buffers)) {
    if (!buffer)
      buffer = &allocated.emplace_back(
          runtime::allocateArray(schedule.buffers[index].dtype,
                                 call.instance.layouts[index].shape, context));
    addresses.push_back(buffer->rawData());
  }

  for (const runtime::Launch &launch : call.launches)
    launch.run(addresses, context);
  for (int64_t result : schedule.results)
    deliver(*buffers[result]);
}

} // namespace reduc::engine
