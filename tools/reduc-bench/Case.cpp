#include "Case.h"

#include <fmt/core.h>

#include <regex>

namespace reduc::bench {
namespace {

/// In the order of `kDTypes`.
constexpr std::array<std::string_view, kDTypes.size()> kTypeNames{
    "bool", "i8",  "i16", "i32",  "i64", "u8", "u16",
    "u32",  "u64", "f16", "bf16", "f32", "f64"};

DType parseType(const std::string &name) {
  auto found = std::ranges::find(kTypeNames, name);
  if (found == kTypeNames.end())
    throw std::invalid_argument(
        fmt::format("'{}' is not a type such as u8, i32, bf16 or f64", name));
  return kDTypes[found - kTypeNames.begin()].dtype;
}

Shape integersIn(const std::string &text) {
  static const std::regex kInteger(R"(-?\d+)");
  Shape integers;
  for (std::sregex_iterator it(text.begin(), text.end(), kInteger), end;
       it != end; ++it)
    integers.push_back(std::stoll(it->str()));
  return integers;
}

int64_t countElements(const std::vector<Axis> &axes) {
  int64_t count = 1;
  for (const Axis &axis : axes)
    count *= axis.extent;
  return count;
}

} // namespace

Case::Case(std::string caseName) : name(std::move(caseName)) {
  static const std::regex kGrammar(
      R"((\w+) (\w+) ([1-9]\d{0,11}(?:x[1-9]\d{0,11})*))"
      R"((\.T|\[::[1-9]\d{0,3}(?:, ?::[1-9]\d{0,3})*\])?)"
      R"( (all|dim -?\d\d?|dim \(-?\d\d?(?:, ?-?\d\d?)*\)))");
  std::smatch parts;
  if (!std::regex_match(name, parts, kGrammar))
    throw std::invalid_argument(
        "expected a name such as 'sum f32 100x3 all', "
        "'max u8 4x5x6.T dim (0, 2)' or 'var f64 8x8[::2,::2] dim 1'");

  reducer = &Reduction::named(parts.str(1));
  dtype = parseType(parts.str(2));
  bufferShape = integersIn(parts.str(3));
  transposed = parts[4] == ".T";
  steps = integersIn(parts.str(4));
  if (parts[5] != "all")
    dims = integersIn(parts.str(5));

  int rank = static_cast<int>(bufferShape.size());
  if (!steps.empty() && steps.size() != bufferShape.size())
    throw std::invalid_argument(
        fmt::format("expected {} steps, got {}", rank, steps.size()));

  uint32_t reducedMask = dims.mask(rank);
  axes.resize(rank);
  bufferBytes = sizeOf(dtype);
  for (int bufferDim = rank - 1; bufferDim >= 0; --bufferDim) {
    int dim = transposed ? rank - 1 - bufferDim : bufferDim;
    int64_t extent = bufferShape[bufferDim];
    int64_t step = steps.empty() ? 1 : std::min(steps[bufferDim], extent);
    int64_t stride = bufferBytes / sizeOf(dtype);
    if (__builtin_mul_overflow(bufferBytes, extent, &bufferBytes))
      throw std::invalid_argument("the input's size overflows 64 bits");
    axes[dim] = {.extent = (extent + step - 1) / step,
                 .stride = stride * step,
                 .reduced = (reducedMask >> dim & 1) != 0};
  }
}

std::vector<Axis> Case::keptAxes() const {
  std::vector<Axis> kept = axes;
  std::erase_if(kept, [](const Axis &axis) { return axis.reduced; });
  return kept;
}

std::vector<Axis> Case::reducedAxes() const {
  std::vector<Axis> reduced = axes;
  std::erase_if(reduced, [](const Axis &axis) { return !axis.reduced; });
  return reduced;
}

int64_t Case::sliceSize() const { return countElements(reducedAxes()); }

int64_t Case::resultSize() const { return countElements(keptAxes()); }

DType Case::resultType() const {
  switch (reducer->kind) {
  case Kind::Any:
  case Kind::All:
    return DType::Bool;
  case Kind::Sum:
  case Kind::Prod:
    return isFloat(dtype)
               ? dtype
               : integerType(kindOf(dtype) != DTypeKind::Unsigned, 8);
  case Kind::Min:
  case Kind::Max:
  case Kind::First:
  case Kind::Last:
    return dtype;
  case Kind::Mean:
  case Kind::Var:
  case Kind::Std:
  case Kind::Logsumexp:
    return isFloat(dtype) ? dtype : DType::Float64;
  case Kind::Count:
  case Kind::CountNonzero:
  case Kind::Argmin:
  case Kind::Argmax:
    return DType::Int64;
  }
  __builtin_unreachable();
}

} // namespace reduc::bench
