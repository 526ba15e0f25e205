// Reductions as nodes of the graph, and the library's names.

#include "Frontend/Node.h"
#include "Support/Format.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace reduc {

using namespace frontend;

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
      &count_nonzero, &any,       &all,      &sum,    &prod,    &min,
      &max,           &mean,      &var,      &std,    &argmin,  &argmax,
      &nansum,        &nanprod,   &nanmin,   &nanmax, &nanmean, &nanvar,
      &nanstd,        &nanargmin, &nanargmax};
  return kAll;
}

const Reduction &Reduction::named(std::string_view name) {
  for (const Reduction *reduction : library())
    if (reduction->name == name)
      return *reduction;
  throw makeError(
      Error::Kind::Value, "there is no reduction '{}'; there are {}", name,
      fmt::join(llvm::map_to_vector(library(), std::mem_fn(&Reduction::name)),
                ", "));
}

static Expr makeReduce(std::optional<Reduction::Kind> kind, Skip skip,
                       const Expr &x, const std::optional<Expr> &parameter,
                       const Options &options) {
  llvm::SmallVector<Expr, 3> operands{x};
  for (const std::optional<Expr> &operand : {options.init, parameter})
    if (operand)
      operands.push_back(*operand);
  return makeNode(Reduce{kind, options.dims, options.keepdims,
                         options.init.has_value(), options.dtype, options.order,
                         std::max(skip, options.skip)},
                  operands);
}

static void refuseRunOptions(const Options &options) {
  if (options.out || options.context)
    throw Error(Error::Kind::Value, "out and context need a reduction of "
                                    "arrays; one of an expression runs later");
}

Expr frontend::libraryNode(const Reduction &reduction, const Expr &x,
                           const Options &options) {
  using enum Reduction::Kind;
  auto refuse = [&](bool given, std::string_view option) {
    if (given)
      throw makeError(Error::Kind::Value, "{} takes no {}", reduction.name,
                      option);
  };
  refuse(options.init && llvm::is_contained({Mean, Var, Std, Argmin, Argmax},
                                            reduction.kind),
         "init");
  refuse(options.ddof != 0 && !takesDdof(reduction.kind), "ddof");
  refuse(options.order.has_value(), "order");
  return makeReduce(reduction.kind, reduction.skip, x,
                    takesDdof(reduction.kind)
                        ? std::optional<Expr>(options.ddof)
                        : std::nullopt,
                    options);
}

Expr frontend::userNode(const BinaryOp &op, const Expr &x,
                        const Options &options) {
  if (options.ddof != 0)
    throw Error(Error::Kind::Value, "mapreduce takes no ddof");
  return makeReduce(std::nullopt, Skip::None, x,
                    op(makeNode(Side::Left), makeNode(Side::Right)), options);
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
