#include "Frontend/Draft.h"

namespace reduc::frontend {

Draft &Draft::add(Role role, llvm::ArrayRef<Expr> exprs) {
  reduce.roles.append(exprs.size(), role);
  llvm::append_range(operands, exprs);
  return *this;
}

Draft &Draft::binBy(const Expr &keys, const Expr &size) {
  reduce.roles.insert(reduce.roles.begin(), {Role::Key, Role::Size});
  operands.insert(operands.begin(), {keys, size});
  return *this;
}

Draft &Draft::take(const Options &options) {
  auto offer = [&](Role role, const std::optional<Expr> &expr) {
    if (expr && (role == Role::Where || !has(role)))
      add(role, *expr);
  };
  offer(Role::Init, options.init);
  offer(Role::Where, options.where);
  offer(Role::Weights, options.weights);
  offer(Role::Fill, options.fill);
  if (options.minCount < 0)
    throw makeError(Error::Kind::Value, "min_count is {}, which is negative",
                    options.minCount);
  if (options.minCount != 0)
    offer(Role::MinCount, options.minCount);
  offer(Role::Ddof, options.tracedDdof);
  if (options.ddof != 0)
    offer(Role::Ddof, options.ddof);
  if (options.skip && std::exchange(reduce.skipIsDefault, false))
    reduce.skip = *options.skip;
  reduce.dtype = reduce.dtype ? reduce.dtype : options.dtype;
  reduce.order = reduce.order ? reduce.order : options.order;
  reduce.dims = options.dims;
  reduce.keepdims = options.keepdims;
  return *this;
}

Expr Draft::finish(std::string_view name) const {
  using Kind = Reduction::Kind;
  using enum Reduction::Kind;
  auto allow = [&](bool given, bool taken, std::string_view option) {
    if (given && !taken)
      throw makeError(Error::Kind::Value, "{} takes no {}", name, option);
  };
  auto isOneOf = [&](std::initializer_list<Kind> kinds) {
    return reduce.kind && llvm::is_contained(kinds, *reduce.kind);
  };
  bool isLoneUserOp = !reduce.kind && !has(Role::Finish) &&
                      llvm::count(reduce.roles, Role::Element) == 1;
  allow(has(Role::Init),
        isLoneUserOp ||
            (isOneOf({CountNonzero, Count, Any, All, Sum, Prod, Min, Max}) &&
             reduce.gives == Gives::Value && reduce.n == 0),
        "init");
  allow(has(Role::Ddof), isOneOf({Var, Std}), "ddof");
  allow(has(Role::Weights), isOneOf({Mean, Var, Std}), "weights");
  allow(has(Role::MinCount), reduce.n == 0, "min_count");
  allow(reduce.order.has_value(), !reduce.kind, "order");
  if (reduce.keepdims && has(Role::Key))
    throw Error(Error::Kind::Value,
                "bins take the place of the reduced dims, so there is no "
                "keepdims for them");
  return makeNode(reduce, operands);
}

Expr onlyResult(const std::vector<Expr> &results, std::string_view plural) {
  if (results.size() != 1)
    throw makeError(Error::Kind::Value,
                    "the aggregate has {} results, so it needs {}",
                    results.size(), plural);
  return results.front();
}

Expr ownSize(const Expr &size) {
  const Node &node = size.node();
  if (const auto *array = node.as<Array>();
      array && !array->device() && Signature::of(node).isScalar() &&
      !isFloat(array->dtype()) && array->dtype() != DType::Bool)
    return array->astype(DType::Int64).at<int64_t>();
  return node.as<Number>() ? Expr(*node.as<Number>()) : size;
}

void refuseRunOptions(const Options &options) {
  if (options.out || options.context)
    throw Error(Error::Kind::Value, "out and context need a reduction of "
                                    "arrays; one of an expression runs later");
}

} // namespace reduc::frontend
