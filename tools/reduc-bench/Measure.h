#pragma once

#include "Contender.h"

#include <map>

namespace reduc::bench {

enum class Mode : uint8_t {
  Peers,     ///< reduc, the floor, Eigen and the loop.
  FloorOnly, ///< reduc and the floor.
  Passes,    ///< reduc with each of `kPassSets`.
};

struct PassSet {
  std::string_view name;
  Passes passes;
};

inline constexpr std::array<PassSet, 6> kPassSets{{
    {"all", {}},
    {"no orderLoops", {.orderLoops = false}},
    {"no split", {.split = false}},
    {"no vectorize", {.vectorize = false}},
    {"no peelInit", {.peelInit = false}},
    {"none", Passes::none()},
}};

struct Timing {
  /// The best time of one call.
  double seconds = std::numeric_limits<double>::infinity();
  bool accurate = true;
};

/// What is known of one case.
struct Measurement {
  std::string caseName;
  std::map<std::string_view, Timing> timings = {}; ///< By contender.
  std::optional<double> compileSeconds = std::nullopt;
  std::optional<std::string> failure = std::nullopt;
};

/// Registers a benchmark that fills `measurement` in, if it is run.
void registerCase(const Case &c, Mode mode, Measurement &measurement);

} // namespace reduc::bench
