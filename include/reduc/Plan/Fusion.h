// What `reduc-fuse` may take from the shapes and strides of example arrays.

#pragma once

#include "reduc/Plan/Schedule.h"

namespace reduc::plan {

/// Whether the two surely have one shape, and walk memory in the same order, so
/// that a pass over both costs no more than one over each.
bool canSharePass(const Problem &a, const Problem &b);

/// Whether reductions whose states come to this size are better joined.
bool isWorthJoining(int64_t stateBytes, bool sharesAnInput);

/// One bit for each dim of `space` along which an array of `shape` is repeated
/// so often that what is computed from it is worth storing.
uint32_t repeatedDims(const Ints &space, const Ints &shape);

/// What those say of every stage. Calls that agree on it fuse alike.
std::vector<int64_t> fusionClass(const Schedule &schedule,
                                 const Instance &instance);

} // namespace reduc::plan
