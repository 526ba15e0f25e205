#pragma once

#include <reduc/reduc.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace reduc::tool {

/// The .npy files that results go to. Each is written beside its destination,
/// and none is renamed until all are complete. So a failure leaves existing
/// files as they were, and an output may replace an input that is still mapped.
class Outputs {
public:
  /// Opens every file, so that a bad path fails before the work is done.
  explicit Outputs(std::span<const std::string> paths);
  ~Outputs();

  /// Takes row-major arrays. Each goes to the next path, and its mask, if it
  /// has one, to the path after that.
  void write(std::span<const Array> results);

private:
  class File;
  std::vector<std::unique_ptr<File>> files;
};

} // namespace reduc::tool
