#include "Dialect/Transforms/Host.h"

#include "Dialect/IR/Tensors.h"
#include "Dialect/Transforms/Cells.h"
#include "Dialect/Transforms/Reducer.h"
#include "reduc/Shape.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace reduc::ir {
namespace {

bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

class ScheduleReader {
public:
  FailureOr<plan::Schedule> run(func::FuncOp function) {
    schedule.name = function.getName();
    schedule.numArguments = function.getNumArguments();
    if (!function.getBody().hasOneBlock())
      return function.emitOpError("holds reductions, so it may not branch");
    for (Value argument : function.getArguments())
      if (failed(addBuffer(argument)))
        return failure();
    for (Operation &op : function.front())
      if (failed(addOp(op)))
        return failure();
    return std::move(schedule);
  }

private:
  LogicalResult addBuffer(Value value) {
    Type type = value.getType();
    auto tensor = dyn_cast<RankedTensorType>(type);
    std::optional<DType> dtype =
        toDType(tensor ? tensor.getElementType() : type);
    if (!dtype || (tensor && tensor.getRank() > kMaxRank))
      return emitError(value.getLoc())
             << "a function with reductions works on ranked tensors and "
                "scalars of the supported element types, but not on "
             << type;
    buffers[value] = std::ssize(schedule.buffers);
    schedule.buffers.push_back(
        {*dtype, plan::Ints(tensor ? tensor.getShape() : ArrayRef<int64_t>())});
    return success();
  }

  plan::Ints buffersOf(ValueRange values) const {
    return llvm::map_to_vector<4>(
        values, [&](Value value) { return buffers.lookup(value); });
  }

  LogicalResult addOp(Operation &op) {
    if (auto reduce = dyn_cast<ReducerOp>(op))
      return addStage(op, describe(reduce));
    if (auto launch = dyn_cast<LaunchOp>(op))
      return addStage(op, describe(launch));
    if (auto expand = dyn_cast<ExpandOp>(op)) {
      if (failed(addBuffer(expand)))
        return failure();
      schedule.buffers.back().viewOf = buffers.lookup(expand.getSource());
      return success();
    }
    if (auto required = dyn_cast<RequireOp>(op))
      return addRequirement(required);
    if (auto same = dyn_cast<SameSpaceOp>(op)) {
      schedule.sameSpaces.push_back(
          {buffersOf(same.getFirst()), buffersOf(same.getSecond()),
           same.getMessage()
               .value_or("this IR was fused for reductions over one shape, so "
                         "run it as it was before the passes")
               .str()});
      return success();
    }
    if (isa<func::ReturnOp>(op)) {
      schedule.results = buffersOf(op.getOperands());
      if (llvm::any_of(op.getOperands(), [](Value value) {
            return value.getDefiningOp<ExpandOp>();
          }))
        return op.emitOpError("cannot return a view; copy it with a reduc.map");
      if (llvm::all_of(op.getOperands(),
                       [&](Value value) { return buffers.contains(value); }))
        return success();
      return op.emitOpError("must return tensors from a function with "
                            "reductions; use one of rank 0 for a scalar");
    }
    if (DenseElementsAttr elements; op.getNumResults() == 1 &&
                                    isTensor(op.getResult(0)) &&
                                    matchPattern(&op, m_Constant(&elements)))
      return addConstant(op, elements);
    if (llvm::any_of(op.getOperands(), isTensor))
      return op.emitOpError("is not supported on tensors; to apply it to each "
                            "element, put it in a reduc.map");
    return isa<VacantIfOp>(op) ? op.emitOpError("belongs in a finish region")
                               : verifyScalarOp(&op);
  }

  LogicalResult addRequirement(RequireOp op) {
    int64_t buffer = buffers.lookup(op.getCondition());
    for (plan::Stage &stage : schedule.stages)
      if (llvm::is_contained(stage.results, buffer)) {
        stage.requirements.push_back({buffer, op.getMessage().str()});
        return success();
      }
    return op.emitOpError("needs the result of a reduction or a map");
  }

  LogicalResult addConstant(Operation &op, DenseElementsAttr elements) {
    // A splat is short as text, however large it is.
    constexpr int64_t kMaxElements = 1 << 20;
    if (elements.getNumElements() > kMaxElements)
      return op.emitOpError() << "has more than " << kMaxElements
                              << " elements; pass it as an argument";
    if (failed(addBuffer(op.getResult(0))))
      return failure();
    std::vector<uint8_t> bytes(elements.getNumElements() *
                               byteSize(elements.getElementType()));
    copyElements(elements, bytes.data());
    schedule.buffers.back().constant = llvm::toHex(bytes);
    return success();
  }

