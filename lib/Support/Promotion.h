// NumPy 2's type promotion.

#pragma once

#include "reduc/DType.h"

namespace reduc {

/// The smallest type that holds the values of both; float64 if none does.
DType promote(DType a, DType b);

} // namespace reduc
