#pragma once

#include <reduc/reduc.h>

#include <optional>
#include <string>
#include <vector>

namespace reduc::tool {

/// What a command line asks for: checked, but with no file opened yet.
struct Request {
  /// The library reducer to apply. If null, `programPath` is run instead.
  const Reduction *reduction = nullptr;
  /// For `reduction`. A bare number for `--init` is in here; an array is the
  /// second of `inputs`.
  Options options;

  std::string programPath;
  std::string entry;

  /// Literals and paths, as they were written.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;

  Context context;
  std::optional<Program::Text> emit;
  bool time = false;
};

/// Throws on a bad command line. Does not return from `--help`.
Request parseCommandLine(int argc, char **argv);

} // namespace reduc::tool
