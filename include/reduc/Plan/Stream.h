// A schedule whose first arguments come a chunk at a time, along their dim 0.

#pragma once

#include "reduc/Plan/Schedule.h"

namespace reduc::plan {

struct Stream {
  /// What a buffer is computed from.
  enum class Source : uint8_t {
    Constants,
    Rows,   ///< A chunk, so it is computed for each.
    Totals, ///< All the chunks, so it is computed when the result is read.
  };

  /// For each buffer.
  std::vector<Source> sources;
  /// The stages that take rows to totals.
  Ints accumulating;
};

/// Or says why it cannot stream. Once `reduc-resume` has run, only bins
/// accumulate.
std::expected<Stream, Error> streamOf(const Schedule &schedule,
                                      unsigned numChunks, bool resumed);

} // namespace reduc::plan
