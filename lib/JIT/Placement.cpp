#include "JIT/Placement.h"

#include "Runtime/Memory.h"
#include "Support/Format.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace reduc::engine {

static bool canBeImmediate(const Array &argument) {
  return !argument.device() &&
         llvm::all_of(llvm::zip(argument.shape(), argument.strides()),
                      [](auto dim) {
                        return std::get<0>(dim) == 1 || std::get<1>(dim) == 0;
                      });
}

static std::string describe(const Array &array) {
  std::optional<int> device = array.device();
  return fmt::format("one of shape {} is on {}", array.shape().str(),
                     device ? fmt::format("CUDA device {}", *device)
                            : "the host");
}

std::optional<int> deviceOf(llvm::ArrayRef<Array> arguments, Outs outs) {
  const Array *first = nullptr;
  auto place = [&](const Array &array) {
    first = first ? first : &array;
    if (array.device() != first->device())
      throw makeError(
          Error::Kind::Value,
          "the arrays of a call must be on one device, but {} and {}",
          describe(*first), describe(array));
  };
  for (const Array &argument : arguments)
    if (!canBeImmediate(argument))
      place(argument);
  for (const Array *out : outs)
    if (out)
      place(*out);
  return first ? first->device() : std::nullopt;
}

plan::Layout layoutOf(const Array &array, bool forGpu) {
  plan::Layout layout{
      plan::Ints(array.shape().begin(), array.shape().end()),
      plan::Ints(array.strides().begin(), array.strides().end()),
      array.encoding()};
  if (forGpu)
    layout.alignment =
        std::gcd(runtime::originOf(array), plan::kWidestLoadBytes);
  return layout;
}

llvm::SmallVector<plan::Layout> layoutsOf(const plan::Schedule &schedule,
                                          llvm::ArrayRef<Array> arguments,
                                          bool forGpu) {
  llvm::SmallVector<plan::Layout> layouts;
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    bool isImmediate = forGpu && canBeImmediate(argument);
    plan::Layout &layout =
        layouts.emplace_back(layoutOf(argument, forGpu && !isImmediate));
    if (isImmediate)
      layout.encoding = Encoding::Immediate;
    if (schedule.isSize(static_cast<int64_t>(index)))
      layout.value = sizeIn(argument);
  }
  return layouts;
}

int64_t sizeIn(const Array &argument) {
  if (argument.rank() > 0)
    return plan::kDynamic;
  if (argument.device())
    throw Error(Error::Kind::Value, "a number of bins decides a shape, so it "
                                    "must be a value that is on the host now");
  switch (argument.dtype()) {
  case DType::Int8:
    return argument.at<int8_t>();
  case DType::Int16:
    return argument.at<int16_t>();
  case DType::Int32:
    return argument.at<int32_t>();
  case DType::Int64:
    return std::max(argument.at<int64_t>(), plan::kDynamic + 1);
  default:
    return plan::kDynamic;
  }
}

intptr_t bitsOf(const Array &argument) {
  if (argument.size() == 0)
    return 0;
  const auto *bytes = static_cast<const uint8_t *>(argument.rawData());
  if (argument.encoding() == Encoding::Packed)
    return *bytes >> argument.bitOffset() & 1;
  if (argument.dtype() == DType::Bool)
    return *bytes != 0;
  std::array<uint8_t, sizeof(intptr_t)> word{};
  auto *end = std::copy_n(bytes, sizeOf(argument.dtype()), word.data());
  if (argument.isByteSwapped())
    std::reverse(word.data(), end);
  return std::bit_cast<intptr_t>(word);
}

} // namespace reduc::engine
