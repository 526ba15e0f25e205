// One reduction of the graph is up to four ops, which `reduc-fuse` makes one:
//
//   the reducer, over the elements that are kept
//   whether any element was missing, if those are not skipped
//   whether any was present, if numpy.ma would mask a slice of none
//   a map that puts those together, and fills the vacant results

#include "Frontend/Graph.h"

#include "Frontend/Conclusion.h"
#include "Frontend/Keys.h"
#include "Frontend/Regions.h"
#include "Support/Format.h"

using namespace mlir;

namespace reduc::frontend {
namespace {

using Kind = Reduction::Kind;

/// What a reduction reads at one point of its space.
struct Point {
  /// The elements, and then the weight.
  Data values;
  std::optional<Datum> other;
  /// Whether `where` takes it, and whether a value is missing or NaN.
  std::optional<Scalar> selected, missing, isNumber;
};

/// What a `map` region yields, and the reducer that takes it.
struct Mapped {
  Definition reducer;
  State elements;
  std::optional<Scalar> keep = std::nullopt;
  /// The results if no element is kept, unless the op's own way will do.
  State vacant = {};
};

class ReductionBuilder {
public:
  ReductionBuilder(Graph &graph, const Node &node)
      : graph(graph), b(graph.b), node(node), reduce(*node.as<Reduce>()),
        space(spaceOfElements()), keys(graph, node, space) {
    graph.ensureNotEmpty(space);
    if (reduce.isNumpy && node.find(Role::Where))
      forbidWideningByWhere();

    for (int dim : llvm::seq(space.rank())) {
      bool reduced = keys.reducedDims >> dim & 1;
      if (reduced && dims.empty())
        shape.append(keys.sizes.size(), plan::kDynamic);
      if (reduced)
        dims.push_back(dim);
      if (!reduced || reduce.keepdims)
        shape.push_back(reduced ? 1 : plan::kDynamic);
    }
    if (reduce.n != 0 && shape.size() == kMaxRank)
      throw makeError(Error::Kind::Shape, "the result would have over {} dims",
                      kMaxRank);
    if (const Node *given = node.find(Role::Init))
      init = buildInit(*given);
    ddof = emitPart(Role::Ddof, b);
  }

  Operands run() {
    Operands results = buildOp(
        reduce.n, init, [&](const Point &point) { return mapElements(point); });
    std::optional<Operand> isVacant;
    if (flagsVacancy)
      isVacant = results.pop_back_val();
    if (givesMissing) {
      results.front().flags = results.pop_back_val().values;
      results.front().signature.nulls = Nulls::Mask;
    }
    for (Operand &result : results)
      result.signature.timeUnit = timeUnit;

    Conclusion conclusion{reduce, results, node.find(Role::Fill), isMasked,
                          isVacant};
    if (isNullable && !skipsMissing(reduce.skip))
      conclusion.sawMissing = buildAny([](const Point &point) {
        return *allOf({point.missing, point.selected});
      });
    if (masksEmpty())
      conclusion.sawPresent =
          buildAny([](const Point &point) { return ~*point.missing; });
    return conclusion.build(graph);
  }

private:
  Space spaceOfElements() {
    SmallVector<const Node *> read;
    for (auto [operand, role] : llvm::zip(node.operands, reduce.roles))
      if (role <= Role::Extent)
        read.push_back(&operand.node());
    return graph.spaceUnder(read);
  }

  bool is(Kind kind) const { return reduce.kind == kind; }
  bool isLogic() const { return is(Kind::Any) || is(Kind::All); }

  bool masksEmpty() const {
    return isMasked && reduce.isNumpy && !init && !is(Kind::CountNonzero) &&
           !node.find(Role::Fill) && skipsMissing(reduce.skip);
  }

  void forbidWideningByWhere() {
    Space own = graph.spaceUnder(llvm::to_vector(llvm::concat<const Node *>(
        node.all(Role::Element), node.all(Role::Weights))));
    graph.ensureNotEmpty(own);
    if (own.inputs() != space.inputs())
      b.make<ir::SameSpaceOp>(
          own.inputs(), space.inputs(),
          b.getStringAttr("where must broadcast to the array"));
  }

  /// A number stays a scalar, computed in the function's body.
  Operand buildInit(const Node &given) {
    Graph::Scope none;
    std::optional<Datum> number;
    if (graph.spaceUnder(&given).empty())
      number = graph.emit(b, given, none, {});
    Operand operand =
        number ? Operand{number->value.emit(b), {number->value.type(), 0}}
               : graph.materialize(given);
    if (operand.flags || (number && number->missing))
      throw Error(Error::Kind::Value, "init may not have missing elements");
    requireFits("init", operand.signature.rank, shape.size());
    return operand;
  }

