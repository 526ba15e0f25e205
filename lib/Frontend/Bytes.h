// Plain data as bytes, in this machine's order. A writer and a reader take the
// same calls, so a format is spelt out once.

#pragma once

#include "reduc/Error.h"
#include "reduc/Reductions.h"

#include <string>
#include <utility>

namespace reduc::frontend {

template <typename T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

class ByteWriter {
public:
  explicit ByteWriter(std::string &bytes) : bytes(bytes) {}

  void operator()(const auto &...values) { (write(values), ...); }

private:
  void write(Plain auto value) {
    bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
  }
  void write(std::string_view text) {
    write(text.size());
    bytes += text;
  }
  template <typename T>
  void write(const std::optional<T> &value) {
    write(value.has_value());
    if (value)
      write(*value);
  }
  template <std::ranges::sized_range List>
    requires(!std::convertible_to<List, std::string_view>)
  void write(const List &list) {
    write(static_cast<uint32_t>(list.size()));
    for (const auto &item : list)
      write(item);
  }
  void write(const std::same_as<Dims> auto &dims) { write(dims.listed()); }
  template <typename T>
  auto write(const T &value) -> decltype(T::transfer(*this, value)) {
    T::transfer(*this, value);
  }

  std::string &bytes;
};

class ByteReader {
public:
  explicit ByteReader(std::string_view bytes) : rest(bytes) {}

  void operator()(auto &...values) { (read(values), ...); }

  template <typename T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  /// Throws unless what was read makes sense.
  static void require(bool holds) {
    if (!holds)
      throw Error(Error::Kind::Value, "the bytes are damaged, or are not those "
                                      "of an accumulator");
  }

private:
  std::string_view take(size_t count) {
    require(count <= rest.size());
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  }

  void read(Plain auto &value) {
    take(sizeof value).copy(reinterpret_cast<char *>(&value), sizeof value);
  }
  void read(std::string_view &text) { text = take(next<size_t>()); }
  template <typename T>
  void read(std::optional<T> &value) {
    value = next<bool>() ? std::optional(next<T>()) : std::nullopt;
  }
  template <std::ranges::sized_range List>
  void read(List &list) {
    for (auto left = next<uint32_t>(); left > 0; --left)
      list.push_back(next<std::ranges::range_value_t<List>>());
  }
  void read(Dims &dims) {
    auto listed = next<std::optional<Shape>>();
    dims = listed ? Dims(*listed) : Dims::all();
  }
  template <typename T>
  auto read(T &value) -> decltype(T::transfer(*this, value)) {
    T::transfer(*this, value);
  }

  std::string_view rest;
};

} // namespace reduc::frontend
