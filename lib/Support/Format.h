// Formatting for messages.

#pragma once

#include "reduc/DType.h"
#include "reduc/Error.h"

#include <fmt/format.h>

#include <span>

template <>
struct fmt::formatter<reduc::DType> : fmt::formatter<std::string_view> {
  auto format(reduc::DType dtype, fmt::format_context &context) const {
    return fmt::formatter<std::string_view>::format(nameOf(dtype), context);
  }
};

namespace reduc {

/// As in "(2, 3)". A dynamic extent prints as "?".
std::string formatShape(std::span<const int64_t> shape);

template <typename... Args>
Error makeError(Error::Kind kind, fmt::format_string<Args...> format,
                Args &&...args) {
  return {kind, fmt::format(format, std::forward<Args>(args)...)};
}

} // namespace reduc
