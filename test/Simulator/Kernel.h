// A kernel, decoded for the interpreter.

#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace simulator {

struct Instruction;
struct Warp;

constexpr unsigned kWarpSize = 32;
using LaneMask = uint32_t;
using Handler = void (*)(Warp &, const Instruction &, LaneMask);

/// Every operand is a register, even a literal or `%tid.x`.
using Register = uint32_t;
constexpr Register kCarry = 0;

enum class Space : uint8_t { Generic, Global, Const, Param, Shared, Local };
constexpr std::array<std::string_view, 6> kSpaceNames = {
    ".generic", ".global", ".const", ".param", ".shared", ".local"};

/// Variable `i` lies in the `i + 1`st slot of its space's addresses, far from
/// any other. Adding `kWindow` makes such an address generic.
constexpr uint64_t kVariableSlot = 1 << 20;
constexpr uint64_t kWindow = uint64_t{0xc0} << 48;

struct Variable {
  std::string name;
  Space space;
  uint64_t address;
  uint64_t size;
  /// Where its bytes are among those of its space.
  uint64_t offset;
};

/// What a load, a store or an atomic does to memory.
struct Access {
  Space space = Space::Generic;
  unsigned bytes = 0;
  bool writes = false;
  /// Atomic, relaxed or volatile: such accesses do not race with each other.
  bool strong = false;
  bool nonCoherent = false;
  Register base = 0;
  uint64_t baseMask = 0;
  uint64_t offset = 0;
};

enum class Flow : uint8_t {
  Next,
  Branch,
  Exit,
  Barrier,
  /// Waits for the lanes that its last operand names.
  Collective
};

struct Instruction {
  Handler execute = nullptr;
  /// Results first. An address is not among them.
  std::vector<Register> operands;
  Flow flow = Flow::Next;
  /// A modifier that the handler looks at, such as the rounding.
  unsigned mode = 0;
  bool isTarget = false;
  std::optional<Register> guard;
  bool guardValue = true;
  Access access;
  std::vector<unsigned> targets;
  std::string source;
};

struct ThreadPlace {
  uint64_t thread, numThreads, block, numBlocks;
};
using SpecialRegister = uint64_t (*)(const ThreadPlace &);

struct Kernel {
  std::string name;
  std::vector<Instruction> code;
  Register numRegisters = kCarry + 1;
  std::map<uint64_t, Register> literals;
  std::map<Register, SpecialRegister> specials;
  /// The parameters come first, in order.
  std::vector<Variable> variables;
  uint64_t paramBytes = 0, sharedBytes = 0, localBytes = 0;
  /// The bytes of the global and constant variables, which are read-only.
  std::vector<uint8_t> tables;
  unsigned minThreads = 1, maxThreads = 1024;
};

/// Throws at anything that it does not know, and at a target above `sm`.
std::vector<Kernel> parsePtx(std::string_view text, int sm);

/// An instruction's spelling. `shape` has an `r` for each operand, an `@` for
/// an address, and braces and bars as written: "{rr}@" for a load of a pair.
struct Form {
  std::string opcode;
  std::string shape;
  auto operator<=>(const Form &) const = default;
};

/// Each completes `instruction` if `form` is of its family.
bool decodeArithmetic(const Form &form, Instruction &instruction);
bool decodeAccess(const Form &form, Instruction &instruction);
bool decodeControl(const Form &form, Instruction &instruction);

} // namespace simulator
