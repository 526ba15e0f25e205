#include "reduc/Aggregates.h"

#include "Frontend/Draft.h"

#include "llvm/ADT/Sequence.h"

namespace reduc {

using namespace frontend;
using Kind = Reduction::Kind;

static constexpr const agg::Named *kAggregates[] = {
    &agg::count,     &agg::any,  &agg::all, &agg::sum, &agg::prod,
    &agg::logsumexp, &agg::mean, &agg::var, &agg::std, &agg::first,
    &agg::last,      &agg::min,  &agg::max};

const agg::Named &agg::Named::find(std::string_view name) {
  return findNamed<Named>(kAggregates, name);
}

namespace {

/// What messages call an aggregate.
std::string describe(const Reduce &reduce) {
  if (!reduce.kind)
    return "a Reducer";
  std::string text;
  for (const agg::Named *named : kAggregates)
    if (named->kind == reduce.kind)
      text = named->name;
  text += reduce.n != 0 ? "_n" : "";
  return reduce.gives == Gives::Value ? text : "where(" + text + ")";
}

Aggregate toAggregate(Draft draft, const Options &options) {
  refuseRunOptions(options);
  if (options.dims.listed() || options.keepdims)
    throw Error(Error::Kind::Value,
                "an aggregate has no dims or keepdims; give those to reduce");
  return Aggregate(draft.take(options).finish(describe(draft.reduce)));
}

Reducer::Tuple fields(size_t first, size_t count) {
  Reducer::Tuple tuple;
  for (unsigned index : llvm::seq<unsigned>(first, first + count))
    tuple.push_back(makeNode(Field{index}));
  return tuple;
}

} // namespace

Aggregate agg::Named::operator()(const Expr &x, const Options &options) const {
  return toAggregate(
      Draft({.kind = kind, .skip = Skip::Both}).add(Role::Element, x), options);
}

Aggregate agg::Named::operator()() const {
  if (kind != Kind::Count)
    throw makeError(Error::Kind::Value, "{} needs something to read", name);
  return (*this)(true);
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
  Draft draft(selector.expr().node());
  const Reduce &reduce = draft.reduce;
  if (!reduce.kind || !isSelector(*reduce.kind) || reduce.gives != Gives::Value)
    throw makeError(Error::Kind::Value,
                    "where takes first, last, min, max or an _n form of one, "
                    "not {}",
                    describe(draft.reduce));
  draft.reduce.gives = other.empty() ? Gives::Position : Gives::Other;
  return Aggregate(
      draft.add(Role::Other, other).finish(describe(draft.reduce)));
}

Aggregate agg::where(const Aggregate &selector) {
  return picking(selector, {});
}

Aggregate agg::where(const Aggregate &selector, const Expr &other) {
  return picking(selector, other);
}

Aggregate agg::by(const Expr &codes, const Aggregate &aggregate,
                  const Expr &size) {
  Draft draft(aggregate.expr().node());
  return Aggregate(
      draft.binBy(codes, ownSize(size)).finish(describe(draft.reduce)));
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

/// What makes the aggregate's space, but for its `where`.
static llvm::SmallVector<Expr> subjectsOf(const Aggregate &aggregate) {
  const Node &node = aggregate.expr().node();
  llvm::SmallVector<Expr> subjects;
  for (auto [operand, role] :
       llvm::zip(node.operands, node.as<Reduce>()->roles))
    if (role <= Role::Extent && role != Role::Where &&
        !operand.node().as<Number>())
      subjects.push_back(operand);
  return subjects;
}

std::vector<Expr> frontend::applyAll(std::span<const Aggregate> aggregates,
                                     const Options &options,
                                     llvm::function_ref<void(Draft &)> adapt) {
  refuseRunOptions(options);
  std::vector<Expr> results;
  for (const Aggregate &aggregate : aggregates) {
    Draft draft(aggregate.expr().node());
    // A count of nothing in particular counts the others' elements.
    if (draft.reduce.kind == Kind::Count && subjectsOf(aggregate).empty())
      for (const Aggregate &other : aggregates)
        draft.add(Role::Extent, subjectsOf(other));
    adapt(draft);
    Expr reduction = draft.take(options).finish(describe(draft.reduce));
    results.push_back(reduction);
    for (unsigned index : llvm::seq<unsigned>(1, aggregate.numResults()))
      results.push_back(makeNode(Result{index}, reduction));
  }
  return results;
}

std::vector<Expr> reduceAll(std::span<const Aggregate> aggregates,
                            const Options &options) {
  return applyAll(aggregates, options, [](Draft &) {});
}

Expr reduce(const Aggregate &aggregate, const Options &options) {
  return onlyResult(reduceAll({&aggregate, 1}, options), "reduceAll");
}

} // namespace reduc
