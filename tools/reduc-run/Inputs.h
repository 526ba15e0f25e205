// What the operands of a command line stand for. The path "-" is stdin.

#pragma once

#include <reduc/reduc.h>

#include <string>

namespace reduc::tool {

/// Whether `operand` is an MLIR literal rather than a path. Spelling alone
/// decides, so a command means the same in every directory.
bool isLiteral(std::string_view operand);

/// A literal's value, or a read-only view that keeps its .npy file mapped.
Array loadArray(const std::string &operand);

Program loadProgram(const std::string &path, const std::string &entry);

} // namespace reduc::tool
