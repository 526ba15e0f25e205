#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace reduc::tool {

/// Ends the run. `main` prints the message as the one line of the error.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args &&...args) {
  throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

} // namespace reduc::tool