  //===--------------------------------------------------------------------===//
  // Ops
  //===--------------------------------------------------------------------===//

  Point read(const Data &elements) {
    Graph::Scope scope = space.scopeOf(elements);
    Point point;
    auto emit = [&](const Node *source) {
      Datum x = graph.emit(b, *source, scope, {.hasPosition = true});
      x.value = cast(b, x.value, x.value.dtype());
      return x;
    };
    for (Role role : {Role::Element, Role::Weights})
      for (const Node *source : node.all(role)) {
        const Datum &x = point.values.emplace_back(emit(source));
        point.missing = anyOf({point.missing, x.missing});
        point.isNumber = allOf({point.isNumber, x.isNumber()});
      }
    for (const Node *source : node.all(Role::Where))
      point.selected = allOf({point.selected, emit(source).isTrue(b)});
    if (const Node *source = node.find(Role::Other))
      point.other = emit(source);
    return point;
  }

  /// A `reduc.reduce` or `reduc.bin` over the space, of the best `n` if that is
  /// not 0.
  Operands buildOp(int64_t n, const std::optional<Operand> &start,
                   function_ref<Mapped(const Point &)> map) {
    Region region;
    OpBuilder::InsertPoint after = b.saveInsertionPoint();
    Data elements = space.enter(b, region);
    ir::Values bin = keys.emit(elements);
    Mapped mapped = map(read(elements));
    const Definition &reducer = mapped.reducer;
    State state = reducer.map ? reducer.map(mapped.elements) : mapped.elements;
    b.make<ir::YieldOp>(emitAs(b, state, reducer.state),
                        mapped.keep ? mapped.keep->emit(b) : Value(), bin);
    b.restoreInsertionPoint(after);

    plan::Ints extents = shape;
    if (n != 0)
      extents.push_back(n);
    auto types = llvm::map_to_vector(reducer.results, [&](DType dtype) {
      return graph.tensorType(dtype, extents);
    });
    ValueRange inits = start ? ValueRange(start->values) : ValueRange();
    ir::ReducerOp op;
    if (keys.empty())
      op = b.make<ir::ReduceOp>(types, space.inputs(), inits, dims,
                                reduce.keepdims);
    else
      op = b.make<ir::BinOp>(types, space.inputs(), inits, dims,
                             /*keepdims=*/false, keys.sizes, reduce.keysFit);
    op.getMap().takeBody(region);
    if (n != 0)
      op.setBest(n);
    if (reducer.order)
      op.setOrder(static_cast<ir::OrderClass>(*reducer.order));
    buildRegions(b, op, reducer,
                 start ? std::optional(start->signature.type.dtype)
                       : std::nullopt,
                 mapped.vacant);

    Operands results;
    for (auto [value, dtype] : llvm::zip(op.getResults(), reducer.results))
      results.push_back({value, {{dtype}, static_cast<int>(extents.size())}});
    return results;
  }

  /// Whether `condition` holds for some element, in a shape that broadcasts to
  /// the results'.
  Operand buildAny(function_ref<Scalar(const Point &)> condition) {
    return buildOp(reduce.n != 0, std::nullopt,
                   [&](const Point &point) {
                     Definition any =
                         byLoneOp(Operator::Or, DType::Bool, false);
                     Scalar holds = condition(point);
                     if (reduce.n == 0)
                       // The key of a row that is left out must not be checked.
                       return Mapped{any,
                                     {holds},
                                     keys.empty() ? std::nullopt
                                                  : std::optional(holds)};
                     // The first such has a last dim, and is vacant if there is
                     // none.
                     Definition first{{DType::Bool}, {DType::Bool}, nullptr};
                     return Mapped{first, {holds}, holds, /*vacant=*/{false}};
                   })
        .front();
  }

  //===--------------------------------------------------------------------===//
  // The reducer
  //===--------------------------------------------------------------------===//

  /// Emits the operands of `role`, which may use numbers and `fields`.
  State emitPart(Role role, ir::Emitter &into, ArrayRef<Scalar> fields = {}) {
    Graph::Scope scope;
    State scalars;
    for (const Node *source : node.all(role)) {
      Datum x = graph.emit(into, *source, scope, {.fields = fields});
      if (x.missing)
        throw Error(Error::Kind::Value,
                    "only the map of a reducer may give a missing value");
      scalars.push_back(x.value);
    }
    return scalars;
  }

