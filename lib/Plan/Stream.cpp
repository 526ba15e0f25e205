#include "reduc/Plan/Stream.h"

#include "Support/Format.h"

#include "llvm/ADT/STLExtras.h"

namespace reduc::plan {

static std::unexpected<Error> cannotStream(std::string_view reason) {
  return std::unexpected(
      makeError(Error::Kind::Value,
                "the function cannot take its rows in chunks: {}", reason));
}

std::expected<Stream, Error> streamOf(const Schedule &schedule,
                                      unsigned numChunks, bool resumed) {
  using enum Stream::Source;
  Stream stream;
  stream.sources.resize(numChunks, Rows);
  stream.sources.resize(schedule.buffers.size(), Constants);
  auto followViews = [&] {
    for (auto [buffer, source] : llvm::zip(schedule.buffers, stream.sources))
      source = buffer.viewOf ? stream.sources[*buffer.viewOf] : source;
  };
  auto anyFrom = [&](const Ints &buffers, Stream::Source source) {
    return llvm::any_of(buffers, [&](int64_t buffer) {
      return stream.sources[buffer] == source;
    });
  };
  auto rankOf = [&](int64_t buffer) {
    return schedule.buffers[buffer].shape.size();
  };

  for (auto [index, stage] : llvm::enumerate(schedule.stages)) {
    followViews();
    bool readsRows = anyFrom(stage.inputs, Rows);
    bool readsTotals = anyFrom(stage.operands(), Totals);
    if (readsRows && readsTotals)
      return cannotStream("a reduction of the rows feeds an expression over "
                          "them, as it does for an automatic range");
    if (anyFrom(stage.inits, Rows))
      return cannotStream("an init is computed from the rows");
    size_t rank = *llvm::max_element(llvm::map_range(stage.inputs, rankOf));
    for (int64_t input : stage.inputs)
      if (stream.sources[input] == Rows && rankOf(input) != rank)
        return cannotStream("the first dim of a chunk is broadcast against a "
                            "later dim of another array");

    bool accumulates = readsRows && (stage.reducedDims & 1) != 0 &&
                       (stage.traits.binned || !resumed);
    if (accumulates)
      stream.accumulating.push_back(static_cast<int64_t>(index));
    for (int64_t result : stage.results)
      stream.sources[result] = accumulates || readsTotals ? Totals
                               : readsRows                ? Rows
                                                          : Constants;
  }
  followViews();
  if (anyFrom(schedule.results, Rows))
    return cannotStream("a result keeps their dim, which is the first");
  return stream;
}

} // namespace reduc::plan
