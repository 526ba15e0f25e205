// The loops that one would write by hand: a state for each output, updated in
// memory order, with whatever vectors the compiler finds without fast-math.

#include "Contender.h"
#include "Element.h"

#include <cmath>

namespace reduc::bench {
namespace {

/// How far one step of a loop moves in the input, the result and the slice.
struct Loop {
  int64_t extent = 1;
  int64_t input = 0;
  int64_t output = 0;
  int64_t position = 0;
};

struct Nest {
  explicit Nest(const Case &c) : loops(c.axes.size()) {
    for (size_t dim = c.axes.size(); dim-- > 0;) {
      auto [extent, stride, reduced] = c.axes[dim];
      loops[dim] = {extent, stride, reduced ? 0 : numOutputs,
                    reduced ? sliceSize : 0};
      (reduced ? sliceSize : numOutputs) *= extent;
    }
    if (c.transposed)
      std::ranges::reverse(loops);
    if (loops.size() == 1)
      loops.insert(loops.begin(), Loop());
  }

  std::vector<Loop> loops; ///< Outermost first, and at least two.
  int64_t numOutputs = 1;
  int64_t sliceSize = 1;
};

/// Calls `update(state, element, position)` for each element. The innermost two
/// loops share a body, so that a short row does not cost a call.
template <typename T, typename State, typename Update>
void sweep(std::span<const Loop> loops, const T *x, State *states,
           Update update, int64_t position = 0) {
  const Loop outer = loops[0], inner = loops[1];
  for (int64_t i = 0; i < outer.extent; ++i) {
    const T *row = x + i * outer.input;
    State *rowStates = states + i * outer.output;
    int64_t first = position + i * outer.position;
    if (loops.size() > 2) {
      sweep(loops.subspan(1), row, rowStates, update, first);
    } else if (inner.output == 0) {
      State state = *rowStates;
      for (int64_t j = 0; j < inner.extent; ++j)
        update(state, row[j * inner.input], first + j * inner.position);
      *rowStates = state;
    } else {
      for (int64_t j = 0; j < inner.extent; ++j)
        update(rowStates[j * inner.output], row[j * inner.input], first);
    }
  }
}

template <typename State, typename Finish>
auto finishEach(const std::vector<State> &states, Finish finish) {
  std::vector<decltype(finish(states[0]))> results(states.size());
  std::ranges::transform(states, results.begin(), finish);
  return results;
}

template <typename T, bool SkipsNan>
class Loops {
public:
  Loops(const Case &c, const Array &input)
      : nest(c), x(static_cast<const T *>(input.rawData())) {}

  template <typename Sum = SumType<T>>
  std::vector<Sum> sum() const {
    return fold(Sum(0), [](Sum &sum, T element, int64_t) {
      sum += counts(element) ? static_cast<Sum>(element) : 0;
    });
  }

  auto mean() const {
    if constexpr (SkipsNan) {
      auto tallies = fold(Tally(), [](Tally &tally, T element, int64_t) {
        tally.add(static_cast<Real>(element), counts(element));
      });
      return finishEach(tallies, [&](Tally tally) { return average(tally); });
    } else {
      std::vector<Real> means = sum<Real>();
      for (Real &mean : means)
        mean /= nest.sliceSize;
      return means;
    }
  }

  auto variance(bool takeRoot) const {
    struct Spread {
      Real mean;
      Tally squares;
    };
    auto spreads = finishEach(mean(), [](Real m) { return Spread{m, {}}; });
    sweep(nest.loops, x, spreads.data(), [](Spread &s, T element, int64_t) {
      Real distance = static_cast<Real>(element) - s.mean;
      s.squares.add(distance * distance, counts(element));
    });
    return finishEach(spreads, [&](const Spread &s) {
      return takeRoot ? std::sqrt(average(s.squares)) : average(s.squares);
    });
  }

  /// NaN wins no comparison, so these two skip it for free.
  template <typename Better>
  auto best(T worst, Better better) const {
    return fold(worst, [=](T &best, T element, int64_t) {
      best = better(element, best) ? element : best;
    });
  }

  template <typename Better>
  auto positionOfBest(T worst, Better better) const {
    struct Pick {
      T value;
      int64_t position;
    };
    auto picks = fold(Pick{worst, 0}, [=](Pick &pick, T element, int64_t at) {
      if (better(element, pick.value))
        pick = {element, at};
    });
    return finishEach(picks, [](const Pick &pick) { return pick.position; });
  }

private:
  using Real = MeanType<T>;

  struct Tally {
    void add(Real value, bool counted) {
      sum += counted ? value : 0;
      if constexpr (SkipsNan)
        count += counted;
    }
    Real sum = 0;
    /// As wide as the sum, so that the two vectorise together.
    std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t> count = 0;
  };

  static bool counts(T element) { return !SkipsNan || element == element; }

  Real average(Tally tally) const {
    return tally.sum / (SkipsNan ? tally.count : nest.sliceSize);
  }

  template <typename State, typename Update>
  std::vector<State> fold(State start, Update update) const {
    std::vector<State> states(nest.numOutputs, start);
    sweep(nest.loops, x, states.data(), update);
    return states;
  }

  Nest nest;
  const T *x;
};

template <typename T, bool SkipsNan>
std::optional<Contender> choose(Kind kind, const Loops<T, SkipsNan> &loops) {
  T high = std::numeric_limits<T>::max();
  T low = std::numeric_limits<T>::lowest();
  auto peer = [](const auto &call) { return makePeer(kLoop, call); };
  switch (kind) {
  case Kind::Sum:
    return peer([=] { return loops.sum(); });
  case Kind::Mean:
    return peer([=] { return loops.mean(); });
  case Kind::Var:
  case Kind::Std:
    return peer([=] { return loops.variance(kind == Kind::Std); });
  case Kind::Min:
    return peer([=] { return loops.best(high, std::less()); });
  case Kind::Max:
    return peer([=] { return loops.best(low, std::greater()); });
  case Kind::Argmin:
    return peer([=] { return loops.positionOfBest(high, std::less()); });
  case Kind::Argmax:
    return peer([=] { return loops.positionOfBest(low, std::greater()); });
  default:
    return std::nullopt;
  }
}

} // namespace

std::optional<Contender> makeLoopPeer(const Case &c, const Array &input) {
  return withElementType(
      c.dtype, [&]<typename T>() -> std::optional<Contender> {
        // Each type costs seconds to compile, so the rarer ones have no loop.
        if constexpr (std::floating_point<T>)
          if (skipsNan(c.reducer->skip))
            return choose(c.reducer->kind, Loops<T, true>(c, input));
        if constexpr (std::floating_point<T> || std::same_as<T, Eigen::half> ||
                      std::same_as<T, int32_t> || std::same_as<T, uint8_t>)
          if (!skipsNan(c.reducer->skip) || !isFloat(c.dtype))
            return choose(c.reducer->kind, Loops<T, false>(c, input));
        return std::nullopt;
      });
}

} // namespace reduc::bench
