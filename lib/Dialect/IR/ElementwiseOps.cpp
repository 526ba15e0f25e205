// `reduc.map`, `reduc.ifelse` and `reduc.expand`.

#include "Dialect/IR/Syntax.h"
#include "Dialect/IR/Tensors.h"

using namespace mlir;

namespace reduc::ir {

static LogicalResult verifyElementwise(Operation *op, bool allowScalars) {
  if (failed(verifyArrays(op, "input", op->getOperandTypes(), allowScalars)) ||
      failed(verifyArrays(op, "result", op->getResultTypes(), false)))
    return failure();
  auto space = verifySpace(op, op->getOperandTypes());
  return failure(failed(space) || failed(verifyResultShapes(op, *space)));
}

ParseResult MapOp::parse(OpAsmParser &parser, OperationState &result) {
  SmallVector<OpAsmParser::UnresolvedOperand> inputs;
  Types types;
  RegionSyntax body(result.addRegion());
  SMLoc at = parser.getCurrentLocation();
  return failure(parser.parseOperandList(inputs) || body.parse(parser) ||
                 parser.parseOptionalAttrDict(result.attributes) ||
                 parser.parseColonTypeList(types) || parser.parseArrow() ||
                 parser.parseTypeList(result.types) ||
                 parser.resolveOperands(inputs, types, at, result.operands) ||
                 body.expand(scalarTypes(types)));
}

void MapOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getInputs();
  RegionSyntax::print(printer, "", getRegion());
  printer.printOptionalAttrDict((*this)->getAttrs());
  printer << " : " << getInputs().getTypes() << " -> " << getResultTypes();
}

LogicalResult MapOp::verify() {
  if (getInputs().empty() || getResults().empty() || getRegion().empty())
    return emitOpError("needs a body, and at least one input and one result");
  return failure(failed(verifyElementwise(*this, /*allowScalars=*/false)) ||
                 failed(verifyTerminators(*this)));
}

LogicalResult MapOp::verifyRegions() {
  return failure(
      failed(verifyScalarRegions(*this)) ||
      failed(verifyStage(*this, "body", getRegion(), "the inputs hold",
                         scalarTypes(getInputs().getTypes()),
                         "the results hold", scalarTypes(getResultTypes()))));
}

LogicalResult IfElseOp::verify() {
  for (Type type : getOperandTypes())
    if (isa<IntegerType>(type) && !type.isSignlessInteger())
      return emitOpError() << "needs its scalars signless, but one is " << type;
  return failure(
      failed(verifyElementwise(*this, /*allowScalars=*/true)) ||
      failed(verifyTypes(*this, "chooses between",
                         scalarTypes(getOperands().drop_front().getTypes()),
                         "its result needs", Types(2, scalarType(getType())))));
}

LogicalResult ExpandOp::verify() {
  RankedTensorType source = getSource().getType();
  plan::Ints shape(source.getShape());
  shape.resize(std::max(source.getRank(), getType().getRank()), 1);
  if (getType() != source.clone(shape))
    return emitOpError() << "can only add dims of extent 1 to the end of "
                         << source;
  return verifyArrays(*this, "result", getType(), /*allowScalars=*/false);
}

} // namespace reduc::ir
