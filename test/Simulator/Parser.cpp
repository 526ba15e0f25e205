// Reads the PTX that LLVM writes.

#include "Fault.h"
#include "Kernel.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <utility>

namespace simulator {
namespace {

constexpr uint64_t kMaxParamBytes = 4096;
constexpr uint64_t kMaxSharedBytes = 48 << 10;
constexpr uint64_t kMaxLocalBytes = 512 << 10;

uint64_t laneBit(const ThreadPlace &at) {
  return uint64_t{1} << at.thread % kWarpSize;
}

const std::map<std::string_view, SpecialRegister> kSpecialRegisters = {
    {"%tid.x", [](auto &at) { return at.thread; }},
    {"%ntid.x", [](auto &at) { return at.numThreads; }},
    {"%ctaid.x", [](auto &at) { return at.block; }},
    {"%nctaid.x", [](auto &at) { return at.numBlocks; }},
    {"%laneid", [](auto &at) { return at.thread % kWarpSize; }},
    {"%lanemask_eq", laneBit},
    {"%lanemask_lt", [](auto &at) { return laneBit(at) - 1; }},
    {"%lanemask_le", [](auto &at) { return 2 * laneBit(at) - 1; }},
    {"%lanemask_ge", [](auto &at) { return -laneBit(at); }},
    {"%lanemask_gt", [](auto &at) { return -2 * laneBit(at); }},
};

class Lexer {
public:
  explicit Lexer(std::string_view text) : text(text) { take(); }

  /// Empty at the end.
  std::string_view peek() const { return token; }

  std::string_view take() {
    while (end < text.size() && (isspace(text[end]) || at("//"))) {
      if (text[end] == '\n')
        ++line, lineStart = end + 1;
      end = at("//") ? std::min(text.find('\n', end), text.size()) : end + 1;
    }
    size_t start = end;
    while (end < text.size() && (isWordly(text[end]) || at("::")))
      end += at("::") ? 2 : 1;
    if (end == start && end < text.size())
      ++end;
    return std::exchange(token, text.substr(start, end - start));
  }

  bool accept(std::string_view wanted) {
    return token == wanted && !take().empty();
  }

  void expect(std::string_view wanted) {
    if (!accept(wanted))
      refuse(fmt::format("expected '{}'", wanted));
  }

  bool atNumber() const {
    return token == "-" || isdigit(text.data()[start()]);
  }

  /// An integer, or the bits of a float.
  uint64_t number() {
    if (accept("-"))
      return -number();
    std::string_view digits = token.substr(0, token.find('U'));
    bool hex = digits.starts_with("0x") || digits.starts_with("0f") ||
               digits.starts_with("0d");
    uint64_t value = 0;
    const char *last = digits.data() + digits.size();
    auto [stop, error] =
        std::from_chars(digits.data() + 2 * hex, last, value, hex ? 16 : 10);
    if (stop != last || error != std::errc())
      refuse("expected a number");
    take();
    return value;
  }

  /// The current line, with its number.
  std::string where() const {
    std::string_view rest = text.substr(lineStart, start() - lineStart);
    size_t first =
        lineStart + std::min(rest.find_first_not_of(" \t"), rest.size());
    std::string source(text.substr(first, text.find('\n', first) - first));
    std::erase(source, '\t');
    return fmt::format("line {} `{}`", line, source);
  }

  [[noreturn]] void refuse(std::string_view why) const {
    fail(Status::InvalidPtx, "{}: {}", where(), why);
  }

private:
  static bool isWordly(char c) {
    return isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.';
  }
  bool at(std::string_view s) const { return text.substr(end).starts_with(s); }
  size_t start() const { return end - token.size(); }

