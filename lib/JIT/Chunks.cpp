#include "JIT/Chunks.h"

#include "Support/Format.h"

namespace reduc::engine {

/// An array needs some address.
constexpr char kNowhere = 0;

Column Column::of(const Array &chunk) {
  return {chunk.dtype(), chunk.nulls(), chunk.timeUnit(),
          llvm::drop_begin(chunk.shape())};
}

frontend::Signature Column::signature() const {
  return {{dtype}, static_cast<int>(1 + rowShape.size()), nulls, timeUnit};
}

std::string Column::str() const {
  return fmt::format("{}{} in rows of shape {}",
                     nulls == Nulls::None   ? ""
                     : nulls == Nulls::Mask ? "masked "
                                            : "nullable ",
                     timeUnit ? "times" : fmt::format("{}", dtype),
                     rowShape.str());
}

Array Column::conform(const Array &given, size_t argument) const {
  Array chunk = given.nullable(nulls);
  if (chunk.nulls() != nulls && nulls != Nulls::None) {
    Array flags = evaluate(!chunk.flags());
    chunk = nulls == Nulls::Mask ? chunk.withMask(flags)
                                 : chunk.withValidity(flags);
  } else if (chunk.nulls() != nulls &&
             !evaluate(any(ismissing(chunk))).at<bool>()) {
    chunk = chunk.values();
  }
  if (timeUnit && chunk.timeUnit() && chunk.timeUnit() != timeUnit)
    throw makeError(Error::Kind::Type,
                    "this chunk of argument {} holds times of another type or "
                    "unit than the first did",
                    argument);
  if (Column found = of(chunk); found != *this)
    throw makeError(found.rowShape == rowShape ? Error::Kind::Type
                                               : Error::Kind::Shape,
                    "this chunk of argument {} holds {}, but the first held {}",
                    argument, found.str(), str());
  return chunk;
}

Array Column::example(int64_t rows) const {
  Shape shape(rows);
  for (int64_t extent : rowShape)
    shape.push_back(extent);
  Array array = view(&kNowhere, dtype, shape);
  return (timeUnit ? array.asTimes(*timeUnit) : array).nullable(nulls);
}

int64_t countRows(std::span<const Array> chunks, size_t count) {
  if (chunks.size() != count)
    throw makeError(Error::Kind::Value,
                    "the function takes {} arguments, but got {} chunks", count,
                    chunks.size());
  for (const Array &chunk : chunks)
    if (chunk.rank() == 0 || chunk.shape()[0] != chunks[0].shape()[0])
      throw makeError(
          Error::Kind::Shape,
          "each chunk needs a first dim, with as many rows as the others "
          "have, but the shapes are {}",
          fmt::join(llvm::map_to_vector(
                        chunks, [](const Array &x) { return x.shape().str(); }),
                    ", "));
  return chunks[0].shape()[0];
}

Array hollow(const Array &array) {
  if (array.encoding() == Encoding::Packed)
    return Array::bits(&kNowhere, 0, array.shape(), array.strides());
  Array empty = view(&kNowhere, array.dtype(), array.shape(), array.strides());
  return array.isByteSwapped() ? empty.byteSwapped() : empty;
}

} // namespace reduc::engine
