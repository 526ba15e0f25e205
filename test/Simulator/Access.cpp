// Loads, stores and atomics, each checked as it happens.

#include "Grid.h"
#include "Numbers.h"

#include <cstring>

namespace simulator {
namespace {

/// Turns the addresses of one instruction's lanes into host pointers.
class Resolver {
public:
  Resolver(Warp &warp, const Instruction &instruction)
      : warp(warp), instruction(instruction), access(instruction.access),
        bases(warp.registers[access.base].data()) {}

  [[gnu::always_inline]] uint8_t *resolve(unsigned lane) {
    uint64_t address = (bases[lane] + access.offset) & access.baseMask;
    if (address & (access.bytes - 1))
      refuse(lane, address, "is misaligned", Status::MisalignedAddress);
    if (address - region.address >= region.numStarts)
      enter(lane, address);
    uint64_t offset = address - region.address;
    if (region.written)
      trackWrites(lane, offset);
    else if (region.isShared)
      checkRace(lane, offset);
    return region.bytes + lane * region.laneStride + offset;
  }

private:
  /// The allocation or variable of the last lane, and likely of the next.
  struct Region {
    uint64_t address = 0;
    /// How many addresses in it an access can start at.
    uint64_t numStarts = 0;
    uint8_t *bytes = nullptr;
    uint64_t laneStride = 0;
    uint32_t *written = nullptr;
    bool isShared = false;
  };

  void enter(unsigned lane, uint64_t address) {
    bool generic =
        access.space == Space::Generic || access.space == Space::Global;
    const auto &variables = warp.block.launch.kernel.variables;
    uint64_t slot = (address - (generic ? kWindow : 0)) / kVariableSlot - 1;
    if (slot < variables.size())
      return enterVariable(lane, address, variables[slot]);
    Launch &launch = warp.block.launch;
    Allocation *allocation =
        generic ? launch.memory.findLive(address, access.bytes) : nullptr;
    if (!allocation)
      refuse(lane, address, "is out of bounds, freed or not yet allocated");

    region = {allocation->address, allocation->size - access.bytes + 1,
              allocation->bytes.data()};
    if (access.writes || access.nonCoherent) {
      std::vector<uint32_t> &written = launch.written[allocation];
      if (access.writes)
        written.resize(allocation->size / 32 + 1);
      region.written = written.empty() ? nullptr : written.data();
    }
  }

  void enterVariable(unsigned lane, uint64_t address,
                     const Variable &variable) {
    Block &block = warp.block;
    const Kernel &kernel = block.launch.kernel;
    region = {address - address % kVariableSlot +
                  variable.address % kVariableSlot,
              variable.size - access.bytes + 1};
    if (access.space != Space::Generic && access.space != variable.space)
      refuse(lane, address, "is in the wrong space for " + variable.name);
    if (variable.size < access.bytes ||
        address - region.address >= region.numStarts)
      refuse(lane, address, "is out of the bounds of " + variable.name);

    if (variable.space == Space::Shared) {
      region.bytes = block.shared.data();
      region.isShared = true;
    } else if (variable.space == Space::Local) {
      region.bytes = &block.local[warp.firstThread * kernel.localBytes];
      region.laneStride = kernel.localBytes;
    } else if (access.writes) {
      refuse(lane, address, "writes to the read-only " + variable.name);
    } else {
      region.bytes = variable.space == Space::Param
                         ? block.launch.params.data()
                         : const_cast<uint8_t *>(kernel.tables.data());
    }
    region.bytes += variable.offset;
  }

  void trackWrites(unsigned lane, uint64_t offset) {
    uint32_t bits = UINT32_MAX >> (32 - access.bytes) << offset % 32;
    if (access.writes)
      region.written[offset / 32] |= bits;
    else if (region.written[offset / 32] & bits)
      refuse(lane, region.address + offset,
             "is non-coherent, but this launch wrote there");
  }

