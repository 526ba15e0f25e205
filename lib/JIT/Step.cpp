// Calls the functions that `reduc-partition` makes of a stage.

#include "reduc/Steps.h"

#include "Dialect/Transforms/Host.h"
#include "JIT/Executable.h"
#include "Runtime/Memory.h"
#include "Support/Format.h"
#include "reduc/Dialect/Reduc.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

namespace reduc {

using engine::Executable;

struct Step::Impl {
  /// Flags and time units are dropped, and integers are taken as signless.
  std::vector<Array> call(StringRef name,
                          std::initializer_list<ArrayRef<Array>> lists,
                          const Context &context) const {
    std::shared_ptr<Executable> function = functions.lookup(name);
    if (!function)
      throw makeError(Error::Kind::Value, "this step has no {}", name.str());
    const plan::Schedule &schedule = function->getSchedule();
    std::vector<Array> arguments;
    for (ArrayRef<Array> list : lists)
      for (const Array &given : list) {
        DType own = given.dtype(), taken = own;
        if (arguments.size() < schedule.numArguments)
          taken = schedule.buffers[arguments.size()].dtype;
        bool fits = kindOf(own) == DTypeKind::Unsigned &&
                    taken == integerType(true, sizeOf(own));
        arguments.push_back(runtime::viewAs(given, fits ? taken : own));
      }
    return Program(function).run(arguments, context);
  }

  bool isReduced(size_t dim) const { return stage.reducedDims >> dim & 1; }

  /// The elements of the reduced dims from `first` on.
  int64_t spanOf(const Shape &space, size_t first = 0) const {
    int64_t count = 1;
    for (size_t dim = first; dim < space.size(); ++dim)
      count *= isReduced(dim) ? space[dim] : 1;
    return count;
  }

  Shape adjoin(const Shape &earlier, const Shape &later, size_t dim) const {
    Shape both = earlier;
    bool touches =
        dim < both.size() && isReduced(dim) && later.size() == both.size();
    for (size_t other = 0; touches && other < both.size(); ++other)
      touches = other == dim || earlier[other] == later[other];
    if (!touches)
      throw makeError(
          Error::Kind::Shape,
          "chunks of shapes {} and {} do not touch along a reduced dim {}",
          earlier.str(), later.str(), dim);
    if (order != Order::Commutative && dim != firstReducedDim())
      throw makeError(
          Error::Kind::Value,
          "this step keeps its elements in order, so its chunks may "
          "be cut along dim {}, but not along {}",
          firstReducedDim(), dim);
    both[dim] += later[dim];
    return both;
  }

  size_t firstReducedDim() const {
    return llvm::countr_zero(stage.reducedDims);
  }

  /// The best n get a dim before their places, which go from earliest to
  /// latest.
  std::vector<Array> asSide(const Partial &partial) const {
    if (stage.traits.best == 0)
      return partial.fields;
    std::vector<Array> side;
    for (const Array &field : partial.fields) {
      if (field.rank() == 0 || field.encoding() != Encoding::Native)
        throw Error(Error::Kind::Value, "that is not a partial of this step");
      size_t last = field.rank() - 1;
      Shape shape = field.shape();
      Strides strides = field.strides();
      int64_t step = strides[last];
      int64_t skipped =
          isLatest && field.size() > 0 ? (shape[last] - 1) * step : 0;
      shape.push_back(std::exchange(shape[last], 1));
      strides.push_back(isLatest ? -step : step);
      Array places(static_cast<char *>(field.rawData()) + skipped,
                   field.dtype(), shape, strides);
      std::optional<int> device = field.device();
      side.push_back(device ? places.onDevice(*device) : places);
    }
    return side;
  }

  Partial merge(const Partial &earlier, const Partial &later, size_t dim,
                ArrayRef<Array> scalars, const Context &context) const {
    Shape space = adjoin(earlier.space, later.space, dim);
    Array spans[] = {Array::scalar(spanOf(earlier.space, dim)),
                     Array::scalar(spanOf(later.space, dim))};
    return {call("merge", {scalars, spans, asSide(earlier), asSide(later)},
                 context),
            space};
  }

