#pragma once

#include "reduc/Export.h"

#include <cstdint>
#include <stdexcept>
#include <string>

namespace reduc {

/// What every failure throws. The message names the cause and the values.
class REDUC_API Error : public std::runtime_error {
public:
  enum class Kind : uint8_t {
    Type,      ///< An element type that does not fit the operation.
    Shape,     ///< Shapes that do not broadcast, or a wrong `out`.
    Dims,      ///< A repeated or out-of-range dim.
    Empty,     ///< Nothing to reduce, and no value for that case.
    Value,     ///< Any other bad argument.
    Parse,     ///< IR that does not parse or verify.
    Memory,    ///< An allocation failed.
    Cancelled, ///< The context's cancellation flag was set.
    Internal,  ///< A bug in reduc.
    Overflow,  ///< A bare integer that does not fit the type it would take.
    Device,    ///< No CUDA driver or such device, or the driver failed.
  };

  Error(Kind kind, const std::string &message)
      : std::runtime_error(message), errorKind(kind) {}

  Kind kind() const noexcept { return errorKind; }

private:
  Kind errorKind;
};

} // namespace reduc