  std::string_view text, token;
  size_t end = 0, lineStart = 0;
  int line = 1;
};

struct Declaration {
  Space space;
  uint64_t size = 0, alignment = 0;
  std::vector<uint8_t> bytes = {};
};
using Declarations = std::unordered_map<std::string_view, Declaration>;

/// The width in bits of a type such as ".b32".
unsigned parseType(Lexer &lexer) {
  if (lexer.accept(".pred"))
    return 1;
  for (unsigned width : {8, 16, 32, 64})
    for (char kind : {'b', 'u', 's', 'f'})
      if (lexer.accept(std::string{'.', kind} + std::to_string(width)))
        return width;
  lexer.refuse("unknown type");
}

std::optional<Space> acceptSpace(Lexer &lexer) {
  for (size_t space = 1; space < kSpaceNames.size(); ++space)
    if (lexer.accept(kSpaceNames[space]))
      return static_cast<Space>(space);
  return std::nullopt;
}

/// What follows the space in `.const .align 2 .b8 name[4] = {1, 2}`.
std::string_view parseVariable(Lexer &lexer, Space space, Declarations &scope) {
  Declaration variable{space};
  if (lexer.accept(".align"))
    variable.alignment = lexer.number();
  uint64_t elementSize = variable.size = parseType(lexer) / 8;
  variable.alignment = std::max(variable.alignment, elementSize);
  if (lexer.accept(".ptr")) {
    acceptSpace(lexer);
    if (lexer.accept(".align"))
      lexer.number();
  }
  std::string_view name = lexer.take();
  if (lexer.accept("[")) {
    variable.size *= lexer.number();
    lexer.expect("]");
  }
  if (variable.size > kVariableSlot / 2)
    lexer.refuse("the variable is too large");
  if (lexer.accept("=")) {
    bool list = lexer.accept("{");
    do
      for (uint64_t value = lexer.number(), i = 0; i < elementSize; ++i)
        variable.bytes.push_back(value >> 8 * i);
    while (list && lexer.accept(","));
    if (list)
      lexer.expect("}");
  }
  scope.insert_or_assign(name, std::move(variable));
  return name;
}

/// The only one known is a hint to ptxas.
void parsePragma(Lexer &lexer) {
  for (const char *token : {"\"", "nounroll", "\""})
    lexer.expect(token);
}

class KernelParser {
public:
  KernelParser(Lexer &lexer, Declarations globals)
      : lexer(lexer), declarations(std::move(globals)) {}

  Kernel parse() {
    parseHeader();
    lexer.expect("{");
    for (int depth = 1; depth > 0;) {
      if (lexer.accept("{"))
        ++depth;
      else if (lexer.accept("}"))
        --depth;
      else
        parseStatement();
    }
    Instruction &end = kernel.code.emplace_back();
    end.source = "its end";
    decodeControl({"ret", ""}, end);
    resolveBranches();
    checkSize(kernel.paramBytes, kMaxParamBytes, "parameters");
    checkSize(kernel.sharedBytes, kMaxSharedBytes, "shared memory");
    checkSize(kernel.localBytes, kMaxLocalBytes, "local memory");
    return std::move(kernel);
  }

private:
  void parseHeader() {
    kernel.name = lexer.take();
    lexer.expect("(");
    while (lexer.accept(".param")) {
      addressOf(parseVariable(lexer, Space::Param, declarations));
      lexer.accept(",");
    }
    lexer.expect(")");
    while (lexer.peek() != "{") {
      bool exact = lexer.accept(".reqntid");
      if (exact || lexer.accept(".maxntid")) {
        kernel.maxThreads = lexer.number();
        while (lexer.accept(","))
          kernel.maxThreads *= lexer.number();
        kernel.minThreads = exact ? kernel.maxThreads : 1;
      } else if (lexer.accept(".minnctapersm") || lexer.accept(".maxnreg")) {
        lexer.number();
      } else {
        lexer.refuse("unknown directive");
      }
    }
  }

  void parseStatement() {
    if (lexer.accept(".reg")) {
      unsigned width = parseType(lexer);
      do
        registerWidths[lexer.take()] = width;
      while (lexer.accept(","));
      if (lexer.accept("<")) {
        lexer.number();
        lexer.expect(">");
      }
    } else if (lexer.accept(".pragma")) {
      parsePragma(lexer);
    } else if (std::optional<Space> space = acceptSpace(lexer)) {
      parseVariable(lexer, *space, declarations);
    } else if (Lexer ahead = lexer; ahead.take(), ahead.accept(":")) {
      std::string_view label = lexer.take();
      lexer.take();
      if (!lexer.accept(".branchtargets")) {
        labels[label] = kernel.code.size();
        return;
      }
      do
        jumpTables[label].push_back(lexer.take());
      while (lexer.accept(","));
    } else {
      parseInstruction();
    }
    lexer.expect(";");
  }

  void parseInstruction() {
    Instruction &instruction = kernel.code.emplace_back();
    instruction.source = lexer.where();
    if (lexer.accept("@")) {
      instruction.guardValue = !lexer.accept("!");
      instruction.guard = parseValue();
    }
    Form form{std::string(lexer.take()), ""};
    bool branches =
        form.opcode.starts_with("bra") || form.opcode.starts_with("brx");
    while (lexer.peek() != ";") {
      std::string_view token = lexer.peek();
      if (lexer.accept(","))
        continue;
      if (token == "{" || token == "}" || token == "|") {
        form.shape += lexer.take();
      } else if (lexer.accept("[")) {
        parseAddress(instruction.access);
        form.shape += '@';
      } else if (branches && !widthOf(token)) {
        branchLabels[kernel.code.size() - 1] = lexer.take();
        form.shape += 'L';
      } else {
        instruction.operands.push_back(parseValue());
        form.shape += 'r';
      }
    }
    if (!decodeArithmetic(form, instruction) &&
        !decodeAccess(form, instruction) && !decodeControl(form, instruction))
      lexer.refuse("unknown instruction, modifier or operands");
  }

