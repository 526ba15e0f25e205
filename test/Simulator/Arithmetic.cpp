// The instructions that compute within a lane, in a table by their full
// spelling. Approximations, flushing to zero and all that is newer than sm_90
// are left out on purpose.

#include "Grid.h"
#include "Numbers.h"

#include <utility>

namespace simulator {
namespace {

using Word = uint64_t;
using Wide = __int128;

/// An operation that takes one of these last gets `Instruction::mode`.
struct Mode {
  unsigned value;
};

/// Applies `Operation` to sources of types `Ts`. Several results are an array.
template <typename Operation, typename... Ts>
void lanewise(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  constexpr size_t arity = sizeof...(Ts);
  std::array<const Word *, arity> sources;
  for (size_t i = 0, first = instruction.operands.size() - arity; i < arity;
       ++i)
    sources[i] = warp.operand(instruction, first + i);
  Word *results = warp.operand(instruction, 0);
  Mode mode{instruction.mode};

  auto compute = [&]<size_t... i>(unsigned lane, std::index_sequence<i...>) {
    if constexpr (std::invocable<Operation, Ts...>)
      return Operation()(fromBits<Ts>(sources[i][lane])...);
    else
      return Operation()(fromBits<Ts>(sources[i][lane])..., mode);
  };
  auto runLane = [&](unsigned lane) {
    auto result = compute(lane, std::make_index_sequence<arity>());
    if constexpr (requires { result.size(); })
      for (size_t i = 0; i < result.size(); ++i)
        warp.operand(instruction, i)[lane] = toBits(result[i]);
    else
      results[lane] = toBits(result);
  };
  if (lanes != kAllLanes)
    return forEachLane(lanes, runLane);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    runLane(lane);
}

struct Meaning {
  Handler execute;
  unsigned mode;
};

class Table {
public:
  /// An instruction whose sources have the types `Ts`.
  template <typename... Ts, typename Operation>
  void add(const std::string &opcode, Operation, unsigned mode = 0,
           const std::string &shape = std::string(1 + sizeof...(Ts), 'r')) {
    meanings[{opcode, shape}] = {lanewise<Operation, Ts...>, mode};
  }

  /// One whose sources all have the type that its name ends in. If there is
  /// such a thing, also its form on two values packed in a register.
  template <typename T, typename... Ts, typename Operation>
  void addTyped(const std::string &name, Operation operation) {
    add<T, Ts...>(name + suffix<T>(), operation);
    if constexpr (sizeof(T) == 2)
      add<Word, std::conditional_t<true, Word, Ts>...>(
          name + suffix<T>() + "x2", [](auto... pairs) {
            auto half = [&](unsigned shift) -> Word {
              return Bits<T>(
                  toBits(Operation()(fromBits<T>(pairs >> shift)...)));
            };
            return half(0) | half(kWidth<T>) << kWidth<T>;
          });
  }

