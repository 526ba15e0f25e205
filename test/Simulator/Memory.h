// The global memory of a device.

#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace simulator {

/// What fresh memory and registers are filled with. As an integer or a float of
/// any width it is huge, of one sign or the other, and so spoils a sum, a
/// minimum or a maximum.
constexpr uint8_t poison(uint64_t choice) { return choice % 2 ? 0x7b : 0xfb; }

struct Allocation {
  uint64_t address, size;
  /// Empty until its stream reaches the allocation.
  std::vector<uint8_t> bytes = {};
  /// The host has freed it, though its stream may not have got that far.
  bool released = false;
};

/// Addresses are never reused, and no host maps them.
class Memory {
public:
  explicit Memory(int device) : next((uint64_t{0xd0} + device) << 48) {}

  Allocation &reserve(uint64_t size) {
    constexpr uint64_t alignment = 256, gap = 1 << 20;
    uint64_t address = next;
    next += (size + gap) / alignment * alignment;
    reserved += size;
    return allocations.emplace(address, Allocation{address, size})
        .first->second;
  }

  void free(const Allocation &allocation) {
    reserved -= allocation.size;
    allocations.erase(uint64_t{allocation.address});
  }

  /// The allocation that holds all of these bytes, if any.
  Allocation *find(uint64_t address, uint64_t size) {
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin())
      return nullptr;
    Allocation &found = std::prev(after)->second;
    bool inside =
        size <= found.size && address - found.address <= found.size - size;
    return inside ? &found : nullptr;
  }

  /// Likewise, if it can be used at this point of the streams' work.
  Allocation *findLive(uint64_t address, uint64_t size) {
    Allocation *found = find(address, size);
    return found && !found->bytes.empty() ? found : nullptr;
  }

  uint64_t reservedBytes() const { return reserved; }

private:
  std::map<uint64_t, Allocation> allocations;
  uint64_t next, reserved = 0;
};

} // namespace simulator
