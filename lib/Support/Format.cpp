#include "Support/Format.h"

#include <limits>

std::string reduc::formatShape(std::span<const int64_t> shape) {
  std::string text;
  for (int64_t extent : shape) {
    text += text.empty() ? "" : ", ";
    text += extent == std::numeric_limits<int64_t>::min()
                ? "?"
                : std::to_string(extent);
  }
  return "(" + text + ")";
}
