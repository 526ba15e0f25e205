#pragma once

#include <cstdint>

namespace reduc {

/// What may be assumed of a reduction's op, and so what the compiler may do.
enum class Order : uint8_t {
  Commutative, ///< Associative and commutative: regroup and reorder.
  Associative, ///< Regroup, keeping left operands left.
  Fold,        ///< Nothing: only different outputs run side by side.
};

} // namespace reduc
