// Element types.

#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <string_view>

namespace reduc {

enum class DType : uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
};

enum class DTypeKind : uint8_t { Bool, Signed, Unsigned, Float };

/// How elements lie in memory.
enum class Encoding : uint8_t {
  Native,
  Swapped, ///< In the opposite byte order.
  Packed,  ///< Booleans of one bit, least significant first.
  /// Not at all: a GPU kernel is handed the one element. No `Array` has this.
  Immediate,
};

struct DTypeInfo {
  DType dtype;
  std::string_view name;
  DTypeKind kind;
  int size;
};

inline constexpr std::array<DTypeInfo, 13> kDTypes{{
    {DType::Bool, "bool", DTypeKind::Bool, 1},
    {DType::Int8, "int8", DTypeKind::Signed, 1},
    {DType::Int16, "int16", DTypeKind::Signed, 2},
    {DType::Int32, "int32", DTypeKind::Signed, 4},
    {DType::Int64, "int64", DTypeKind::Signed, 8},
    {DType::UInt8, "uint8", DTypeKind::Unsigned, 1},
    {DType::UInt16, "uint16", DTypeKind::Unsigned, 2},
    {DType::UInt32, "uint32", DTypeKind::Unsigned, 4},
    {DType::UInt64, "uint64", DTypeKind::Unsigned, 8},
    {DType::Float16, "float16", DTypeKind::Float, 2},
    {DType::BFloat16, "bfloat16", DTypeKind::Float, 2},
    {DType::Float32, "float32", DTypeKind::Float, 4},
    {DType::Float64, "float64", DTypeKind::Float, 8},
}};

constexpr std::string_view nameOf(DType dtype) {
  return kDTypes[static_cast<size_t>(dtype)].name;
}
constexpr DTypeKind kindOf(DType dtype) {
  return kDTypes[static_cast<size_t>(dtype)].kind;
}
/// The bytes that one element takes in memory.
constexpr int sizeOf(DType dtype) {
  return kDTypes[static_cast<size_t>(dtype)].size;
}
constexpr bool isFloat(DType dtype) {
  return kindOf(dtype) == DTypeKind::Float;
}

/// The integer type of `size` bytes, which is 1, 2, 4 or 8.
constexpr DType integerType(bool isSigned, unsigned size) {
  DType smallest = isSigned ? DType::Int8 : DType::UInt8;
  return static_cast<DType>(static_cast<int>(smallest) +
                            std::countr_zero(size));
}

/// The C++ types that are element types. float16 and bfloat16 have none, and
/// are viewed through a `void *` and a `DType`.
template <typename T>
concept Element = (std::integral<T> && sizeof(T) <= 8) ||
                  std::same_as<T, float> || std::same_as<T, double>;

template <Element T>
inline constexpr DType dtypeOf =
    std::same_as<T, bool>     ? DType::Bool
    : std::same_as<T, float>  ? DType::Float32
    : std::same_as<T, double> ? DType::Float64
                              : integerType(std::is_signed_v<T>, sizeof(T));

} // namespace reduc
