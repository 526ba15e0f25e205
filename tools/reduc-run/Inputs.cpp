#include "Inputs.h"

#include "Fail.h"
#include "NpyHeader.h"
#include "Print.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Regex.h"

using namespace reduc;
using namespace reduc::tool;

namespace {

std::string displayName(const std::string &path) {
  return path == "-" ? "<stdin>" : path;
}

/// Maps a file, or reads what cannot be mapped, such as a pipe.
std::unique_ptr<llvm::MemoryBuffer> openFile(const std::string &path) {
  // A terminator would force a copy of any file that ends with its last page.
  auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(
      path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer)
    fail("{}: cannot read: {}", displayName(path), buffer.getError().message());
  return std::move(*buffer);
}

Array mapNpy(const std::string &path) {
  std::shared_ptr<llvm::MemoryBuffer> file = openFile(path);
  NpyLayout layout = parseNpyHeader(file->getBuffer(), displayName(path));
  char *first = const_cast<char *>(file->getBufferStart()) + layout.offset;
  Array array =
      Array(first, layout.dtype, layout.shape, layout.strides, file).readOnly();
  if (layout.timeUnit)
    array = array.asTimes(*layout.timeUnit);
  return layout.byteSwapped ? array.byteSwapped() : array;
}

Array loadArray(const std::string &operand) {
  return isLiteral(operand) ? parseLiteral(operand) : mapNpy(operand);
}

Array loadMask(const std::string &operand, const Shape &shape) {
  auto mask = std::make_shared<Array>(loadArray(operand));
  if (sizeOf(mask->dtype()) != 1 || mask->shape() != shape)
    fail("{}: --mask needs bool, int8 or uint8 {}, but this is {}",
         displayName(operand), shape.str(), formatType(*mask));
  return Array(mask->rawData(), DType::Bool, shape, mask->strides(), mask)
      .readOnly();
}

Array loadBitmap(const std::string &operand, const Array &values) {
  // Arrow pads its buffers to this. Anything longer is likely a byte mask.
  constexpr int64_t kPadding = 64;
  auto bitmap = std::make_shared<Array>(loadArray(operand));
  int64_t least = llvm::divideCeilSigned(values.size(), 8);
  int64_t most = llvm::divideCeilSigned(least, kPadding) * kPadding;
  if (bitmap->dtype() != DType::UInt8 || bitmap->rank() != 1 ||
      bitmap->size() < least || bitmap->size() > most)
    fail("{}: --validity needs uint8 ({}), a bit for each of {} elements, but "
         "this is {}",
         displayName(operand), least, values.size(), formatType(*bitmap));
  return Array::bits(bitmap->rawData(), 0, values.shape(), std::nullopt,
                     bitmap);
}

} // namespace

bool tool::isLiteral(std::string_view operand) {
  static const llvm::Regex kScalar(
      "^(true|false|-?(0x[0-9a-fA-F]+|[0-9]+(\\.[0-9]*)?([eE][-+]?[0-9]+)?))"
      "( *: *[a-z][a-z0-9]*)?$");
  return operand.starts_with("dense<") || kScalar.match(operand);
}

Array tool::loadInput(const Input &input) {
  Array values = loadArray(input.operand);
  if (input.nulls == Nulls::Mask)
    return values.withMask(loadMask(input.flags, values.shape()));
  if (input.nulls == Nulls::Validity)
    return values.withValidity(loadBitmap(input.flags, values));
  return values;
}

Program tool::loadProgram(const std::string &path, const std::string &entry) {
  constexpr std::string_view kHint =
      "an array, not a program; name a program first, or use --reduce";
  if (isLiteral(path))
    fail("{}: {}", path, kHint);
  std::unique_ptr<llvm::MemoryBuffer> file = openFile(path);
  if (file->getBuffer().starts_with(kNpyMagic))
    fail("{}: {}", displayName(path), kHint);
  return Program::parse(file->getBuffer(),
                        {.entry = entry, .fileName = displayName(path)});
}
