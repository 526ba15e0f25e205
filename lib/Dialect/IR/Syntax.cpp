#include "Dialect/IR/Syntax.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace reduc::ir {

static ParseResult parseInt(AsmParser &parser, int64_t &value) {
  value = plan::kDynamic;
  return success(succeeded(parser.parseOptionalQuestion()) ||
                 succeeded(parser.parseInteger(value)));
}

static std::string formatInt(int64_t value) {
  return value == plan::kDynamic ? "?" : std::to_string(value);
}

ParseResult parseInts(AsmParser &parser, plan::Ints &values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parseInt(parser, values.emplace_back());
  });
}

std::string formatInts(ArrayRef<int64_t> values) {
  return "[" + llvm::join(llvm::map_to_vector(values, formatInt), ", ") + "]";
}

ParseResult parseRuns(AsmParser &parser, int64_t &least, int64_t &most) {
  if (parser.parseKeyword("runs") || parser.parseInteger(least))
    return failure();
  most = least;
  return accept(parser, "to") ? parseInt(parser, most) : success();
}

std::string formatRuns(int64_t least, int64_t most) {
  return " runs " + formatInt(least) +
         (least == most ? "" : " to " + formatInt(most));
}

static ParseResult parseLongForm(OpAsmParser &parser, Region &region) {
  SmallVector<OpAsmParser::Argument> arguments;
  return failure(parser.parseArgumentList(arguments,
                                          AsmParser::Delimiter::Paren,
                                          /*allowType=*/true) ||
                 parser.parseRegion(region, arguments));
}

ParseResult RegionSyntax::parse(OpAsmParser &parser) {
  if (failed(parser.parseOptionalLBrace()))
    return parseLongForm(parser, *region);
  SMLoc at = parser.getCurrentLocation();
  StringRef name;
  if (failed(parser.parseOptionalKeyword(&name)) ||
      failed(parser.parseOptionalRBrace()))
    return parser.emitError(at)
           << "expected one op's name, as in { arith.addf }; a longer region "
              "lists its arguments first, as in (%x: f32) { ... }";
  parser.getContext()->getOrLoadDialect(name.split('.').first);
  onlyOp.emplace(name, parser.getContext());
  location = parser.getEncodedSourceLoc(at);
  if (!onlyOp->isRegistered())
    return parser.emitError(at) << "there is no op named '" << name << "'";
  return success();
}

ParseResult RegionSyntax::expand(TypeRange arguments) {
  if (!onlyOp || arguments.empty())
    return success();
  Location at = location;
  if (arguments.size() > 2)
    return emitError(at) << "this region takes " << arguments.size()
                         << " values, which is too many for one op; list them, "
                            "as in (%x: f32, ...) { ... }";
  OpBuilder builder(at.getContext());
  Block *block = builder.createBlock(
      region, {}, arguments, SmallVector<Location>(arguments.size(), at));
  Operation *op = builder.create(at, onlyOp->getIdentifier(),
                                 block->getArguments(), arguments.front());
  YieldOp::create(builder, at, op->getResults());
  return success();
}

/// The op that is the whole of `region`, if its name alone would rebuild it.
static Operation *shortForm(Region &region) {
  Block &block = region.front();
  Operation &op = block.front();
  if (!llvm::hasNItems(block, 2) || block.args_empty() ||
      op.getNumResults() != 1 ||
      !llvm::equal(op.getOperands(), block.getArguments()) ||
      !llvm::equal(block.back().getOperands(), op.getResults()) ||
      op.getResult(0).getType() != block.getArgument(0).getType())
    return nullptr;
  Operation *plain = Operation::create(op.getLoc(), op.getName(), {}, {},
                                       NamedAttrList(), nullptr);
  bool same = plain->getAttrDictionary() == op.getAttrDictionary();
  plain->destroy();
  return same ? &op : nullptr;
}

void RegionSyntax::print(OpAsmPrinter &printer, StringRef keyword,
                         Region &region) {
  if (region.empty())
    return;
  if (!keyword.empty())
    printer.printNewline();
  printer << keyword;
  // The types of these two regions' arguments cannot be inferred.
  Operation *op =
      keyword == "terms" || keyword == "close" ? nullptr : shortForm(region);
  if (op) {
    printer << " { " << op->getName() << " }";
    return;
  }
  if (!region.args_empty()) {
    printer << (keyword.empty() ? " (" : "(");
    llvm::interleaveComma(region.getArguments(), printer, [&](auto argument) {
      printer.printRegionArgument(argument);
    });
    printer << ')';
  }
  printer << ' ';
  printer.printRegion(region, /*printEntryBlockArgs=*/false);
}

ParseResult parseBlockForm(OpAsmParser &parser, IntegerAttr &length,
                           Region &anchor, Region &terms, Region &close) {
  RegionSyntax anchorSyntax(&anchor);
  if (parser.parseAttribute(length, parser.getBuilder().getI64Type()) ||
      parser.parseKeyword("anchor") || anchorSyntax.parse(parser) ||
      parser.parseKeyword("terms") || parseLongForm(parser, terms) ||
      parser.parseKeyword("close") || parseLongForm(parser, close))
    return failure();
  if (!terms.empty() && !terms.args_empty()) {
    Type type = terms.getArgument(0).getType();
    return anchorSyntax.expand({type, type});
  }
  return success();
}

} // namespace reduc::ir
