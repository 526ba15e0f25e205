// How `reduc.reduce`, `reduc.bin` and `reduc.yield` are written.

#include "Dialect/IR/Syntax.h"
#include "Dialect/IR/Tensors.h"

using namespace mlir;

namespace reduc::ir {

using Operands = SmallVector<OpAsmParser::UnresolvedOperand>;

/// `(%a, %b : i32, f32)`
static ParseResult parseTyped(OpAsmParser &parser, Operands &values,
                              Types &types) {
  if (parser.parseLParen() || parser.parseOperandList(values))
    return failure();
  if (parser.parseOptionalColon())
    return parser.emitError(
        parser.getCurrentLocation(),
        "expected values and their types, as in (%n : i64)");
  return failure(parser.parseTypeList(types) || parser.parseRParen());
}

static void printTyped(OpAsmPrinter &printer, StringRef keyword,
                       ValueRange values) {
  if (!values.empty())
    printer << ' ' << keyword << '(' << values << " : " << values.getTypes()
            << ')';
}

template <typename Op>
static ParseResult parseReducer(OpAsmParser &parser, OperationState &result) {
  constexpr bool kIsBinned = std::same_as<Op, BinOp>;
  Builder &builder = parser.getBuilder();
  auto &properties = result.getOrAddProperties<typename Op::Properties>();
  Operands inputs, inits, sizes;
  Types inputTypes, initTypes, sizeTypes;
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
      return parseTyped(parser, inits, initTypes);
    if constexpr (kIsBinned) {
      if (keyword == "into")
        return parseTyped(parser, sizes, sizeTypes);
      if (keyword == "lenient") {
        properties.lenient = builder.getUnitAttr();
        return success();
      }
    }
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
           << (kIsBinned ? "expected into, lenient, " : "expected ")
           << "keepdims, commutative, associative, fold, init, lift, "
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
      parser.resolveOperands(inits, initTypes, operandsAt, result.operands) ||
      parser.resolveOperands(sizes, sizeTypes, operandsAt, result.operands))
    return failure();
  for (auto [length, group] : llvm::zip(properties.operandSegmentSizes,
                                        std::array{&inputs, &inits, &sizes}))
    length = static_cast<int32_t>(group->size());

  Types state = scalarTypes(inputTypes);
  if (lift.expand(scalarTypes(initTypes)) || map.expand(state))
    return failure();
  state.erase(state.begin(),
              state.begin() + std::min(sizes.size(), state.size()));
  if (Region &body = *result.regions[1]; !body.empty() && !body.front().empty())
    if (auto yield = dyn_cast<YieldOp>(body.front().back()))
      state = Types(yield.getValues().getTypes());
  return failure(combine.expand(concat(state, state)) ||
                 beats.expand(concat(state, state)) || finish.expand(state));
}

static void printReducer(OpAsmPrinter &printer, ReducerOp op) {
  printer << ' ' << op.getInputs() << " dims " << formatInts(op.getDims());
  printTyped(printer, "into", op.getSizes());
  printer << (op.getLenient() ? " lenient" : "")
          << (op.getKeepdims() ? " keepdims" : "");
  if (std::optional<OrderClass> order = op.getOrder())
    printer << ' ' << stringifyOrderClass(*order);
  if (op.getBest())
    printer << " best " << op.getBestAttr().getInt()
            << (op.getLatest() ? " latest" : "");
  printTyped(printer, "init", op.getInits());
  printer.increaseIndent();
  RegionSyntax::print(printer, "lift", op.getLift());
  RegionSyntax::print(printer, "map", op.getMap());
  RegionSyntax::print(printer, "combine", op.getCombine());
  RegionSyntax::print(printer, "beats", op.getBeats());
  printBlockForm(printer, op);
  RegionSyntax::print(printer, "finish", op.getFinish());
  RegionSyntax::print(printer, "empty", op.getEmpty());
  RegionSyntax::print(printer, "vacant", op.getVacant());
  printer.decreaseIndent();
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue(),
                                {"best", "dims", "keepdims", "latest", "length",
                                 "lenient", "operandSegmentSizes", "order"});
  printer << " : " << op.getInputs().getTypes() << " -> "
          << op->getResultTypes();
}

ParseResult ReduceOp::parse(OpAsmParser &parser, OperationState &result) {
  return parseReducer<ReduceOp>(parser, result);
}
void ReduceOp::print(OpAsmPrinter &printer) { printReducer(printer, *this); }

ParseResult BinOp::parse(OpAsmParser &parser, OperationState &result) {
  return parseReducer<BinOp>(parser, result);
}
void BinOp::print(OpAsmPrinter &printer) { printReducer(printer, *this); }

ParseResult YieldOp::parse(OpAsmParser &parser, OperationState &result) {
  Operands values, keep, keys;
  Types types, keyTypes;
  SMLoc at = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(result.attributes) ||
      parser.parseOperandList(values) ||
      (accept(parser, "at") && parseTyped(parser, keys, keyTypes)) ||
      (accept(parser, "if") && parser.parseOperand(keep.emplace_back())) ||
      (!values.empty() && parser.parseColonTypeList(types)) ||
      parser.resolveOperands(values, types, at, result.operands) ||
      parser.resolveOperands(keep, parser.getBuilder().getI1Type(),
                             result.operands) ||
      parser.resolveOperands(keys, keyTypes, at, result.operands))
    return failure();
  result.getOrAddProperties<Properties>().operandSegmentSizes = {
      static_cast<int32_t>(values.size()), static_cast<int32_t>(keep.size()),
      static_cast<int32_t>(keys.size())};
  return success();
}

void YieldOp::print(OpAsmPrinter &printer) {
  printer.printOptionalAttrDict(
      (*this)->getDiscardableAttrDictionary().getValue());
  if (getValues().empty())
    return;
  printer << ' ' << getValues();
  printTyped(printer, "at", getKeys());
  if (getKeep())
    printer << " if " << getKeep();
  printer << " : " << getValues().getTypes();
}

} // namespace reduc::ir