  void checkRace(unsigned lane, uint64_t offset) {
    Block &block = warp.block;
    if (std::optional<unsigned> other = block.races.record(
            access, region.bytes + offset - block.shared.data(),
            warp.firstThread + lane))
      refuse(lane, region.address + offset,
             fmt::format("races with thread {}", *other), Status::LaunchFailed);
  }

  [[noreturn, gnu::noinline]] void
  refuse(unsigned lane, uint64_t address, std::string_view why,
         Status status = Status::IllegalAddress) const {
    warp.fault(instruction, lane, status,
               fmt::format("the access of {} bytes at {:#x} {}", access.bytes,
                           address, why));
  }

  Warp &warp;
  const Instruction &instruction;
  const Access access;
  const uint64_t *bases;
  Region region;
};

template <typename T>
T read(const uint8_t *bytes) {
  Bits<T> bits;
  std::memcpy(&bits, bytes, sizeof(T));
  return std::bit_cast<T>(bits);
}

template <typename T>
void write(uint8_t *bytes, uint64_t value) {
  auto bits = static_cast<Bits<T>>(value);
  std::memcpy(bytes, &bits, sizeof(T));
}

/// No order is promised among lanes that write to one place.
void forEachLaneShuffled(Warp &warp, LaneMask lanes, auto visit) {
  unsigned key = warp.block.launch.random() % kWarpSize;
  for (unsigned turn = 0; turn < kWarpSize; ++turn)
    if (lanes >> (turn ^ key) & 1)
      visit(turn ^ key);
}

template <typename T>
void load(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  Resolver resolver(warp, instruction);
  std::array<const uint8_t *, kWarpSize> sources;
  forEachLane(lanes,
              [&](unsigned lane) { sources[lane] = resolver.resolve(lane); });
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    uint64_t *result = warp.operand(instruction, i);
    forEachLane(lanes, [&](unsigned lane) {
      result[lane] = toBits(read<T>(sources[lane] + i * sizeof(T)));
    });
  }
}

template <typename T>
void store(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  Resolver resolver(warp, instruction);
  forEachLaneShuffled(warp, lanes, [&](unsigned lane) {
    uint8_t *bytes = resolver.resolve(lane);
    for (size_t i = 0; i < instruction.operands.size(); ++i)
      write<T>(bytes + i * sizeof(T), warp.operand(instruction, i)[lane]);
  });
}

enum Update : uint8_t { Add, Min, Max, And, Or, Xor, Exchange, CompareAndSwap };

template <typename T>
T updated(const Instruction &instruction, T old, T x, T last) {
  if constexpr (std::same_as<T, float>) {
    // Only in shared memory does this addition know subnormals.
    auto flush = [&](float y) {
      bool flushes = instruction.access.space != Space::Shared;
      return flushes && std::fpclassify(y) == FP_SUBNORMAL ? y * 0 : y;
    };
    return flush(flush(old) + flush(x));
  } else if constexpr (std::integral<T>) {
    return std::array<T, 8>{static_cast<T>(toBits(old) + toBits(x)),
                            std::min(old, x),
                            std::max(old, x),
                            static_cast<T>(old & x),
                            static_cast<T>(old | x),
                            static_cast<T>(old ^ x),
                            x,
                            old == x ? last : old}[instruction.mode];
  } else {
    return T(old + x);
  }
}

/// `atom` has a result, and `red` has only its one source.
template <typename T>
void update(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  Resolver resolver(warp, instruction);
  size_t last = instruction.operands.size() - 1;
  const uint64_t *xs = warp.operand(instruction, std::min<size_t>(1, last));
  const uint64_t *lasts = warp.operand(instruction, last);
  forEachLaneShuffled(warp, lanes, [&](unsigned lane) {
    uint8_t *bytes = resolver.resolve(lane);
    auto old = read<Bits<T>>(bytes);
    write<T>(bytes,
             toBits(updated(instruction, fromBits<T>(old),
                            fromBits<T>(xs[lane]), fromBits<T>(lasts[lane]))));
    if (last > 0)
      warp.operand(instruction, 0)[lane] = old;
  });
}

/// The words of an opcode, to be struck off as they are understood.
class Modifiers {
public:
  explicit Modifiers(const std::string &opcode) : rest('.' + opcode + '.') {}

