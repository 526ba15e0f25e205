// An entry is one file, named by a hash of the build and the key. It holds a
// hash of that name and the value, and then the value.

#include "Runtime/DiskCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <link.h>
#include <unistd.h>

// The linker puts this at the start of the library.
extern "C"
    [[gnu::visibility("hidden")]] const ElfW(Ehdr) __ehdr_start; // NOLINT

using namespace llvm;

namespace reduc::runtime {
namespace {

/// An entry takes one to three pages. Their number is what is bounded, since to
/// bound their size LLVM asks for the free space, and aborts if it is not told.
const CachePruningPolicy kPruning{.Interval = std::chrono::minutes(1),
                                  .Expiration = std::chrono::days(90),
                                  .MaxSizePercentageOfAvailableSpace = 0,
                                  .MaxSizeBytes = 0,
                                  .MaxSizeFiles = 5'000};
constexpr size_t kMaxValueBytes = 256 << 10;

/// LLVM prunes only the files whose names begin so.
constexpr StringLiteral kPrefix = "llvmcache-";

/// The library's notes, among which is the linker's hash of all its contents.
std::string buildNotes() {
  const auto *start = reinterpret_cast<const char *>(&__ehdr_start);
  const auto *segments =
      reinterpret_cast<const ElfW(Phdr) *>(start + __ehdr_start.e_phoff);
  std::string notes;
  for (const auto &segment : ArrayRef(segments, __ehdr_start.e_phnum))
    if (segment.p_type == PT_NOTE)
      notes.append(start + segment.p_vaddr, segment.p_memsz);
  return notes;
}

std::string hashOf(StringRef first, StringRef second) {
  BLAKE3 hasher;
  hasher.update(first);
  hasher.update(second);
  return toHex(hasher.final<16>(), /*LowerCase=*/true);
}

/// The files hold code that will be run.
bool isOnlyOurs(const sys::fs::file_status &status) {
  return status.getUser() == geteuid() &&
         (status.permissions() &
          (sys::fs::group_write | sys::fs::others_write)) == 0;
}

} // namespace

std::optional<DiskCache> DiskCache::open() {
  SmallString<128> folder;
  if (const char *chosen = std::getenv("REDUC_CACHE_DIR"))
    folder = chosen;
  else if (sys::path::cache_directory(folder))
    sys::path::append(folder, "reduc");

  sys::fs::file_status status;
  if (folder.empty() ||
      sys::fs::create_directories(folder, /*IgnoreExisting=*/true,
                                  sys::fs::owner_all) ||
      sys::fs::status(folder, status) || !sys::fs::is_directory(status) ||
      !isOnlyOurs(status))
    return std::nullopt;
  return DiskCache(folder.str().str());
}

std::string DiskCache::pathOf(std::string_view name) const {
  return (folder + "/" + kPrefix + name).str();
}

std::optional<std::string> DiskCache::read(std::string_view key) const {
  std::string name = hashOf(buildNotes(), key), path = pathOf(name);
  sys::fs::file_status status;
  if (sys::fs::status(path, status) || !sys::fs::is_regular_file(status) ||
      !isOnlyOurs(status) || status.getSize() > name.size() + kMaxValueBytes)
    return std::nullopt;
  // It is read and not mapped, in case it is cut short meanwhile.
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/true,
                                    /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  StringRef whole = (*file)->getBuffer(), value = whole.substr(name.size());
  if (!whole.starts_with(hashOf(name, value)))
    return std::nullopt;
  return value.str();
}

void DiskCache::write(std::string_view key, std::string_view value) const {
  if (value.size() > kMaxValueBytes)
    return;
  // LLVM's own atomic writer would install signal handlers in the process.
  std::string name = hashOf(buildNotes(), key);
  SmallString<128> draft;
  int descriptor = -1;
  if (sys::fs::createUniqueFile(pathOf("%%%%%%%%%%%%"), descriptor, draft,
                                sys::fs::OF_None,
                                sys::fs::owner_read | sys::fs::owner_write))
    return;
  raw_fd_ostream file(descriptor, /*shouldClose=*/true);
  file << hashOf(name, value) << value;
  file.close();
  if (file.has_error() || sys::fs::rename(draft, pathOf(name)))
    std::ignore = sys::fs::remove(draft);
  file.clear_error();
  pruneCache(folder, kPruning);
}

} // namespace reduc::runtime
