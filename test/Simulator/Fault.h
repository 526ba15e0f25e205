// What goes wrong is thrown, and becomes a status at the driver's boundary.

#pragma once

#include <fmt/format.h>

#include <string>

namespace simulator {

/// The values of `CUresult`, which is an int.
// NOLINTNEXTLINE(performance-enum-size)
enum class Status {
  Success = 0,
  InvalidValue = 1,
  OutOfMemory = 2,
  NotInitialized = 3,
  NoDevice = 100,
  InvalidDevice = 101,
  InvalidContext = 201,
  InvalidPtx = 218,
  InvalidHandle = 400,
  NotFound = 500,
  NotReady = 600,
  IllegalAddress = 700,
  MisalignedAddress = 716,
  LaunchFailed = 719,
};

struct Fault {
  Status status = Status::Success;
  std::string message;
};

template <typename... Args>
[[noreturn, gnu::cold]] void fail(Status status, const char *format,
                                  const Args &...args) {
  throw Fault{status, fmt::vformat(format, fmt::make_format_args(args...))};
}

template <typename... Args>
void require(bool condition, Status status, const char *format,
             const Args &...args) {
  if (!condition)
    fail(status, format, args...);
}

} // namespace simulator