  void parseAddress(Access &access) {
    access.baseMask = widthOf(lexer.peek()) == 32 ? UINT32_MAX : UINT64_MAX;
    access.base = parseValue();
    if (lexer.accept("+"))
      access.offset = lexer.number();
    lexer.expect("]");
  }

  Register parseValue() {
    if (lexer.atNumber())
      return literal(lexer.number());
    std::string_view name = lexer.peek();
    auto special = kSpecialRegisters.find(name);
    if (!declarations.contains(name) && special == kSpecialRegisters.end() &&
        name != "_" && !widthOf(name))
      lexer.refuse(fmt::format("unknown operand '{}'", name));
    lexer.take();
    if (declarations.contains(name))
      return literal(addressOf(name));
    Register result = registerFor(registers, name);
    if (special != kSpecialRegisters.end())
      kernel.specials[result] = special->second;
    return result;
  }

  /// Zero if `name` is no register.
  unsigned widthOf(std::string_view name) const {
    auto found = registerWidths.find(name);
    if (found == registerWidths.end())
      found = registerWidths.find(
          name.substr(0, name.find_last_not_of("0123456789") + 1));
    return found == registerWidths.end() ? 0 : found->second;
  }

  Register registerFor(auto &known, auto key) {
    auto [entry, isNew] = known.try_emplace(key, kernel.numRegisters);
    kernel.numRegisters += isNew;
    return entry->second;
  }

  Register literal(uint64_t bits) { return registerFor(kernel.literals, bits); }

  /// A variable takes up room from its first use.
  uint64_t addressOf(std::string_view name) {
    auto known = std::ranges::find(kernel.variables, name, &Variable::name);
    if (known != kernel.variables.end())
      return known->address;

    const auto &[space, size, alignment, bytes] = declarations.at(name);
    uint64_t tableBytes = kernel.tables.size();
    uint64_t &used = space == Space::Param    ? kernel.paramBytes
                     : space == Space::Shared ? kernel.sharedBytes
                     : space == Space::Local  ? kernel.localBytes
                                              : tableBytes;
    uint64_t offset = (used + alignment - 1) & -alignment;
    used = offset + size;
    kernel.tables.resize(tableBytes);
    if (&used == &tableBytes)
      std::copy_n(bytes.begin(), std::min(size, bytes.size()),
                  &kernel.tables[offset]);
    // It is aligned as declared and no better.
    uint64_t address = (kernel.variables.size() + 1) * kVariableSlot +
                       alignment + (space == Space::Global ? kWindow : 0);
    kernel.variables.push_back(
        {std::string(name), space, address, size, offset});
    return address;
  }

  void resolveBranches() {
    for (auto [index, name] : branchLabels) {
      Instruction &branch = kernel.code[index];
      jumpTables.try_emplace(name, 1, name);
      for (std::string_view label : jumpTables[name]) {
        require(labels.contains(label), Status::InvalidPtx, "{}: unknown label",
                branch.source);
        branch.targets.push_back(labels[label]);
        kernel.code[labels[label]].isTarget = true;
      }
    }
  }

  void checkSize(uint64_t bytes, uint64_t limit, const char *what) const {
    require(bytes <= limit, Status::InvalidPtx,
            "{} has {} bytes of {}, and the limit is {}", kernel.name, bytes,
            what, limit);
  }

  Lexer &lexer;
  Declarations declarations;
  Kernel kernel;
  std::unordered_map<std::string_view, unsigned> registerWidths, labels;
  std::unordered_map<std::string_view, Register> registers;
  std::map<std::string_view, std::vector<std::string_view>> jumpTables;
  std::map<size_t, std::string_view> branchLabels;
};

} // namespace

std::vector<Kernel> parsePtx(std::string_view text, int sm) {
  Lexer lexer(text);
  lexer.expect(".version");
  lexer.take();
  lexer.expect(".target");
  int target = 0;
  if (lexer.peek().starts_with("sm_"))
    std::from_chars(&lexer.peek()[3], &lexer.peek().back() + 1, target);
  if (target == 0 || target > sm)
    lexer.refuse(fmt::format("the device is sm_{}", sm));
  lexer.take();
  lexer.expect(".address_size");
  lexer.expect("64");

  Declarations globals;
  std::vector<Kernel> kernels;
  while (!lexer.peek().empty()) {
    lexer.accept(".visible");
    if (std::optional<Space> space = acceptSpace(lexer)) {
      parseVariable(lexer, *space, globals);
      lexer.expect(";");
    } else if (lexer.accept(".pragma")) {
      parsePragma(lexer);
      lexer.expect(";");
    } else {
      lexer.expect(".entry");
      kernels.push_back(KernelParser(lexer, globals).parse());
    }
  }
  return kernels;
}

} // namespace simulator
