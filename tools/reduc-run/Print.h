#pragma once

#include <reduc/reduc.h>

#include <string>

namespace reduc::tool {

/// As in "float32 (2, 3)".
std::string formatType(const Array &array);

/// The elements in nested brackets, laid out as NumPy does, and with the middle
/// of a large array left out. They must be in the host's byte order. A missing
/// one is `--`, and a time is its count of units.
std::string formatElements(const Array &array);

} // namespace reduc::tool
