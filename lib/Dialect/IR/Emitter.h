// The vocabulary that reduc builds IR in.

#pragma once

#include "reduc/Dialect/Reduc.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace reduc::ir {

/// Emits IR for a list of values, and returns those that it computes.
using Body = llvm::function_ref<Values(mlir::ValueRange)>;
/// The same for two lists, such as a left and a right state.
using Combiner = llvm::function_ref<Values(mlir::ValueRange, mlir::ValueRange)>;

/// A builder whose helpers work alike on scalars and vectors.
class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using ValueRange = mlir::ValueRange;
  using Type = mlir::Type;
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// Inserts before `op`.
  explicit Emitter(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  template <typename Op, typename... Args>
  Op make(Args &&...args) {
    return Op::create(*this, std::forward<Args>(args)...);
  }
  /// An op of one result, by name.
  Value makeNamed(mlir::OperationName name, ValueRange operands, Type type);

  // Constants, splat if `type` is a vector.
  Value constant(Type type, mlir::TypedAttr value);
  Value integer(Type type, int64_t value);
  Value real(Type type, double value);
  Value zero(Type type);
  Value index(int64_t value) { return integer(getI64Type(), value); }
  Value boolean(bool value) { return integer(getI1Type(), value); }

  // Integer arithmetic, folded where it can be.
  Value add(Value a, Value b) {
    return createOrFold<mlir::arith::AddIOp>(a, b);
  }
  Value sub(Value a, Value b) {
    return createOrFold<mlir::arith::SubIOp>(a, b);
  }
  Value mul(Value a, Value b) {
    return createOrFold<mlir::arith::MulIOp>(a, b);
  }
  Value div(Value a, Value b) {
    return createOrFold<mlir::arith::DivUIOp>(a, b);
  }
  Value rem(Value a, Value b) {
    return createOrFold<mlir::arith::RemUIOp>(a, b);
  }
  Value add(Value a, int64_t b) { return add(a, integer(a.getType(), b)); }
  Value mul(Value a, int64_t b) { return mul(a, integer(a.getType(), b)); }

  Value min(Value a, Value b) {
    return createOrFold<mlir::arith::MinSIOp>(a, b);
  }
  Value isLess(Value a, Value b) {
    return compare(mlir::arith::CmpIPredicate::slt, a, b);
  }
  Value isEqual(Value a, Value b) {
    return compare(mlir::arith::CmpIPredicate::eq, a, b);
  }

  Value compare(mlir::arith::CmpIPredicate predicate, Value a, Value b);
  Value compare(mlir::arith::CmpFPredicate predicate, Value a, Value b);
  /// Logic on conditions, of which a null one is left out.
  Value both(Value a, Value b);
  Value either(Value a, Value b);
  Value isZero(Value value);
  Value isNonzero(Value value);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Values select(Value condition, ValueRange ifTrue, ValueRange ifFalse);

  /// Applies a cast op that keeps the lanes, unless the type is already right.
  template <typename CastOp>
  Value convert(Value value, Type element) {
    Type type = typeLike(value.getType(), element);
    return type == value.getType() ? value : make<CastOp>(type, value);
  }

  /// Truncates or sign-extends a scalar integer.
  Value resize(Value value, Type type);
  /// A scalar as the low bits of an integer, and back.
  Value toBits(Value value, Type word);
  Value fromBits(Value word, Type type);

  // Control flow.
  Values loop(const Span &span, ValueRange carried,
              llvm::function_ref<Values(Value index, ValueRange carried)> body);
  void repeat(const Span &span, llvm::function_ref<void(Value index)> body);
  Values branch(Value condition, llvm::function_ref<Values()> ifTrue,
                llvm::function_ref<Values()> ifFalse);
  void when(Value condition, llvm::function_ref<void()> body);
  /// `test` gives whether to go on, and then values: for `step` if so, and else
  /// as the results. `step` gives what `test` takes next.
  Values loopWhile(ValueRange carried, Body test, Body step);
  void forLanes(Value condition, ValueRange values,
                llvm::function_ref<void(ValueRange lane)> body);
  EachOp each(const Span &span, bool vectorize,
              llvm::function_ref<void(Value index, Value slot)> body);
  ChainOp chainOp(const ChainSpec &spec, Body element, Combiner combine);
  /// A chain of one element with no start is just that element.
  Values chain(const ChainSpec &spec, Body element, Combiner combine);

  /// Gives `region` a block that takes `arguments` and yields what `body` does.
  void fill(mlir::Region &region, mlir::TypeRange arguments, Body body);
  /// The same for a region that takes two lists.
  void fill(mlir::Region &region, mlir::TypeRange first, mlir::TypeRange second,
            Combiner body);

  // Memory. Booleans are bytes there.
  Value offset(ValueRange indices, ValueRange strides);
  Value load(Type type, Value base, Value offset,
             Encoding encoding = Encoding::Native, int64_t prefetch = 0,
             int64_t alignment = 0);
  void store(Value value, Value base, Value offset,
             Encoding encoding = Encoding::Native, int64_t prefetch = 0,
             int64_t alignment = 0);

  Value atomic(AtomicKind kind, Type type, Value base, Value offset,
               ValueRange values = {});

  /// The function that is being inserted into.
  mlir::func::FuncOp function();

  /// Copies `op`. An elementwise op gets the lanes of its widest operand.
  void copy(mlir::Operation &op);
  /// Copies the ops of `region`, applied to `arguments`. `replace` may return
  /// a value to stand for an op instead.
  Values apply(mlir::Region &region, ValueRange arguments,
               llvm::function_ref<Value(mlir::Operation &)> replace = nullptr);
  Values apply(mlir::Region &region, ValueRange first, ValueRange second,
               llvm::function_ref<Value(mlir::Operation &)> replace = nullptr);

  /// What the values of copied ops have become.
  Value mapped(Value value) const { return mapping.lookupOrDefault(value); }
  Values mapped(ValueRange values) const;
  mlir::IRMapping mapping;
};

/// Flips the magnitude of negative floats, so that their bits are ordered as
/// signed integers are. It is its own inverse.
mlir::Value flipNegatives(Emitter &b, mlir::Value bits);

Values concat(mlir::ValueRange first, mlir::ValueRange second);

} // namespace reduc::ir
