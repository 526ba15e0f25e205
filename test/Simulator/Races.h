// Finds accesses to a block's shared memory that no barrier orders.

#pragma once

#include "Kernel.h"

#include <algorithm>
#include <bit>

namespace simulator {

class RaceDetector {
public:
  RaceDetector(const Kernel &kernel, unsigned numThreads)
      : met(kernel.sharedBytes ? numThreads : 0) {
    // No access can tell apart the bytes of a cell as wide as the narrowest.
    for (const Instruction &instruction : kernel.code)
      if (const Access &access = instruction.access;
          access.space == Space::Shared || access.space == Space::Generic)
        cellShift = std::min(cellShift, std::countr_zero(access.bytes));
    cells.resize((kernel.sharedBytes >> cellShift) + 1);
  }

  void synchronizeBlock() { barrierTime = ++now; }

  void synchronizeLanes(unsigned thread, LaneMask lanes) {
    ++now;
    for (; lanes && !met.empty(); lanes &= lanes - 1)
      met[thread][std::countr_zero(lanes)] = now;
  }

  /// Records an access, and returns a thread that it races with, if any.
  std::optional<unsigned> record(const Access &access, uint64_t offset,
                                 uint16_t thread) {
    uint64_t last = (offset + access.bytes - 1) >> cellShift;
    for (uint64_t index = offset >> cellShift; index <= last; ++index) {
      Cell &cell = cells[index];
      for (bool writes : {false, true})
        for (bool strong : {false, true})
          if (const Visits &other = cell[writes][strong];
              (writes || access.writes) && !(strong && access.strong) &&
              !precede(other, thread))
            return other.lowest == thread ? other.highest : other.lowest;
      Visits &own = cell[access.writes][access.strong];
      own = precede(own, thread) ? Visits{now, thread, thread}
                                 : Visits{now, std::min(own.lowest, thread),
                                          std::max(own.highest, thread)};
    }
    return std::nullopt;
  }

private:
  /// The latest time and the range of threads of some accesses of one kind.
  struct Visits {
    uint32_t time = 0;
    uint16_t lowest = 0, highest = 0;
  };
  /// By whether they write, then by whether they are strong.
  using Cell = std::array<std::array<Visits, 2>, 2>;

  bool precede(const Visits &visits, unsigned thread) const {
    auto ordered = [&](unsigned other) {
      return other == thread || (other / kWarpSize == thread / kWarpSize &&
                                 visits.time < met[thread][other % kWarpSize]);
    };
    return visits.time < barrierTime ||
           (ordered(visits.lowest) && ordered(visits.highest));
  }

  int cellShift = 4;
  std::vector<Cell> cells;
  uint32_t now = 1, barrierTime = 1;
  /// When each thread last met each lane of its warp at `bar.warp.sync`.
  std::vector<std::array<uint32_t, kWarpSize>> met;
};

} // namespace simulator
