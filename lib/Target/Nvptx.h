// PTX, which is this target's assembly, and which the CUDA driver compiles.

#pragma once

#include "Target/Machine.h"

namespace reduc::target {

class Nvptx : public Machine {
public:
  /// Warps that need not run in step, and `match`, came with this one.
  static constexpr unsigned kOldest = 70;

  /// For a GPU of this compute capability, times 10.
  explicit Nvptx(unsigned capability);

  /// The one that `REDUC_GPU` names, or else `fallback`.
  static unsigned chosenOr(unsigned fallback);

  unsigned capability() const { return sm; }

private:
  unsigned sm;
};

} // namespace reduc::target
