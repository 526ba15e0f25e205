// The dialect, its types and its attributes.

#include "reduc/Dialect/Reduc.h"

#include "Dialect/IR/Syntax.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace reduc::ir;

#include "reduc/Dialect/ReducDialect.cpp.inc"
#include "reduc/Dialect/ReducEnums.cpp.inc"
#include "reduc/Dialect/ReducInterfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "reduc/Dialect/ReducAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "reduc/Dialect/ReducTypes.cpp.inc"
#define GET_OP_CLASSES
#include "reduc/Dialect/ReducOps.cpp.inc"

namespace reduc::ir {

static_assert(plan::kDynamic == ShapedType::kDynamic);

void ReducDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "reduc/Dialect/ReducAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "reduc/Dialect/ReducTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "reduc/Dialect/ReducOps.cpp.inc"
      >();
}

static LogicalResult verifyLayout(Operation *op, Type type,
                                  NamedAttribute attribute, bool isResult) {
  auto layout = dyn_cast<LayoutAttr>(attribute.getValue());
  if (attribute.getName() != kLayoutAttrName || !layout)
    return op->emitError() << "expected " << kLayoutAttrName
                           << " = #reduc.layout<...>, but found "
                           << attribute.getName();
  auto tensor = dyn_cast<RankedTensorType>(type);
  size_t rank = tensor ? tensor.getRank() : 0;
  if (layout.getShape().size() != rank || layout.getStrides().size() != rank)
    return op->emitError() << "the layout of " << type << " needs " << rank
                           << " extents and " << rank << " strides";
  if (llvm::any_of(layout.getShape(), [](int64_t n) { return n < 0; }) ||
      llvm::is_contained(layout.getStrides(), plan::kDynamic))
    return op->emitError() << "a layout is an example, so it has no '?' and no "
                              "negative extent";
  if (layout.getEncoding() == Encoding::Packed &&
      (!scalarType(type).isInteger(1) || isResult))
    return op->emitError() << "only an argument of i1 may be packed";
  if (layout.getEncoding() == Encoding::Immediate && isResult)
    return op->emitError() << "only an argument may be immediate";
  if (!llvm::isPowerOf2_64(layout.getAlignment()) ||
      layout.getAlignment() > plan::kWidestLoadBytes)
    return op->emitError() << "a layout is aligned to 1, 2, 4, 8 or 16 bytes";
  return success();
}

LogicalResult ReducDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                     unsigned index,
                                                     NamedAttribute attribute) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  return function ? verifyLayout(op, function.getArgumentTypes()[index],
                                 attribute, false)
                  : success();
}

LogicalResult ReducDialect::verifyRegionResultAttribute(
    Operation *op, unsigned, unsigned index, NamedAttribute attribute) {
  auto function = dyn_cast<FunctionOpInterface>(op);
  return function ? verifyLayout(op, function.getResultTypes()[index],
                                 attribute, true)
                  : success();
}

Attribute LayoutAttr::parse(AsmParser &parser, Type) {
  plan::Ints shape, strides;
  if (parser.parseLess() || parser.parseKeyword("shape") ||
      parseInts(parser, shape) || parser.parseKeyword("strides") ||
      parseInts(parser, strides))
    return {};
  Encoding encoding = accept(parser, "swapped")     ? Encoding::Swapped
                      : accept(parser, "packed")    ? Encoding::Packed
                      : accept(parser, "immediate") ? Encoding::Immediate
                                                    : Encoding::Native;
  int64_t value = plan::kDynamic, alignment = plan::kWidestLoadBytes;
  if ((accept(parser, "aligned") && parser.parseInteger(alignment)) ||
      (accept(parser, "value") && parser.parseInteger(value)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), shape, strides, encoding, value, alignment);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<shape " << formatInts(getShape()) << " strides "
          << formatInts(getStrides())
          << (getEncoding() == Encoding::Swapped ? " swapped" : "")
          << (getEncoding() == Encoding::Packed ? " packed" : "")
          << (getEncoding() == Encoding::Immediate ? " immediate" : "");
  if (getAlignment() != plan::kWidestLoadBytes)
    printer << " aligned " << getAlignment();
  if (getValue() != plan::kDynamic)
    printer << " value " << getValue();
  printer << '>';
}

