// Reductions as nodes of the graph, and the library's names.

#include "Frontend/Node.h"
#include "Support/Format.h"
#include "reduc/Aggregates.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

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

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

template <typename T>
static const T &findNamed(std::span<const T *const> all,
                          std::string_view name) {
  for (const T *entry : all)
    if (entry->name == name)
      return *entry;
  throw makeError(
      Error::Kind::Value, "there is no reduction '{}'; there are {}", name,
      fmt::join(llvm::map_to_vector(all, std::mem_fn(&T::name)), ", "));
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

static constexpr const agg::Named *kAggregates[] = {
    &agg::count,     &agg::any,  &agg::all, &agg::sum, &agg::prod,
    &agg::logsumexp, &agg::mean, &agg::var, &agg::std, &agg::first,
    &agg::last,      &agg::min,  &agg::max};

const agg::Named &agg::Named::find(std::string_view name) {
  return findNamed<Named>(kAggregates, name);
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

namespace {

/// A `Reduce` node in the making.
class Draft {
public:
  explicit Draft(Reduce reduce) : reduce(std::move(reduce)) {}
  explicit Draft(const Aggregate &aggregate)
      : reduce(*aggregate.expr().node().as<Reduce>()),
        operands(aggregate.expr().node().operands) {}

  bool has(Role role) const { return llvm::is_contained(reduce.roles, role); }

  Draft &add(Role role, llvm::ArrayRef<Expr> exprs) {
    reduce.roles.append(exprs.size(), role);
    llvm::append_range(operands, exprs);
    return *this;
  }

  /// Takes the options that it does not have already.
  Draft &take(const Options &options) {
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

  Expr finish(std::string_view name) const {
    using enum Kind;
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
    return makeNode(reduce, operands);
  }

  /// What messages call an aggregate.
  std::string name() const;

  Reduce reduce;
  llvm::SmallVector<Expr, 3> operands;
};

std::string Draft::name() const {
  if (!reduce.kind)
    return "a Reducer";
  std::string text;
  for (const agg::Named *named : kAggregates)
    if (named->kind == reduce.kind)
      text = named->name;
  text += reduce.n != 0 ? "_n" : "";
  return reduce.gives == Gives::Value ? text : "where(" + text + ")";
}

void refuseRunOptions(const Options &options) {
  if (options.out || options.context)
    throw Error(Error::Kind::Value, "out and context need a reduction of "
                                    "arrays; one of an expression runs later");
}

Aggregate toAggregate(Draft draft, const Options &options) {
  refuseRunOptions(options);
  if (options.dims.listed() || options.keepdims)
    throw Error(Error::Kind::Value,
                "an aggregate has no dims or keepdims; give those to reduce");
  return Aggregate(draft.take(options).finish(draft.name()));
}

Reducer::Tuple fields(size_t first, size_t count) {
  Reducer::Tuple tuple;
  for (unsigned index : llvm::seq<unsigned>(first, first + count))
    tuple.push_back(makeNode(Field{index}));
  return tuple;
}

} // namespace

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
    draft.add(Role::Ddof, Expr(options.ddof));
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

//===----------------------------------------------------------------------===//
// Aggregates
//===----------------------------------------------------------------------===//

Aggregate agg::Named::operator()(const Expr &x, const Options &options) const {
  return toAggregate(
      Draft({.kind = kind, .skip = Skip::Both}).add(Role::Element, x), options);
}

Aggregate agg::NamedN::operator()(const Expr &x, int64_t n,
                                  const Options &options) const {
  if (!isSelector(single.kind))
    throw makeError(Error::Kind::Value, "{} has no _n form", single.name);
  if (n < 1 || n > kMaxBest)
    throw makeError(Error::Kind::Value, "{}_n takes n from 1 to {}, not {}",
                    single.name, kMaxBest, n);
  return toAggregate(Draft({.kind = single.kind, .skip = Skip::Both, .n = n})
                         .add(Role::Element, x),
                     options);
}

static Aggregate picking(const Aggregate &selector,
                         llvm::ArrayRef<Expr> other) {
  Draft draft(selector);
  const Reduce &reduce = draft.reduce;
  if (!reduce.kind || !isSelector(*reduce.kind) || reduce.gives != Gives::Value)
    throw makeError(Error::Kind::Value,
                    "where takes first, last, min, max or an _n form of one, "
                    "not {}",
                    draft.name());
  draft.reduce.gives = other.empty() ? Gives::Position : Gives::Other;
  return Aggregate(draft.add(Role::Other, other).finish(draft.name()));
}

Aggregate agg::where(const Aggregate &selector) {
  return picking(selector, {});
}

Aggregate agg::where(const Aggregate &selector, const Expr &other) {
  return picking(selector, other);
}

Aggregate Reducer::operator()(const Tuple &inputs,
                              const Options &options) const {
  if (!combine || inputs.empty())
    throw Error(Error::Kind::Value, "a Reducer needs combine, and an input");
  Tuple state = map ? map(inputs) : inputs;
  size_t width = state.size();
  Tuple combined = combine(fields(0, width), fields(width, width));
  if (width == 0 || combined.size() != width)
    throw makeError(Error::Kind::Value,
                    "map gives a state of {} fields, and combine one of {}; "
                    "they need the same number, and at least one",
                    width, combined.size());
  Tuple results = finish ? finish(fields(0, width)) : Tuple();
  size_t numResults = finish ? results.size() : width;
  if (numResults == 0 || (!empty.empty() && empty.size() != numResults))
    throw makeError(Error::Kind::Value,
                    "the Reducer has {} results and {} empty values; it needs "
                    "a result, and an empty value for each or none",
                    numResults, empty.size());
  return toAggregate(
      Draft({.kind = std::nullopt, .skip = Skip::Both, .order = order})
          .add(Role::Element, state)
          .add(Role::Extent, inputs)
          .add(Role::Combine, combined)
          .add(Role::Finish, results)
          .add(Role::Empty, empty),
      options);
}

size_t Aggregate::numResults() const {
  const Node &node = reduction.node();
  return node.all(node.find(Role::Finish) ? Role::Finish : Role::Element)
      .size();
}

/// What the aggregate reads, unless that is a bare number.
static std::optional<Expr> subjectOf(const Aggregate &aggregate) {
  const Expr &element = aggregate.expr().node().operands.front();
  return element.node().as<Number>() ? std::nullopt : std::optional(element);
}

std::vector<Expr> reduceAll(std::span<const Aggregate> aggregates,
                            const Options &options) {
  refuseRunOptions(options);
  std::vector<Expr> results;
  for (const Aggregate &aggregate : aggregates) {
    Draft draft(aggregate);
    // A count of nothing in particular counts the others' elements.
    if (!subjectOf(aggregate))
      for (const Aggregate &other : aggregates)
        if (std::optional<Expr> subject = subjectOf(other))
          draft.add(Role::Extent, *subject);
    Expr reduction = draft.take(options).finish(draft.name());
    results.push_back(reduction);
    for (unsigned index : llvm::seq<unsigned>(1, aggregate.numResults()))
      results.push_back(makeNode(Result{index}, reduction));
  }
  return results;
}

Expr reduce(const Aggregate &aggregate, const Options &options) {
  if (aggregate.numResults() != 1)
    throw makeError(Error::Kind::Value,
                    "the aggregate has {} results, so it needs reduceAll",
                    aggregate.numResults());
  return reduceAll({&aggregate, 1}, options).front();
}

} // namespace reduc
