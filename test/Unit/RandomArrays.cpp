#include "RandomArrays.h"

#include <numeric>

namespace reduc::test {

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

constexpr int kMostDims = 5;

/// Extent classes and vector widths; then blocks of 64 floats in each of up to
/// 128 lanes, strips, and blocks of integers.
constexpr int64_t kShortEdges[] = {32, 64, 64, 128, 256, 256, 512};
constexpr int64_t kLongEdges[] = {64,   256,  512,   1024,  2048,  4096,
                                  4096, 8192, 16384, 16384, 32768, 65536};

/// What one thread takes alone, and then a batch for each of a team's threads.
constexpr int64_t kTeamEdges[] = {16, 32, 64, 128, 256, 512, 1024, 2048, 4096};

/// At, just beside, or a ragged tail beyond `edge`.
static int64_t drawNear(Random &random, int64_t edge) {
  int64_t offset =
      random.oneIn(4) ? random.between(2, 130) : random.between(-1, 1);
  return std::max<int64_t>(edge + offset, 1);
}

int64_t countOf(const Shape &shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Shape inserted(const Shape &shape, int64_t dim, int64_t extent) {
  std::vector<int64_t> extents(shape.begin(), shape.end());
  extents.insert(extents.begin() + dim, extent);
  return extents;
}

/// Up to `rank` extents whose product is at most `budget`.
static Shape drawExtents(Random &random, int64_t rank, int64_t budget) {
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
static Shape withLongDim(Random &random, const Shape &others, int64_t extent) {
  int64_t dim = random.oneIn(3) ? 0 : random.between(0, std::ssize(others));
  return inserted(others, dim, extent);
}

/// A shape of just under, exactly or just over `count` elements.
static Shape drawShapeOfSize(Random &random, int64_t count) {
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
  case Scale::Teams: {
    int64_t extent = drawNear(random, random.pick(kTeamEdges));
    Shape others = drawExtents(random, random.pick({0, 1, 1, 1, 2, 2, 3}),
                               20'000 / extent);
    return random.oneIn(2) ? inserted(others, std::ssize(others), extent)
                           : withLongDim(random, others, extent);
  }
  case Scale::Parts:
    return drawShapeOfSize(random, (random.pick({64, 128, 160, 280}) << 10) /
                                       bytesPerElement);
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
  if (role == Role::Input && size > 1 && random.oneIn(10))
    placement.encoding = Encoding::Swapped;
  if (role == Role::Input && dtype == DType::Bool && random.oneIn(2)) {
    placement.encoding = Encoding::Packed;
    placement.slack =
        random.oneIn(3) ? 0 : static_cast<int>(random.between(1, 7));
  }
  return placement;
}

Placement drawPitched(Random &random, DType dtype, const Shape &shape) {
  constexpr int64_t kAlignment = 16;
  Placement placement{dtype, shape, shape, /*flushWithEnd=*/false};
  bool isRowMajor = !random.oneIn(4);
  int64_t stride = sizeOf(dtype);
  for (size_t i = 0; i < shape.size(); ++i) {
    size_t dim = isRowMajor ? shape.size() - 1 - i : i;
    placement.strides[dim] = stride;
    stride = (stride * shape[dim] + kAlignment - 1) / kAlignment * kAlignment;
  }
  return placement;
}

Shape drawBroadcastable(Random &random, const Shape &shape) {
  Shape result;
  int64_t dropped = random.oneIn(3) ? random.between(0, std::ssize(shape)) : 0;
  for (int64_t extent : shape | std::views::drop(dropped))
    result.push_back(random.oneIn(3) ? 1 : extent);
  return result;
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

static Real drawValue(Random &random, DType dtype) {
  if (dtype == DType::Bool)
    return random.oneIn(2);
  if (isFloat(dtype))
    return std::ldexp(Real(static_cast<int64_t>(random.next())), -57);
  uint64_t bits = random.next();
  return load(&bits, dtype);
}

static Reals drawValues(Random &random, DType dtype, size_t count) {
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

/// Their sums are exact.
Palette drawWeights(Random &random, DType dtype) {
  if (dtype == DType::Bool)
    return {"weights", {0, 1, 1}};
  Palette palette{"weights", {1, 2, isFloat(dtype) ? 0.25 : 5}};
  if (random.oneIn(2))
    palette.common.resize(random.pick({4, 64}), 0);
  if (isFloat(dtype) && random.oneIn(4))
    palette.rare = {kNan, kNan};
  return palette;
}

/// Hot bins and runs of one key take a path of their own.
Palette drawKeyPalette(Random &random, DType dtype, int64_t numBins) {
  auto last =
      static_cast<int64_t>(std::min<Real>(numBins - 1, highestOf(dtype)));
  Real dropped = std::max(random.pick<Real>({-1, -kInf}), lowestOf(dtype));
  Reals keys(256);
  for (Real &key : keys)
    key = random.oneIn(8) ? dropped : random.between(0, last);
  switch (random.between(0, 4)) {
  case 0:
    keys.resize(random.pick({512, 8192}), last);
    return {"one hot bin", keys};
  case 1:
    keys.resize(random.pick({4, 256}));
    std::ranges::sort(keys);
    return {"sorted", keys, {}, true};
  case 2:
    return {"nearly all dropped", {dropped}, {0, Real(last), keys[0]}};
  default:
    return {"varied", keys, {0, Real(last)}};
  }
}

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
    if (array.isByteSwapped())
      std::reverse(bytes.begin(), bytes.begin() + size);
    return bytes;
  };
  std::vector<std::array<char, 8>> common;
  std::ranges::transform(palette.common, std::back_inserter(common), encode);

  auto *first = static_cast<char *>(array.rawData());
  auto put = [&](int64_t offset, const std::array<char, 8> &bytes) {
    if (!isPacked(array)) {
      std::memcpy(first + offset, bytes.data(), size);
      return;
    }
    offset += array.bitOffset();
    char &byte = first[offset >> 3];
    byte = (byte & ~(1 << (offset & 7))) | bytes[0] << (offset & 7);
  };

  int64_t index = 0;
  forEachOffset(array, [&](int64_t offset) {
    put(offset, palette.inOrder
                    ? common[index++ * std::ssize(common) / array.size()]
                    : random.pick(common));
  });
  // Peeled starts and tails are at the ends, so rare values often go there.
  for (Real value : array.size() == 0 ? Reals() : palette.rare) {
    int64_t offset = 0;
    for (int dim = 0; dim < array.rank(); ++dim) {
      int64_t last = array.shape()[dim] - 1;
      offset += array.strides()[dim] * (random.oneIn(3)
                                            ? random.pick({int64_t{0}, last})
                                            : random.between(0, last));
    }
    put(offset, encode(value));
  }
  protectFromWrites(array);
  return array;
}

} // namespace reduc::test
