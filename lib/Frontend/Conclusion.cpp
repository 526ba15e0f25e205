#include "Frontend/Conclusion.h"

#include "Frontend/Library.h"
#include "Support/Format.h"

namespace reduc::frontend {

static Datum vacantLike(ir::Emitter &b, const Datum &result, Gives gives) {
  if (result.timeUnit)
    return {.value = kNaT, .timeUnit = result.timeUnit};
  if (gives == Gives::Position)
    return {-1};
  return isFloat(result.value.dtype()) ? Datum{kNaN} : Datum::alwaysMissing(b);
}

/// Whether the elements that were missing could have changed `result`.
static std::optional<Scalar> isOpen(const Reduce &reduce,
                                    const Scalar &result) {
  if (reduce.kind == Reduction::Kind::Any)
    return ~result;
  return reduce.kind == Reduction::Kind::All ? std::optional(result)
                                             : std::nullopt;
}

Operands Conclusion::build(Graph &graph) const {
  if (!fill && !isVacant && !sawMissing && !sawPresent)
    return results;
  Space space = fill ? graph.spaceUnder(fill) : Space();
  requireFits("fill", space.rank(), results.front().signature.rank);
  if (mlir::Value result = results.front().values; !space.empty())
    graph.b.make<ir::SameSpaceOp>(
        result, ir::concat(result, space.inputs()),
        graph.b.getStringAttr("fill must broadcast to the result"));
  for (const Operand &result : results)
    space.add(result);
  for (const std::optional<Operand> &flag : {isVacant, sawMissing, sawPresent})
    if (flag)
      space.add(*flag);

  return graph.map(space, [&](const Data &elements) {
    ir::Emitter &b = graph.b;
    Graph::Scope scope = space.scopeOf(elements);
    auto read = [&](const std::optional<Operand> &flag) {
      return flag ? std::optional(elements[space.indexOf(*flag)].value)
                  : std::nullopt;
    };
    auto conclude = [&](const Operand &tensor) {
      Datum result = elements[space.indexOf(tensor)];
      std::optional<Scalar> spoilt, absent;
      if (sawMissing)
        spoilt = allOf({read(sawMissing), isOpen(reduce, result.value)});
      if (sawPresent)
        absent = ~*read(sawPresent);
      // A fill widens the result even if none can be vacant, so that its type
      // does not depend on whether elements can be skipped.
      if (isVacant || fill)
        result = apply(b, Operator::IfElse,
                       {Datum{read(isVacant).value_or(false)},
                        fill ? graph.emit(b, *fill, scope, {})
                             : vacantLike(b, result, reduce.gives),
                        result});
      result.missing = anyOf({result.missing, spoilt, absent});
      result.masked = masked && result.missing;
      return result;
    };
    return Data(llvm::map_range(results, conclude));
  });
}

void requireFits(std::string_view operand, size_t rank, size_t resultRank) {
  if (rank > resultRank)
    throw makeError(Error::Kind::Shape,
                    "{} has {} dims, but the result has only {}", operand, rank,
                    resultRank);
}

} // namespace reduc::frontend