  std::string text;
  Order order = Order::Fold;
  /// Of `run`.
  plan::Stage stage;
  bool isLatest = false, hasInit = false;
  llvm::StringMap<std::shared_ptr<Executable>> functions;
};

Step Step::parse(std::string_view text) {
  auto impl = std::make_shared<Impl>();
  impl->text = text;
  engine::Compiler compiler;
  auto module =
      parseSourceString<ModuleOp>(impl->text, compiler.context(), "<step>");
  compiler.check(success(bool(module)), Error::Kind::Parse);
  auto order = (*module)->getAttrOfType<ir::OrderClassAttr>(ir::kOrderAttrName);
  auto run = module->lookupSymbol<func::FuncOp>("run");
  if (!order || !run || ir::stageOps(run).size() != 1)
    throw Error(Error::Kind::Parse, "that IR is not the text of a step");
  impl->order = static_cast<Order>(order.getValue());
  impl->stage = compiler.scheduleOf(run).stages.front();
  run.walk([&](ir::ReducerOp op) {
    impl->isLatest = op.getLatest();
    impl->hasInit = !op.getInits().empty();
  });

  for (func::FuncOp function : ir::hostFunctions(*module)) {
    OwningOpRef<ModuleOp> own = ModuleOp::create(function.getLoc());
    function->moveBefore(own->getBody(), own->getBody()->end());
    impl->functions[function.getName()] =
        std::make_shared<Executable>(compiler, std::move(own));
  }
  Step step;
  step.impl = std::move(impl);
  return step;
}

const std::string &Step::text() const { return impl->text; }
Order Step::order() const { return impl->order; }

std::vector<Array> Step::run(const Operands &operands,
                             const Context &context) const {
  return impl->call("run", {operands.inputs, operands.inits, operands.scalars},
                    context);
}

Partial Step::reduce(const Operands &operands, const Partial *before,
                     const Context &context) const {
  const auto &[inputs, inits, scalars] = operands;
  if (before && impl->order != Order::Fold)
    throw Error(Error::Kind::Value,
                "only a fold goes on from a partial; merge them");
  // Running the step says so if they do not broadcast.
  plan::Ints space;
  for (const Array &input : inputs)
    plan::broadcastInto(space, {input.shape().begin(), input.shape().end()});
  size_t dim = impl->firstReducedDim();
  Array origin =
      Array::scalar(before ? impl->spanOf(before->space) : int64_t{0});

  bool resumes = impl->functions.contains("resume");
  if (before && resumes)
    return {impl->call("resume", {inputs, scalars, origin, before->fields},
                       context),
            impl->adjoin(before->space, space, dim)};
  Partial own{
      impl->call("partial",
                 {inputs,
                  ArrayRef(inits).take_front(resumes ? inits.size() : 0),
                  scalars, origin},
                 context),
      space};
  return before ? impl->merge(*before, own, dim, scalars, context) : own;
}

Partial Step::merge(const Partial &earlier, const Partial &later, int dim,
                    const Operands &operands, const Context &context) const {
  if (impl->order == Order::Fold)
    throw Error(Error::Kind::Value,
                "a fold cannot merge; reduce each chunk after the one before");
  return impl->merge(earlier, later, dim, operands.scalars, context);
}

std::vector<Array> Step::finish(const Partial &whole, const Operands &operands,
                                const Context &context) const {
  // A bin with no rows is just vacant, and a fold's state has its init.
  bool hasAny = impl->spanOf(whole.space) > 0 || impl->stage.traits.binned ||
                impl->hasInit;
  if (!hasAny && impl->stage.needsElements)
    throw plan::noElements(whole.space);
  static constexpr bool kAnything = true;
  Array any = view(&kAnything, {hasAny ? 1 : 0}, {0});
  return impl->call(
      "finish", {operands.inits, operands.scalars, any, whole.fields}, context);
}

} // namespace reduc
