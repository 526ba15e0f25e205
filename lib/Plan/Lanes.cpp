#include "reduc/Plan/Lanes.h"

#include "Support/Arithmetic.h"

#include "reduc/Plan/Plan.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

namespace reduc::plan {
namespace {

/// Four independent accumulators hide the latency of a float add.
constexpr int64_t kRegistersPerField = 4;

/// The state takes at most half of the 16 registers of SSE2 and AVX2. More
/// would fit AVX-512, but would add compile time and no speed.
constexpr int64_t kStateRegisters = 8;

/// The copies of an unrolled body are independent already, so each loads one
/// register, or two if there are no more than this many.
constexpr int64_t kMaxCopiesToDouble = 8;

/// Gathered lanes are often rows a power of two apart, which all fall in one
/// set of an 8-way cache.
constexpr int64_t kMaxGatheredLanes = 8;

/// Longer chains are given no more lanes than half their length, since joining
/// lanes costs more than another step does.
constexpr int64_t kShortChain = 16;

/// Each takes its own instructions, and LLVM a time that grows with their
/// square.
constexpr int64_t kMaxScatteredStores = 128;

} // namespace

int64_t chooseLanes(const LaneRequest &request) {
  int64_t widest = *llvm::max_element(request.fieldBytes);
  int64_t stateBytes = llvm::sum_of(request.fieldBytes);
  int64_t perRegister = request.vectorBytes / widest;

  int64_t lanes = std::clamp(kStateRegisters * request.vectorBytes / stateBytes,
                             perRegister, kRegistersPerField * perRegister);
  if (request.cold) {
    lanes = perRegister;
  } else if (request.copies > 1) {
    int64_t loads = request.copies <= kMaxCopiesToDouble ? 2 : 1;
    lanes = std::clamp(loads * request.vectorBytes / request.elementBytes,
                       perRegister, lanes);
  }
  // Prefetchers follow best a load that moves on by one line at a time.
  if (request.streams)
    lanes =
        std::clamp(kCacheLineBytes / request.elementBytes, perRegister, lanes);
  if (request.interleaved > 1) {
    // The fewest iterations whose outputs fill whole registers.
    int64_t filling =
        perRegister >> llvm::countr_zero<uint64_t>(request.interleaved);
    lanes = std::max(lanes / request.interleaved, filling);
  }
  if (request.gathers)
    lanes = std::min(lanes, kMaxGatheredLanes);
  if (request.least > 1)
    lanes = std::min(lanes, request.least > kShortChain ? request.least / 2
                                                        : request.least);
  return floorToPowerOfTwo(std::clamp<int64_t>(lanes, 2, kMaxLanes));
}

int64_t mostScatteredLanes(int64_t storesPerLane) {
  return floorToPowerOfTwo(std::max<int64_t>(
      kMaxScatteredStores / std::max<int64_t>(storesPerLane, 1), 4));
}

} // namespace reduc::plan
