// `reduc.reduce`, and the ops that belong inside it.

#include "Dialect/IR/Regions.h"
#include "Dialect/IR/Syntax.h"
#include "reduc/Shape.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Traits.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {

static Types scalarTypes(TypeRange types) {
  return llvm::map_to_vector(types, [](Type type) { return scalarType(type); });
}

int64_t ReduceOp::getRank() {
  int64_t rank = 0;
  for (Type type : getInputs().getTypes())
    rank = std::max(rank, cast<RankedTensorType>(type).getRank());
  return rank;
}

uint32_t ReduceOp::getReducedDims() {
  uint32_t mask = 0;
  for (int64_t dim : getDims())
    mask |= 1U << (dim < 0 ? dim + getRank() : dim);
  return mask;
}

Types ReduceOp::getStateTypes() {
  return scalarTypes(getMap().empty()
                         ? TypeRange(getInputs().getTypes())
                         : TypeRange(yielded(getMap()).getTypes()));
}

OrderClass ReduceOp::getEffectiveOrder() {
  bool allLone =
      llvm::all_of(llvm::seq<unsigned>(getStateTypes().size()),
                   [&](unsigned field) { return loneOp(getCombine(), field); });
  return getOrder().value_or(allLone ? OrderClass::Commutative
                                     : OrderClass::Fold);
}

//===----------------------------------------------------------------------===//
// Syntax
//===----------------------------------------------------------------------===//

ParseResult ReduceOp::parse(OpAsmParser &parser, OperationState &result) {
  Builder &builder = parser.getBuilder();
  auto &properties = result.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::UnresolvedOperand> inputs, inits;
  Types inputTypes, initTypes;
  plan::Ints dims;
  SMLoc operandsAt = parser.getCurrentLocation();
  if (parser.parseOperandList(inputs) || parser.parseKeyword("dims") ||
      parseInts(parser, dims))
    return failure();
  properties.dims = builder.getDenseI64ArrayAttr(dims);

  RegionSyntax lift(result.addRegion()), map(result.addRegion()),
      combine(result.addRegion());
  Region *anchor = result.addRegion(), *terms = result.addRegion(),
         *close = result.addRegion();
  RegionSyntax finish(result.addRegion());
  Region *empty = result.addRegion();

  auto parseClause = [&](StringRef keyword, SMLoc at) -> ParseResult {
    if (std::optional<OrderClass> order = symbolizeOrderClass(keyword)) {
      if (properties.order)
        return parser.emitError(at, "the order is given twice");
      properties.order = OrderClassAttr::get(parser.getContext(), *order);
      return success();
    }
    if (keyword == "keepdims") {
      properties.keepdims = builder.getUnitAttr();
      return success();
    }
    if (keyword == "init")
      return failure(parser.parseLParen() || parser.parseOperandList(inits) ||
                     parser.parseColonTypeList(initTypes) ||
                     parser.parseRParen());
    if (keyword == "block")
      return parseBlockForm(parser, properties.length, *anchor, *terms, *close);
    if (keyword == "empty")
      return parser.parseRegion(*empty);
    if (auto *region = llvm::StringSwitch<RegionSyntax *>(keyword)
                           .Case("lift", &lift)
                           .Case("map", &map)
                           .Case("combine", &combine)
                           .Case("finish", &finish)
                           .Default(nullptr))
      return region->parse(parser);
    return parser.emitError(at)
           << "expected keepdims, commutative, associative, fold, init, lift, "
              "map, combine, block, finish or empty, but found '"
           << keyword << "'";
  };

  llvm::SmallDenseSet<StringRef> seen;
  StringRef keyword;
  for (SMLoc at = parser.getCurrentLocation();
       succeeded(parser.parseOptionalKeyword(&keyword));
       at = parser.getCurrentLocation()) {
    if (!seen.insert(keyword).second)
      return parser.emitError(at) << "'" << keyword << "' is given twice";
    if (parseClause(keyword, at))
      return failure();
  }

  if (parser.parseOptionalAttrDict(result.attributes) ||
      parser.parseColonTypeList(inputTypes) || parser.parseArrow() ||
      parser.parseTypeList(result.types) ||
      parser.resolveOperands(inputs, inputTypes, operandsAt, result.operands) ||
      parser.resolveOperands(inits, initTypes, operandsAt, result.operands))
    return failure();
  properties.operandSegmentSizes = {static_cast<int32_t>(inputs.size()),
                                    static_cast<int32_t>(inits.size())};

  Types state = scalarTypes(inputTypes);
  if (lift.expand(scalarTypes(initTypes)) || map.expand(state))
    return failure();
  if (Region &body = *result.regions[1]; !body.empty() && !body.front().empty())
    if (auto yield = dyn_cast<YieldOp>(body.front().back()))
      state = Types(yield.getValues().getTypes());
  return failure(combine.expand(concat(state, state)) || finish.expand(state));
}

void ReduceOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getInputs() << " dims " << formatInts(getDims());
  if (getKeepdims())
    printer << " keepdims";
  if (std::optional<OrderClass> order = getOrder())
    printer << ' ' << stringifyOrderClass(*order);
  if (!getInits().empty())
    printer << " init(" << getInits() << " : " << getInits().getTypes() << ')';
  printer.increaseIndent();
  RegionSyntax::print(printer, "lift", getLift());
  RegionSyntax::print(printer, "map", getMap());
  RegionSyntax::print(printer, "combine", getCombine());
  printBlockForm(printer, *this);
  RegionSyntax::print(printer, "finish", getFinish());
  RegionSyntax::print(printer, "empty", getEmpty());
  printer.decreaseIndent();
  printer.printOptionalAttrDict(
      (*this)->getDiscardableAttrDictionary().getValue());
  printer << " : " << getInputs().getTypes() << " -> " << getResultTypes();
}

ParseResult YieldOp::parse(OpAsmParser &parser, OperationState &result) {
  SmallVector<OpAsmParser::UnresolvedOperand> values, keep;
  Types types;
  SMLoc at = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(result.attributes) ||
      parser.parseOperandList(values) ||
      (accept(parser, "if") && parser.parseOperand(keep.emplace_back())) ||
      (!values.empty() && parser.parseColonTypeList(types)) ||
      parser.resolveOperands(values, types, at, result.operands) ||
      parser.resolveOperands(keep, parser.getBuilder().getI1Type(),
                             result.operands))
    return failure();
  result.getOrAddProperties<Properties>().operandSegmentSizes = {
      static_cast<int32_t>(values.size()), static_cast<int32_t>(keep.size())};
  return success();
}

void YieldOp::print(OpAsmPrinter &printer) {
  printer.printOptionalAttrDict(
      (*this)->getDiscardableAttrDictionary().getValue());
  if (getValues().empty())
    return;
  printer << ' ' << getValues();
  if (getKeep())
    printer << " if " << getKeep();
  printer << " : " << getValues().getTypes();
}

//===----------------------------------------------------------------------===//
// Verification
//===----------------------------------------------------------------------===//

static LogicalResult verifyArrays(ReduceOp op, StringRef role, TypeRange types,
                                  bool allowScalars) {
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor && !(allowScalars && type.isIntOrFloat()))
      return op.emitOpError() << "needs each " << role
                              << " to be a ranked tensor, but one is " << type;
    if (tensor && tensor.getEncoding())
      return op.emitOpError()
             << "needs dense tensors, but " << type << " has an encoding";
    if (tensor && tensor.getRank() > kMaxRank)
      return op.emitOpError() << "takes at most " << kMaxRank
                              << " dims, but found " << tensor.getRank();
    if (!toDType(getElementTypeOrSelf(type)))
      return op.emitOpError()
             << "does not support the element type "
             << getElementTypeOrSelf(type)
             << "; use i1, i8 to i64, ui8 to ui64, f16, bf16, f32 or f64";
  }
  return success();
}

