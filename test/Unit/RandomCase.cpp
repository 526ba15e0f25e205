#include "RandomCase.h"

#include <bit>

namespace reduc::test {
namespace {

using Kind = Reduction::Kind;
using Tuple = Reducer::Tuple;

//===----------------------------------------------------------------------===//
// Reducers
//===----------------------------------------------------------------------===//

/// Each is exact in its order class, so every plan must give the same bits.
struct UserReducer {
  std::string_view name;
  bool (*accepts)(DType);
  Expr (*map)(const Expr &);
  Expr (*op)(const Expr &, const Expr &);
  std::optional<Order> order;
  /// If not the input's.
  std::optional<DType> stateType = std::nullopt;
};

bool isAnyType(DType) { return true; }
bool isNumber(DType dtype) { return dtype != DType::Bool; }
bool isInteger(DType dtype) { return isNumber(dtype) && !isFloat(dtype); }
bool isBitwise(DType dtype) { return !isFloat(dtype); }

Expr magnitude(const Expr &x) { return abs(x); }

const UserReducer kUserReducers[] = {
    {"p + q", isInteger, identity, add, std::nullopt},
    {"p ^ q", isBitwise, identity,
     [](const Expr &p, const Expr &q) { return p ^ q; }, std::nullopt},
    {"maximum of abs", isNumber, magnitude, maximum, std::nullopt},
    // An invented zero or a repeated element changes these two.
    {"p + q + 1", isInteger, identity,
     [](const Expr &p, const Expr &q) { return p + q + 1; },
     Order::Commutative},
    {"least abs by ifelse", isNumber, magnitude,
     [](const Expr &p, const Expr &q) {
       return ifelse(p < q || isnan(p), p, q);
     },
     Order::Commutative},
    {"affine", isAnyType, toAffine, composeAffine, Order::Associative,
     DType::UInt32},
    {"last nonzero", isAnyType, identity, lastNonzero, Order::Associative},
    {"first", isAnyType, identity,
     [](const Expr &p, const Expr &) { return p; }, Order::Associative},
    {"p - q", isNumber, identity, subtract, std::nullopt},
    {"3 * p + q", isInteger, identity,
     [](const Expr &p, const Expr &q) { return 3 * p + q; }, Order::Fold},
    {"p / 2 + q", isFloat, identity,
     [](const Expr &p, const Expr &q) { return p / 2 + q; }, Order::Fold},
};

/// Selectors come twice, since they have the most forms.
const agg::Named kAggregates[] = {
    agg::count, agg::any,   agg::all,  agg::sum,   agg::prod, agg::logsumexp,
    agg::mean,  agg::var,   agg::std,  agg::first, agg::last, agg::min,
    agg::max,   agg::first, agg::last, agg::min,   agg::max};

constexpr const char *kSkipNames[] = {"None", "Missing", "Nan", "Both"};

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

/// What a reducer needs of its elements. Each also suits those before it.
enum class Need : uint8_t { Anything, Moderate, Factors };

class Drawer {
public:
  Drawer(RandomCase &drawn, uint64_t seed, Scale scale)
      : drawn(drawn), random(seed), scale(scale) {}

  void draw() {
    drawType();
    drawn.space = drawShape(random, scale, sizeOf(dtype));
    if (drawn.isBinned && drawn.space.empty())
      drawn.space = {1};
    drawDims();
    if (drawn.isBinned)
      drawKeys();
    int64_t count =
        sometimes(drawn.isBinned ? 3 : 6) ? random.between(2, 3) : 1;
    while (std::ssize(drawn.calls) < count)
      drawn.calls.push_back(drawCall());
    if (count == 1 && random.oneIn(2))
      drawOut(drawn.calls[0]);
    else if (random.oneIn(2)) {
      drawn.keepOrder = true;
      note("keepOrder", "true");
    }
  }

  void drawElementwise() {
    drawType();
    drawn.space = drawShape(random, scale, sizeOf(dtype));
    RandomCall &call = drawn.calls.emplace_back();
    call.expr = drawBlend();
    call.resultType = dtype;
    call.resultShape = drawn.space;
    if (random.oneIn(2))
      drawOut(call);
  }

private:
  void note(std::string_view key, std::string_view value) {
    ((((drawn.description += "  ") += key) += ": ") += value) += "\n";
  }

  /// Huge cases are slow to check, so they stay plain.
  bool sometimes(int odds) {
    return scale != Scale::Huge && random.oneIn(odds);
  }

