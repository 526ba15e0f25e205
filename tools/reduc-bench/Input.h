#pragma once

#include "Case.h"

namespace reduc::bench {

/// The case's view of new normal random data, the same on every run. It starts
/// at the start of its buffer. For the nan forms, a tenth of it is NaN.
Array makeInput(const Case &c);

} // namespace reduc::bench
