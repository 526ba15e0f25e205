// Turns each reduction into kernels. The plan decides the loops; this file
// spells them out around the reducer's parts:
//
//   each kept index:
//     state = chain over the reduced indices, from init: map(load)
//     store finish(state)

#include "reduc/Dialect/Passes.h"

#include "Dialect/IR/Regions.h"
#include "Dialect/Transforms/Host.h"
#include "Dialect/Transforms/Kernel.h"
#include "Dialect/Transforms/Reducer.h"

using namespace mlir;

namespace reduc::ir {

#define GEN_PASS_DEF_ORDERLOOPS
#include "reduc/Dialect/Passes.h.inc"

namespace {

class KernelBuilder {
public:
  KernelBuilder(ReduceOp op, const plan::Plan &plan)
      : op(op), plan(plan), reducer(Reducer::of(op)), captures(capturesOf(op)),
        operands(concat(concat(op.getInputs(), tensorInits(op)),
                        concat(captures.arguments, op.getResults()))),
        b(op.getLoc(), op.getContext()), frame(b, plan, operands.size() + 1),
        indices(plan.loops.size()) {}

  /// With `empty`, the kernel for when there are no elements.
  func::FuncOp build(const std::string &name, bool empty) {
    Type pointer = b.getType<PointerType>(), task = b.getI64Type();
    auto kernel = func::FuncOp::create(
        op.getLoc(), name,
        b.getFunctionType({pointer, pointer, task, task}, {}));
    kernel->setAttr(kKernelAttrName, b.getUnitAttr());
    b.setInsertionPointToStart(kernel.addEntryBlock());

    size_t firstScalar = op.getInputs().size() + tensorInits(op).size();
    for (auto [index, argument] : llvm::enumerate(captures.arguments))
      b.mapping.map(argument, load(firstScalar + index, "scalar"));
    for (Operation *source : captures.ops)
      b.copy(*source);
    emitKeptLoops(0, empty);
    b.make<func::ReturnOp>();
    tidy(kernel);
    return kernel;
  }

private:
  bool isSwapped(size_t operand) const {
    return llvm::is_contained(plan.swapped, operand);
  }

  Value load(size_t operand, StringRef label) {
    // What is broadcast is read again and again, and so is in cache.
    bool isStream =
        operand < op.getInputs().size() &&
        llvm::all_of(
            plan.loops,
            [&](const plan::Loop &loop) { return loop.strides[operand] != 0; });
    Value base = frame.origin(operand, label);
    return b.load(scalarType(operands[operand].getType()), base,
                  frame.offset(operand, indices), isSwapped(operand),
                  isStream ? plan.prefetchBytes : 0);
  }

  Span span(size_t loop) {
    return {b.index(0), frame.extent(loop), plan.loops[loop].least,
            plan.loops[loop].most};
  }

  /// A kept tile shares the lanes of the reduced loop around it.
  bool hasLanes(size_t loop) const {
    return loop == plan.laneLoop ||
           (plan.loops[loop].isStatic() && !plan.loops[loop].reduced &&
            loop - 1 == plan.laneLoop && plan.loops[loop - 1].reduced);
  }

  void emitKeptLoops(size_t loop, bool empty) {
    if (loop == plan.loops.size())
      return emitOutput(empty);
    if (plan.loops[loop].reduced)
      return emitKeptLoops(loop + 1, empty);
    b.each(span(loop), !empty && hasLanes(loop), [&](Value index, Value) {
      indices[loop] = index;
      emitKeptLoops(loop + 1, empty);
    });
  }

  void emitOutput(bool empty) {
    Values start = emitStart(), results;
    if (!empty)
      results = emitReduction(start);
    else if (start.empty())
      results = reducer.empty(b);
    else
      results = reducer.finish(b, start, b.index(0));

    // Where an output has only a few elements, the results are a stream too.
    bool isStream = llvm::all_of(plan.loops, [](const plan::Loop &loop) {
      return !loop.reduced || loop.isStatic();
    });
    size_t operand = operands.size() - results.size();
    for (Value result : results) {
      Value base = frame.origin(operand, "result");
      b.store(result, base, frame.offset(operand, indices), isSwapped(operand),
              isStream ? plan.prefetchBytes : 0);
      ++operand;
    }
  }

  Values emitStart() {
    if (op.getInits().empty())
      return {};
    size_t operand = op.getInputs().size();
    Values elements;
    for (Value init : op.getInits())
      elements.push_back(isa<TensorType>(init.getType())
                             ? load(operand++, "init")
                             : b.mapped(init));
    return reducer.lift(b, elements);
  }

  Values emitReduction(ValueRange start) {
    ChainSpec spec{.order = op.getEffectiveOrder(), .from = Values(start)};
    plan::Ints reducedLoops, dims;
    Value count = b.index(1);
    for (auto [index, loop] : llvm::enumerate(plan.loops)) {
      if (!loop.reduced)
        continue;
      reducedLoops.push_back(static_cast<int64_t>(index));
      llvm::append_range(dims, loop.dims);
      spec.spans.push_back(span(index));
      spec.vectorize |= hasLanes(index);
      count = b.mul(count, spec.spans.back().upper);
    }
    for (auto [index, field] : llvm::enumerate(reducer.fields))
      if (field.isPosition)
        spec.positions.push_back(static_cast<int64_t>(index));
    spec.ascending = !spec.positions.empty() && llvm::is_sorted(dims);

    Values state = b.chain(
        spec,
        [&](ValueRange chainIndices) {
          for (auto [loop, index] : llvm::zip(reducedLoops, chainIndices))
            indices[loop] = index;
          Values elements;
          for (size_t input : llvm::seq(op.getInputs().size()))
            elements.push_back(load(input, "input"));
          return reducer.map(b, elements,
                             frame.offset(operands.size(), indices));
        },
        bind(reducer.combine));
    if (reducer.block && !spec.spans.empty())
      attachBlockForm(state.front().getDefiningOp<ChainOp>(), *reducer.block);
    return reducer.finish(b, state, count);
  }