  void drawType() {
    dtype = scale == Scale::Huge ? random.pick({DType::Int64, DType::Float64})
            : random.oneIn(3)    ? random.pick({DType::Float32, DType::Float64})
                                 : random.pick(kDTypes).dtype;
  }

  void drawDims() {
    int rank = static_cast<int>(drawn.space.size());
    int64_t everyDim = (1 << rank) - 1;
    // Reducing nothing has no threshold of its own, and is slow to check.
    bool mayBeNone =
        !drawn.isBinned &&
        (rank == 0 ||
         ((scale == Scale::Small || scale == Scale::Teams) && random.oneIn(3)));
    drawn.reducedDims =
        scale == Scale::Huge ? 1 : random.between(mayBeNone ? 0 : 1, everyDim);
    over.keepdims = !drawn.isBinned && random.oneIn(3);

    std::vector<int> dims;
    for (int dim = 0; dim < rank; ++dim) {
      bool reduced = drawn.reducedDims >> dim & 1;
      if (reduced) {
        int spelled = random.oneIn(4) ? dim - rank : dim;
        dims.insert(random.oneIn(2) ? dims.begin() : dims.end(), spelled);
        sliceSize *= drawn.space[dim];
      }
      if (!reduced || over.keepdims)
        keptShape.push_back(reduced ? 1 : drawn.space[dim]);
    }
    if (drawn.reducedDims != everyDim || random.oneIn(2))
      over.dims = dims;
    note("dims", Shape(dims).str() + (over.keepdims ? ", kept" : ""));
  }

  //===--------------------------------------------------------------------===//
  // Operands
  //===--------------------------------------------------------------------===//

  Array drawPlain(std::string_view name, DType type, const Shape &shape,
                  const Palette &palette) {
    bool isForGpu = scale == Scale::Teams || scale == Scale::Parts;
    Placement placement =
        isForGpu && random.oneIn(2)
            ? drawPitched(random, type, shape)
            : drawPlacement(random, type, shape,
                            scale == Scale::Huge ? Role::Plain : Role::Input);
    note(name, placement.str() + ", " + palette.name);
    return placed(drawArray(random, placement, palette)).readOnly();
  }

  Palette drawAnything(DType type) {
    return drawPalette(random, type, /*rounds=*/false);
  }

  /// Some of its elements may be missing.
  Array drawOperand(std::string_view name, DType type, const Shape &shape,
                    const Palette &palette) {
    Array values = drawPlain(name, type, shape, palette);
    if (!sometimes(4))
      return values;
    hasGaps = true;
    bool isMask = random.oneIn(2);
    Array flags = drawPlain(isMask ? "  mask" : "  validity", DType::Bool,
                            shape, drawAnything(DType::Bool));
    return isMask ? values.withMask(flags) : values.withValidity(flags);
  }

  Shape drawSideShape() {
    return random.oneIn(2) ? drawn.space
                           : drawBroadcastable(random, drawn.space);
  }

  /// Often that of the call before, with which this one may then share state.
  Array drawInput(Need need) {
    if (lastInput && lastInput->dtype() == dtype && need <= lastNeed &&
        !random.oneIn(4)) {
      note("input", "the same");
      return *lastInput;
    }
    Palette palette = need == Need::Factors
                          ? drawFactors(random, dtype)
                          : drawPalette(random, dtype, need == Need::Moderate);
    lastNeed = need;
    return lastInput.emplace(drawOperand("input", dtype, drawn.space, palette));
  }

  std::optional<Array> drawWhere() {
    if (lastWhere && random.oneIn(2)) {
      note("where", "the same");
      return lastWhere;
    }
    if (!sometimes(5))
      return std::nullopt;
    hasGaps = true;
    Shape shape = drawSideShape();
    return lastWhere = drawOperand("where", DType::Bool, shape,
                                   drawAnything(DType::Bool));
  }

  //===--------------------------------------------------------------------===//
  // Bins
  //===--------------------------------------------------------------------===//

  /// The dim of the results that is over the bins.
  int binDim() const { return std::countr_zero(drawn.reducedDims); }

