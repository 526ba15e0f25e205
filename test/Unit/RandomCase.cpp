#include "RandomCase.h"

#include "Oracle.h"

#include <numeric>

namespace reduc::test {
namespace {

using Kind = Reduction::Kind;

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

constexpr int kMostDims = 5;

/// Extent classes and vector widths; then blocks of 64 floats in each of up to
/// 128 lanes, strips, and blocks of integers.
constexpr int64_t kShortEdges[] = {32, 64, 64, 128, 256, 256, 512};
constexpr int64_t kLongEdges[] = {64,   256,  512,   1024,  2048,  4096,
                                  4096, 8192, 16384, 16384, 32768, 65536};

/// At, just beside, or a ragged tail beyond `edge`.
int64_t drawNear(Random &random, int64_t edge) {
  int64_t offset =
      random.oneIn(4) ? random.between(2, 130) : random.between(-1, 1);
  return std::max<int64_t>(edge + offset, 1);
}

int64_t countOf(const Shape &shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

/// Up to `rank` extents whose product is at most `budget`.
Shape drawExtents(Random &random, int64_t rank, int64_t budget) {
  Shape shape;
  for (int64_t dim = 0; dim < rank; ++dim) {
    int64_t extent = random.oneIn(4)
                         ? drawNear(random, random.pick(kShortEdges))
                         : random.between(1, 17);
    if (extent > budget)
      extent = random.between(1, std::clamp<int64_t>(budget, 1, 4));
    shape.push_back(extent);
    budget /= extent;
  }
  return shape;
}

/// `others` and one more dim, which is often the outermost.
Shape withLongDim(Random &random, const Shape &others, int64_t extent) {
  std::vector<int64_t> extents(others.begin(), others.end());
  int64_t dim = random.oneIn(3) ? 0 : random.between(0, std::ssize(extents));
  extents.insert(extents.begin() + dim, extent);
  return extents;
}

/// A shape of just under, exactly or just over `count` elements.
Shape drawShapeOfSize(Random &random, int64_t count) {
  Shape others =
      random.oneIn(5)
          ? Shape(drawNear(random, std::min(random.pick(kLongEdges), count)))
          : drawExtents(random, random.pick({0, 1, 1, 1, 2, 2, 3, 4}),
                        count / 4);
  int64_t extent = count / countOf(others) + random.between(-1, 2);
  return withLongDim(random, others, std::max<int64_t>(extent, 1));
}

Shape drawShape(Random &random, Scale scale, int64_t bytesPerElement) {
  switch (scale) {
  case Scale::Small: {
    if (random.oneIn(5))
      return drawShapeOfSize(random, 512);
    Shape shape = drawExtents(random, random.between(0, kMostDims), 8192);
    if (!shape.empty() && random.oneIn(12))
      shape[random.between(0, std::ssize(shape) - 1)] = 0;
    return shape;
  }
  case Scale::Blocks: {
    if (random.oneIn(3))
      return drawShapeOfSize(random, (random.pick({256, 256, 600}) << 10) /
                                         bytesPerElement);
    int64_t extent = drawNear(random, random.pick(kLongEdges));
    Shape others = drawExtents(random, random.pick({0, 1, 1, 1, 2, 2, 3}),
                               (1 << 18) / extent);
    return withLongDim(random, others, extent);
  }
  case Scale::Tasks: {
    // Narrow types stay smaller, since checking takes time by the element.
    int64_t mebibytes = random.pick({2, 2, 3, bytesPerElement < 4 ? 3 : 9});
    return drawShapeOfSize(random, (mebibytes << 20) / bytesPerElement);
  }
  case Scale::Huge:
    break;
  }
  int64_t columns = drawNear(random, random.pick({2048, 4096}));
  return {(144 << 20) / bytesPerElement / columns, columns};
}

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

/// Steps that would spread an array over more than this are not taken.
constexpr int64_t kMostSpreadBytes = 24 << 20;

enum class Role : uint8_t { Input, Out, Plain };

Placement drawPlacement(Random &random, DType dtype, const Shape &shape,
                        Role role) {
  int size = sizeOf(dtype);
  Placement placement{dtype, shape, shape, random.oneIn(2)};
  // Dense layouts take the most specialised kernels, so they stay common.
  bool dense = role == Role::Plain || random.oneIn(2);
  auto sometimes = [&](int odds) { return !dense && random.oneIn(odds); };

  std::vector<size_t> innermostFirst(shape.size());
  std::iota(innermostFirst.rbegin(), innermostFirst.rend(), 0);
  if (role != Role::Plain && random.oneIn(5))
    std::ranges::reverse(innermostFirst);
  else if (role != Role::Plain && random.oneIn(4))
    for (int64_t i = 1; i < std::ssize(shape); ++i)
      std::swap(innermostFirst[i], innermostFirst[random.between(0, i)]);

  int64_t stride = size + (sometimes(6) ? random.pick({1, 3}) : 0);
  int64_t bytes = countOf(shape) * stride;
  for (size_t dim : innermostFirst) {
    int64_t step = sometimes(4) ? random.between(2, 5) : 1;
    if (bytes * step <= kMostSpreadBytes) {
      bytes *= step;
      stride *= step;
    }
    if (role == Role::Input && sometimes(7)) {
      placement.strides[dim] = 0;
      continue;
    }
    placement.strides[dim] = sometimes(4) ? -stride : stride;
    int64_t padding = sometimes(5) ? random.between(1, 3) : 0;
    stride = stride * std::max<int64_t>(shape[dim], 1) + padding * size;
  }
  if (size > 1 && sometimes(4))
    placement.slack = static_cast<int>(random.between(1, size - 1));
  placement.swapped = role == Role::Input && size > 1 && random.oneIn(10);
  return placement;
}

/// A shape that broadcasts to `shape`.
Shape drawBroadcastable(Random &random, const Shape &shape) {
  Shape result;
  int64_t dropped = random.oneIn(3) ? random.between(0, std::ssize(shape)) : 0;
  for (int64_t extent : shape | std::views::drop(dropped))
    result.push_back(random.oneIn(3) ? 1 : extent);
  return result;
}

Array broadcastTo(const Array &array, const Shape &shape) {
  Strides strides;
  for (int dim = array.rank() - static_cast<int>(shape.size());
       dim < array.rank(); ++dim)
    strides.push_back(
        dim < 0 || array.shape()[dim] == 1 ? 0 : array.strides()[dim]);
  return restride(array, shape, strides);
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

/// An array holds values of `common`, and each of `rare` once. Encoding a few
/// values and copying their bits is what makes large cases cheap.
struct Palette {
  std::string name;
  Reals common;
  Reals rare = {};
  /// Whether `common` is laid out in its own order, and not at random.
  bool inOrder = false;
};

Real drawValue(Random &random, DType dtype) {
  if (dtype == DType::Bool)
    return random.oneIn(2);
  if (isFloat(dtype))
    return std::ldexp(Real(static_cast<int64_t>(random.next())), -57);
  uint64_t bits = random.next();
  return load(&bits, dtype);
}

Reals drawValues(Random &random, DType dtype, size_t count) {
  Reals values(count);
  for (Real &value : values)
    value = drawValue(random, dtype);
  return values;
}

/// Float factors are 1 or 2 in magnitude, so that neither rounding nor overflow
/// depends on the grouping. Integer ones are odd, so that they never reach 0.
Palette drawFactors(Random &random, DType dtype) {
  if (isFloat(dtype)) {
    Palette palette{"factors", {1, -1}, {2, -2, 2}};
    if (random.oneIn(3))
      (random.oneIn(2) ? palette.common : palette.rare).push_back(kNan);
    return palette;
  }
  Palette palette{"odd", drawValues(random, dtype, 64)};
  for (Real &value : palette.common)
    value += std::fmod(value, 2) == 0;
  if (random.oneIn(4))
    palette.rare = {0};
  return palette;
}

/// With `rounds`, floats stay far from overflow and underflow, which rounding
/// could bring about in one grouping and not in another.
Palette drawPalette(Random &random, DType dtype, bool rounds) {
  bool floats = isFloat(dtype);
  Real high = floats && rounds ? 1000 : highestOf(dtype);
  Real low = floats && rounds ? -1000 : lowestOf(dtype);
  Reals varied = drawValues(random, dtype, 256);
  switch (random.between(0, floats ? 12 : 7)) {
  case 0:
    return {"constant", {varied[0]}};
  case 1:
    return {"tied", {varied[0], varied[1], varied[2]}};
  case 2:
    return {"nearly all zero", {0}, {varied[0], varied[1]}};
  case 3:
    return {"nearly constant", {random.pick({low, high})}, {0}};
  case 4:
    std::ranges::sort(varied);
    if (random.oneIn(2))
      std::ranges::reverse(varied);
    return {"sorted", varied, {}, true};
  case 5:
    return {
        "extremes", {low, high, 0, 1}, floats ? Reals{kInf, -kInf} : Reals{}};
  case 8:
    varied.resize(random.pick({260, 512, 8192}), kNan);
    return {"many NaN", varied};
  case 9:
    return {"few NaN", varied, {kNan, kNan}};
  case 10:
    return {"nearly all NaN", {kNan}, {varied[0], random.pick({kInf, -kInf})}};
  case 11:
    return {"signed zeros", {-0.0L}, Reals(random.between(0, 2), 0.0L)};
  case 12:
    return {"offset", {289.99, 289.997, 290, 290.004, 290.01}, {0}};
  default:
    return {"varied", varied, {low, high, low, high}};
  }
}

Array drawArray(Random &random, const Placement &placement,
                const Palette &palette) {
  Array array = placement.allocate();
  int size = sizeOf(array.dtype());
  auto encode = [&](Real value) {
    std::array<char, 8> bytes{};
    store(bytes.data(), array.dtype(), value);
    if (placement.swapped)
      std::reverse(bytes.begin(), bytes.begin() + size);
    return bytes;
  };
  std::vector<std::array<char, 8>> common;
  std::ranges::transform(palette.common, std::back_inserter(common), encode);

  int64_t index = 0;
  forEachAddress(array, [&](char *address) {
    auto bytes = palette.inOrder
                     ? common[index++ * std::ssize(common) / array.size()]
                     : random.pick(common);
    std::memcpy(address, bytes.data(), size);
  });
  // Peeled starts and tails are at the ends, so rare values often go there.
  for (Real value : array.size() == 0 ? Reals() : palette.rare) {
    auto *address = static_cast<char *>(array.rawData());
    for (int dim = 0; dim < array.rank(); ++dim) {
      int64_t last = array.shape()[dim] - 1;
      address += array.strides()[dim] * (random.oneIn(3)
                                             ? random.pick({int64_t{0}, last})
                                             : random.between(0, last));
    }
    std::memcpy(address, encode(value).data(), size);
  }
  protectFromWrites(array);
  return array;
}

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
Expr toAffine(const Expr &x) {
  return (cast(x, DType::UInt32) * 2654435761U + 1) | 0x10000;
}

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

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

class Drawer {
public:
  Drawer(RandomCase &drawn, uint64_t seed, Scale scale)
      : drawn(drawn), random(seed), scale(scale) {}

  void draw() {
    dtype = scale == Scale::Huge ? random.pick({DType::Int64, DType::Float64})
            : random.oneIn(3)    ? random.pick({DType::Float32, DType::Float64})
                                 : random.pick(kDTypes).dtype;
    if (scale != Scale::Huge && random.oneIn(3))
      drawUserReducer();
    else
      drawLibraryReducer();
    drawInputs();
    drawDims();
    if (takesInit() && random.oneIn(2))
      drawInit();
    if (random.oneIn(2)) {
      drawn.out =
          drawPlacement(random, drawn.resultType, drawn.resultShape, Role::Out);
      note("out", drawn.out->str());
    }
  }

private:
  void note(std::string_view key, std::string_view value) {
    ((((drawn.description += "  ") += key) += ": ") += value) += "\n";
  }

  bool is(Kind kind) const {
    return drawn.reduction && drawn.reduction->kind == kind;
  }

  bool takesInit() const {
    return !is(Kind::Mean) && !is(Kind::Var) && !is(Kind::Std) &&
           !is(Kind::Argmin) && !is(Kind::Argmax) && !is(Kind::Logsumexp);
  }

  void drawLibraryReducer() {
    // Huge cases are few, so they keep to one reducer of each kind of state.
    drawn.reduction = scale == Scale::Huge
                          ? random.pick({&sum, &max, &var, &argmax, &nanmean})
                          : random.pick(Reduction::library());
    drawn.resultType = resultType(*drawn.reduction, dtype);
    note("reducer", drawn.reduction->name);
    if (is(Kind::Var) || is(Kind::Std)) {
      drawn.options.ddof = random.pick({0.0, 1.0, 2.5});
      note("ddof", toString(drawn.options.ddof));
    }
  }

  void drawUserReducer() {
    UserReducer reducer = random.pick(kUserReducers);
    while (!reducer.accepts(dtype))
      reducer = random.pick(kUserReducers);
    drawn.map = reducer.map;
    drawn.op = reducer.op;
    drawn.options.order = reducer.order;
    drawn.resultType = reducer.stateType.value_or(dtype);
    note("mapreduce", reducer.name);
    if (isFloat(drawn.resultType) && random.oneIn(3)) {
      drawn.options.skip = Skip::Nan;
      note("skip", "NaN");
    }
  }

  Array drawInput(DType type, const Shape &shape) {
    Placement placement = drawPlacement(
        random, type, shape, scale == Scale::Huge ? Role::Plain : Role::Input);
    Palette palette =
        is(Kind::Prod)
            ? drawFactors(random, type)
            : drawPalette(random, type,
                          drawn.reduction && isRounded(*drawn.reduction, type));
    note("input", placement.str() + ", " + palette.name);
    return drawArray(random, placement, palette).readOnly();
  }

  void drawInputs() {
    if (drawn.reduction || random.oneIn(2)) {
      drawn.space = drawShape(random, scale, sizeOf(dtype));
      drawn.inputs.push_back(drawInput(dtype, drawn.space));
      return;
    }
    DType other = random.oneIn(2) ? dtype : random.pick(kDTypes).dtype;
    drawn.space = drawShape(random, scale, sizeOf(dtype) + sizeOf(other));
    Shape first = drawn.space, second = drawBroadcastable(random, drawn.space);
    // Either input may supply a dim, as a row and a column do.
    for (size_t i = 1; i <= second.size(); ++i)
      if (second[second.size() - i] != 1 && random.oneIn(4))
        first[first.size() - i] = 1;
    drawn.inputs.push_back(drawInput(dtype, first));
    drawn.inputs.push_back(drawInput(other, second));
  }

  void drawDims() {
    int rank = static_cast<int>(drawn.space.size());
    int64_t everyDim = (1 << rank) - 1;
    // Reducing nothing has no threshold of its own, and is slow to check.
    bool mayBeNone = rank == 0 || (scale == Scale::Small && random.oneIn(3));
    drawn.reducedDims =
        scale == Scale::Huge ? 1 : random.between(mayBeNone ? 0 : 1, everyDim);
    drawn.options.keepdims = random.oneIn(3);

    std::vector<int> dims;
    for (int dim = 0; dim < rank; ++dim) {
      bool reduced = drawn.reducedDims >> dim & 1;
      if (reduced) {
        int spelled = random.oneIn(4) ? dim - rank : dim;
        dims.insert(random.oneIn(2) ? dims.begin() : dims.end(), spelled);
      }
      if (!reduced || drawn.options.keepdims)
        drawn.resultShape.push_back(reduced ? 1 : drawn.space[dim]);
    }
    if (drawn.reducedDims != everyDim || random.oneIn(2))
      drawn.options.dims = dims;
    note("dims", Shape(dims).str() + (drawn.options.keepdims ? ", kept" : ""));
  }

  void drawInit() {
    DType type = drawn.resultType;
    // Not neutral, so that counting one twice shows; and not negative, so that
    // it is its own magnitude.
    Palette palette{"init", type == DType::Bool ? Reals{0, 1}
                            : is(Kind::Prod)    ? Reals{2, 4}
                                                : Reals{3, 7, 42, 100}};
    bool bare = random.oneIn(3);
    Shape shape = bare || random.oneIn(4)
                      ? Shape()
                      : drawBroadcastable(random, drawn.resultShape);
    Placement placement = drawPlacement(random, type, shape, Role::Input);
    Array init = drawArray(random, placement, palette);
    drawn.init = broadcastTo(init, drawn.resultShape);
    if (!bare) {
      drawn.options.init = init.readOnly();
      return note("init", placement.str());
    }
    Real value = valuesOf(init)[0];
    drawn.options.init =
        type == DType::Bool ? Expr(value != 0) : Expr(static_cast<int>(value));
    note("init", toString(value));
  }

  RandomCase &drawn;
  Random random;
  Scale scale;
  DType dtype = DType::Bool;
};

} // namespace

RandomCase::RandomCase(uint64_t seed, Scale scale) {
  Drawer(*this, seed, scale).draw();
}

Array RandomCase::run(const Context &context) const {
  Options call = options;
  call.context = &context;
  if (out)
    call.out = out->allocate();

  // Two inputs are blended into the first one's type.
  auto blend = [&](const Expr &x, const Expr &y) {
    return map(ifelse(x < y, x, cast(y, inputs[0].dtype())));
  };
  Array result = reduction ? (*reduction)(inputs[0], call)
                 : inputs.size() == 1
                     ? mapreduce(map, op, inputs[0], call)
                     : mapreduce(blend, op, inputs[0], inputs[1], call);
  return call.out.value_or(result);
}

std::optional<Reals> RandomCase::inits() const {
  return init ? std::optional(valuesOf(*init)) : std::nullopt;
}

} // namespace reduc::test
