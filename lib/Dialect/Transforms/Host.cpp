#include "Dialect/Transforms/Host.h"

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
        {*dtype, plan::Ints(tensor ? tensor.getShape() : ArrayRef<int64_t>()),
         std::nullopt});
    return success();
  }

  plan::Ints buffersOf(ValueRange values) const {
    return llvm::map_to_vector<4>(
        values, [&](Value value) { return buffers.lookup(value); });
  }

  LogicalResult addOp(Operation &op) {
    if (auto reduce = dyn_cast<ReduceOp>(op))
      return addStage(op, describe(reduce));
    if (auto launch = dyn_cast<LaunchOp>(op))
      return addStage(op, describe(launch));
    if (isa<func::ReturnOp>(op)) {
      schedule.results = buffersOf(op.getOperands());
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
                            "element, put it in a reduction's map or finish");
    return verifyScalarOp(&op);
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

  plan::Stage describe(ReduceOp op) const {
    plan::Stage stage;
    stage.inputs = buffersOf(op.getInputs());
    stage.inits = buffersOf(tensorInits(op));
    stage.scalars = buffersOf(capturesOf(op).arguments);
    stage.reducedDims = op.getReducedDims();
    stage.keepdims = op.getKeepdims();
    stage.needsElements = op.getInits().empty() && op.getEmpty().empty();
    stage.traits = traitsOf(op);
    return stage;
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
                    op.getStateBytesAttr().getInt()};
    stage.kernels = {
        op.getPlan().getValue(), op.getSplit(), op.getMain().value_or("").str(),
        op.getMerge().value_or("").str(), op.getEmpty().value_or("").str()};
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

} // namespace

SmallVector<Operation *> stageOps(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isa<ReduceOp, LaunchOp>(op))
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

Values tensorInits(ReduceOp op) {
  return llvm::filter_to_vector(Values(op.getInits()), isTensor);
}

Captures capturesOf(ReduceOp op) {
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
