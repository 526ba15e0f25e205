// NumPy's names and `mapreduce`, as nodes of the graph.

#include "Frontend/Draft.h"

namespace reduc {

using namespace frontend;
using Kind = Reduction::Kind;

uint32_t Dims::mask(int rank) const {
  if (!list)
    return static_cast<uint32_t>((uint64_t{1} << rank) - 1);
  uint32_t mask = 0;
  for (int64_t dim : *list) {
    if (dim < -rank || dim >= rank)
      throw makeError(Error::Kind::Dims,
                      "dim {} is out of range for an array of rank {}", dim,
                      rank);
    uint32_t bit = 1U << (dim < 0 ? dim + rank : dim);
    if (mask & bit)
      throw makeError(Error::Kind::Dims, "dim {} is repeated in {}", dim,
                      list->str());
    mask |= bit;
  }
  return mask;
}

std::span<const Reduction *const> Reduction::library() {
  static constexpr const Reduction *kAll[] = {
      &count_nonzero, &any,    &all,       &sum,      &prod,   &min,
      &max,           &mean,   &var,       &std,      &argmin, &argmax,
      &logsumexp,     &nansum, &nanprod,   &nanmin,   &nanmax, &nanmean,
      &nanvar,        &nanstd, &nanargmin, &nanargmax};
  return kAll;
}

const Reduction &Reduction::named(std::string_view name) {
  return findNamed(library(), name);
}

Expr frontend::libraryNode(const Reduction &reduction, const Expr &x,
                           const Options &options) {
  Reduce reduce{
      .kind = reduction.kind, .skip = reduction.skip, .isNumpy = true};
  if (reduction.kind == Kind::Argmin || reduction.kind == Kind::Argmax) {
    reduce.kind = reduction.kind == Kind::Argmin ? Kind::Min : Kind::Max;
    reduce.gives = Gives::Position;
    reduce.needsPosition = skipsNan(reduction.skip);
  }
  Draft draft(reduce);
  draft.add(Role::Element, x);
  // It is then a run-time value, and one kernel serves 0 and the rest.
  if (takesDdof(reduction.kind))
    draft.add(Role::Ddof, options.tracedDdof.value_or(options.ddof));
  return draft.take(options).finish(reduction.name);
}

Expr frontend::userNode(const BinaryOp &op, const Expr &x,
                        const Options &options) {
  return Draft(Reduce())
      .add(Role::Element, x)
      .add(Role::Combine, op(makeNode(Field{0}), makeNode(Field{1})))
      .take(options)
      .finish("mapreduce");
}

Expr Reduction::operator()(const Expr &x, const Options &options) const {
  refuseRunOptions(options);
  return libraryNode(*this, x, options);
}

Expr reduce(const BinaryOp &op, const Expr &x, const Options &options) {
  refuseRunOptions(options);
  return userNode(op, x, options);
}

} // namespace reduc
