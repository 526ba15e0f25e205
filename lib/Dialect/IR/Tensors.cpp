#include "Dialect/IR/Tensors.h"

#include "Dialect/IR/Syntax.h"
#include "reduc/Shape.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Traits.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {

Types scalarTypes(TypeRange types) {
  return llvm::map_to_vector(types, [](Type type) { return scalarType(type); });
}

LogicalResult verifyArrays(Operation *op, StringRef role, TypeRange types,
                           bool allowScalars) {
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor && !(allowScalars && type.isIntOrFloat()))
      return op->emitOpError() << "needs each " << role
                               << " to be a ranked tensor, but one is " << type;
    if (tensor && tensor.getEncoding())
      return op->emitOpError()
             << "needs dense tensors, but " << type << " has an encoding";
    if (tensor && tensor.getRank() > kMaxRank)
      return op->emitOpError() << "takes at most " << kMaxRank
                               << " dims, but found " << tensor.getRank();
    if (!toDType(getElementTypeOrSelf(type)))
      return op->emitOpError()
             << "does not support the element type "
             << getElementTypeOrSelf(type)
             << "; use i1, i8 to i64, ui8 to ui64, f16, bf16, f32 or f64";
  }
  return success();
}

ArrayRef<int64_t> shapeOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

int64_t staticSize(Value size) {
  APInt constant;
  return matchPattern(size, m_ConstantInt(&constant)) ? constant.getSExtValue()
                                                      : plan::kDynamic;
}

FailureOr<SmallVector<int64_t>> verifySpace(Operation *op, TypeRange inputs) {
  SmallVector<int64_t> space, widened;
  for (Type type : inputs) {
    if (!OpTrait::util::getBroadcastedShape(space, shapeOf(type), widened))
      return op->emitOpError()
             << "has inputs that do not broadcast together: " << inputs;
    space = widened;
  }
  return space;
}

LogicalResult verifyResultShapes(Operation *op, ArrayRef<int64_t> shape) {
  for (Type type : op->getResultTypes())
    if (failed(verifyCompatibleShape(shapeOf(type), shape)))
      return op->emitOpError() << "has a result of type " << type
                               << ", but computes shape " << formatInts(shape);
  return success();
}

LogicalResult verifyScalarOp(Operation *op) {
  using namespace arith;
  using namespace math;
  if (!isa<ConstantOp, AddIOp, SubIOp, MulIOp, DivSIOp, DivUIOp, RemSIOp,
           RemUIOp, AndIOp, OrIOp, XOrIOp, ShLIOp, ShRSIOp, ShRUIOp, MinSIOp,
           MinUIOp, MaxSIOp, MaxUIOp, CmpIOp, NegFOp, AddFOp, SubFOp, MulFOp,
           DivFOp, RemFOp, MinimumFOp, MaximumFOp, MinNumFOp, MaxNumFOp, CmpFOp,
           SelectOp, ExtSIOp, ExtUIOp, TruncIOp, ExtFOp, TruncFOp, SIToFPOp,
           UIToFPOp, FPToSIOp, FPToUIOp, BitcastOp, AbsFOp, AbsIOp, CeilOp,
           CopySignOp, CosOp, ExpOp, FloorOp, IsFiniteOp, IsInfOp, IsNaNOp,
           LogOp, Log10Op, PowFOp, SinOp, SqrtOp, TanhOp, PositionOp, CountOp,
           VacantIfOp, YieldOp>(op))
    return op->emitOpError("is not supported in a reduction");
  if (auto narrowing = dyn_cast<TruncFOp>(op);
      narrowing && narrowing.getRoundingmode())
    return op->emitOpError("may not set a rounding mode in a reduction");
  for (Type type : concat(op->getOperandTypes(), op->getResultTypes()))
    if (!toDType(type) || type != scalarType(type))
      return op->emitOpError()
             << "works on " << type
             << ", but a reduction computes in i1, i8 to i64, f16, bf16, f32 "
                "and f64";
  return success();
}

LogicalResult verifyScalarRegions(Operation *op) {
  for (Region &region : op->getRegions())
    for (Operation &scalar : region.getOps())
      if (failed(verifyScalarOp(&scalar)))
        return failure();
  return success();
}

LogicalResult verifyStage(Operation *op, StringRef name, Region &region,
                          StringRef fromName, TypeRange from, StringRef toName,
                          TypeRange to) {
  if (region.empty())
    return verifyTypes(op, "has no " + name + " region, and " + fromName, from,
                       toName, to);
  if (failed(verifyTypes(op, name + " takes", region.getArgumentTypes(),
                         fromName, from)))
    return failure();
  return verifyTypes(op, name + " yields", yielded(region).getTypes(), toName,
                     to);
}

} // namespace reduc::ir
