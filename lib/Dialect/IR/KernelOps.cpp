// `reduc.launch`, and the ops that kernels are made of.

#include "Dialect/IR/Regions.h"
#include "Dialect/IR/Syntax.h"
#include "reduc/Shape.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace reduc::ir {

//===----------------------------------------------------------------------===//
// Spans
//===----------------------------------------------------------------------===//

/// `%i = %lower to %upper step 4 runs 1 to ?`
static ParseResult parseSpan(OpAsmParser &parser, OpAsmParser::Argument &index,
                             Span &span) {
  index.type = parser.getBuilder().getI64Type();
  OpAsmParser::UnresolvedOperand lower, upper;
  Values bounds;
  if (parser.parseArgument(index) || parser.parseEqual() ||
      parser.parseOperand(lower) || parser.parseKeyword("to") ||
      parser.parseOperand(upper) ||
      parser.resolveOperands(ArrayRef{lower, upper}, index.type, bounds) ||
      (accept(parser, "step") && parser.parseInteger(span.step)) ||
      parseRuns(parser, span.least, span.most))
    return failure();
  span.lower = bounds[0];
  span.upper = bounds[1];
  return success();
}

static void printSpan(OpAsmPrinter &printer, Value index, const Span &span) {
  printer << index << " = " << span.lower << " to " << span.upper;
  if (span.step != 1)
    printer << " step " << span.step;
  printer << formatRuns(span.least, span.most);
}

static LogicalResult verifySpan(Operation *op, const Span &span,
                                int64_t shortest) {
  if (span.step < 1 || span.least < shortest ||
      (span.most != plan::kDynamic && span.most < span.least))
    return op->emitOpError()
           << "has a loop with step " << span.step << " that"
           << formatRuns(span.least, span.most)
           << " times; it needs a positive step, and to run at least "
           << shortest;
  if (span.isStatic() && span.least > plan::kMaxStaticExtent)
    return op->emitOpError()
           << "has a static loop longer than " << plan::kMaxStaticExtent;
  return success();
}

static LogicalResult verifyIndices(Operation *op, Region &body, size_t count) {
  return verifyTypes(op, "has a body that takes", body.getArgumentTypes(),
                     "its indices are",
                     Types(count, IntegerType::get(op->getContext(), 64)));
}

//===----------------------------------------------------------------------===//
// EachOp
//===----------------------------------------------------------------------===//

Span EachOp::getSpan() {
  return {getLower(), getUpper(), getLeastAttr().getInt(),
          getMostAttr().getInt()};
}

ParseResult EachOp::parse(OpAsmParser &parser, OperationState &result) {
  Builder &builder = parser.getBuilder();
  OpAsmParser::Argument index, slot;
  Span span;
  if (parseSpan(parser, index, span) || parser.parseKeyword("slot") ||
      parser.parseArgument(slot))
    return failure();
  slot.type = index.type;
  result.addOperands({span.lower, span.upper});
  auto &properties = result.getOrAddProperties<Properties>();
  properties.least = builder.getI64IntegerAttr(span.least);
  properties.most = builder.getI64IntegerAttr(span.most);
  if (accept(parser, "vectorize"))
    properties.vectorize = builder.getUnitAttr();
  if (accept(parser, "once"))
    properties.once = builder.getUnitAttr();
  Region &body = *result.addRegion();
  if (parser.parseRegion(body, {index, slot}))
    return failure();
  ensureTerminator(body, builder, result.location);
  return success();
}

void EachOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printSpan(printer, getIndex(), getSpan());
  printer << " slot " << getSlot() << (getVectorize() ? " vectorize" : "")
          << (getOnce() ? " once " : " ");
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false,
                      /*printBlockTerminators=*/false);
}

LogicalResult EachOp::verify() {
  return failure(failed(verifySpan(*this, getSpan(), 1)) ||
                 failed(verifyIndices(*this, getRegion(), 2)));
}

//===----------------------------------------------------------------------===//
// ChainOp
//===----------------------------------------------------------------------===//

std::pair<ChainSpec, ChainSpec> ChainSpec::nest() const {
  size_t numOuter = std::max<size_t>(numLoops(), 1) - 1;
  ChainSpec outer = *this, inner = *this;
  outer.spans.resize(numOuter);
  outer.vectorize = false;
  inner.spans.erase(inner.spans.begin(), inner.spans.begin() + numOuter);
  inner.ascending |= !positions.empty() && inner.spans.size() == 1;
  // An identity does no good outside, and can be used for each inner chain.
  ChainSpec &unstarted = neutral ? outer : inner;
  unstarted.from.clear();
  unstarted.started = {};
  unstarted.neutral = false;
  return {outer, inner};
}

