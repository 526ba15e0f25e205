// The C++ type of each element type. Eigen lends the 16-bit floats.

#pragma once

#include "reduc/DType.h"

#include <Eigen/Core>

#include <type_traits>

namespace reduc::bench {

/// Calls `f.operator()<T>()`, where `T` is the C++ type of `dtype`.
template <typename F>
auto withElementType(DType dtype, F f) {
  // clang-format off
  switch (dtype) {
  case DType::Bool:     return f.template operator()<bool>();
  case DType::Int8:     return f.template operator()<int8_t>();
  case DType::Int16:    return f.template operator()<int16_t>();
  case DType::Int32:    return f.template operator()<int32_t>();
  case DType::Int64:    return f.template operator()<int64_t>();
  case DType::UInt8:    return f.template operator()<uint8_t>();
  case DType::UInt16:   return f.template operator()<uint16_t>();
  case DType::UInt32:   return f.template operator()<uint32_t>();
  case DType::UInt64:   return f.template operator()<uint64_t>();
  case DType::Float16:  return f.template operator()<Eigen::half>();
  case DType::BFloat16: return f.template operator()<Eigen::bfloat16>();
  case DType::Float32:  return f.template operator()<float>();
  case DType::Float64:  return f.template operator()<double>();
  }
  // clang-format on
  __builtin_unreachable();
}

/// The type that sums of `T` are taken in.
template <typename T>
using SumType = std::conditional_t<
    std::integral<T>, int64_t,
    std::conditional_t<std::same_as<T, double>, double, float>>;

/// The type that means and variances of `T` are taken in.
template <typename T>
using MeanType = std::conditional_t<std::integral<T>, double, SumType<T>>;

} // namespace reduc::bench
