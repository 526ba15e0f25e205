#pragma once

#include "JIT/Compiler.h"

#include <unordered_map>

namespace reduc::engine {

/// What the compiler has made, up to a number of entries. To make room, it lets
/// go of the one that was asked for longest ago; whoever is using that keeps
/// it.
template <typename Key, typename T>
class RecentTable {
public:
  explicit RecentTable(size_t capacity = SIZE_MAX) : capacity(capacity) {}

  /// `make` runs under the compiler's lock, and gives a pointer.
  std::shared_ptr<T> findOrMake(const Key &key,
                                std::invocable<Compiler &> auto make) {
    if (std::shared_ptr<T> known = find(key))
      return known;
    Compiler compiler;
    // Another thread may have made it while this one waited.
    if (std::shared_ptr<T> known = find(key))
      return known;
    std::shared_ptr<T> made = make(compiler);

    // It is freed once the tables can be read again.
    typename Entries::node_type oldest;
    std::lock_guard lock(tablesMutex());
    if (entries.size() >= capacity)
      oldest = entries.extract(
          std::ranges::min_element(entries, {}, [](const auto &entry) {
            return entry.second.used.load();
          }));
    entries.try_emplace(key, made, ++clock);
    return made;
  }

private:
  struct Entry {
    std::shared_ptr<T> value;
    /// The `clock` when it was last asked for.
    std::atomic<uint64_t> used;
  };
  struct Hash {
    size_t operator()(const Key &key) const {
      if constexpr (std::ranges::range<Key>)
        return llvm::hash_combine_range(key);
      else
        return llvm::hash_combine(key);
    }
  };
  using Entries = std::unordered_map<Key, Entry, Hash>;

  std::shared_ptr<T> find(const Key &key) {
    std::shared_lock lock(tablesMutex());
    auto found = entries.find(key);
    if (found == entries.end())
      return nullptr;
    found->second.used.store(clock, std::memory_order_relaxed);
    return found->second.value;
  }

  size_t capacity;
  /// Counts the entries that were ever made.
  uint64_t clock = 0;
  Entries entries;
};

} // namespace reduc::engine
