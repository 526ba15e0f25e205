// `reduc.reduce`, and the ops that belong inside it.

#include "Dialect/IR/Regions.h"
#include "Dialect/IR/Syntax.h"
#include "Dialect/IR/Tensors.h"
#include "reduc/Shape.h"

#include "mlir/Dialect/Traits.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {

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

Value ReduceOp::getKeep() {
  return getMap().empty()
             ? Value()
             : cast<YieldOp>(getMap().front().getTerminator()).getKeep();
}

OrderClass ReduceOp::getEffectiveOrder() {
  if (getBest())
    return OrderClass::Associative;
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
  Region *empty = result.addRegion(), *vacant = result.addRegion();
  RegionSyntax beats(result.addRegion());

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
    if (keyword == "best") {
      if (parser.parseAttribute(properties.best, builder.getI64Type()))
        return failure();
      if (accept(parser, "latest"))
        properties.latest = builder.getUnitAttr();
      return success();
    }
    if (keyword == "empty" || keyword == "vacant")
      return parser.parseRegion(keyword == "empty" ? *empty : *vacant);
    if (auto *region = llvm::StringSwitch<RegionSyntax *>(keyword)
                           .Case("lift", &lift)
                           .Case("map", &map)
                           .Case("combine", &combine)
                           .Case("beats", &beats)
                           .Case("finish", &finish)
                           .Default(nullptr))
      return region->parse(parser);
    return parser.emitError(at)
           << "expected keepdims, commutative, associative, fold, init, lift, "
              "map, combine, block, best, beats, finish, empty or vacant, but "
              "found '"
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
  return failure(combine.expand(concat(state, state)) ||
                 beats.expand(concat(state, state)) || finish.expand(state));
}

void ReduceOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getInputs() << " dims " << formatInts(getDims());
  if (getKeepdims())
    printer << " keepdims";
  if (std::optional<OrderClass> order = getOrder())
    printer << ' ' << stringifyOrderClass(*order);
  if (getBest())
    printer << " best " << getBestAttr().getInt()
            << (getLatest() ? " latest" : "");
  if (!getInits().empty())
    printer << " init(" << getInits() << " : " << getInits().getTypes() << ')';
  printer.increaseIndent();
  RegionSyntax::print(printer, "lift", getLift());
  RegionSyntax::print(printer, "map", getMap());
  RegionSyntax::print(printer, "combine", getCombine());
  RegionSyntax::print(printer, "beats", getBeats());
  printBlockForm(printer, *this);
  RegionSyntax::print(printer, "finish", getFinish());
  RegionSyntax::print(printer, "empty", getEmpty());
  RegionSyntax::print(printer, "vacant", getVacant());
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
  auto space = verifySpace(op, op.getInputs().getTypes());
  if (failed(space))
    return failure();
  SmallVector<int64_t> widened, kept;
  for (auto [dim, extent] : llvm::enumerate(*space)) {
    bool reduced = op.getReducedDims() >> dim & 1;
    if (!reduced || op.getKeepdims())
      kept.push_back(reduced ? 1 : extent);
  }
  if (op.getBest())
    kept.push_back(op.getBestAttr().getInt());
  if (failed(verifyResultShapes(op, kept)))
    return failure();
  for (Type type : op.getInits().getTypes())
    if (!OpTrait::util::getBroadcastedShape(kept, shapeOf(type), widened) ||
        failed(verifyCompatibleShape(widened, kept)))
      return op.emitOpError() << "has an init of type " << type
                              << ", which does not broadcast to the result's "
                              << formatInts(kept);
  return success();
}

static LogicalResult verifyBest(ReduceOp op) {
  if (!op.getBest()) {
    if (!op.getBeats().empty() || op.getLatest())
      return op.emitOpError("has beats or latest, which belong to best");
    return op.getCombine().empty() ? op.emitOpError("needs a combine region")
                                   : success();
  }
  if (*op.getBest() < 1 || *op.getBest() > kMaxBest)
    return op.emitOpError() << "keeps the best " << op.getBestAttr().getInt()
                            << ", which is not from 1 to " << kMaxBest;
  if (!op.getCombine().empty() || !op.getInits().empty() || op.getOrder() ||
      op.getLength() || !op.getEmpty().empty() ||
      !op.getFinish().getOps<CountOp>().empty())
    return op.emitOpError("keeps the best n, and so has no combine, order, "
                          "init, block, empty or reduc.count");
  if (op.getVacant().empty())
    return op.emitOpError("needs a vacant region, to pad the best n with");
  return success();
}

LogicalResult ReduceOp::verify() {
  if (getInputs().empty() || getResults().empty())
    return emitOpError("needs at least one input and one result");
  if (failed(verifyBest(*this)))
    return failure();
  if (!getLift().empty() && getInits().empty())
    return emitOpError("has a lift region, but no init");
  return failure(
      failed(verifyArrays(*this, "input", getInputs().getTypes(), false)) ||
      failed(verifyArrays(*this, "init", getInits().getTypes(), true)) ||
      failed(verifyArrays(*this, "result", getResultTypes(), false)) ||
      failed(verifyDims(*this)) || failed(verifyShapes(*this)) ||
      failed(verifyTerminators(*this)));
}

LogicalResult ReduceOp::verifyRegions() {
  if (failed(verifyScalarRegions(*this)))
    return failure();
  Types state = getStateTypes(), results = scalarTypes(getResultTypes());
  if (state.empty())
    return emitOpError("needs map to yield at least one value");
  StringRef stateIs = "the state is", resultsAre = "the results hold";
  auto givesResults = [&](StringRef name, Region &region) {
    return region.empty() ||
           succeeded(verifyStage(*this, name, region, "it is given", {},
                                 resultsAre, results));
  };
  return failure(
      failed(verifyStage(*this, "map", getMap(), "the inputs hold",
                         scalarTypes(getInputs().getTypes()), stateIs,
                         state)) ||
      (!getBest() &&
       failed(verifyCombine(*this, "combine", getCombine(), state))) ||
      (!getBeats().empty() &&
       failed(verifyStage(*this, "beats", getBeats(), "two states are",
                          concat(state, state), "an answer is",
                          IntegerType::get(getContext(), 1)))) ||
      failed(verifyBlockForm(*this, getLength(), getCombine(), getAnchor(),
                             getTerms(), getClose(), state)) ||
      failed(verifyStage(*this, "finish", getFinish(), stateIs, state,
                         resultsAre, results)) ||
      (!getInits().empty() &&
       failed(verifyStage(*this, "lift", getLift(), "init holds",
                          scalarTypes(getInits().getTypes()), stateIs,
                          state))) ||
      !givesResults("empty", getEmpty()) ||
      !givesResults("vacant", getVacant()));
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

LogicalResult VacantIfOp::verify() {
  Operation *parent = (*this)->getParentOp();
  auto reduce = dyn_cast<ReduceOp>(parent);
  if (isa<MapOp>(parent) ||
      (reduce &&
       (reduce.getBest() || (*this)->getParentRegion() != &reduce.getFinish())))
    return emitOpError("belongs in a kernel, or in finish after a combine");
  return success();
}

} // namespace reduc::ir
