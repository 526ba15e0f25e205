// The state of a running kernel.

#pragma once

#include "Fault.h"
#include "Kernel.h"
#include "Memory.h"
#include "Races.h"

#include <random>

namespace simulator {

struct Block;

struct Launch {
  const Kernel &kernel;
  unsigned numBlocks, numThreads;
  std::vector<uint8_t> params;
  Memory &memory;
  /// Decides all that a GPU leaves to chance.
  std::minstd_rand random;
  /// A bit for each byte that has been written, by allocation.
  std::map<const Allocation *, std::vector<uint32_t>> written = {};
};

/// Runs all blocks, or throws the first fault.
void run(Launch &launch);

/// Lanes of a warp that are at the same instruction.
struct Path {
  unsigned pc;
  LaneMask lanes;
  bool waiting = false;
};

struct Warp {
  Block &block;
  unsigned firstThread;
  std::vector<std::array<uint64_t, kWarpSize>> registers;
  /// By ascending `pc`. Lanes that have exited are on none.
  std::vector<Path> paths = {};

  /// The operand's value in each lane.
  uint64_t *operand(const Instruction &instruction, size_t index) {
    return registers[instruction.operands[index]].data();
  }

  [[noreturn]] void fault(const Instruction &instruction, unsigned lane,
                          Status status, std::string_view why) const;
};

struct Block {
  explicit Block(Launch &launch);

  Launch &launch;
  unsigned index = 0;
  std::vector<Warp> warps;
  std::vector<uint8_t> shared, local;
  RaceDetector races;
};

constexpr LaneMask kAllLanes = ~LaneMask{0};

[[gnu::always_inline]] inline void forEachLane(LaneMask lanes, auto visit) {
  for (; lanes; lanes &= lanes - 1)
    visit(std::countr_zero(lanes));
}

/// Those of `lanes` that pass the test.
LaneMask lanesWhere(LaneMask lanes, auto test) {
  LaneMask result = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    result |= LaneMask{test(lane)} << lane;
  return result & lanes;
}

} // namespace simulator
