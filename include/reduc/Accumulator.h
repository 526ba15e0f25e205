// Reductions that take their rows a chunk at a time.

#pragma once

#include "reduc/Jit.h"

#include <string>

namespace reduc {

/// The state of a function that reduces dim 0 of its arguments, or bins it. Any
/// chunking gives what one call would. Copies are independent.
class REDUC_API Accumulator {
public:
  /// As for `Function`, but that numbers in them are run-time values.
  Accumulator(std::vector<Expr> results, std::span<const Expr> arguments);
  /// Traces `f`, as `jit` does.
  template <typename F>
    requires(!std::same_as<F, Accumulator>)
  explicit Accumulator(F f)
      : Accumulator(detail::trace(f, [](auto, const auto &...traced) {
          return Accumulator(traced...);
        })) {}

  Accumulator(const Accumulator &other);
  Accumulator(Accumulator &&other) noexcept;
  Accumulator &operator=(Accumulator other) noexcept;
  ~Accumulator();

  /// Adds rows after those so far: as many of each argument. The first chunks
  /// fix the types, the other extents, and which may have missing elements.
  /// An error in the chunks changes nothing.
  void update(std::span<const Array> chunks, const Context &context = {});
  template <std::same_as<Array>... Chunks>
  void update(const Chunks &...chunks) {
    update(std::initializer_list<Array>{chunks...});
  }

  /// Adds the rows of `later`, which has the same function, after its own.
  void merge(const Accumulator &later, const Context &context = {});

  /// One array for each of the function's results, from the rows so far.
  std::vector<Array> result(const Context &context = {}) const;

  /// Gives each `groupby` at least this many bins.
  void grow(int64_t size, const Context &context = {});

  int64_t rows() const;

  /// The function and its state, which only this release of reduc can read.
  std::string serialize() const;
  static Accumulator deserialize(std::string_view bytes);
  /// Takes the state from bytes, unless they come from another function.
  void restore(std::string_view bytes);

private:
  struct Impl;
  explicit Accumulator(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl;
};

} // namespace reduc