  plan::Stage describe(ReducerOp op) const {
    plan::Stage stage;
    stage.inputs = buffersOf(op.getInputs());
    stage.inits = buffersOf(tensorInits(op));
    stage.scalars = buffersOf(capturesOf(op).arguments);
    stage.reducedDims = op.getReducedDims();
    stage.keepdims = op.getKeepdims();
    stage.needsElements = op.getInits().empty() && op.getEmpty().empty() &&
                          !op.getBest() && !op.isBinned();
    stage.traits = op.isBinned() ? traitsOfBins(op) : traitsOf(op);
    addSizes(stage, op.getSizes());
    return stage;
  }

  void addSizes(plan::Stage &stage, ValueRange sizes) const {
    for (Value size : sizes)
      if (stage.sizes.emplace_back(staticSize(size)) == plan::kDynamic)
        stage.sizeArguments.push_back(buffers.lookup(size));
  }

  plan::Stage describe(LaunchOp op) const {
    plan::Stage stage;
    stage.inputs = buffersOf(op.getInputs());
    stage.inits = buffersOf(op.getInits());
    stage.scalars = buffersOf(op.getScalars());
    for (int64_t dim : op.getDims())
      stage.reducedDims |= 1U << dim;
    stage.keepdims = op.getKeepdims();
    stage.needsElements = op.getNeedsElements();
    stage.traits = {static_cast<Order>(op.getOrder()), op.getUsesPosition(),
                    op.getStateBytesAttr().getInt(),
                    static_cast<int64_t>(op.getBest().value_or(0)),
                    op.getFinish().has_value()};
    addSizes(stage, op.getSizes());
    stage.kernels = {
        op.getPlan().getValue(),          op.getSplit(),
        op.getMain().value_or("").str(),  op.getMerge().value_or("").str(),
        op.getEmpty().value_or("").str(), op.getClear().value_or("").str(),
        op.getFinish().value_or("").str()};
    if (stage.kernels->plan.grid) {
      if (ArrayAttr steps = op.getStepsAttr())
        for (auto step : steps.getAsRange<FlatSymbolRefAttr>())
          stage.kernels->steps.push_back(step.getValue().str());
      stage.kernels->stateBytes = stage.traits.stateBytes;
      stage.kernels->reports = op.getReports();
    }
    return stage;
  }

  LogicalResult addStage(Operation &op, plan::Stage stage) {
    for (Value result : op.getResults())
      if (failed(addBuffer(result)))
        return failure();
    stage.results = buffersOf(op.getResults());
    schedule.stages.push_back(std::move(stage));
    return success();
  }

  plan::Schedule schedule;
  DenseMap<Value, int64_t> buffers;
};

std::optional<plan::Layout> toLayout(LayoutAttr attribute) {
  if (!attribute)
    return std::nullopt;
  return plan::Layout{
      plan::Ints(attribute.getShape()), plan::Ints(attribute.getStrides()),
      attribute.getEncoding(), attribute.getValue(), attribute.getAlignment()};
}

} // namespace

SmallVector<Operation *> stageOps(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<ReducerOp, MapOp, IfElseOp, LaunchOp>(op))
      ops.push_back(op);
  });
  return ops;
}

SmallVector<func::FuncOp> hostFunctions(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return !stageOps(function).empty(); });
}

FailureOr<plan::Schedule> readSchedule(func::FuncOp function) {
  return ScheduleReader().run(function);
}

FailureOr<Example> readExample(func::FuncOp function) {
  FailureOr<plan::Schedule> schedule = readSchedule(function);
  if (failed(schedule))
    return failure();
  SmallVector<plan::Layout> arguments;
  for (unsigned index : llvm::seq(function.getNumArguments())) {
    const plan::Buffer &buffer = schedule->buffers[index];
    arguments.push_back(
        toLayout(function.getArgAttrOfType<LayoutAttr>(index, kLayoutAttrName))
            .value_or(
                plan::Layout::rowMajor(buffer.shape, sizeOf(buffer.dtype))));
  }
  SmallVector<std::optional<plan::Layout>> outs;
  for (unsigned index : llvm::seq(function.getNumResults()))
    outs.push_back(toLayout(
        function.getResultAttrOfType<LayoutAttr>(index, kLayoutAttrName)));

  auto instance = plan::instantiate(*schedule, arguments, outs);
  if (!instance)
    return function.emitError(instance.error().what());
  return Example{*schedule, *instance};
}

Values tensorInits(ReducerOp op) {
  return llvm::filter_to_vector(Values(op.getInits()), isTensor);
}

Captures capturesOf(ReducerOp op) {
  SetVector<Value> needed;
  getUsedValuesDefinedAbove(op->getRegions(), needed);
  needed.insert_range(
      llvm::make_filter_range(op.getInits(), std::not_fn(isTensor)));

  Captures captures;
  for (size_t next = 0; next < needed.size(); ++next) {
    if (Operation *source = needed[next].getDefiningOp()) {
      captures.ops.push_back(source);
      needed.insert_range(source->getOperands());
    } else {
      captures.arguments.push_back(needed[next]);
    }
  }
  llvm::sort(captures.ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  return captures;
}

} // namespace reduc::ir
