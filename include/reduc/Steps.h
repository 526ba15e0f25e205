// A program taken apart, for an engine such as Dask that holds its arrays in
// chunks and does its own scheduling.

#pragma once

#include "reduc/Expr.h"
#include "reduc/Order.h"
#include "reduc/Program.h"

#include <string>

namespace reduc {

/// What a step has made of a box of adjacent chunks. It can be sent anywhere,
/// but only to the same release of reduc.
struct Partial {
  /// Each has the shape of the box's results. Where all are zero, that output
  /// has had no element, so bins can be added or moved about.
  std::vector<Array> fields;
  /// The shape of the box.
  Shape space;
};

/// One pass over memory. It runs wherever the arrays that it is given are, and
/// never changes them. Copies share the compiled code.
class REDUC_API Step {
public:
  /// Takes what `text` gave.
  static Step parse(std::string_view text);
  /// Its IR, which holds no number that is a run-time value.
  const std::string &text() const;

  /// How the reduced dims may be cut. Unless it is `Commutative`, only the
  /// first may be, and the chunks of a `Fold` cannot merge, but continue one
  /// another.
  Order order() const;

  /// The inputs and inits are chunks that broadcast as the whole arrays do.
  struct Operands {
    std::vector<Array> inputs = {}, inits = {}, scalars = {};
  };

  /// The results of chunks that are not cut along a reduced dim.
  std::vector<Array> run(const Operands &operands,
                         const Context &context = {}) const;

  /// Only a `Fold` reads the inits here, and takes what came `before`.
  Partial reduce(const Operands &operands, const Partial *before = nullptr,
                 const Context &context = {}) const;
  /// For boxes that touch along the reduced `dim`. It reads only the scalars.
  Partial merge(const Partial &earlier, const Partial &later, int dim,
                const Operands &operands, const Context &context = {}) const;
  /// For a box that spans the reduced dims. It reads no inputs.
  std::vector<Array> finish(const Partial &whole, const Operands &operands,
                            const Context &context = {}) const;

private:
  struct Impl;
  std::shared_ptr<const Impl> impl;
};

/// The steps of some expressions, which pass numbered values to one another.
struct Steps {
  struct Value {
    DType dtype;
    Shape shape;
    /// An operand of the expressions, the flags of one, or a constant; nothing
    /// if a step computes it.
    std::optional<Array> given;
  };
  /// A value, with dims of extent 1 at its end to bring it to that rank.
  struct Use {
    size_t value;
    int rank;
  };
  struct Call {
    Step step;
    std::vector<Use> inputs, inits;
    std::vector<size_t> scalars, results;
    /// Of the shape that the inputs broadcast to. Bins take the place of those.
    std::vector<int> reducedDims;
    bool keepdims;
    /// The last so many scalars are the numbers of bins.
    size_t numSizes;
    /// If not 0, the results have a last dim of this extent.
    int64_t best;
  };
  struct Result {
    size_t value;
    /// True where it is missing.
    std::optional<size_t> mask;
    std::optional<uint32_t> timeUnit;
  };

  std::vector<Value> values;
  /// Each comes after those that it reads from. One whose results nothing reads
  /// is a check, and must run too.
  std::vector<Call> calls;
  /// For each expression.
  std::vector<Result> results;
};

/// Checks the shapes and fuses for them. No array is read, unless it is a
/// number of bins, so any address can stand for one that is elsewhere.
REDUC_API Steps stepsOf(std::span<const Expr> exprs,
                        const Context &context = {});

} // namespace reduc