static ParseResult parseGrid(AsmParser &parser, plan::Grid &grid) {
  const auto *route = llvm::find_if(
      plan::kRouteNames, [&](StringRef name) { return accept(parser, name); });
  if (route == std::end(plan::kRouteNames))
    return parser.emitError(parser.getCurrentLocation(),
                            "expected the route of a grid");
  grid.route = static_cast<plan::Route>(route - plan::kRouteNames);
  grid.joined = accept(parser, "joined");
  auto parseStep = [&](StringRef name, int64_t &step, bool *ragged) {
    if (accept(parser, name) && parser.parseInteger(step))
      return false;
    if (ragged)
      *ragged = accept(parser, "ragged");
    bool isValid = step >= 1 && step <= plan::kMaxStaticExtent;
    if (!isValid)
      parser.emitError(parser.getCurrentLocation(), "a step is from 1 to ")
          << plan::kMaxStaticExtent;
    return isValid;
  };
  if (!parseStep("lanes", grid.lanes, &grid.raggedLanes) ||
      !parseStep("run", grid.run, &grid.raggedRun) ||
      !parseStep("batch", grid.batch, nullptr))
    return failure();
  grid.wide = accept(parser, "wide");
  return failure(parser.parseKeyword("aligned") ||
                 parseInts(parser, grid.alignments));
}

static void printGrid(AsmPrinter &printer, const plan::Grid &grid) {
  auto printStep = [&](StringRef name, int64_t step, bool ragged) {
    if (step > 1)
      printer << ' ' << name << ' ' << step << (ragged ? " ragged" : "");
  };
  printer << " grid " << plan::kRouteNames[static_cast<int>(grid.route)]
          << (grid.joined ? " joined" : "");
  printStep("lanes", grid.lanes, grid.raggedLanes);
  printStep("run", grid.run, grid.raggedRun);
  printStep("batch", grid.batch, false);
  printer << (grid.wide ? " wide" : "") << " aligned "
          << formatInts(grid.alignments);
}

Attribute PlanAttr::parse(AsmParser &parser, Type) {
  plan::Plan plan;
  if (parser.parseLess())
    return {};
  StringRef kind;
  while (succeeded(parser.parseOptionalKeyword(&kind, {"reduced", "kept"}))) {
    plan::Loop &loop = plan.loops.emplace_back();
    loop.reduced = kind == "reduced";
    if (parseInts(parser, loop.dims) ||
        parseRuns(parser, loop.least, loop.most) ||
        parser.parseKeyword("strides") || parseInts(parser, loop.strides))
      return {};
    (void)parser.parseOptionalComma();
  }
  if ((accept(parser, "lanes") &&
       parser.parseInteger(plan.laneLoop.emplace())) ||
      (accept(parser, "strip") && parser.parseInteger(plan.stripRows)))
    return {};
  plan.banded = accept(parser, "banded");
  if (accept(parser, "prefetch") && parser.parseInteger(plan.prefetchBytes))
    return {};
  plan.lists = accept(parser, "lists");
  if (accept(parser, "bins") && parser.parseInteger(plan.binLoops.emplace()))
    return {};
  plan.hot = accept(parser, "hot");
  plan.merged = accept(parser, "merged");
  if (accept(parser, "maybe_empty"))
    plan.emptiness = plan::Emptiness::Maybe;
  else if (accept(parser, "empty"))
    plan.emptiness = plan::Emptiness::Always;
  if ((accept(parser, "swapped") && parseInts(parser, plan.swapped)) ||
      (accept(parser, "packed") && parseInts(parser, plan.packed)) ||
      (accept(parser, "immediate") && parseInts(parser, plan.immediate)) ||
      (accept(parser, "grid") && parseGrid(parser, plan.grid.emplace())) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), plan);
}

void PlanAttr::print(AsmPrinter &printer) const {
  plan::Plan plan = getValue();
  printer << '<';
  llvm::interleaveComma(plan.loops, printer, [&](const plan::Loop &loop) {
    printer << (loop.reduced ? "reduced " : "kept ") << formatInts(loop.dims)
            << formatRuns(loop.least, loop.most) << " strides "
            << formatInts(loop.strides);
  });
  if (plan.laneLoop)
    printer << " lanes " << *plan.laneLoop;
  if (plan.stripRows != 0)
    printer << " strip " << plan.stripRows;
  if (plan.banded)
    printer << " banded";
  if (plan.prefetchBytes != 0)
    printer << " prefetch " << plan.prefetchBytes;
  if (plan.lists)
    printer << " lists";
  if (plan.binLoops)
    printer << " bins " << *plan.binLoops;
  if (plan.hot)
    printer << " hot";
  if (plan.merged)
    printer << " merged";
  if (plan.emptiness != plan::Emptiness::Never)
    printer << (plan.emptiness == plan::Emptiness::Maybe ? " maybe_empty"
                                                         : " empty");
  if (!plan.swapped.empty())
    printer << " swapped " << formatInts(plan.swapped);
  if (!plan.packed.empty())
    printer << " packed " << formatInts(plan.packed);
  if (!plan.immediate.empty())
    printer << " immediate " << formatInts(plan.immediate);
  if (plan.grid)
    printGrid(printer, *plan.grid);
  printer << '>';
}

} // namespace reduc::ir