  void attachBlockForm(ChainOp chain, const Reducer::BlockForm &form) {
    TypeRange state = chain.getResultTypes();
    TypeRange anchor = state.take_front(form.anchored);
    chain.setLength(form.length);
    b.fill(chain.getAnchor(), anchor, anchor, bind(form.anchor));
    b.fill(chain.getTerms(), anchor, state, bind(form.terms));
    b.fill(chain.getClose(), anchor, concat(form.sums, b.getI32Type()),
           bind(form.close));
  }

  std::function<Values(ValueRange, ValueRange)>
  bind(const Reducer::Binary &part) {
    return std::bind_front(part, std::ref(b));
  }

  ReduceOp op;
  const plan::Plan &plan;
  Reducer reducer;
  Captures captures;
  /// In the order of the plan's strides.
  Values operands;
  Emitter b;
  FrameReader frame;
  /// The index of each loop that is being emitted.
  Values indices;
};

void replaceByLaunch(ReduceOp op, const plan::Stage &stage,
                     const plan::Plan &plan, const std::string &name,
                     SymbolTable &symbols) {
  auto addKernel = [&](const std::string &symbol, bool empty) {
    func::FuncOp kernel = KernelBuilder(op, plan).build(symbol, empty);
    return FlatSymbolRefAttr::get(symbols.insert(kernel));
  };
  FlatSymbolRefAttr main, empty;
  if (plan.emptiness != plan::Emptiness::Always)
    main = addKernel(name, false);
  if (plan.emptiness != plan::Emptiness::Never && !stage.needsElements)
    empty = addKernel(name + "_empty", true);

  plan::Ints dims;
  for (int64_t dim : llvm::seq(op.getRank()))
    if (stage.reducedDims >> dim & 1)
      dims.push_back(dim);
  Emitter b(op);
  op->replaceAllUsesWith(b.make<LaunchOp>(
      op.getResultTypes(), op.getInputs(), tensorInits(op),
      capturesOf(op).arguments, dims, stage.keepdims, op.getEffectiveOrder(),
      stage.traits.usesPosition, stage.needsElements, stage.traits.stateBytes,
      b.getAttr<PlanAttr>(plan), /*split=*/false, main, /*merge=*/nullptr,
      empty));
  op.erase();
}

std::optional<plan::Layout> toLayout(LayoutAttr attribute) {
  if (!attribute)
    return std::nullopt;
  return plan::Layout{plan::Ints(attribute.getShape()),
                      plan::Ints(attribute.getStrides()),
                      attribute.getSwapped()};
}

/// The problems that `function` poses for its example arrays.
FailureOr<std::vector<plan::Problem>>
problemsOf(func::FuncOp function, const plan::Schedule &schedule) {
  SmallVector<plan::Layout> arguments;
  for (unsigned index : llvm::seq(function.getNumArguments())) {
    const plan::Buffer &buffer = schedule.buffers[index];
    arguments.push_back(
        toLayout(function.getArgAttrOfType<LayoutAttr>(index, kLayoutAttrName))
            .value_or(
                plan::Layout::rowMajor(buffer.shape, sizeOf(buffer.dtype))));
  }
  SmallVector<std::optional<plan::Layout>> outs;
  for (unsigned index : llvm::seq(function.getNumResults()))
    outs.push_back(toLayout(
        function.getResultAttrOfType<LayoutAttr>(index, kLayoutAttrName)));

  auto instance = plan::instantiate(schedule, arguments, outs);
  if (const auto *error = std::get_if<Error>(&instance))
    return function.emitError(error->what());
  return std::get<plan::Instance>(instance).problems;
}

struct OrderLoopsPass : impl::OrderLoopsBase<OrderLoopsPass> {
  void runOnOperation() override {
    if (failed(outlineKernels(getOperation(), /*reorder=*/true)))
      signalPassFailure();
  }
};

} // namespace

LogicalResult outlineKernels(ModuleOp module, bool reorder) {
  for (func::FuncOp function : hostFunctions(module)) {
    SmallVector<Operation *> ops = stageOps(function);
    if (llvm::none_of(ops, llvm::IsaPred<ReduceOp>))
      continue;
    FailureOr<plan::Schedule> schedule = readSchedule(function);
    if (failed(schedule))
      return failure();
    auto problems = problemsOf(function, *schedule);
    if (failed(problems))
      return failure();

    SymbolTable symbols(module);
    for (auto [index, op, stage, problem] :
         llvm::enumerate(ops, schedule->stages, *problems))
      if (auto reduce = dyn_cast<ReduceOp>(op))
        replaceByLaunch(reduce, stage, plan::choosePlan(problem, reorder),
                        schedule->name + "_" + std::to_string(index), symbols);
  }
  return success();
}

} // namespace reduc::ir
