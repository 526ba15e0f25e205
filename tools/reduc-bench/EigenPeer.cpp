// Eigen fixes the type, rank and reduced dims at compile time, and each choice
// is slow to compile. So a case is first reshaped to its fewest dims, in memory
// order, and then looked up among the forms that the suite needs.

#define EIGEN_USE_THREADS

#include "Contender.h"
#include "Element.h"

#include <unsupported/Eigen/CXX11/Tensor>

namespace reduc::bench {
namespace {

using Eigen::Index;

const Eigen::ThreadPoolDevice &device() {
  static Eigen::ThreadPool pool(numThreads());
  static Eigen::ThreadPoolDevice device(&pool, numThreads());
  return device;
}

template <int Rank, Index... Reduced>
struct Form {
  static constexpr int kRank = Rank;
  static constexpr int kResultRank = Rank - sizeof...(Reduced);
  static constexpr uint32_t kMask = ((1 << Reduced) | ...);
  static constexpr bool kStepped = false;
  /// Eigen vectorises a reduction only if it knows the dims statically.
  using Dims = Eigen::IndexList<Eigen::type2index<Reduced>...>;
};
using Whole = Form<1, 0>;
using Columns = Form<2, 0>;
using Rows = Form<2, 1>;
using Middle = Form<3, 1>;
using Sides = Form<3, 0, 2>;
struct SteppedRows : Rows {
  static constexpr bool kStepped = true;
};

/// A case as a reduction of a row-major tensor.
struct Reshaped {
  Shape extents;
  uint32_t mask = 0;
};

Reshaped reshape(const Case &c) {
  Reshaped reshaped;
  auto &[extents, mask] = reshaped;
  for (size_t dim = 0, rank = c.axes.size(); dim < rank; ++dim) {
    uint32_t reduced = c.axes[c.transposed ? rank - 1 - dim : dim].reduced;
    size_t last = extents.size() - 1;
    if (dim > 0 && c.steps.empty() && (mask >> last & 1) == reduced) {
      extents[last] *= c.bufferShape[dim];
    } else {
      mask |= reduced << extents.size();
      extents.push_back(c.bufferShape[dim]);
    }
  }
  return reshaped;
}

template <typename F, typename Expression>
auto evaluate(const Expression &expression) {
  using Scalar = std::remove_const_t<typename Expression::Scalar>;
  using Evaluator =
      Eigen::TensorEvaluator<const Expression, Eigen::ThreadPoolDevice>;
  Eigen::Tensor<Scalar, F::kResultRank, Eigen::RowMajor> result;
  if constexpr (F::kResultRank > 0)
    result.resize(Evaluator(expression, device()).dimensions());
  result.device(device()) = expression;
  return result;
}

/// The mean of `values`, leaving out those where `x` is a skipped NaN.
template <typename F, Skip Skipped, typename Values, typename X>
auto meanOf(const Values &values, const X &x) {
  using Scalar = typename Values::Scalar;
  typename F::Dims dims;
  if constexpr (skipsNan(Skipped))
    return (x == x).select(values, values.constant(0)).sum(dims) /
           (x == x).template cast<Scalar>().sum(dims);
  else
    return values.mean(dims);
}

template <typename F, const Reduction &Reducer, typename X>
auto varianceOf(const X &x) {
  auto means = evaluate<F>(meanOf<F, Reducer.skip>(x, x));
  Eigen::array<Index, F::kRank> kept, copies;
  for (int dim = 0; dim < F::kRank; ++dim) {
    copies[dim] = F::kMask >> dim & 1 ? x.dimension(dim) : 1;
    kept[dim] = x.dimension(dim) / copies[dim];
  }
  auto squares = (x - means.reshape(kept).broadcast(copies)).square();
  if constexpr (Reducer.kind == Kind::Std)
    return evaluate<F>(meanOf<F, Reducer.skip>(squares, x).sqrt());
  else
    return evaluate<F>(meanOf<F, Reducer.skip>(squares, x));
}

template <typename F, const Reduction &Reducer, typename X>
auto reduceTensor(const X &x) {
  using T = std::remove_const_t<typename X::Scalar>;
  using Dims = typename F::Dims;
  constexpr Kind kKind = Reducer.kind;
  constexpr int kNans =
      skipsNan(Reducer.skip) ? Eigen::PropagateNumbers : Eigen::PropagateFast;
  if constexpr (kKind == Kind::Sum)
    return evaluate<F>(x.template cast<SumType<T>>().sum(Dims()));
  else if constexpr (kKind == Kind::Mean)
    return evaluate<F>(
        meanOf<F, Reducer.skip>(x.template cast<MeanType<T>>(), x));
  else if constexpr (kKind == Kind::Min)
    return evaluate<F>(x.template minimum<Dims, kNans>(Dims()));
  else if constexpr (kKind == Kind::Max)
    return evaluate<F>(x.template maximum<Dims, kNans>(Dims()));
  else if constexpr (kKind == Kind::Argmax)
    return evaluate<F>(x.argmax(std::countr_zero(F::kMask)));
  else
    return varianceOf<F, Reducer>(x);
}

/// The peer for `c`, if it is a case of this reducer, type and form.
template <const Reduction &Reducer, typename T, typename F>
std::optional<Contender> match(const Case &c, const Array &input) {
  auto [extents, mask] = reshape(c);
  bool isT =
      withElementType(c.dtype, []<typename U>() { return std::same_as<T, U>; });
  if (c.reducer->name != Reducer.name || !isT || extents.size() != F::kRank ||
      mask != F::kMask || c.steps.empty() == F::kStepped)
    return std::nullopt;

  Eigen::array<Index, F::kRank> dimensions, steps{};
  std::ranges::copy(extents, dimensions.begin());
  std::ranges::copy(c.steps, steps.begin());
  Eigen::TensorMap<const Eigen::Tensor<T, F::kRank, Eigen::RowMajor>> x(
      static_cast<const T *>(input.rawData()), dimensions);
  return makePeer(kEigen, [=] {
    if constexpr (F::kStepped)
      return reduceTensor<F, Reducer>(x.stride(steps));
    else
      return reduceTensor<F, Reducer>(x);
  });
}

constexpr std::array kMatchers{
    match<sum, float, Whole>,       match<sum, float, Columns>,
    match<sum, float, Rows>,        match<sum, float, Middle>,
    match<sum, float, Sides>,       match<sum, float, SteppedRows>,
    match<sum, double, Whole>,      match<sum, double, Columns>,
    match<sum, int32_t, Columns>,   match<sum, Eigen::half, Rows>,
    match<mean, uint8_t, Columns>,  match<mean, float, Columns>,
    match<mean, float, Rows>,       match<mean, double, Rows>,
    match<min, float, Columns>,     match<min, float, Rows>,
    match<max, float, Columns>,     match<max, float, Rows>,
    match<argmax, float, Whole>,    match<argmax, float, Columns>,
    match<argmax, float, Rows>,     match<var, float, Columns>,
    match<var, double, Columns>,    match<var, double, Rows>,
    match<nanmean, float, Columns>, match<nanmean, double, Columns>,
    match<nanmean, double, Rows>,   match<nanstd, double, Columns>,
    match<nanmax, float, Rows>,
};

} // namespace

std::optional<Contender> makeEigenPeer(const Case &c, const Array &input) {
  // Memory order would permute these outputs or positions.
  if (c.transposed &&
      (c.keptAxes().size() > 1 ||
       (givesPosition(c.reducer->kind) && c.reducedAxes().size() > 1)))
    return std::nullopt;
  for (auto matcher : kMatchers)
    if (std::optional<Contender> peer = matcher(c, input))
      return peer;
  return std::nullopt;
}

} // namespace reduc::bench
