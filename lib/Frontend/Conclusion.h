// The last step of a reduction: which of its results are vacant or missing.

#pragma once

#include "Frontend/Graph.h"

namespace reduc::frontend {

struct Conclusion {
  /// A map over all of the below, or just `results` if there is nothing else.
  Operands build(Graph &graph) const;

  const Reduce &reduce;
  Operands results;
  /// Null if there is none.
  const Node *fill;
  /// As in `Datum`, of the elements.
  bool masked;

  // Flags for each output, where they can matter.
  std::optional<Operand> isVacant = std::nullopt;
  /// Whether an element was missing, and not skipped.
  std::optional<Operand> sawMissing = std::nullopt;
  /// Whether one was present, if numpy.ma would mask a slice of none.
  std::optional<Operand> sawPresent = std::nullopt;
};

/// Throws unless `operand`, of that rank, can broadcast to a result's.
void requireFits(std::string_view operand, size_t rank, size_t resultRank);

} // namespace reduc::frontend