ChainSpec ChainOp::getSpec() {
  ChainSpec spec{.order = getOrder(),
                 .from = Values(getFrom()),
                 .started = getStarted(),
                 .neutral = getNeutral(),
                 .vectorize = getVectorize(),
                 .positions =
                     plan::Ints(getPositions().value_or(ArrayRef<int64_t>())),
                 .ascending = getAscending(),
                 .cold = getCold()};
  for (auto [lower, upper, least, most, step] :
       llvm::zip(getLowers(), getUppers(), getLeast(), getMost(), getSteps()))
    spec.spans.push_back({lower, upper, least, most, step});
  return spec;
}

void ChainOp::build(OpBuilder &builder, OperationState &result, TypeRange types,
                    const ChainSpec &spec) {
  auto column = [&](auto member) {
    return llvm::map_to_vector(spec.spans,
                               [&](const Span &span) { return span.*member; });
  };
  build(builder, result, types, column(&Span::lower), column(&Span::upper),
        spec.from, spec.started, column(&Span::step), column(&Span::least),
        column(&Span::most), spec.order, /*length=*/nullptr, spec.vectorize,
        spec.neutral,
        spec.positions.empty() ? nullptr
                               : builder.getDenseI64ArrayAttr(spec.positions),
        spec.ascending, spec.cold);
}

bool ChainOp::isLeaf() {
  return llvm::all_of(getElement().getOps(),
                      [](Operation &op) { return op.getNumRegions() == 0; });
}

ParseResult ChainOp::parse(OpAsmParser &parser, OperationState &result) {
  ChainSpec spec;
  SmallVector<OpAsmParser::Argument> indices;
  SmallVector<OpAsmParser::UnresolvedOperand> from, started;
  Values condition;
  Types types;
  StringRef order;
  SMLoc at = parser.getCurrentLocation();
  if (parser.parseKeyword(&order) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                     [&] {
                                       return parseSpan(
                                           parser, indices.emplace_back(),
                                           spec.spans.emplace_back());
                                     }) ||
      (accept(parser, "from") &&
       (parser.parseOperandList(from) ||
        (accept(parser, "if") && parser.parseOperand(started.emplace_back())))))
    return failure();
  std::optional<OrderClass> orderClass = symbolizeOrderClass(order);
  if (!orderClass)
    return parser.emitError(at, "expected commutative, associative or fold");
  spec.order = *orderClass;
  spec.neutral = accept(parser, "neutral");
  spec.vectorize = accept(parser, "vectorize");
  if (accept(parser, "positions") && parseInts(parser, spec.positions))
    return failure();
  spec.ascending = accept(parser, "ascending");
  spec.cold = accept(parser, "cold");
  if (parser.parseColonTypeList(types) ||
      (!from.empty() && parser.resolveOperands(from, types, at, spec.from)) ||
      parser.resolveOperands(started, parser.getBuilder().getI1Type(),
                             condition))
    return failure();
  spec.started = condition.empty() ? Value() : condition.front();

  OpBuilder builder(parser.getContext());
  build(builder, result, types, spec);
  auto &regions = result.regions;
  RegionSyntax combine(regions[1].get());
  if (parser.parseRegion(*regions[0], indices) ||
      parser.parseKeyword("combine") || combine.parse(parser) ||
      (accept(parser, "block") &&
       parseBlockForm(parser, result.getOrAddProperties<Properties>().length,
                      *regions[2], *regions[3], *regions[4])))
    return failure();
  return combine.expand(concat(types, types));
}

void ChainOp::print(OpAsmPrinter &printer) {
  ChainSpec spec = getSpec();
  printer << ' ' << stringifyOrderClass(spec.order) << " (";
  llvm::interleaveComma(llvm::zip(getElement().getArguments(), spec.spans),
                        printer, [&](auto loop) {
                          printSpan(printer, std::get<0>(loop),
                                    std::get<1>(loop));
                        });
  printer << ')';
  if (!spec.from.empty())
    printer << " from " << getFrom();
  if (spec.started)
    printer << " if " << spec.started;
  printer << (spec.neutral ? " neutral" : "")
          << (spec.vectorize ? " vectorize" : "");
  if (!spec.positions.empty())
    printer << " positions " << formatInts(spec.positions);
  printer << (spec.ascending ? " ascending" : "") << (spec.cold ? " cold" : "")
          << " : " << getResultTypes() << ' ';
  printer.printRegion(getElement(), /*printEntryBlockArgs=*/false);
  RegionSyntax::print(printer, "combine", getCombine());
  printBlockForm(printer, *this);
}

