#include "Frontend/Library.h"

#include "Support/Format.h"

#include "mlir/IR/BuiltinOps.h"

namespace reduc::frontend {
namespace {

using enum DType;

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// float16 and bfloat16 are reduced in float32.
DType working(DType dtype) {
  return isFloat(dtype) && sizeOf(dtype) == 2 ? Float32 : dtype;
}

DType floatResult(const Call &call) {
  return isFloat(call.element) || call.explicitType ? call.element : Float64;
}

template <typename Op>
Scalar emitIndex(const Scalar &beside) {
  ir::Emitter &b = *beside.emitter();
  return {b, b.make<Op>(), {Int64}};
}

Definition byLoneOp(Operator op, DType result,
                    std::optional<Number> empty = std::nullopt) {
  return {.state = {working(result)},
          .result = result,
          .combine =
              [op](const State &left, const State &right) {
                return State{apply(op, {left[0], right[0]})};
              },
          .empty = empty};
}

/// Sums and products of small integers are 64 bits wide.
DType widened(const Call &call) {
  auto widen = [&](DType dtype) {
    if (isFloat(dtype) || call.explicitType)
      return dtype;
    return kindOf(dtype) == DTypeKind::Unsigned ? UInt64 : Int64;
  };
  // A bare init need only fit the wide type, and a typed one picks the sign.
  return call.init && call.init->weak && !call.init->computed
             ? call.withInit(widen(call.element))
             : widen(call.withInit(call.element));
}

Definition countNonzero(const Call &call) {
  Definition count = byLoneOp(Operator::Add, call.withInit(Int64), int64_t{0});
  count.map = [](const Scalar &x) { return State{cast(x, Bool)}; };
  return count;
}

Definition mean(const Call &call) {
  // int64 cannot overflow on the narrow integers, and is exact.
  DType total = isFloat(call.element)       ? working(call.element)
                : sizeOf(call.element) <= 2 ? Int64
                                            : Float64;
  Definition mean = byLoneOp(Operator::Add, total, kNaN);
  mean.result = floatResult(call);
  mean.finish = [](const State &sum) {
    return cast(sum[0], Float64) / emitIndex<ir::CountOp>(sum[0]);
  };
  return mean;
}

/// Chan's formula, in float64. The mean is held as an offset from one of the
/// elements, so that a large common part costs no precision.
Definition variance(const Call &call, bool root) {
  enum : uint8_t { Shift, Mean, Squares, Count };
  auto combine = [](const State &left, const State &right) {
    Scalar count = left[Count] + right[Count];
    Scalar share = right[Count] / count;
    Scalar delta = (cast(right[Shift], Float64) - left[Shift]) +
                   (right[Mean] - left[Mean]);
    Scalar moved = delta * share;
    Scalar between = delta * left[Count] * moved;
    return State{left[Shift], left[Mean] + moved,
                 left[Squares] + right[Squares] + between, count};
  };
  auto finish = [ddof = call.ddof, root](const State &state) {
    Scalar divisor = state[Count] - ddof;
    Scalar var = ifelse(Scalar(0) < divisor, state[Squares] / divisor, kNaN);
    return root ? apply(Operator::Sqrt, {var}) : var;
  };
  // A block sums deviations from its first element, with no division. Were that
  // an outlier, the error would grow with the block's length.
  Definition::Block block{
      .length = sizeOf(floatResult(call)) == 8 ? 512 : 4096,
      .sums = {Float64, Float64},
      .terms =
          [](const Scalar &anchor, const State &element) {
            Scalar deviation = cast(element[Shift], Float64) - anchor;
            return State{deviation, deviation * deviation};
          },
      .close =
          [](const Scalar &anchor, const State &sums, const Scalar &count) {
            Scalar mean = sums[0] / count;
            Scalar squares = sums[1] - sums[0] * mean;
            return State{anchor, mean, ifelse(squares < 0, 0, squares), count};
          }};
  return {.state = {working(call.element), Float64, Float64, Float64},
          .result = floatResult(call),
          .combine = combine,
          .map =
              [](const Scalar &element) {
                // The product is NaN for an element that is not finite.
                return State{element, 0,
                             apply(Operator::Abs, {cast(element, Float64)}) * 0,
                             1};
              },
          .finish = finish,
          .empty = kNaN,
          .order = Order::Commutative,
          .block = block};
}

/// The position of the best element: NaN beats every number, and ties go to the
/// earliest. Comparing positions is what makes this commutative.
Definition positionOfBest(const Call &call, bool largest) {
  enum : uint8_t { Key, Position };
  bool seesNaN = isFloat(call.element) && !call.skipsNan;
  auto beats = [=](const Scalar &a, const Scalar &b) {
    if (seesNaN)
      return ~(largest ? a <= b : b <= a) & isNumber(b);
    return largest ? b < a : a < b;
  };
  return {
      .state = {call.element == Bool ? UInt8 : working(call.element), Int64},
      .result = Int64,
      .combine =
          [=](const State &left, const State &right) {
            Scalar wins = beats(right[Key], left[Key]);
            Scalar ties = ~beats(left[Key], right[Key]);
            Scalar earlier = right[Position] < left[Position];
            Scalar takeRight = wins | (ties & earlier);
            return State{ifelse(takeRight, right[Key], left[Key]),
                         ifelse(takeRight, right[Position], left[Position])};
          },
      .map =
          [](const Scalar &x) {
            return State{x, emitIndex<ir::PositionOp>(x)};
          },
      .finish = [](const State &best) { return best[Position]; },
      .order = Order::Commutative};
}

} // namespace

Definition define(Reduction::Kind kind, const Call &call) {
  using enum Reduction::Kind;
  switch (kind) {
  case CountNonzero:
    return countNonzero(call);
  case Any:
    return byLoneOp(Operator::Or, Bool, false);
  case All:
    return byLoneOp(Operator::And, Bool, true);
  case Sum:
    return byLoneOp(Operator::Add, widened(call), int64_t{0});
  case Prod:
    return byLoneOp(Operator::Multiply, widened(call), int64_t{1});
  case Min:
    return byLoneOp(Operator::Minimum, call.withInit(call.element));
  case Max:
    return byLoneOp(Operator::Maximum, call.withInit(call.element));
  case Mean:
    return mean(call);
  case Var:
  case Std:
    return variance(call, /*root=*/kind == Std);
  case Argmin:
  case Argmax:
    return positionOfBest(call, /*largest=*/kind == Argmax);
  }
  llvm_unreachable("every kind is defined above");
}

Definition
defineUserOp(const std::function<Scalar(const Scalar &, const Scalar &)> &op,
             const Call &call, mlir::MLIRContext *context) {
  // Types are found by emitting the op into a module that is thrown away.
  ir::Emitter b(mlir::UnknownLoc::get(context), context);
  mlir::OwningOpRef scratch = mlir::ModuleOp::create(b.getLoc());
  b.setInsertionPointToStart(scratch->getBody());
  DType state = call.withInit(call.element);
  for (;;) {
    Scalar side = cast(b, 0, state);
    ValueType returned = op(side, side).type();
    DType wider = promote(returned, {state}).dtype;
    if (wider != state) {
      state = wider;
      continue;
    }
    if (!returned.weak && returned.dtype != state)
      throw makeError(Error::Kind::Type,
                      "op takes two {} values to {}, so there is no type for "
                      "its state; cast its result, or the elements",
                      state, returned.dtype);
    return {.state = {state},
            .result = state,
            .combine = [op](const State &left, const State &right) {
              return State{op(left[0], right[0])};
            }};
  }
}

} // namespace reduc::frontend
