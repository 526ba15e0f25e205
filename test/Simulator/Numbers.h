// PTX's types, and how they lie in a 64-bit register.

#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>

namespace simulator {

/// A 16-bit float. It computes as a double, which is wide enough that rounding
/// twice does no harm.
template <int fractionBits>
struct Narrow {
  static constexpr int kBias = (1 << (14 - fractionBits)) - 1;
  static constexpr int kInfinity = (2 * kBias + 1) << fractionBits;
  uint16_t bits = 0x7fff;

  explicit Narrow(std::floating_point auto x) {
    if (std::isnan(x))
      return;
    int exponent = std::clamp(std::ilogb(x), 1 - kBias, kBias);
    auto units = std::rint(std::scalbn(std::abs(x), fractionBits - exponent));
    auto magnitude = ((exponent + kBias - 1) << fractionBits) + units;
    bits = std::signbit(x) << 15 |
           (magnitude < kInfinity ? static_cast<int>(magnitude) : kInfinity);
  }
  explicit Narrow(std::integral auto x) : Narrow(static_cast<long double>(x)) {}

  operator double() const {
    constexpr auto rebias = std::bit_cast<double>((2046ULL - kBias) << 52);
    uint64_t magnitude = bits & 0x7fff;
    double x = std::bit_cast<double>(magnitude << (52 - fractionBits)) * rebias;
    if (magnitude >= kInfinity)
      x = magnitude == kInfinity ? INFINITY : NAN;
    return bits >> 15 ? -x : x;
  }
};
using Half = Narrow<10>;
using BFloat = Narrow<7>;

template <typename T>
constexpr unsigned kWidth = 8 * sizeof(T);

/// The unsigned integer as wide as `T`.
template <typename T>
using Bits =
    std::conditional_t<sizeof(T) <= 2,
                       std::conditional_t<sizeof(T) == 1, uint8_t, uint16_t>,
                       std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;

/// Such as ".s32".
template <typename T>
std::string suffix() {
  const char *kind = std::same_as<T, BFloat> ? ".bf"
                     : !std::integral<T>     ? ".f"
                     : std::is_signed_v<T>   ? ".s"
                                             : ".u";
  return kind + std::to_string(kWidth<T>);
}

/// Readers take only the bits of their type, so the rest may hold anything.
template <typename T>
T fromBits(uint64_t bits) {
  if constexpr (std::same_as<T, bool>)
    return bits & 1;
  else
    return std::bit_cast<T>(static_cast<Bits<T>>(bits));
}

/// A GPU's single-precision arithmetic has one NaN, whatever went in.
template <typename T>
uint64_t toBits(T x) {
  if constexpr (std::integral<T>)
    return static_cast<uint64_t>(+x);
  else if constexpr (std::same_as<T, float>)
    return std::isnan(x) ? 0x7fffffff : std::bit_cast<uint32_t>(x);
  else
    return std::bit_cast<Bits<T>>(x);
}

/// Calls `visit.operator()<T>()` for each type.
template <typename... Ts>
void forTypes(auto visit) {
  (visit.template operator()<Ts>(), ...);
}

} // namespace simulator