LogicalResult ChainOp::verify() {
  size_t count = getLowers().size();
  if (!llvm::all_equal({count, getUppers().size(), getSteps().size(),
                        getLeast().size(), getMost().size()}))
    return emitOpError("needs bounds, a step and runs for each loop");
  ChainSpec spec = getSpec();
  if (getResults().empty() || !llvm::all_of(getResultTypes(), [](Type type) {
        return !isa<TensorType>(type) && toDType(getElementTypeOrSelf(type));
      }))
    return emitOpError("needs a state of scalars or vectors");
  if (spec.from.empty() && (spec.started || spec.neutral))
    return emitOpError("needs a state to start from");
  if (spec.vectorize && (spec.order == OrderClass::Fold || !spec.numLoops()))
    return emitOpError("can have lanes only along a main loop that may be "
                       "regrouped");
  for (int64_t field : spec.positions)
    if (field < 0 || field >= getNumResults())
      return emitOpError() << "has no field " << field << " to be a position";
  // Only a chain with a start can do without elements. Unless it is sure to
  // count, that takes the test that a cold loop keeps.
  int64_t shortest = spec.from.empty() || (spec.started && !spec.cold) ? 1 : 0;
  for (const Span &span : spec.spans)
    if (failed(verifySpan(*this, span, shortest)))
      return failure();
  return failure(failed(verifyIndices(*this, getElement(), count)) ||
                 failed(verifyTerminators(*this)));
}

LogicalResult ChainOp::verifyRegions() {
  TypeRange state = getResultTypes();
  return failure(
      (!getFrom().empty() &&
       failed(verifyTypes(*this, "starts from", getFrom().getTypes(),
                          "the state is", state))) ||
      failed(verifyTypes(*this, "has elements of",
                         yielded(getElement()).getTypes(), "the state is",
                         state)) ||
      failed(verifyCombine(*this, "combine", getCombine(), state)) ||
      failed(verifyBlockForm(*this, getLength(), getCombine(), getAnchor(),
                             getTerms(), getClose(), state)));
}

//===----------------------------------------------------------------------===//
// The others
//===----------------------------------------------------------------------===//

static bool fitsGrid(LaunchOp op, const plan::Plan &plan, size_t numInMemory) {
  plan::Route route = plan.grid->route;
  bool isOverDims =
      route == plan::Route::Teams || route == plan::Route::Shortlist;
  size_t numSteps = op.getSteps() ? op.getStepsAttr().size() : 0;
  return isOverDims != plan.binLoops.has_value() &&
         (route != plan::Route::Shortlist || op.getBest() > 0U) &&
         numSteps ==
             (route == plan::Route::Partition ? plan::kNumSortSteps : 0) &&
         plan.merged == op.getMerge().has_value() &&
         plan.grid->alignments.size() == numInMemory;
}

