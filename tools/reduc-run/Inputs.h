// What the operands of a command line stand for. The path "-" is stdin.

#pragma once

#include <reduc/reduc.h>

#include <string>

namespace reduc::tool {

/// Whether `operand` is an MLIR literal rather than a path. Spelling alone
/// decides, so a command means the same in every directory.
bool isLiteral(std::string_view operand);

/// An array as it was written: literals or paths for it and for its flags.
struct Input {
  std::string operand;
  Nulls nulls = Nulls::None;
  std::string flags = {};
};

/// A literal's value, or a read-only view that keeps its .npy files mapped.
Array loadInput(const Input &input);

Program loadProgram(const std::string &path, const std::string &entry);

} // namespace reduc::tool