  void drawKeys() {
    // From 4096 bins, threads may share one table.
    numBins =
        std::clamp<int64_t>((1 << 17) / (countOf(keptShape) + 1), 1,
                            random.pick({1, 2, 3, 7, 12, 65, 5000, 5000}));
    note("bins", std::to_string(numBins));
    keptShape = inserted(keptShape, binDim(), numBins);

    Shape aligned, ofRows;
    bool isPerRow = random.oneIn(2) &&
                    std::has_single_bit((drawn.reducedDims >> binDim()) + 1);
    for (int dim = 0; dim < std::ssize(drawn.space); ++dim) {
      bool reduced = drawn.reducedDims >> dim & 1;
      bool varies = reduced || (!isPerRow && random.oneIn(2));
      aligned.push_back(varies ? drawn.space[dim] : 1);
      if (reduced)
        ofRows.push_back(drawn.space[dim]);
    }
    DType type = random.pick(kIntegerTypes);
    keys = drawOperand("keys", type, isPerRow ? ofRows : aligned,
                       drawKeyPalette(random, type, numBins));
    hasGaps = true;
    if (fitsOracle())
      keyOfElement = valuesOf(
          broadcastTo(make(type, aligned, valuesOf(*keys)), drawn.space));
  }

  /// Its plain loops take every element for each bin.
  bool fitsOracle() const {
    return sliceSize > 0 && countOf(drawn.space) * numBins <= 1 << 20;
  }

  /// Only the oracle can judge a rounded result. Its bounds hold for bins,
  /// whose float64 sums are not compensated, if the type is narrower.
  bool canCheckBinned(Kind kind) const {
    return !isRounded(kind, dtype) ||
           (fitsOracle() && isFloat(dtype) && dtype != DType::Float64);
  }

  /// The same as a reduction over dims: each bin sees every row, and leaves out
  /// those with another key.
  Query withBinDim(Query query) const {
    Shape shape = inserted(drawn.space, binDim(), numBins);
    int64_t inside = countOf(Shape(drawn.space | std::views::drop(binDim())));
    Reals given = query.where ? valuesOf(*query.where) : Reals();
    query.where = generate(DType::Bool, shape, [&](int64_t i) {
      int64_t element = i / inside / numBins * inside + i % inside;
      return keyOfElement[element] == i / inside % numBins &&
             (given.empty() || given[element] == 1);
    });
    for (std::optional<Array> *operand :
         {&query.x, &query.weights, &query.other})
      if (*operand)
        *operand = reviewed(**operand, [&](const Array &array) {
          return restride(array, shape, inserted(array.strides(), binDim(), 0));
        });
    return query;
  }

  Expr apply(const Aggregate &aggregate) const {
    return keys ? groupby(*keys, aggregate, numBins, over)
                : reduce(aggregate, over);
  }

  //===--------------------------------------------------------------------===//
  // Reducers
  //===--------------------------------------------------------------------===//

  RandomCall drawCall() {
    if (!drawn.calls.empty() && random.oneIn(4))
      drawType();
    RandomCall call;
    call.resultShape = keptShape;
    if (sometimes(4))
      drawMapreduce(call);
    else
      drawLibraryCall(call);
    if (keys && call.query)
      call.query =
          fitsOracle() ? std::optional(withBinDim(*call.query)) : std::nullopt;
    return call;
  }

  void drawMapreduce(RandomCall &call) {
    UserReducer reducer = random.pick(kUserReducers);
    while (!reducer.accepts(dtype))
      reducer = random.pick(kUserReducers);
    note("mapreduce", reducer.name);
    call.options.order = reducer.order;
    call.resultType = reducer.stateType.value_or(dtype);
    Expr elements = random.oneIn(2) ? drawInput(Need::Anything) : drawBlend();
    if (random.oneIn(3))
      drawSkip(call);
    call.options.where = drawWhere();
    if (random.oneIn(2))
      drawInit(call);
    drawVacancy(call, /*takesMinCount=*/true, /*takesFill=*/true);
    Reducer asValue{.combine =
                        [&](const Tuple &p, const Tuple &q) {
                          return Tuple{reducer.op(p[0], q[0])};
                        },
                    .order = reducer.order};
    Expr mapped = reducer.map(elements);
    call.expr = keys ? apply(asValue({mapped}, call.options))
                     : reduce(reducer.op, mapped, withDims(call).options);
  }

  /// Two inputs, blended into the first one's type.
  Expr drawBlend() {
    DType other = random.oneIn(2) ? dtype : random.pick(kDTypes).dtype;
    Shape first = drawn.space, second = drawBroadcastable(random, drawn.space);
    // Either input may supply a dim, as a row and a column do.
    for (size_t i = 1; i <= second.size(); ++i)
      if (second[second.size() - i] != 1 && random.oneIn(4))
        first[first.size() - i] = 1;
    Expr x = drawOperand("input", dtype, first, drawAnything(dtype));
    Expr y = drawOperand("input", other, second, drawAnything(other));
    return ifelse(x < y, x, cast(y, dtype));
  }