LogicalResult LaunchOp::verify() {
  plan::Plan plan = getPlan().getValue();
  size_t numOperands = getNumOperands() - getSizes().size() + getNumResults() +
                       plan::numVirtualOperands(plan.binLoops.has_value());
  if (plan.binLoops.value_or(0) != getSizes().size() ||
      getSizes().size() > plan.loops.size() ||
      !llvm::all_equal({plan.binLoops.has_value(), getClear().has_value(),
                        getFinish().has_value()}))
    return emitOpError("needs a loop for each size, and clear and finish "
                       "kernels, if and only if it has bins");
  for (const plan::Loop &loop : plan.loops)
    if (loop.strides.size() != numOperands || loop.least < 1)
      return emitOpError()
             << "needs each loop to run, and to have " << numOperands
             << " strides: for the operands, the results and the position";
  if (plan.laneLoop >= plan.loops.size())
    return emitOpError("has lanes in a loop that it does not have");
  if (plan.stripRows < 0 || (plan.stripRows > 0 && !plan.innermostKeptLoop()))
    return emitOpError("needs a kept loop and some rows for its strip");
  if (llvm::any_of(getDims(),
                   [](int64_t dim) { return dim < 0 || dim >= kMaxRank; }))
    return emitOpError() << "needs dims from 0 to " << kMaxRank - 1;
  if (getStateBytesAttr().getInt() < 1 || getInputs().empty())
    return emitOpError("needs an input and a state");
  if (getMain().has_value() == (plan.emptiness == plan::Emptiness::Always))
    return emitOpError("needs a main kernel, unless its plan is empty");
  if (plan.grid && !fitsGrid(*this, plan,
                             numOperands - plan::numVirtualOperands(
                                               plan.binLoops.has_value())))
    return emitOpError("has a grid that does not fit its reducer and kernels");
  return success();
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  SmallVector names{getMainAttr(), getMergeAttr(), getEmptyAttr(),
                    getClearAttr(), getFinishAttr()};
  if (ArrayAttr steps = getStepsAttr())
    llvm::append_range(names, steps.getAsRange<FlatSymbolRefAttr>());
  for (FlatSymbolRefAttr name : names) {
    if (!name)
      continue;
    auto kernel =
        symbols.lookupNearestSymbolFrom<FunctionOpInterface>(*this, name);
    if (!kernel || kernel.isExternal())
      return emitOpError() << "has no kernel named " << name;
    Type pointer = PointerType::get(getContext());
    Type task = IntegerType::get(getContext(), 64);
    if (failed(verifyTypes(*this, "has a kernel that takes",
                           kernel.getArgumentTypes(), "kernels take",
                           {pointer, pointer, task, task})))
      return failure();
  }
  return success();
}

LogicalResult JoinOp::verifyRegions() {
  auto scalars = llvm::map_to_vector(
      getResultTypes(), [](Type type) { return getElementTypeOrSelf(type); });
  return failure(
      failed(verifyTerminators(*this)) ||
      failed(verifyCombine(*this, "combine", getCombine(), scalars)));
}

LogicalResult AtomicOp::verify() {
  if (isa<FloatType>(getType()) && getKind() != AtomicKind::Add)
    return emitOpError("can only add floats");
  size_t count = getKind() == AtomicKind::Load     ? 0
                 : getKind() == AtomicKind::SwapIf ? 2
                                                   : 1;
  return verifyTypes(*this, "has operands of", getValues().getTypes(),
                     "its kind takes", Types(count, getType()));
}

LogicalResult ForLanesOp::verify() {
  Types lanes, spread;
  for (Type type : getValues().getTypes()) {
    lanes.push_back(getElementTypeOrSelf(type));
    spread.push_back(typeLike(getCondition().getType(), lanes.back()));
  }
  return failure(
      failed(verifyTypes(*this, "has operands of", getValues().getTypes(),
                         "the condition's lanes need", spread)) ||
      failed(verifyTypes(*this, "has a body that takes",
                         getRegion().getArgumentTypes(), "a lane holds",
                         lanes)));
}

static LogicalResult verifyAligned(Operation *op,
                                   std::optional<uint64_t> bytes) {
  if (bytes &&
      (!llvm::isPowerOf2_64(*bytes) || *bytes > plan::kWidestLoadBytes))
    return op->emitOpError("is aligned to 1, 2, 4, 8 or 16 bytes");
  return success();
}

LogicalResult StoreOp::verify() { return verifyAligned(*this, getAligned()); }

LogicalResult LoadOp::verify() {
  if (getPacked() &&
      (getSwapped() || !getElementTypeOrSelf(getType()).isInteger(8)))
    return emitOpError("can unpack bits only into i8, and not swapped");
  return verifyAligned(*this, getAligned());
}

void ParamOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getResult(), getLabel());
}

LogicalResult OffsetOp::verify() {
  ArrayRef<int64_t> lanes = getLanes().value_or(ArrayRef<int64_t>());
  if (getIndices().size() != getStrides().size() ||
      lanes.size() != getLaneStrides().size())
    return emitOpError("needs one stride for each index and each lane extent");
  auto vector = dyn_cast<VectorType>(getType());
  if (lanes.empty()
          ? !isa<IntegerType>(getType())
          : !vector || vector.getRank() > 2 || *llvm::min_element(lanes) < 1 ||
                vector.getNumElements() != llvm::product_of(lanes))
    return emitOpError() << "has lanes " << formatInts(lanes)
                         << ", which do not make a " << getType();
  return success();
}

} // namespace reduc::ir
