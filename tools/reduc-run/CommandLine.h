#pragma once

#include "Inputs.h"

#include <reduc/reduc.h>

#include <optional>
#include <string>
#include <vector>

namespace reduc::tool {

/// What a command line asks for: checked, but with no file opened yet.
struct Request {
  /// What --reduce or --ifelse computes, with `inputs` as its arguments. If
  /// there is nothing, `programPath` is run instead.
  std::vector<Expr> results;
  /// What messages call each of those.
  std::vector<std::string> resultNames;

  std::string programPath;
  std::string entry;

  std::vector<Input> inputs;
  std::vector<std::string> outputs;

  /// The CUDA device to run on, if not the CPU.
  std::optional<int> device;
  Context context;
  std::optional<Program::Text> emit;
  bool time = false;
};

/// Throws on a bad command line. Does not return from `--help`.
Request parseCommandLine(int argc, char **argv);

} // namespace reduc::tool
