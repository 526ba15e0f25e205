#pragma once

#include "Measure.h"

namespace reduc::bench {

/// Prints the summary of a run, as Markdown.
void printSummary(std::span<const Measurement> measurements, Mode mode);

} // namespace reduc::bench