  void drawLibraryCall(RandomCall &call) {
    Query &query = call.query.emplace();
    std::optional<agg::Named> named;
    if (keys || sometimes(2))
      named = drawAggregate(query);
    else
      call.reduction = drawNumpyName(query);
    drawOperands(call);

    if (sometimes(3))
      query.skip = drawSkip(call);
    if (query.kind == Kind::Var || query.kind == Kind::Std) {
      query.ddof = call.options.ddof = random.pick({0.0, 1.0, 2.5});
      note("ddof", toString(query.ddof));
    }
    call.resultType = query.resultType();
    call.timeUnit = query.timeUnit();
    if (query.takesInit() && !query.timeUnit() && random.oneIn(2))
      query.inits = drawInit(call);
    query.fill = drawVacancy(call, query.n == 0, !query.timeUnit());
    query.minCount = call.options.minCount;
    if (query.n != 0)
      call.resultShape.push_back(query.n);

    if (!named) {
      call.expr = (*call.reduction)(Expr(*query.x), withDims(call).options);
      return;
    }
    Aggregate aggregate =
        query.n == 0 ? (*named)(*query.x, call.options)
                     : agg::NamedN{*named}(*query.x, query.n, call.options);
    if (query.gives != Gives::Value)
      aggregate = query.other ? agg::where(aggregate, *query.other)
                              : agg::where(aggregate);
    call.expr = apply(aggregate);
  }

  const Reduction *drawNumpyName(Query &query) {
    // Huge cases are few, so they keep to one reducer of each kind of state.
    const Reduction *reduction =
        scale == Scale::Huge
            ? random.pick({&sum, &max, &var, &argmax, &nanmean})
            : random.pick(Reduction::library());
    note("reducer", reduction->name);
    query.kind = reduction->kind;
    query.skip = reduction->skip;
    query.isNumpy = true;
    query.isNanForm = skipsNan(reduction->skip);
    if (query.kind == Kind::Argmin || query.kind == Kind::Argmax) {
      query.kind = query.kind == Kind::Argmin ? Kind::Min : Kind::Max;
      query.gives = Gives::Position;
    }
    return reduction;
  }

  agg::Named drawAggregate(Query &query) {
    agg::Named named = random.pick(kAggregates);
    while (keys && !canCheckBinned(named.kind))
      named = random.pick(kAggregates);
    note("agg", named.name);
    query.kind = named.kind;
    query.skip = Skip::Both;
    if (!query.isSelector())
      return named;
    query.gives = random.pick({Gives::Value, Gives::Position, Gives::Other});
    if (query.gives == Gives::Position)
      note("gives", "positions");
    if (random.oneIn(2)) {
      hasGaps = true;
      // Each element may move all n, and each result is checked.
      int64_t most = std::min((1 << 24) / (countOf(drawn.space) + 1),
                              (1 << 18) / (countOf(keptShape) + 1));
      query.n = std::clamp<int64_t>(
          most, 1, random.pick({1, 2, 3, 4, 5, 8, 17, 100, kMaxBest}));
      note("n", std::to_string(query.n));
    }
    return named;
  }

  void drawOperands(RandomCall &call) {
    Query &query = *call.query;
    query.x = drawInput(query.kind == Kind::Prod       ? Need::Factors
                        : isRounded(query.kind, dtype) ? Need::Moderate
                                                       : Need::Anything);
    if (dtype == DType::Int64 &&
        (query.isSelector() || query.kind == Kind::Count) && sometimes(2)) {
      query.x = query.x->asTimes(1);
      note("  as", "times");
    }

    if (std::optional<Array> where = drawWhere()) {
      call.options.where = *where;
      query.where = broadcastTo(*where, drawn.space);
    }
    if ((query.kind == Kind::Mean || query.kind == Kind::Var ||
         query.kind == Kind::Std) &&
        sometimes(3)) {
      DType type =
          keys ? dtype
               : random.pick({dtype, dtype, DType::Float64, DType::UInt8});
      Shape shape = drawSideShape();
      Array weights =
          drawOperand("weights", type, shape, drawWeights(random, type));
      call.options.weights = weights;
      query.weights = broadcastTo(weights, drawn.space);
    }
    if (query.gives == Gives::Other) {
      DType type = random.pick(kDTypes).dtype;
      Shape shape = drawSideShape();
      query.other = broadcastTo(
          drawOperand("other", type, shape, drawAnything(type)), drawn.space);
      // Skipping NaN can leave an integer result vacant.
      hasGaps = true;
    }
  }

