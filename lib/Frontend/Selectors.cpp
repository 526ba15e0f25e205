// first, last, min and max, their `_n` forms, and `where` of each. A selector
// is an order on elements, and the state is whatever that needs of the best.

#include "Frontend/Library.h"

namespace reduc::frontend {
namespace {

using Kind = Reduction::Kind;

/// NaT is the lowest int64, so it is the highest once one is taken away.
constexpr int64_t kNaTToTop = -1;

bool seesNaN(const Call &call) { return !skipsNan(call.reduce.skip); }

/// Where NaN is skipped, an init of NaN is what an earlier call gave for no
/// elements, and so counts only if there are still none.
Definition ignoringNaNInit(const Definition &inner, bool isTime, bool largest) {
  enum : uint8_t { Key, InitIsNaN };
  auto apply = [](const Definition::Unary &part, const Scalar &x) {
    return part ? part({x})[0] : x;
  };
  Scalar worst = isTime ? Scalar(largest ? kNaT + 1 : INT64_MAX)
                        : Scalar(largest ? -kInfinity : kInfinity);
  Definition outer = inner;
  outer.state.push_back(DType::UInt8);
  outer.map = [=](const State &x) {
    return State{apply(inner.map, x[0]), false};
  };
  outer.lift = [=](const State &init) {
    Scalar x = cast(init[0], inner.results[0]);
    Scalar isNaN = isTime ? isEqual(x, kNaT) : ~isEqual(x, x);
    return State{apply(inner.lift, ifelse(isNaN, worst, x)), isNaN};
  };
  outer.combine = [=](const State &left, const State &right) {
    return State{inner.combine(left, right)[Key],
                 left[InitIsNaN] | right[InitIsNaN]};
  };
  outer.finish = [=](const State &state) {
    Scalar none = isEqual(emitIndex<ir::CountOp>(*state[Key].emitter()), 0);
    return State{ifelse(none & state[InitIsNaN],
                        isTime ? Scalar(kNaT) : Scalar(kNaN),
                        apply(inner.finish, state[Key]))};
  };
  return outer;
}

/// The value alone needs no position, and orders -0.0 below +0.0.
Definition extremum(const Call &call, bool largest) {
  Definition extremum =
      byLoneOp(largest ? Operator::Maximum : Operator::Minimum,
               call.withInit(call.element()));
  if (call.isTime && largest) {
    extremum.map =
        extremum.lift = [](const State &x) { return State{x[0] + kNaTToTop}; };
    extremum.finish = [](const State &key) {
      return State{key[0] - kNaTToTop};
    };
  }
  if (call.init && !seesNaN(call) && (call.isTime || isFloat(call.init->dtype)))
    return ignoringNaNInit(extremum, call.isTime, largest);
  return extremum;
}

/// NaN and NaT beat every number.
Scalar beats(const Call &call, bool largest, const Scalar &a, const Scalar &b) {
  if (isFloat(call.element()) && seesNaN(call))
    return ~(largest ? a <= b : b <= a) & isEqual(b, b);
  if (call.isTime && largest && seesNaN(call))
    return b + kNaTToTop < a + kNaTToTop;
  return largest ? b < a : a < b;
}

/// A loop carries a byte better than a condition.
DType held(DType dtype) { return dtype == DType::Bool ? DType::UInt8 : dtype; }

} // namespace

Definition defineSelector(const Call &call) {
  const Reduce &reduce = call.reduce;
  bool hasKey = reduce.kind == Kind::Min || reduce.kind == Kind::Max;
  bool largest = reduce.kind == Kind::Max, latest = reduce.kind == Kind::Last;
  Gives gives = reduce.gives;
  if (hasKey && gives == Gives::Value && reduce.n == 0)
    return extremum(call, largest);

  // The state is: [the element] [its position] [what `other` is there]. The
  // best n know their positions already.
  bool hasElement = hasKey || gives == Gives::Value;
  bool hasPosition = reduce.n == 0 || gives == Gives::Position;
  size_t position = hasElement, other = position + hasPosition;
  Definition selector{
      .state = {}, .results = {}, .combine = nullptr, .latest = latest};
  if (hasElement)
    selector.state.push_back(
        held(hasKey ? working(call.element()) : call.element()));
  if (hasPosition)
    selector.state.push_back(DType::Int64);
  for (DType dtype : llvm::drop_begin(call.elements))
    selector.state.push_back(held(dtype));

  selector.map = [=](State x) {
    // With true as the highest byte, the search is seen to end at the first.
    if (hasKey && x[0].dtype() == DType::Bool)
      x[0] = cast(x[0], DType::UInt8) * UINT8_MAX;
    if (hasPosition)
      x.insert(x.begin() + 1, emitIndex<ir::PositionOp>(*x[0].emitter()));
    return State(llvm::drop_begin(x, hasElement ? 0 : 1));
  };
  selector.results = gives == Gives::Value ? DTypes{call.element()}
                     : gives == Gives::Position
                         ? DTypes{DType::Int64}
                         : DTypes(llvm::drop_begin(call.elements));
  selector.finish = [=](const State &best) {
    return gives == Gives::Other
               ? State(llvm::drop_begin(best, other))
               : State{best[gives == Gives::Value ? 0 : position]};
  };

  if (reduce.n != 0) {
    if (hasKey)
      selector.combine = [=](const State &left, const State &right) {
        return State{beats(call, largest, left[0], right[0])};
      };
    return selector;
  }
  // Comparing positions is what makes this commutative.
  selector.order = Order::Commutative;
  selector.combine = [=](const State &left, State right) {
    Scalar takeRight = latest ? left[position] < right[position]
                              : right[position] < left[position];
    if (hasKey) {
      Scalar wins = beats(call, largest, right[0], left[0]);
      Scalar ties = ~beats(call, largest, left[0], right[0]);
      takeRight = wins | (ties & takeRight);
    }
    for (auto [field, ofLeft] : llvm::zip(right, left))
      field = ifelse(takeRight, field, ofLeft);
    return right;
  };
  return selector;
}

} // namespace reduc::frontend