  std::map<Form, Meaning> meanings;
};

/// What needs no type, since the low bits of the result depend only on the low
/// bits of the sources.
void addUntyped(Table &table) {
  for (std::string type : {".s16", ".s32", ".s64", ".u16", ".u32", ".u64"}) {
    table.add<Word, Word>("add" + type, std::plus<Word>());
    table.add<Word, Word>("sub" + type, std::minus<Word>());
    table.add<Word, Word>("mul.lo" + type, std::multiplies<Word>());
    table.add<Word, Word, Word>(
        "mad.lo" + type, [](Word a, Word b, Word c) { return a * b + c; });
    table.add<Word>("neg" + type, std::negate<Word>());
  }
  for (std::string type : {".pred", ".b16", ".b32", ".b64"}) {
    table.add<Word, Word>("and" + type, std::bit_and<Word>());
    table.add<Word, Word>("or" + type, std::bit_or<Word>());
    table.add<Word, Word>("xor" + type, std::bit_xor<Word>());
    table.add<Word>("not" + type, std::bit_not<Word>());
    table.add<Word, uint32_t>(
        "shl" + type, [](Word a, uint32_t n) { return n < 64 ? a << n : 0; });
  }
  auto copy = [](Word a) { return a; };
  for (std::string type : {".pred", ".b16", ".b32", ".b64", ".s16", ".s32",
                           ".s64", ".u16", ".u32", ".u64", ".f32", ".f64"}) {
    table.add<Word>("mov" + type, copy);
    table.add<Word, Word, Word>("selp" + type, [](Word a, Word b, Word p) {
      return b ^ ((a ^ b) & -(p & 1));
    });
  }
  table.add<Word>("cvta.global.u64", copy);
  table.add<Word>("cvta.to.global.u64", copy);
  for (std::string space : {".const", ".param", ".shared", ".local"}) {
    table.add<Word>("cvta" + space + ".u64",
                    [](Word a) { return a + kWindow; });
    table.add<Word>("cvta.to" + space + ".u64",
                    [](Word a) { return a - kWindow; });
  }
}

template <typename... Parts>
void addPacking(Table &table) {
  using Part = std::common_type_t<Parts...>;
  constexpr size_t count = sizeof...(Parts);
  using Whole = std::conditional_t<count * sizeof(Part) == 4, uint32_t, Word>;
  std::string opcode = fmt::format("mov.b{}", kWidth<Whole>);
  std::string parts = '{' + std::string(count, 'r') + '}';
  auto pack = [](Parts... xs) {
    return std::bit_cast<Whole>(std::array{xs...});
  };
  auto unpack = [](Whole x) {
    return std::bit_cast<std::array<Part, count>>(x);
  };
  table.add<Parts...>(opcode, pack, 0, 'r' + parts);
  table.add<Whole>(opcode, unpack, 0, parts + 'r');
}

enum Relation : uint8_t { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

/// The mode is the set of relations that make it true.
template <typename T>
bool compare(T a, T b, Mode mode) {
  unsigned relation = (a < b) * Less | (a == b) * Equal | (a > b) * Greater;
  return (relation ? relation : unsigned{Unordered}) & mode.value;
}

template <typename T>
void addComparisons(Table &table, const std::string &type) {
  // A name's index is its set of relations.
  constexpr std::array names = {"",    "lt",  "eq",  "le",  "gt",
                                "ne",  "ge",  "num", "nan", "ltu",
                                "equ", "leu", "gtu", "neu", "geu"};
  for (unsigned set = 1; set < (std::integral<T> ? 7 : names.size()); ++set) {
    std::string opcode = fmt::format("setp.{}{}", names[set], type);
    table.add<T, T>(
        opcode, [](T a, T b, Mode mode) { return compare(a, b, mode); }, set);
    if constexpr (!std::is_arithmetic_v<T>)
      table.add<Word, Word>(
          opcode + "x2",
          [](Word a, Word b, Mode mode) {
            return std::array{
                compare(fromBits<T>(a), fromBits<T>(b), mode),
                compare(fromBits<T>(a >> 16), fromBits<T>(b >> 16), mode)};
          },
          set, "r|rrr");
  }
}

enum Carry : uint8_t { Subtracts = 1, CarriesIn = 2, CarriesOut = 4 };

template <typename T>
void addWithCarry(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  forEachLane(lanes, [&](unsigned lane) {
    Word &carry = warp.registers[kCarry][lane];
    Wide a = fromBits<Bits<T>>(warp.operand(instruction, 1)[lane]);
    Wide b = fromBits<Bits<T>>(warp.operand(instruction, 2)[lane]);
    b += instruction.mode & CarriesIn ? carry & 1 : 0;
    Wide result = instruction.mode & Subtracts ? a - b : a + b;
    warp.operand(instruction, 0)[lane] = result;
    if (instruction.mode & CarriesOut)
      carry = result >> kWidth<T>;
  });
}

template <typename T>
T shiftRight(T a, uint32_t n) {
  return n < kWidth<T> ? a >> n : a >> (kWidth<T> - 1) >> 1;
}

Word lowBits(unsigned count) {
  return count < 64 ? (Word{1} << count) - 1 : ~Word{0};
}

template <typename T>
void addIntegers(Table &table) {
  std::string type = suffix<T>();
  addComparisons<T>(table, type);
  table.addTyped<T, T>("min", [](T a, T b) { return std::min(a, b); });
  table.addTyped<T, T>("max", [](T a, T b) { return std::max(a, b); });
  table.add<T, uint32_t>("shr" + type,
                         [](T a, uint32_t n) { return shiftRight(a, n); });
  table.add<T, T>("mul.hi" + type, [](T a, T b) {
    return T(static_cast<unsigned __int128>(a) * b >> kWidth<T>);
  });
  // Division by zero does not trap, and its result is unspecified.
  table.add<T, T>("div" + type,
                  [](T a, T b) { return T(b ? Wide{a} / b : -1); });
  table.add<T, T>("rem" + type,
                  [](T a, T b) { return T(b ? Wide{a} % b : -1); });

  if constexpr (sizeof(T) == 2)
    table.addTyped<T, T>("add", [](T a, T b) { return T(a + b); });
  if constexpr (sizeof(T) < 8) {
    table.add<T, T>("mul.wide" + type,
                    [](T a, T b) { return toBits(a) * toBits(b); });
    table.add<T, T, Word>("mad.wide" + type, [](T a, T b, Word c) {
      return toBits(a) * toBits(b) + c;
    });
  }
  if constexpr (std::is_signed_v<T>) {
    table.add<T>("abs" + type,
                 [](T a) { return a < 0 ? -toBits(a) : toBits(a); });
    table.addTyped<T, T>(
        "min.relu", [](T a, T b) { return std::max<T>(std::min(a, b), 0); });
    table.addTyped<T, T>("max.relu",
                         [](T a, T b) { return std::max<T>({a, b, 0}); });
  }
  if constexpr (sizeof(T) > 2) {
    table.add<T, uint8_t, uint8_t>("bfe" + type, [](T a, uint8_t at,
                                                    uint8_t n) {
      Word field = toBits(shiftRight(a, at)) & lowBits(n);
      bool negative = std::is_signed_v<T> && n && shiftRight(a, at + n - 1) & 1;
      return negative ? field | ~lowBits(n) : field;
    });
    for (unsigned mode = CarriesIn; mode < 2 * CarriesOut; ++mode)
      table.meanings[{fmt::format("{}{}{}{}", mode & Subtracts ? "sub" : "add",
                                  mode & CarriesIn ? "c" : "",
                                  mode & CarriesOut ? ".cc" : "", type),
                      "rrr"}] = {addWithCarry<T>, mode};
  }
}

template <typename T>
void addBitwise(Table &table) {
  std::string type = fmt::format(".b{}", kWidth<T>);
  addComparisons<T>(table, type);
  table.meanings[{"shr" + type, "rrr"}] =
      table.meanings.at({"shr" + suffix<T>(), "rrr"});
  table.add<T>("popc" + type, [](T a) { return std::popcount(a); });
  table.add<T>("clz" + type, [](T a) { return std::countl_zero(a); });
  table.add<T>("brev" + type, [](T a) {
    Word reversed = 0;
    for (unsigned i = 0; i < kWidth<T>; ++i)
      reversed = reversed << 1 | (a >> i & 1);
    return reversed;
  });
  table.add<Word, Word, uint8_t, uint8_t>(
      "bfi" + type, [](Word field, Word base, uint8_t at, uint8_t n) {
        return at < 64
                   ? (base & ~(lowBits(n) << at)) | (field & lowBits(n)) << at
                   : base;
      });
}

/// These see two 32-bit registers as one of 64 bits, the first being lower.
void addPermutations(Table &table) {
  using U = uint32_t;
  for (bool clamps : {false, true}) {
    std::string rest = clamps ? ".clamp.b32" : ".wrap.b32";
    static constexpr auto amount = [](U n, Mode clamps) {
      return clamps.value ? std::min(n, 32U) : n % 32;
    };
    auto left = [](U a, Word b, U n, Mode mode) {
      return (b << 32 | a) << amount(n, mode) >> 32;
    };
    auto right = [](U a, Word b, U n, Mode mode) {
      return (b << 32 | a) >> amount(n, mode);
    };
    table.add<U, U, U>("shf.l" + rest, left, clamps);
    table.add<U, U, U>("shf.r" + rest, right, clamps);
  }
  table.add<U, U, U>("prmt.b32", [](U a, Word b, U selectors) {
    U result = 0;
    for (unsigned i = 0; i < 4; ++i, selectors >>= 4) {
      U byte = (b << 32 | a) >> 8 * (selectors & 7) & 0xff;
      result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
  });
}

/// A number wins over a NaN unless NaNs propagate, and -0 is less than +0.
template <bool isMax, bool propagates, typename T>
T extreme(T a, T b) {
  double x = a, y = b;
  if (std::isnan(x) || std::isnan(y))
    return T(std::isnan(x) == propagates ? x : y);
  return (x == y ? std::signbit(x) : x < y) == isMax ? b : a;
}

template <typename T>
T fusedMultiplyAdd(T a, T b, T c) {
  if constexpr (std::floating_point<T>) {
    return std::fma(a, b, c);
  } else {
    // The product is exact. An inexact sum must not pass for a tie.
    double product = a * b, sum = product + c, rest = sum - product;
    double error = (product - (sum - rest)) + (c - rest);
    if (std::abs(error) > 0 && toBits(sum) % 2 == 0)
      sum = std::nextafter(sum, error * INFINITY);
    return T(sum);
  }
}

template <typename T>
void addFloats(Table &table) {
  std::string type = suffix<T>();
  addComparisons<T>(table, type);
  // Without a modifier, ptxas may fuse these. LLVM writes that for `contract`.
  for (std::string rounding : {".rn", ""}) {
    table.addTyped<T, T>("add" + rounding, [](T a, T b) { return T(a + b); });
    table.addTyped<T, T>("sub" + rounding, [](T a, T b) { return T(a - b); });
    table.addTyped<T, T>("mul" + rounding, [](T a, T b) { return T(a * b); });
  }
  table.addTyped<T, T, T>(
      "fma.rn", [](T a, T b, T c) { return fusedMultiplyAdd(a, b, c); });
  table.addTyped<T>("neg", [](T a) { return T(-a); });
  table.addTyped<T>("abs", [](T a) { return T(std::abs(+a)); });
  forTypes<std::false_type, std::true_type>([&]<typename IsMax> {
    forTypes<std::false_type, std::true_type>([&]<typename Propagates> {
      constexpr auto pick = extreme<IsMax::value, Propagates::value, T>;
      std::string name = IsMax::value ? "max" : "min";
      name += Propagates::value ? ".NaN" : "";
      table.addTyped<T, T>(name, [](T a, T b) { return pick(a, b); });
    });
  });

  if constexpr (std::floating_point<T>) {
    table.add<T, T>("div.rn" + type, std::divides<T>());
    table.add<T>("rcp.rn" + type, [](T a) { return 1 / a; });
    table.add<T>("sqrt.rn" + type, [](T a) { return std::sqrt(a); });
    table.add<T, T>("copysign" + type, [](T sign, T a) {
      return std::bit_cast<Bits<T>>(std::copysign(a, sign));
    });
    table.add<T>("testp.finite" + type, [](T a) { return std::isfinite(a); });
    table.add<T>("testp.infinite" + type, [](T a) { return std::isinf(a); });
    table.add<T>("testp.number" + type, [](T a) { return !std::isnan(a); });
    table.add<T>("testp.notanumber" + type, [](T a) { return std::isnan(a); });
  } else {
    table.add<float, float>("cvt.rn" + type + "x2.f32", [](float a, float b) {
      return toBits(T(a)) << 16 | toBits(T(b));
    });
  }
}

enum Rounding : uint8_t { Nearest, TowardZero, Downward, Upward };
constexpr std::array kRoundings = {".rn", ".rz", ".rm", ".rp"};

[[gnu::noinline]] double roundToIntegral(double x, Mode rounding) {
  return rounding.value == Nearest      ? std::rint(x)
         : rounding.value == TowardZero ? std::trunc(x)
         : rounding.value == Downward   ? std::floor(x)
                                        : std::ceil(x);
}

/// A `long double` holds every source exactly.
template <typename To>
[[gnu::noinline]] To roundDirected(long double x, Mode rounding) {
  To nearest(x);
  bool outward = rounding.value == (x < 0 ? Downward : Upward);
  long double excess = std::abs(+nearest) - std::abs(x);
  return fromBits<To>(toBits(nearest) +
                      (outward ? int{excess < 0} : -int{excess > 0}));
}

template <typename To, typename From>
To convert(From x, Mode rounding) {
  using Limits = std::numeric_limits<To>;
  if constexpr (!std::integral<To>) {
    return rounding.value == Nearest ? To(+x) : roundDirected<To>(+x, rounding);
  } else {
    double whole = roundToIntegral(x, rounding);
    if (std::isnan(whole))
      return sizeof(From) == 8 || sizeof(To) == 8 ? Word{1} << (kWidth<To> - 1)
                                                  : 0;
    return whole <= static_cast<double>(Limits::min())   ? Limits::min()
           : whole >= static_cast<double>(Limits::max()) ? Limits::max()
                                                         : To(whole);
  }
}

template <typename To, typename From>
void addConversion(Table &table) {
  std::string types = suffix<To>() + suffix<From>();
  if constexpr (std::integral<To> && std::integral<From>) {
    table.add<From>("cvt" + types, [](From x) { return To(x); });
  } else {
    auto rounded = [](From x, Mode rounding) {
      if constexpr (std::same_as<To, From>)
        return To(roundToIntegral(x, rounding));
      else
        return convert<To>(x, rounding);
    };
    bool toIntegral = std::integral<To> || std::same_as<To, From>;
    for (unsigned mode = 0; mode < kRoundings.size(); ++mode)
      table.add<From>(fmt::format("cvt{}{}{}", kRoundings[mode],
                                  toIntegral ? "i" : "", types),
                      rounded, mode);
    if (!toIntegral && !std::integral<From> && sizeof(To) >= sizeof(From))
      table.add<From>("cvt" + types, rounded, Nearest);
  }
}

template <typename... Ts>
void addConversions(Table &table) {
  forTypes<Ts...>([&]<typename To> { (addConversion<To, Ts>(table), ...); });
}

Table makeTable() {
  Table table;
  addUntyped(table);
  addPacking<uint16_t, uint16_t>(table);
  addPacking<uint32_t, uint32_t>(table);
  addPacking<uint16_t, uint16_t, uint16_t, uint16_t>(table);
  forTypes<int16_t, int32_t, int64_t, uint16_t, uint32_t, uint64_t>(
      [&]<typename T> { addIntegers<T>(table); });
  forTypes<uint16_t, uint32_t, uint64_t>(
      [&]<typename T> { addBitwise<T>(table); });
  addPermutations(table);
  forTypes<Half, BFloat, float, double>(
      [&]<typename T> { addFloats<T>(table); });
  addConversions<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                 uint64_t, Half, BFloat, float, double>(table);
  return table;
}

} // namespace

bool decodeArithmetic(const Form &form, Instruction &instruction) {
  static const Table table = makeTable();
  auto found = table.meanings.find(form);
  if (found == table.meanings.end())
    return false;
  instruction.execute = found->second.execute;
  instruction.mode = found->second.mode;
  return true;
}

} // namespace simulator