  bool take(std::string_view word) {
    size_t at = rest.find(std::string(word) + '.');
    if (at != std::string::npos)
      rest.erase(at, word.size());
    return at != std::string::npos;
  }

  bool takeAny(std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return take(word); });
  }

  template <typename T>
  bool takeType() {
    return take(suffix<T>()) ||
           (std::is_unsigned_v<T> && take(".b" + std::to_string(kWidth<T>)));
  }

  bool empty() const { return rest == "."; }

private:
  std::string rest;
};

/// Each of these returns the shape that the operands must have.
std::string decodeTransfer(Modifiers &modifiers, Instruction &instruction) {
  Access &access = instruction.access;
  access.nonCoherent = !access.writes && !access.strong &&
                       access.space == Space::Global && modifiers.take(".nc");
  unsigned count = modifiers.take(".v2") ? 2 : modifiers.take(".v4") ? 4 : 1;
  auto choose = [&]<typename T>(bool chosen) {
    if (!chosen)
      return;
    instruction.execute = access.writes ? store<Bits<T>> : load<T>;
    access.bytes = count * sizeof(T);
  };
  forTypes<uint8_t, uint16_t, uint32_t, uint64_t, int8_t, int16_t, int32_t,
           int64_t>(
      [&]<typename T> { choose.operator()<T>(modifiers.takeType<T>()); });
  forTypes<float, double>(
      [&]<typename T> { choose.operator()<Bits<T>>(modifiers.takeType<T>()); });
  std::string values = count == 1 ? "r" : '{' + std::string(count, 'r') + '}';
  return access.writes ? '@' + values : values + '@';
}

std::string decodeUpdate(Modifiers &modifiers, Instruction &instruction,
                         bool hasResult) {
  instruction.access.strong = instruction.access.writes = true;
  constexpr std::array names = {".add", ".min", ".max",  ".and",
                                ".or",  ".xor", ".exch", ".cas"};
  auto name = std::ranges::find_if(
      names, [&](const char *word) { return modifiers.take(word); });
  instruction.mode = name - names.begin();
  forTypes<uint16_t, uint32_t, uint64_t, int32_t, int64_t, Half, BFloat, float,
           double>([&]<typename T> {
    if (name == names.end() || !(std::integral<T> || instruction.mode == Add) ||
        !modifiers.takeType<T>())
      return;
    if (!std::integral<T> && sizeof(T) == 2 && !modifiers.take(".noftz"))
      return;
    instruction.execute = update<T>;
    instruction.access.bytes = sizeof(T);
  });
  return instruction.mode == CompareAndSwap ? "r@rr" : hasResult ? "r@r" : "@r";
}

} // namespace

bool decodeAccess(const Form &form, Instruction &instruction) {
  Modifiers modifiers(form.opcode);
  Access &access = instruction.access;
  for (size_t space = 1; space < kSpaceNames.size(); ++space)
    if (access.space == Space::Generic && modifiers.take(kSpaceNames[space]))
      access.space = static_cast<Space>(space);
  access.strong = modifiers.takeAny(
      {".volatile", ".relaxed", ".acquire", ".release", ".acq_rel"});
  modifiers.takeAny({".cta", ".gpu", ".sys"});

  std::string shape;
  if (access.writes = modifiers.take(".st");
      access.writes || modifiers.take(".ld"))
    shape = decodeTransfer(modifiers, instruction);
  else if (bool atom = modifiers.take(".atom"); atom || modifiers.take(".red"))
    shape = decodeUpdate(modifiers, instruction, atom);
  return instruction.execute && access.bytes <= 16 && modifiers.empty() &&
         shape == form.shape;
}

} // namespace simulator
