#pragma once

#include "reduc/Array.h"
#include "reduc/Context.h"

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reduc {

namespace engine {
class Executable;
} // namespace engine

/// A function in the `reduc` dialect. It is compiled on demand, once for each
/// layout class of its arguments. Copies share the compiled code.
class REDUC_API Program {
public:
  struct ParseOptions {
    /// The function to run; may be left out if only one holds reductions.
    std::string entry;
    /// What diagnostics call the text.
    std::string fileName;
  };

  /// Takes IR as it is written, or as any of the passes left it.
  static Program parse(std::string_view text, const ParseOptions &options = {});

  /// Scalar arguments are arrays of rank 0, and an array with missing elements
  /// is two arguments: its values, and its flags. An argument that the function
  /// returns comes back as the same view.
  std::vector<Array> run(std::span<const Array> arguments,
                         const Context &context = {}) const;
  template <std::same_as<Array>... Arrays>
  std::vector<Array> operator()(const Arrays &...arguments) const {
    return run(std::initializer_list<Array>{arguments...});
  }

  /// Writes each result to its `out`, which may overlap the arguments.
  void runInto(std::span<const Array> arguments, std::span<const Array> outs,
               const Context &context = {}) const;

  /// Compiles for arguments laid out like these, whose elements are not read.
  void compile(std::span<const Array> arguments,
               const Context &context = {}) const;

  /// `Ptx` needs no GPU: arrays on the host stand for ones on a device.
  enum class Text : uint8_t { Mlir, Plan, Llvm, Asm, Ptx };
  /// What this program becomes for arguments laid out like these.
  std::string emit(Text text, std::span<const Array> arguments,
                   const Context &context = {}) const;

  size_t numResults() const;

  explicit Program(std::shared_ptr<engine::Executable> executable)
      : executable(std::move(executable)) {}

private:
  std::shared_ptr<engine::Executable> executable;
};

/// The array that an MLIR literal spells: `dense<[1, 2]> : tensor<2xi32>`, or
/// `0.5 : f32` for rank 0.
REDUC_API Array parseLiteral(std::string_view text);

} // namespace reduc
