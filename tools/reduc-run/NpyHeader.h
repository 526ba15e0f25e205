// The header of NumPy's .npy format: a magic string, a version, a length, and
// that many bytes of a Python dict. The elements follow it with no gaps.
//
//   \x93NUMPY 1 0 118 {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}

#pragma once

#include <reduc/reduc.h>

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace reduc::tool {

inline constexpr llvm::StringLiteral kNpyMagic = "\x93NUMPY";

/// Where the elements of a .npy file lie, and what they are.
struct NpyLayout {
  DType dtype;
  std::optional<uint32_t> timeUnit;
  bool byteSwapped;
  Shape shape;
  Strides strides;
  size_t offset;
};

/// Throws, naming `fileName`, unless `contents` holds a whole array of a
/// supported type.
NpyLayout parseNpyHeader(llvm::StringRef contents, std::string_view fileName);

constexpr bool hasNpyType(DType dtype) { return dtype != DType::BFloat16; }

/// As in "datetime64[s]", for the `timeUnit` of a header that was parsed.
std::string nameOfTimes(uint32_t unit);

/// The header of a row-major array in the host's byte order.
std::string formatNpyHeader(const Array &array);

} // namespace reduc::tool
