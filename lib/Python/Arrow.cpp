// Arrow's arrays, read in place through its C interface.

#include "Bindings.h"

#include <nanobind/stl/vector.h>

namespace reduc::python {
namespace {

// The layouts that Arrow's C data and stream interfaces fix.

struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, numChildren;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema *);
  void *privateData;
};

struct ArrowArray {
  int64_t length, nullCount, offset, numBuffers, numChildren;
  const void **buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray *);
  void *privateData;
};

struct ArrowStream {
  int (*getSchema)(ArrowStream *, ArrowSchema *);
  int (*getNext)(ArrowStream *, ArrowArray *);
  const char *(*getLastError)(ArrowStream *);
  void (*release)(ArrowStream *);
  void *privateData;
};

/// A struct for a producer to fill in, which is released with its last holder.
template <typename T>
std::shared_ptr<T> receiver() {
  return {new T(), [](T *filled) {
            if (filled->release)
              filled->release(filled);
            delete filled;
          }};
}

template <typename T>
T &inCapsule(const nb::capsule &capsule, const char *name) {
  return *static_cast<T *>(capsule.data(name));
}

/// An empty NumPy array of the type that Arrow's `format` stands for.
Array exemplar(const ArrowSchema &schema) {
  constexpr std::pair<std::string_view, const char *> kFormats[] = {
      {"b", "?"},        {"c", "i1"},      {"s", "i2"},       {"i", "i4"},
      {"l", "i8"},       {"C", "u1"},      {"S", "u2"},       {"I", "u4"},
      {"L", "u8"},       {"e", "f2"},      {"f", "f4"},       {"g", "f8"},
      {"tdm", "M8[ms]"}, {"tss", "M8[s]"}, {"tsm", "M8[ms]"}, {"tsu", "M8[us]"},
      {"tsn", "M8[ns]"}, {"tDs", "m8[s]"}, {"tDm", "m8[ms]"}, {"tDu", "m8[us]"},
      {"tDn", "m8[ns]"}};
  // A timestamp's zone follows a colon, and does not change its values.
  std::string_view format = schema.format;
  for (auto [known, dtype] : kFormats)
    if (!schema.dictionary && format.substr(0, format.find(':')) == known) {
      nb::object empty = nb::module_::import_("numpy").attr("empty")(0, dtype);
      return viewNdarray(empty, holding(empty));
    }
  throw Error(Error::Kind::Type,
              "reduc does not support the Arrow type " +
                  (schema.dictionary
                       ? "dictionary"
                       : "of format '" + std::string(format) + "'"));
}

Array viewChunk(const Array &like, const ArrowArray &chunk,
                const std::shared_ptr<void> &owner) {
  if (chunk.length == 0)
    return like;
  const void *present = chunk.buffers[0];
  auto *values = static_cast<char *>(const_cast<void *>(chunk.buffers[1]));
  auto bits = [&](const void *bytes) {
    return Array::bits(bytes, chunk.offset, {chunk.length}, std::nullopt,
                       owner);
  };
  Array array = like.dtype() == DType::Bool
                    ? bits(values)
                    : Array(values + chunk.offset * sizeOf(like.dtype()),
                            like.dtype(), {chunk.length}, std::nullopt, owner)
                          .readOnly();
  if (like.timeUnit())
    array = array.asTimes(*like.timeUnit());
  return present && chunk.nullCount != 0 ? array.withValidity(bits(present))
                                         : array;
}

Array viewArrowArray(const nb::capsule &schema, const nb::capsule &array) {
  return viewChunk(exemplar(inCapsule<ArrowSchema>(schema, "arrow_schema")),
                   inCapsule<ArrowArray>(array, "arrow_array"), holding(array));
}

/// There is at least one chunk, and only a lone one is empty.
std::vector<Array> viewArrowStream(const nb::capsule &capsule) {
  auto &stream = inCapsule<ArrowStream>(capsule, "arrow_array_stream");
  auto check = [&](int status) {
    if (status == 0)
      return;
    const char *why = stream.getLastError(&stream);
    throw Error(Error::Kind::Value, std::string("an Arrow stream failed: ") +
                                        (why ? why : std::strerror(status)));
  };
  auto schema = receiver<ArrowSchema>();
  check(stream.getSchema(&stream, schema.get()));
  Array like = exemplar(*schema);

  std::vector<Array> chunks;
  for (;;) {
    auto chunk = receiver<ArrowArray>();
    check(stream.getNext(&stream, chunk.get()));
    if (!chunk->release)
      return chunks.empty() ? std::vector{like} : chunks;
    if (chunk->length > 0)
      chunks.push_back(viewChunk(like, *chunk, chunk));
  }
}

} // namespace

void bindArrow(nb::module_ &module) {
  module.def(
      "from_arrow_array", viewArrowArray,
      nb::sig(
          "def from_arrow_array(schema: object, array: object, /) -> Array"));
  module.def(
      "from_arrow_stream", viewArrowStream,
      nb::sig("def from_arrow_stream(stream: object, /) -> list[Array]"));
}

} // namespace reduc::python
