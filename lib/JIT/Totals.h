// The tables of a program that takes its rows in chunks, and what can be done
// with them. It is a `Call`, whose steps run at different times.

#pragma once

#include "JIT/Executable.h"
#include "reduc/Plan/Stream.h"

namespace reduc::engine {

/// Each method takes all the program's arguments. Only `add` reads the chunks
/// among them, so for the others those may be hollow.
class Totals {
public:
  /// The first `numChunks` arguments have rows. Every chunking must come to the
  /// same tables, so the program is fused once, for these examples.
  Totals(Executable &program, llvm::ArrayRef<Array> examples,
         unsigned numChunks);

  /// Copies the tables too.
  Totals clone(const Context &context) const;

  /// Adds chunks after `before` rows. It calls `commit` before
  /// it changes a table, once nothing is found wrong with the chunks.
  void add(llvm::ArrayRef<Array> arguments, int64_t before,
           const Context &context, llvm::function_ref<void()> commit);

  /// Throws if the reducers do not allow a merge.
  void requireMergeable() const;
  /// Adds the tables of `later`, after `before` rows.
  void merge(llvm::ArrayRef<Array> arguments, const Totals &later,
             int64_t before, const Context &context,
             llvm::function_ref<void()> commit);

  /// Moves to tables with as many bins as `arguments` ask for.
  void resize(llvm::ArrayRef<Array> arguments, const Context &context);

  /// Passes each of the program's results to `deliver`.
  void finish(llvm::ArrayRef<Array> arguments, const Context &context,
              llvm::function_ref<void(const Array &)> deliver) const;

  /// The bytes of each table; none before the first rows.
  std::vector<std::string_view> save() const;
  /// Whether they were of the right sizes.
  bool load(llvm::ArrayRef<Array> arguments,
            llvm::ArrayRef<std::string_view> saved);

private:
  using Source = plan::Stream::Source;

  struct Table {
    plan::TableShape shape;
    runtime::Table memory;

    char *data() const { return static_cast<char *>(memory.get()); }
  };

  /// A call with its buffers.
  struct Run {
    std::shared_ptr<const Call> call;
    Buffers buffers;
  };

  /// Runs the stages whose results come from constants, or from `from`.
  void start(Run &run, llvm::ArrayRef<Array> arguments, Source from,
             const Context &context) const;
  std::vector<Table> makeTables(const Run &run, const Context &context) const;
  void scan(const Run &run, int64_t before, const Context &context);
  int64_t positionsPerRow(const Call &call, int64_t stage) const;

  Executable *program;
  plan::Stream stream;
  /// For each accumulating stage.
  std::vector<Table> tables;
};

} // namespace reduc::engine