  //===--------------------------------------------------------------------===//
  // Options
  //===--------------------------------------------------------------------===//

  RandomCall &withDims(RandomCall &call) const {
    call.options.dims = over.dims;
    call.options.keepdims = over.keepdims;
    return call;
  }

  static Expr bareNumber(DType type, Real value) {
    return type == DType::Bool ? Expr(value != 0)
                               : Expr(static_cast<int>(value));
  }

  Skip drawSkip(RandomCall &call) {
    int64_t index = random.between(0, 3);
    note("skip", kSkipNames[index]);
    return call.options.skip.emplace(static_cast<Skip>(index));
  }

  /// Gives the init of each output.
  Reals drawInit(RandomCall &call) {
    DType type = call.resultType;
    bool isProduct = call.query && call.query->kind == Kind::Prod;
    // Not neutral, so that counting one twice shows; and not negative, so that
    // it is its own magnitude.
    Palette palette{"small", type == DType::Bool ? Reals{0, 1}
                             : isProduct         ? Reals{2, 4}
                                                 : Reals{3, 7, 42, 100}};
    if (random.oneIn(3)) {
      Real value = random.pick(palette.common);
      call.options.init = bareNumber(type, value);
      note("init", toString(value));
      return Reals(countOf(keptShape), value);
    }
    Shape shape =
        random.oneIn(4) ? Shape() : drawBroadcastable(random, keptShape);
    Array init = drawPlain("init", type, shape, palette);
    call.options.init = init;
    return valuesOf(broadcastTo(init, keptShape));
  }

  /// Gives the fill, if it draws one.
  std::optional<Real> drawVacancy(RandomCall &call, bool takesMinCount,
                                  bool takesFill) {
    if (takesMinCount && sometimes(7)) {
      hasGaps = true;
      call.options.minCount =
          random.pick<int64_t>({1, 2, sliceSize / 2, sliceSize, sliceSize + 1});
      note("minCount", std::to_string(call.options.minCount));
    }
    if (!takesFill || !hasGaps || !random.oneIn(4))
      return std::nullopt;
    Real fill = call.resultType == DType::Bool ? 1 : 55;
    call.options.fill = bareNumber(call.resultType, fill);
    note("fill", toString(fill));
    return fill;
  }

  void drawOut(const RandomCall &call) {
    drawn.out =
        drawPlacement(random, call.resultType, call.resultShape, Role::Out);
    note("out", drawn.out->str());
    if (hasGaps) {
      drawn.outMask =
          drawPlacement(random, DType::Bool, call.resultShape, Role::Out);
      note("  mask", drawn.outMask->str());
    }
  }

  RandomCase &drawn;
  Random random;
  Scale scale;
  DType dtype = DType::Bool;
  /// The dims, which all the calls share.
  Options over;
  Shape keptShape;
  int64_t sliceSize = 1;
  std::optional<Array> keys;
  int64_t numBins = 0;
  Reals keyOfElement;
  std::optional<Array> lastInput, lastWhere;
  Need lastNeed = Need::Anything;
  /// Whether anything drawn so far could make a result vacant or missing.
  bool hasGaps = false;
};

} // namespace

RandomCase::RandomCase(uint64_t seed, Scale scale, Over over)
    : isBinned(over == Over::Bins) {
  Drawer drawer(*this, seed, scale);
  over == Over::Elements ? drawer.drawElementwise() : drawer.draw();
}

std::vector<Array> RandomCase::run(Context context) const {
  context.keepOrder = keepOrder;
  if (calls.size() > 1) {
    std::vector<Expr> exprs;
    for (const RandomCall &call : calls)
      exprs.push_back(*call.expr);
    return evaluateAll(exprs, context);
  }

  const RandomCall &call = calls[0];
  Options options = call.options;
  options.context = &context;
  if (out)
    options.out = placed(out->allocate());
  if (outMask)
    options.out = options.out->withMask(placed(outMask->allocate()));
  if (out && call.timeUnit)
    options.out = options.out->asTimes(*call.timeUnit);

  if (call.reduction)
    return {(*call.reduction)(*call.query->x, options)};
  if (!out)
    return {evaluate(*call.expr, context)};
  evaluateInto(*call.expr, *options.out, context);
  return {*options.out};
}

} // namespace reduc::test
