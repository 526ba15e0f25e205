// Schedules blocks, warps and lanes, in an order that differs between launches.

#include "Grid.h"

#include <cstring>
#include <deque>
#include <numeric>

namespace simulator {
namespace {

/// Enough for atomics to contend across blocks.
constexpr unsigned kBlocksInFlight = 3;
constexpr unsigned kMaxStretchesPerTurn = 64;

LaneMask lanesOf(const Warp &warp) {
  unsigned count = warp.block.launch.numThreads - warp.firstThread;
  return count >= kWarpSize ? kAllLanes : (LaneMask{1} << count) - 1;
}

/// Lanes that wait at `pc` get to look again at who has come.
void send(Warp &warp, LaneMask lanes, unsigned pc, bool waiting = false) {
  if (!lanes)
    return;
  auto path = std::ranges::lower_bound(warp.paths, pc, {}, &Path::pc);
  if (path != warp.paths.end() && path->pc == pc)
    *path = {pc, path->lanes | lanes};
  else
    warp.paths.insert(path, {pc, lanes, waiting});
}

void branch(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  if (instruction.operands.empty())
    return send(warp, lanes, instruction.targets[0]);
  forEachLane(lanes, [&](unsigned lane) {
    uint32_t index = warp.operand(instruction, 0)[lane];
    if (index >= instruction.targets.size())
      warp.fault(instruction, lane, Status::LaunchFailed, "no such target");
    send(warp, LaneMask{1} << lane, instruction.targets[index]);
  });
}

/// Those of `lanes` whose partners in a collective have all arrived.
LaneMask assembled(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  const uint64_t *masks =
      warp.operand(instruction, instruction.operands.size() - 1);
  LaneMask result = 0;
  while (lanes) {
    unsigned lane = std::countr_zero(lanes);
    LaneMask mask = masks[lane];
    LaneMask agreeing = lanesWhere(lanes, [&](unsigned other) {
      return static_cast<LaneMask>(masks[other]) == mask;
    });
    if (LaneMask outside = agreeing & ~mask)
      warp.fault(instruction, std::countr_zero(outside), Status::LaunchFailed,
                 "the thread is not in its own mask");
    result |= agreeing == mask ? mask : 0;
    lanes &= ~agreeing;
  }
  return result;
}

/// Runs a path up to where lanes may part or join, or other warps interfere.
/// Returns whether they now could.
bool runStretch(Warp &warp, Path path) {
  const std::vector<Instruction> &code = warp.block.launch.kernel.code;
  for (unsigned pc = path.pc;; ++pc) {
    const Instruction &instruction = code[pc];
    LaneMask lanes = path.lanes;
    if (pc != path.pc && (instruction.isTarget || instruction.access.strong)) {
      send(warp, lanes, pc);
      return instruction.access.strong;
    }
    if (instruction.guard) {
      const auto &guard = warp.registers[*instruction.guard];
      lanes = lanesWhere(lanes, [&](unsigned lane) {
        return (guard[lane] & 1) == instruction.guardValue;
      });
    } else if (instruction.flow == Flow::Next) {
      instruction.execute(warp, instruction, lanes);
      continue;
    }

    send(warp, path.lanes & ~lanes, pc + 1);
    switch (instruction.flow) {
    case Flow::Collective: {
      LaneMask ready = assembled(warp, instruction, lanes);
      send(warp, lanes & ~ready, pc, /*waiting=*/true);
      lanes = ready;
      [[fallthrough]];
    }
    case Flow::Next:
      instruction.execute(warp, instruction, lanes);
      send(warp, lanes, pc + 1);
      break;
    case Flow::Branch:
      branch(warp, instruction, lanes);
      break;
    case Flow::Barrier:
      send(warp, lanes, pc, /*waiting=*/true);
      break;
    case Flow::Exit:
      break;
    }
    return false;
  }
}

/// The lanes furthest behind go first, so that they catch up with the others.
/// Returns false if all have exited or are waiting.
bool takeTurn(Warp &warp) {
  unsigned stretches = 1 + warp.block.launch.random() % kMaxStretchesPerTurn;
  while (stretches-- > 0) {
    auto next = std::ranges::find(warp.paths, false, &Path::waiting);
    if (next == warp.paths.end())
      return false;
    Path path = *next;
    warp.paths.erase(next);
    if (runStretch(warp, path))
      break;
  }
  return true;
}

/// With no thread able to run, all must be at one barrier, or have exited.
/// Returns whether there was a barrier.
bool passBarrier(Block &block) {
  const std::vector<Instruction> &code = block.launch.kernel.code;
  std::optional<unsigned> barrier;
  for (Warp &warp : block.warps)
    for (const Path &path : warp.paths) {
      if (code[path.pc].flow == Flow::Collective)
        warp.fault(code[path.pc], std::countr_zero(path.lanes),
                   Status::LaunchFailed,
                   "some lanes of the mask never arrive with the same mask");
      barrier = path.pc;
    }
  if (!barrier)
    return false;

  for (Warp &warp : block.warps) {
    auto path = std::ranges::find(warp.paths, *barrier, &Path::pc);
    LaneMask arrived = path == warp.paths.end() ? 0 : path->lanes;
    if (LaneMask missing = lanesOf(warp) & ~arrived)
      warp.fault(code[*barrier], std::countr_zero(missing),
                 Status::LaunchFailed, "the thread never reaches this barrier");
    *path = {*barrier + 1, arrived};
  }
  block.races.synchronizeBlock();
  return true;
}

/// Registers keep what the last block left in them, which is as good as poison.
void start(Block &block, unsigned index) {
  Launch &launch = block.launch;
  block.index = index;
  block.shared.assign(launch.kernel.sharedBytes, poison(launch.random()));
  block.local.assign(launch.kernel.localBytes * launch.numThreads,
                     poison(launch.random()));
  block.races.synchronizeBlock();
  for (Warp &warp : block.warps) {
    for (auto [special, value] : launch.kernel.specials)
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        warp.registers[special][lane] =
            value({warp.firstThread + lane, launch.numThreads, index,
                   launch.numBlocks});
    send(warp, lanesOf(warp), 0);
  }
}

} // namespace

Block::Block(Launch &launch)
    : launch(launch), races(launch.kernel, launch.numThreads) {
  for (unsigned first = 0; first < launch.numThreads; first += kWarpSize) {
    std::array<uint64_t, kWarpSize> fresh;
    std::memset(&fresh, poison(launch.random()), sizeof(fresh));
    warps.push_back(
        {*this, first, std::vector(launch.kernel.numRegisters, fresh)});
    for (auto [value, literal] : launch.kernel.literals)
      warps.back().registers[literal].fill(value);
  }
}

void Warp::fault(const Instruction &instruction, unsigned lane, Status status,
                 std::string_view why) const {
  fail(status, "{}, {}, block {}, thread {}: {}", block.launch.kernel.name,
       instruction.source, block.index, firstThread + lane, why);
}

void run(Launch &launch) {
  // Any stride that is coprime to their number visits each block once.
  uint64_t first = launch.random(), stride = launch.random(), started = 0;
  while (std::gcd(stride, launch.numBlocks) != 1)
    ++stride;

  std::vector<Warp *> runnable;
  auto resume = [&](Block &block) {
    if (!passBarrier(block)) {
      if (started == launch.numBlocks)
        return;
      start(block, (first + started++ * stride) % launch.numBlocks);
    }
    for (Warp &warp : block.warps)
      runnable.push_back(&warp);
  };

  std::deque<Block> blocks;
  while (blocks.size() < std::min(kBlocksInFlight, launch.numBlocks))
    resume(blocks.emplace_back(launch));
  while (!runnable.empty()) {
    std::swap(runnable[launch.random() % runnable.size()], runnable.back());
    Block &block = runnable.back()->block;
    if (takeTurn(*runnable.back()))
      continue;
    runnable.pop_back();
    if (std::ranges::none_of(
            runnable, [&](Warp *warp) { return &warp->block == &block; }))
      resume(block);
  }
}

} // namespace simulator
