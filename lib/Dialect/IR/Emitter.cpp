#include "Dialect/IR/Emitter.h"

#include "Dialect/IR/Regions.h"
#include "Dialect/IR/Vectors.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {

Values concat(ValueRange first, ValueRange second) {
  Values values(first);
  llvm::append_range(values, second);
  return values;
}

Value flipNegatives(Emitter &b, Value bits) {
  Type type = bits.getType();
  Value signs =
      b.make<arith::ShRSIOp>(bits, b.integer(type, 8 * byteSize(type) - 1));
  return b.make<arith::XOrIOp>(
      bits, b.make<arith::ShRUIOp>(signs, b.integer(type, 1)));
}

Value Emitter::makeNamed(OperationName name, ValueRange operands, Type type) {
  return OpBuilder::create(getLoc(), name.getIdentifier(), operands, type)
      ->getResult(0);
}

Value Emitter::constant(Type type, TypedAttr value) {
  if (auto vector = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vector, Attribute(value));
  return make<arith::ConstantOp>(value);
}

Value Emitter::integer(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  APInt bits = APInt(64, value).sextOrTrunc(element.getIntOrFloatBitWidth());
  return constant(type, getIntegerAttr(element, bits));
}

Value Emitter::real(Type type, double value) {
  return constant(type, getFloatAttr(getElementTypeOrSelf(type), value));
}

Value Emitter::zero(Type type) {
  return make<arith::ConstantOp>(getZeroAttr(type));
}

Value Emitter::compare(arith::CmpIPredicate predicate, Value a, Value b) {
  return make<arith::CmpIOp>(predicate, a, b);
}

Value Emitter::compare(arith::CmpFPredicate predicate, Value a, Value b) {
  return make<arith::CmpFOp>(predicate, a, b);
}

Value Emitter::both(Value a, Value b) {
  return a && b ? createOrFold<arith::AndIOp>(a, b) : a ? a : b;
}

Value Emitter::either(Value a, Value b) {
  return a && b ? createOrFold<arith::OrIOp>(a, b) : a ? a : b;
}

Value Emitter::isZero(Value value) {
  return compare(arith::CmpIPredicate::eq, value, zero(value.getType()));
}

Value Emitter::isNonzero(Value value) {
  return compare(arith::CmpIPredicate::ne, value, zero(value.getType()));
}

Value Emitter::select(Value condition, Value ifTrue, Value ifFalse) {
  return make<arith::SelectOp>(condition, ifTrue, ifFalse);
}

Values Emitter::select(Value condition, ValueRange ifTrue, ValueRange ifFalse) {
  Values selected;
  for (auto [a, b] : llvm::zip_equal(ifTrue, ifFalse))
    selected.push_back(select(condition, a, b));
  return selected;
}

