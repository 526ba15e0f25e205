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
  Encoding encoding = accept(parser, "swapped")  ? Encoding::Swapped
                      : accept(parser, "packed") ? Encoding::Packed
                                                 : Encoding::Native;
  int64_t value = plan::kDynamic;
  if ((accept(parser, "value") && parser.parseInteger(value)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), shape, strides, encoding, value);
}

void LayoutAttr::print(AsmPrinter &printer) const {
  printer << "<shape " << formatInts(getShape()) << " strides "
          << formatInts(getStrides())
          << (getEncoding() == Encoding::Swapped ? " swapped" : "")
          << (getEncoding() == Encoding::Packed ? " packed" : "");
  if (getValue() != plan::kDynamic)
    printer << " value " << getValue();
  printer << '>';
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
  plan.heaps = accept(parser, "heaps");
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
  if (plan.heaps)
    printer << " heaps";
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
  printer << '>';
}

} // namespace reduc::ir
