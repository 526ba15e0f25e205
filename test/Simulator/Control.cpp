// Branches, barriers, and the instructions in which a warp's lanes cooperate.

#include "Grid.h"
#include "Numbers.h"

namespace simulator {
namespace {

enum Shuffle : uint8_t { Up, Down, Butterfly, Indexed };
enum Vote : uint8_t { All, Any, Uniform, Ballot };

void shuffle(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  size_t numResults = instruction.operands.size() - 4;
  // A copy, since the result may overwrite it.
  auto values = warp.registers[instruction.operands[numResults]];
  const uint64_t *distances = warp.operand(instruction, numResults + 1);
  const uint64_t *limits = warp.operand(instruction, numResults + 2);
  const uint64_t *masks = warp.operand(instruction, numResults + 3);
  forEachLane(lanes, [&](int lane) {
    int distance = distances[lane] & 31, segment = limits[lane] >> 8 & 31;
    int first = lane & segment, limit = first | (limits[lane] & 31 & ~segment);
    int source = std::array{lane - distance, lane + distance, lane ^ distance,
                            first | (distance & ~segment)}[instruction.mode];
    bool inRange = instruction.mode == Up ? source >= limit : source <= limit;
    source = inRange ? source : lane;
    warp.operand(instruction, 0)[lane] =
        masks[lane] >> source & 1 ? values[source]
                                  : poison(lane) * uint64_t{0x01010101};
    if (numResults == 2)
      warp.operand(instruction, 1)[lane] = inRange;
  });
}

void vote(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  const uint64_t *votes = warp.operand(instruction, 1);
  LaneMask ayes = lanesWhere(
      lanes, [&](unsigned lane) { return fromBits<bool>(votes[lane]); });
  forEachLane(lanes, [&](unsigned lane) {
    LaneMask mask = warp.operand(instruction, 2)[lane], ballot = ayes & mask;
    warp.operand(instruction, 0)[lane] = std::array<LaneMask, 4>{
        ballot == mask, ballot != 0, ballot == mask || ballot == 0,
        ballot}[instruction.mode];
  });
}

template <typename T>
void matchAny(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  const uint64_t *values = warp.operand(instruction, 1);
  while (lanes) {
    unsigned first = std::countr_zero(lanes);
    LaneMask peers =
        lanesWhere(warp.operand(instruction, 2)[first], [&](unsigned lane) {
          return fromBits<T>(values[lane]) == fromBits<T>(values[first]);
        });
    peers &= lanes;
    forEachLane(peers, [&](unsigned lane) {
      warp.operand(instruction, 0)[lane] = peers;
    });
    lanes &= ~peers;
  }
}

void synchronizeWarp(Warp &warp, const Instruction &instruction,
                     LaneMask lanes) {
  forEachLane(lanes, [&](unsigned lane) {
    warp.block.races.synchronizeLanes(warp.firstThread + lane,
                                      warp.operand(instruction, 0)[lane]);
  });
}

void trap(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  if (lanes)
    warp.fault(instruction, std::countr_zero(lanes), Status::LaunchFailed,
               "the thread trapped");
}

/// Memory is sequentially consistent here.
void fence(Warp &, const Instruction &, LaneMask) {}

struct Meaning {
  Flow flow;
  Handler execute = nullptr;
  unsigned mode = 0;
};

std::map<Form, Meaning> makeTable() {
  std::map<Form, Meaning> table = {
      {{"bra", "L"}, {Flow::Branch}},
      {{"bra.uni", "L"}, {Flow::Branch}},
      {{"brx.idx", "rL"}, {Flow::Branch}},
      {{"ret", ""}, {Flow::Exit}},
      {{"exit", ""}, {Flow::Exit}},
      {{"trap", ""}, {Flow::Next, trap}},
      {{"bar.sync", "r"}, {Flow::Barrier}},
      {{"barrier.sync", "r"}, {Flow::Barrier}},
      {{"bar.warp.sync", "r"}, {Flow::Collective, synchronizeWarp}},
      {{"vote.sync.all.pred", "rrr"}, {Flow::Collective, vote, All}},
      {{"vote.sync.any.pred", "rrr"}, {Flow::Collective, vote, Any}},
      {{"vote.sync.uni.pred", "rrr"}, {Flow::Collective, vote, Uniform}},
      {{"vote.sync.ballot.b32", "rrr"}, {Flow::Collective, vote, Ballot}},
      {{"match.any.sync.b32", "rrr"}, {Flow::Collective, matchAny<uint32_t>}},
      {{"match.any.sync.b64", "rrr"}, {Flow::Collective, matchAny<uint64_t>}},
  };
  for (const char *shape : {"rrrrr", "r|rrrrr"})
    for (auto [name, mode] : {std::pair{"up", Up},
                              {"down", Down},
                              {"bfly", Butterfly},
                              {"idx", Indexed}})
      table[{fmt::format("shfl.sync.{}.b32", name), shape}] = {Flow::Collective,
                                                               shuffle, mode};
  for (const char *scope : {"cta", "gl", "sys"})
    table[{fmt::format("membar.{}", scope), ""}] = {Flow::Next, fence};
  for (const char *order : {"sc", "acq_rel", "acquire", "release"})
    for (const char *scope : {"cta", "gpu", "sys"})
      table[{fmt::format("fence.{}.{}", order, scope), ""}] = {Flow::Next,
                                                               fence};
  return table;
}

} // namespace

bool decodeControl(const Form &form, Instruction &instruction) {
  static const auto table = makeTable();
  auto found = table.find(form);
  if (found == table.end())
    return false;
  instruction.flow = found->second.flow;
  instruction.execute = found->second.execute;
  instruction.mode = found->second.mode;
  return true;
}

} // namespace simulator
