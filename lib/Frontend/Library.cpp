#include "Frontend/Library.h"

#include "Support/Format.h"
#include "Support/Promotion.h"

#include "mlir/IR/BuiltinOps.h"

namespace reduc::frontend {
namespace {

using enum DType;

std::function<State()> always(Number number) {
  return [=] { return State{Scalar(number)}; };
}

bool isWeighted(const Call &call) { return call.elements.size() > 1; }

DType floatResult(const Call &call) {
  if (call.hasExplicitType())
    return call.element();
  DType both = reduc::promote(call.element(), call.elements.back());
  return isFloat(both) ? both : Float64;
}

/// Sums and products of small integers are 64 bits wide.
DType widened(const Call &call) {
  auto widen = [&](DType dtype) {
    if (isFloat(dtype) || call.hasExplicitType())
      return dtype;
    return kindOf(dtype) == DTypeKind::Unsigned ? UInt64 : Int64;
  };
  // A bare init need only fit the wide type, and a typed one picks the sign.
  return call.init && call.init->weak && !call.init->computed
             ? call.withInit(widen(call.element()))
             : widen(call.withInit(call.element()));
}

Definition count(const Call &call, bool onlyNonzero) {
  Definition count = byLoneOp(Operator::Add, call.withInit(Int64), int64_t{0});
  count.map = [=](const State &x) {
    return State{onlyNonzero ? cast(x[0], Bool) : 1};
  };
  return count;
}

Definition mean(const Call &call) {
  // int64 cannot overflow on the narrow integers, and is exact.
  DType total = isFloat(call.element())       ? working(call.element())
                : sizeOf(call.element()) <= 2 ? Int64
                                              : Float64;
  Definition mean = byLoneOp(Operator::Add, total, kNaN);
  mean.results = {floatResult(call)};
  mean.finish = [](const State &sum) {
    return State{cast(sum[0], Float64) /
                 emitIndex<ir::CountOp>(*sum[0].emitter())};
  };
  return mean;
}

Definition weightedMean(const Call &call) {
  DType result = floatResult(call);
  DType total = isFloat(result) ? working(result) : Float64;
  return {.state = {total, total},
          .results = {result},
          .combine =
              [](const State &left, const State &right) {
                return State{left[0] + right[0], left[1] + right[1]};
              },
          .map =
              [=](const State &x) {
                return State{cast(x[0], total) * cast(x[1], total), x[1]};
              },
          .finish =
              [](const State &sums) {
                return State{cast(sums[0], Float64) / cast(sums[1], Float64)};
              },
          .empty = always(kNaN)};
}

/// Chan's formula, in float64. The mean is held as an offset from one of the
/// elements, so that a large common part costs no precision. With weights that
/// element is a heavy one, since a light one may be far from the mean.
Definition variance(const Call &call, bool root) {
  enum : uint8_t { Shift, Count, Mean, Squares };
  bool weighted = isWeighted(call);
  auto heavier = [=](const State &a, const State &b, bool wanted = true) {
    State picked = wanted ? a : b;
    for (auto [field, other] : llvm::zip(picked, wanted ? b : a))
      field = weighted ? ifelse(a[Count] < b[Count], other, field) : field;
    return picked;
  };
  auto share = [=](const Scalar &part, const Scalar &count) {
    return weighted ? ifelse(isEqual(count, 0), 0, part / count) : part / count;
  };
  auto combine = [=](const State &a, const State &b) {
    State heavy = heavier(a, b), light = heavier(a, b, false);
    Scalar count = heavy[Count] + light[Count];
    Scalar delta = (cast(light[Shift], Float64) - heavy[Shift]) +
                   (light[Mean] - heavy[Mean]);
    Scalar moved = delta * share(light[Count], count);
    Scalar between = delta * heavy[Count] * moved;
    return State{heavy[Shift], count, heavy[Mean] + moved,
                 heavy[Squares] + light[Squares] + between};
  };
  auto map = [=](const State &x) {
    // The product is NaN for an element that is not finite.
    return State{x[0], weighted ? x[1] : 1, 0,
                 apply(Operator::Abs, {cast(x[0], Float64)}) * 0};
  };
  auto finish = [ddof = call.ddof, root](const State &state) {
    Scalar divisor = state[Count] - ddof;
    Scalar var = ifelse(Scalar(0) < divisor, state[Squares] / divisor, kNaN);
    return State{root ? apply(Operator::Sqrt, {var}) : var};
  };
  // A block sums deviations from one of its elements, with no division. Were
  // that an outlier, the error would grow with the block's length.
  Definition::Block block{
      .length = sizeOf(floatResult(call)) == 8 ? 512 : 4096,
      .anchored = weighted ? 2U : 1U,
      .anchor = heavier,
      .sums = DTypes(weighted ? 3 : 2, Float64),
      .terms =
          [=](const State &anchor, const State &x) {
            Scalar deviation = cast(x[Shift], Float64) - anchor[Shift];
            if (!weighted)
              return State{deviation, deviation * deviation};
            Scalar moment = x[Count] * deviation;
            return State{moment, moment * deviation, x[Count]};
          },
      .close =
          [=](const State &anchor, const State &sums, const Scalar &visited) {
            Scalar count = weighted ? sums[2] : visited;
            Scalar mean = share(sums[0], count);
            Scalar squares = sums[1] - sums[0] * mean;
            return State{anchor[Shift], count, mean,
                         ifelse(squares < 0, 0, squares)};
          }};
  return {.state = {working(call.element()), Float64, Float64, Float64},
          .results = {floatResult(call)},
          .combine = combine,
          .map = map,
          .finish = finish,
          .empty = always(kNaN),
          .order = Order::Commutative,
          .block = block};
}

/// The state is the largest element, and the sum of exp(x - largest).
Definition logSumExp(const Call &call) {
  enum : uint8_t { Largest, Sum };
  DType real = isFloat(call.element()) ? working(call.element()) : Float64;
  // A NaN that this loses is in the sum anyway.
  auto largest = [](const State &left, const State &right) {
    return State{
        ifelse(left[Largest] < right[Largest], right[Largest], left[Largest])};
  };
  auto combine = [](const State &left, const State &right) {
    Scalar rises = left[Largest] < right[Largest];
    Scalar high = ifelse(rises, right[Largest], left[Largest]);
    Scalar low = ifelse(rises, left[Largest], right[Largest]);
    // Equal infinities would differ by NaN.
    Scalar gap = ifelse(isEqual(low, high), 0, cast(low, Float64) - high);
    return State{high, ifelse(rises, right[Sum], left[Sum]) +
                           ifelse(rises, left[Sum], right[Sum]) *
                               apply(Operator::Exp, {gap})};
  };
  // Beside an infinity, the sum matters only if it is NaN.
  auto terms = [](const State &anchor, const State &x) {
    Scalar shift = ifelse(apply(Operator::IsFinite, {anchor[Largest]}),
                          anchor[Largest], 0);
    return State{apply(Operator::Exp, {x[Largest] - shift})};
  };
  return {
      .state = {real, Float64},
      .results = {floatResult(call)},
      .combine = combine,
      .map = [](const State &x) { return State{x[0], 1}; },
      .finish =
          [](const State &state) {
            return State{state[Largest] + apply(Operator::Log, {state[Sum]})};
          },
      .empty = always(-kInfinity),
      .order = Order::Commutative,
      .block =
          Definition::Block{
              // The next block has then been prefetched by the time its turn
              // comes.
              .length = 1024,
              .anchored = 1,
              .anchor = largest,
              .sums = {real},
              .terms = terms,
              .close = [](const State &anchor, const State &sums,
                          const Scalar &) {
                return State{anchor[Largest], sums[0]};
              }}};
}

} // namespace

Definition byLoneOp(Operator op, DType result, std::optional<Number> empty) {
  return {
      .state = {working(result)},
      .results = {result},
      .combine =
          [op](const State &left, const State &right) {
            return State{apply(op, {left[0], right[0]})};
          },
      .lift = [=](const State &init) { return State{cast(init[0], result)}; },
      .empty = empty ? always(*empty) : nullptr};
}

Definition define(const Call &call) {
  using enum Reduction::Kind;
  Reduction::Kind kind = *call.reduce.kind;
  switch (kind) {
  case Count:
  case CountNonzero:
    return count(call, /*onlyNonzero=*/kind == CountNonzero);
  case Any:
    return byLoneOp(Operator::Or, Bool, false);
  case All:
    return byLoneOp(Operator::And, Bool, true);
  case Sum:
    return byLoneOp(Operator::Add, widened(call), int64_t{0});
  case Prod:
    return byLoneOp(Operator::Multiply, widened(call), int64_t{1});
  case Mean:
    return isWeighted(call) ? weightedMean(call) : mean(call);
  case Var:
  case Std:
    return variance(call, /*root=*/kind == Std);
  case Logsumexp:
    return logSumExp(call);
  default:
    return defineSelector(call);
  }
}

Definition defineUserReducer(const Definition::Binary &combine,
                             const Definition::Unary &finish, const Call &call,
                             mlir::MLIRContext *context) {
  // Types are found by emitting the parts into a module that is thrown away.
  ir::Emitter b(mlir::UnknownLoc::get(context), context);
  mlir::OwningOpRef scratch = mlir::ModuleOp::create(b.getLoc());
  b.setInsertionPointToStart(scratch->getBody());
  auto sample = [&](const DTypes &dtypes) {
    return llvm::map_to_vector<4>(
        dtypes, [&](DType dtype) { return cast(b, 0, dtype); });
  };

  DTypes state = call.elements;
  state.front() = call.withInit(state.front());
  State returned;
  for (DTypes before; before != state;) {
    before = state;
    returned = combine(sample(state), sample(state));
    for (auto [field, scalar] : llvm::zip(state, returned))
      field = promote(scalar.type(), {field}).dtype;
  }
  for (auto [field, scalar] : llvm::zip(state, returned))
    if (!scalar.type().weak && scalar.dtype() != field)
      throw makeError(Error::Kind::Type,
                      "op takes two {} values to {}, so there is no type for "
                      "its state; cast its result, or the elements",
                      field, scalar.dtype());
  return {.state = state,
          .results = finish
                         ? llvm::map_to_vector<4>(finish(sample(state)),
                                                  std::mem_fn(&Scalar::dtype))
                         : state,
          .combine = combine,
          .finish = finish};
}

} // namespace reduc::frontend