static ArrayRef<int64_t> shapeOf(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

static LogicalResult verifyDims(ReduceOp op) {
  int64_t rank = op.getRank();
  llvm::SmallDenseSet<int64_t> seen;
  for (int64_t dim : op.getDims()) {
    if (dim < -rank || dim >= rank)
      return op.emitOpError() << "reduces dim " << dim
                              << ", which is out of range for rank " << rank;
    if (!seen.insert(dim < 0 ? dim + rank : dim).second)
      return op.emitOpError() << "reduces dim " << dim << " twice";
  }
  return success();
}

static LogicalResult verifyShapes(ReduceOp op) {
  SmallVector<int64_t> space, widened, kept;
  for (Type type : op.getInputs().getTypes()) {
    if (!OpTrait::util::getBroadcastedShape(space, shapeOf(type), widened))
      return op.emitOpError() << "has inputs that do not broadcast together: "
                              << op.getInputs().getTypes();
    space = widened;
  }
  for (auto [dim, extent] : llvm::enumerate(space)) {
    bool reduced = op.getReducedDims() >> dim & 1;
    if (!reduced || op.getKeepdims())
      kept.push_back(reduced ? 1 : extent);
  }
  for (Type type : op.getResultTypes())
    if (failed(verifyCompatibleShape(shapeOf(type), kept)))
      return op.emitOpError()
             << "has a result of type " << type
             << ", but the reduction has shape " << formatInts(kept);
  for (Type type : op.getInits().getTypes())
    if (!OpTrait::util::getBroadcastedShape(kept, shapeOf(type), widened) ||
        failed(verifyCompatibleShape(widened, kept)))
      return op.emitOpError() << "has an init of type " << type
                              << ", which does not broadcast to the result's "
                              << formatInts(kept);
  return success();
}

LogicalResult ReduceOp::verify() {
  if (getInputs().empty() || getResults().empty())
    return emitOpError("needs at least one input and one result");
  if (getCombine().empty())
    return emitOpError("needs a combine region");
  if (!getLift().empty() && getInits().empty())
    return emitOpError("has a lift region, but no init");
  return failure(
      failed(verifyArrays(*this, "input", getInputs().getTypes(), false)) ||
      failed(verifyArrays(*this, "init", getInits().getTypes(), true)) ||
      failed(verifyArrays(*this, "result", getResultTypes(), false)) ||
      failed(verifyDims(*this)) || failed(verifyShapes(*this)) ||
      failed(verifyTerminators(*this)));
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
           LogOp, PowFOp, SinOp, SqrtOp, TanhOp, PositionOp, CountOp, YieldOp>(
          op))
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

/// Checks a region that turns `from` into `to`, which are equal without it.
static LogicalResult verifyStage(ReduceOp op, StringRef name, Region &region,
                                 StringRef fromName, TypeRange from,
                                 StringRef toName, TypeRange to) {
  if (region.empty())
    return verifyTypes(op, "has no " + name + " region, and " + fromName, from,
                       toName, to);
  if (failed(verifyTypes(op, name + " takes", region.getArgumentTypes(),
                         fromName, from)))
    return failure();
  return verifyTypes(op, name + " yields", yielded(region).getTypes(), toName,
                     to);
}

LogicalResult ReduceOp::verifyRegions() {
  for (Region &region : (*this)->getRegions())
    for (Operation &op : region.getOps())
      if (failed(verifyScalarOp(&op)))
        return failure();

  Types state = getStateTypes(), results = scalarTypes(getResultTypes());
  if (state.empty())
    return emitOpError("needs map to yield at least one value");
  StringRef stateIs = "the state is", resultsAre = "the results hold";
  return failure(failed(verifyStage(*this, "map", getMap(), "the inputs hold",
                                    scalarTypes(getInputs().getTypes()),
                                    stateIs, state)) ||
                 failed(verifyCombine(*this, "combine", getCombine(), state)) ||
                 failed(verifyBlockForm(*this, getLength(), getAnchor(),
                                        getTerms(), getClose(), state)) ||
                 failed(verifyStage(*this, "finish", getFinish(), stateIs,
                                    state, resultsAre, results)) ||
                 (!getInits().empty() &&
                  failed(verifyStage(*this, "lift", getLift(), "init holds",
                                     scalarTypes(getInits().getTypes()),
                                     stateIs, state))) ||
                 (!getEmpty().empty() &&
                  failed(verifyStage(*this, "empty", getEmpty(), "it is given",
                                     {}, resultsAre, results))));
}

LogicalResult YieldOp::verify() {
  auto reduce = dyn_cast<ReduceOp>((*this)->getParentOp());
  if (getKeep() && (!reduce || (*this)->getParentRegion() != &reduce.getMap()))
    return emitOpError("can skip an element only in a map region");
  return success();
}

LogicalResult PositionOp::verify() {
  if ((*this)->getParentRegion() !=
      &cast<ReduceOp>((*this)->getParentOp()).getMap())
    return emitOpError("belongs in a map region");
  return success();
}

LogicalResult CountOp::verify() {
  if ((*this)->getParentRegion() !=
      &cast<ReduceOp>((*this)->getParentOp()).getFinish())
    return emitOpError("belongs in a finish region");
  return success();
}

} // namespace reduc::ir