Values Emitter::loop(const Span &span, ValueRange carried,
                     function_ref<Values(Value, ValueRange)> body) {
  // The body is filled in afterwards, so that it can find its function.
  auto op = make<scf::ForOp>(span.lower, span.upper, index(span.step), carried,
                             [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  make<scf::YieldOp>(body(op.getInductionVar(), op.getRegionIterArgs()));
  return op.getResults();
}

void Emitter::repeat(const Span &span, function_ref<void(Value)> body) {
  loop(span, {}, [&](Value index, ValueRange) {
    body(index);
    return Values();
  });
}

Values Emitter::branch(Value condition, function_ref<Values()> ifTrue,
                       function_ref<Values()> ifFalse) {
  // The bodies are built in place, so that they can find their function, and
  // only then are the types of the results known.
  auto draft = make<scf::IfOp>(TypeRange(), condition);
  Values results;
  for (auto [region, body] :
       llvm::zip(draft->getRegions(), std::array{ifTrue, ifFalse})) {
    InsertionGuard guard(*this);
    createBlock(&region);
    results = body();
    make<scf::YieldOp>(results);
  }
  auto op = make<scf::IfOp>(ValueRange(results).getTypes(), condition);
  for (auto [to, from] : llvm::zip(op->getRegions(), draft->getRegions()))
    to.takeBody(from);
  draft.erase();
  return op.getResults();
}

void Emitter::when(Value condition, function_ref<void()> body) {
  auto op = make<scf::IfOp>(condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.thenBlock());
  body();
}

Values Emitter::loopWhile(ValueRange carried, Body test, Body step) {
  InsertionGuard guard(*this);
  Block *outer = getInsertionBlock();
  Block::iterator at = getInsertionPoint();
  auto enter = [&](Region &region, TypeRange types) {
    return createBlock(&region, {}, types,
                       SmallVector<Location>(types.size(), getLoc()))
        ->getArguments();
  };
  // The types of the results are known only once the test is built.
  auto draft = make<scf::WhileOp>(TypeRange(), carried);
  Values tested = test(enter(draft.getBefore(), carried.getTypes()));
  ValueRange passed = ValueRange(tested).drop_front();
  make<scf::ConditionOp>(tested.front(), passed);

  setInsertionPoint(outer, at);
  auto op = make<scf::WhileOp>(passed.getTypes(), carried);
  op.getBefore().takeBody(draft.getBefore());
  draft.erase();
  make<scf::YieldOp>(step(enter(op.getAfter(), op.getResultTypes())));
  return op.getResults();
}

void Emitter::forLanes(Value condition, ValueRange values,
                       function_ref<void(ValueRange)> body) {
  fill(make<ForLanesOp>(condition, values).getRegion(), values.getTypes(),
       [&](ValueRange lane) {
         body(lane);
         return Values();
       });
}

EachOp Emitter::each(const Span &span, bool vectorize,
                     function_ref<void(Value, Value)> body) {
  auto op =
      make<EachOp>(span.lower, span.upper, span.least, span.most, vectorize);
  fill(op.getRegion(), Types(2, getI64Type()), [&](ValueRange arguments) {
    body(arguments[0], arguments[1]);
    return Values();
  });
  return op;
}

ChainOp Emitter::chainOp(const ChainSpec &spec, Body element,
                         Combiner combine) {
  // The state's types are those of an element, which must be built in place.
  auto draft = make<ChainOp>(TypeRange(), spec);
  fill(draft.getElement(), Types(spec.spans.size(), getI64Type()), element);
  Types state(yielded(draft.getElement()).getTypes());
  auto op = make<ChainOp>(state, spec);
  op.getElement().takeBody(draft.getElement());
  draft.erase();
  fill(op.getCombine(), state, state, combine);
  return op;
}

Values Emitter::chain(const ChainSpec &spec, Body element, Combiner combine) {
  if (spec.spans.empty() && spec.from.empty())
    return element({});
  return chainOp(spec, element, combine).getResults();
}

void Emitter::fill(Region &region, TypeRange arguments, Body body) {
  InsertionGuard guard(*this);
  Block *block = createBlock(&region, {}, arguments,
                             SmallVector<Location>(arguments.size(), getLoc()));
  make<YieldOp>(body(block->getArguments()));
}

void Emitter::fill(Region &region, TypeRange first, TypeRange second,
                   Combiner body) {
  fill(region, concat(first, second), [&](ValueRange arguments) {
    return body(arguments.take_front(first.size()),
                arguments.drop_front(first.size()));
  });
}

Value Emitter::offset(ValueRange indices, ValueRange strides) {
  return make<OffsetOp>(getI64Type(), indices, strides, nullptr, ValueRange());
}

static IntegerAttr unlessZero(Builder &b, int64_t value) {
  return value != 0 ? b.getI64IntegerAttr(value) : nullptr;
}

Value Emitter::load(Type type, Value base, Value offset, Encoding encoding,
                    int64_t prefetch, int64_t alignment) {
  bool isBool = type.isInteger(1);
  Value value =
      make<LoadOp>(isBool ? getI8Type() : type, base, offset,
                   encoding == Encoding::Swapped, encoding == Encoding::Packed,
                   unlessZero(*this, alignment), unlessZero(*this, prefetch));
  return isBool ? isNonzero(value) : value;
}

void Emitter::store(Value value, Value base, Value offset, Encoding encoding,
                    int64_t prefetch, int64_t alignment) {
  if (getElementTypeOrSelf(value).isInteger(1))
    value = convert<arith::ExtUIOp>(value, getI8Type());
  make<StoreOp>(value, base, offset, encoding == Encoding::Swapped,
                unlessZero(*this, alignment), unlessZero(*this, prefetch));
}

Value Emitter::atomic(AtomicKind kind, Type type, Value base, Value offset,
                      ValueRange values) {
  return make<AtomicOp>(type, kind, base, offset, values);
}

Value Emitter::resize(Value value, Type type) {
  return value.getType().getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth()
             ? convert<arith::TruncIOp>(value, type)
             : convert<arith::ExtSIOp>(value, type);
}

Value Emitter::toBits(Value value, Type word) {
  Type own = getIntegerType(value.getType().getIntOrFloatBitWidth());
  return convert<arith::ExtUIOp>(convert<arith::BitcastOp>(value, own), word);
}

Value Emitter::fromBits(Value word, Type type) {
  Type own = getIntegerType(type.getIntOrFloatBitWidth());
  return convert<arith::BitcastOp>(convert<arith::TruncIOp>(word, own), type);
}

func::FuncOp Emitter::function() {
  return getBlock()->getParent()->getParentOfType<func::FuncOp>();
}

Values Emitter::mapped(ValueRange values) const {
  return llvm::map_to_vector(values,
                             [&](Value value) { return mapped(value); });
}

void Emitter::copy(Operation &op) {
  // `clone` would drop the arguments that an earlier copy left mapped.
  if (op.getNumRegions() > 0)
    op.walk([&](Block *block) {
      for (Value argument : block->getArguments())
        mapping.erase(argument);
    });
  if (!op.hasTrait<OpTrait::Elementwise>() &&
      !isa<ForLanesOp, LoadOp, StoreOp, VacantIfOp>(op)) {
    clone(op, mapping);
    return;
  }
  Values operands = mapped(op.getOperands());
  Type widest = std::ranges::max(operands, {}, [](Value operand) {
                  return numLanes(operand.getType());
                }).getType();
  for (Value &operand : operands)
    if (!isa<PointerType>(operand.getType()))
      operand = spread(*this, operand, widest);

  Operation *copied = clone(op, mapping);
  copied->setOperands(operands);
  for (Value result : copied->getResults()) {
    // A select follows its operands, so that a field can be made narrower.
    Type source =
        isa<arith::SelectOp>(op) ? operands[1].getType() : result.getType();
    result.setType(typeLike(widest, getElementTypeOrSelf(source)));
  }
}

Values Emitter::apply(Region &region, ValueRange arguments,
                      function_ref<Value(Operation &)> replace) {
  mapping.map(region.getArguments(), arguments);
  for (Operation &op : region.front().without_terminator()) {
    if (Value replacement = replace ? replace(op) : Value())
      mapping.map(op.getResult(0), replacement);
    else
      copy(op);
  }
  return mapped(yielded(region));
}

Values Emitter::apply(Region &region, ValueRange first, ValueRange second,
                      function_ref<Value(Operation &)> replace) {
  return apply(region, concat(first, second), replace);
}

} // namespace reduc::ir
