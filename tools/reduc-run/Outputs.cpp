#include "Outputs.h"

#include "Fail.h"
#include "NpyHeader.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <filesystem>
#include <set>

using namespace reduc;
using namespace reduc::tool;
namespace fs = std::filesystem;

/// One output. It makes its own temporary because `llvm::sys::fs::TempFile`
/// would replace each '%' in the directory's name as well.
class Outputs::File {
public:
  explicit File(const std::string &path) : path(path) {
    std::error_code error;
    fs::file_status status = fs::status(path, error);
    if (status.type() != fs::file_type::not_found)
      check(error);

    // Renaming would replace a pipe or a device rather than write to it.
    if (path == "-" || (fs::exists(status) && !fs::is_regular_file(status))) {
      stream.emplace(path, error);
      check(error);
    } else {
      openTemporary(status);
    }
  }

  /// What the temporary replaces; empty if the file is written directly.
  const fs::path &destination() const { return target; }

  void requireNpyType(DType dtype) const {
    if (!hasNpyType(dtype))
      fail("{}: .npy has no type for {}; cast the result to float32", path,
           nameOf(dtype));
  }

  void write(const Array &array) {
    *stream << formatNpyHeader(array);
    stream->write(static_cast<const char *>(array.rawData()),
                  array.size() * sizeOf(array.dtype()));
    if (temporary.empty())
      stream->flush();
    else
      stream->close();
    // A stream aborts if it is destroyed with its error set.
    std::error_code error = stream->error();
    stream->clear_error();
    check(error);
  }

  void commit() {
    if (temporary.empty())
      return;
    check(llvm::sys::fs::rename(temporary, target.string()));
    remover.releaseFile();
    llvm::sys::DontRemoveFileOnSignal(temporary);
  }

private:
  /// Gives the file what writing in place would: links to it stay links, and
  /// its permissions are obeyed and kept.
  void openTemporary(fs::file_status status) {
    target = followLinks();
    if (fs::exists(status))
      check(llvm::sys::fs::access(path, llvm::sys::fs::AccessMode::Write));

    temporary = target.parent_path() /
                fmt::format(".reduc-run-{}-{:x}.tmp",
                            llvm::sys::Process::getProcessId(),
                            llvm::sys::Process::GetRandomNumber());
    std::error_code error;
    stream.emplace(temporary, error, llvm::sys::fs::CD_CreateNew);
    check(error);
    remover.setFile(temporary);
    llvm::sys::RemoveFileOnSignal(temporary);
    // A limit on file size should fail the write, as a full disk does.
    std::signal(SIGXFSZ, SIG_IGN);

    // Some file systems have no permissions to set, which is no failure.
    if (fs::exists(status))
      fs::permissions(temporary, status.permissions(), error);
  }

  /// The canonical form of `path`, whose last link may dangle. The constructor
  /// has ruled out a cycle.
  fs::path followLinks() const {
    std::error_code error;
    fs::path file = fs::absolute(path, error);
    check(error);
    while (fs::is_symlink(file, error))
      file = file.parent_path() / fs::read_symlink(file);
    fs::path directory = fs::canonical(file.parent_path(), error);
    check(error);
    return directory / file.filename();
  }

  void check(std::error_code error) const {
    if (error)
      fail("{}: cannot write: {}", path, error.message());
  }

  std::string path;
  fs::path target;
  std::string temporary;
  llvm::FileRemover remover;
  std::optional<llvm::raw_fd_ostream> stream;
};

Outputs::Outputs(std::span<const std::string> paths) {
  std::set<fs::path> destinations;
  for (const std::string &path : paths) {
    const File &file = *files.emplace_back(std::make_unique<File>(path));
    if (!file.destination().empty() &&
        !destinations.insert(file.destination()).second)
      fail("{}: two results cannot go to the same file", path);
  }
}

Outputs::~Outputs() = default;

void Outputs::write(std::span<const Array> results) {
  std::vector<Array> arrays;
  for (const Array &result : results) {
    arrays.push_back(result.values());
    if (result.nulls() != Nulls::None)
      arrays.push_back(result.flags());
  }
  for (auto [file, array] : llvm::zip_equal(files, arrays))
    file->requireNpyType(array.dtype());
  for (auto [file, array] : llvm::zip_equal(files, arrays))
    file->write(array);
  for (const std::unique_ptr<File> &file : files)
    file->commit();
}
