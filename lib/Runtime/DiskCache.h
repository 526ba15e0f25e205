// Compiled code from earlier processes. Whatever goes wrong here, such as a
// damaged file or a folder that cannot be written, costs only a compilation.

#pragma once

#include <optional>
#include <string>

namespace reduc::runtime {

class DiskCache {
public:
  /// `REDUC_CACHE_DIR`, or else `reduc` in the user's cache folder. Nothing if
  /// that is empty or cannot be made, or if another user could write to it.
  static std::optional<DiskCache> open();

  /// What this very build of the library wrote for that key, if it is whole.
  std::optional<std::string> read(std::string_view key) const;
  void write(std::string_view key, std::string_view value) const;

private:
  explicit DiskCache(std::string folder) : folder(std::move(folder)) {}

  std::string pathOf(std::string_view name) const;

  std::string folder;
};

} // namespace reduc::runtime