  Definition defineUsers(const Call &call) {
    Definition::Unary finish = [this](const State &state) {
      return emitPart(Role::Finish, *state[0].emitter(), state);
    };
    Definition reducer = defineUserReducer(
        [this](State both, const State &right) {
          both.append(right);
          return emitPart(Role::Combine, *both[0].emitter(), both);
        },
        node.find(Role::Finish) ? finish : nullptr, call, b.getContext());
    if (node.find(Role::Empty))
      reducer.empty = [this] { return emitPart(Role::Empty, b); };
    reducer.order = reduce.order;
    return reducer;
  }

  void checkTimes(const Point &point) {
    const Datum &x = point.values.front();
    bool takesTimes = reduce.kind && !reduce.dtype &&
                      (isSelector(*reduce.kind) || is(Kind::Count));
    if (!takesTimes && llvm::any_of(point.values, [](const Datum &value) {
          return value.timeUnit.has_value();
        }))
      throw Error(Error::Kind::Type,
                  "of the reductions, only count, min, max and the selectors "
                  "take datetime64 and timedelta64, and those with no dtype");
    if (point.other)
      timeUnit = point.other->timeUnit;
    else if (reduce.gives == Gives::Value && !is(Kind::Count))
      timeUnit = x.timeUnit;
    if (init && init->signature.timeUnit != timeUnit)
      throw Error(Error::Kind::Type,
                  "init and the elements must both be times, of the same type "
                  "and unit, or neither");
  }

  std::optional<Scalar> keeps(const Point &point) const {
    // Three-valued logic asks first what the elements present come to.
    bool dropsMissing = skipsMissing(reduce.skip) || isLogic();
    std::optional<Scalar> present, number;
    if (point.missing && dropsMissing)
      present = ~*point.missing;
    // A missing element is not a NaN, whatever its bits are.
    if (point.isNumber && skipsNan(reduce.skip))
      number =
          anyOf({point.isNumber, dropsMissing ? std::nullopt : point.missing});
    return allOf({point.selected, present, number});
  }

  /// Whether the op's own way with a vacant result is the one wanted: NaN for a
  /// float, and the error of NumPy's `nanargmax`.
  bool hasPlainVacancy(const Definition &reducer) const {
    if (node.find(Role::Fill))
      return false;
    return llvm::all_of(reducer.results, isFloat) ||
           (reduce.needsPosition && !isMasked);
  }

  Mapped mapElements(const Point &point) {
    checkTimes(point);
    isNullable = point.missing.has_value();
    isMasked = llvm::any_of(point.values, std::mem_fn(&Datum::masked));
    givesMissing = point.other && point.other->missing;

    State elements;
    for (const Datum &x : point.values)
      elements.push_back(cast(x.value, reduce.dtype.value_or(x.value.dtype())));
    if (node.find(Role::Weights))
      elements.back() = point.values.back().value;
    if (point.other)
      elements.push_back(point.other->value);
    if (givesMissing)
      elements.push_back(*point.other->missing);

    Call call{reduce,
              llvm::map_to_vector<4>(elements, std::mem_fn(&Scalar::dtype)),
              point.values.front().timeUnit.has_value()};
    if (init)
      call.init = init->signature.type;
    if (!ddof.empty())
      call.ddof = ddof.front();
    Mapped mapped{reduce.kind ? define(call) : defineUsers(call), elements,
                  keeps(point)};

    State minCount = emitPart(Role::MinCount, b);
    flagsVacancy = reduce.n != 0 || !minCount.empty() ||
                   ((mapped.keep || !keys.empty()) && !init &&
                    !mapped.reducer.empty && !hasPlainVacancy(mapped.reducer));
    if (flagsVacancy) {
      mapped.vacant.assign(mapped.reducer.results.size(), false);
      mapped.vacant.push_back(true);
      addVacancy(mapped.reducer,
                 minCount.empty() ? std::nullopt : std::optional(minCount[0]));
    }
    return mapped;
  }

  Graph &graph;
  ir::Emitter &b;
  const Node &node;
  const Reduce &reduce;
  Space space;
  Keys keys;
  /// The reduced dims, and the shape that they leave.
  plan::Ints dims, shape;
  std::optional<Operand> init;
  /// Empty if it has none.
  State ddof;

  // These are known once the elements have been mapped.
  bool isNullable = false, isMasked = false;
  /// Whether the reducer's results end with these flags, in this order.
  bool givesMissing = false, flagsVacancy = false;
  std::optional<uint32_t> timeUnit;
};

} // namespace

Operands buildReduction(Graph &graph, const Node &node) {
  return ReductionBuilder(graph, node).run();
}

} // namespace reduc::frontend
