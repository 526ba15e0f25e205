// Programs that were built from expressions.

#pragma once

#include "Frontend/Node.h"
#include "JIT/Executable.h"

namespace reduc::engine {

struct Traced {
  Array runForOne(llvm::ArrayRef<Array> arguments,
                  const std::optional<Array> &out,
                  const Context &context) const;
  std::vector<Array> runForAll(llvm::ArrayRef<Array> arguments,
                               const Context &context) const;

  /// `owner` is kept alive by each array that is given.
  Steps steps(llvm::ArrayRef<Array> arguments,
              const std::shared_ptr<void> &owner, const Context &context) const;

  /// What takes the program's results in turn, and passes the value of each
  /// expression to `deliver`.
  class Collector {
  public:
    Collector(const Traced &traced,
              llvm::function_ref<void(const Array &)> deliver)
        : next(traced.results.begin()), deliver(deliver) {}
    void operator()(const Array &tensor);

  private:
    const frontend::Signature *next;
    llvm::function_ref<void(const Array &)> deliver;
    std::optional<Array> unmasked;
  };

  std::shared_ptr<Executable> executable;
  /// For each expression: what the program's bare tensors do not say.
  llvm::SmallVector<frontend::Signature, 1> results;

private:
  /// Passes the value of each expression to `deliver`.
  void run(llvm::ArrayRef<Array> arguments, const Context &context,
           llvm::function_ref<void(const Array &)> deliver) const;
  void runInto(llvm::ArrayRef<Array> arguments, const Array &out,
               const Context &context) const;
};

using SharedTraced = std::shared_ptr<const Traced>;

/// With its kernels, a program takes some tens of kilobytes.
inline constexpr size_t kMaxPrograms = 1024;

/// Programs by a key that tells their graphs and signatures apart.
class ProgramTable {
public:
  SharedTraced get(const std::string &key, llvm::ArrayRef<Expr> results,
                   llvm::ArrayRef<frontend::Signature> arguments,
                   llvm::ArrayRef<const frontend::Node *> leaves);

private:
  RecentTable<std::string, const Traced> programs{kMaxPrograms};
};

/// The program for `exprs`, which serves all of their form. It takes
/// `arguments` and then the `leaves` of their `graph`.
SharedTraced programFor(llvm::ArrayRef<Expr> exprs,
                        llvm::ArrayRef<const frontend::Node *> graph,
                        llvm::ArrayRef<frontend::Signature> arguments,
                        llvm::ArrayRef<const frontend::Node *> leaves);

/// Makes a bare leaf an operation, so that every result is a new array.
Expr computed(const Expr &expr);

} // namespace reduc::engine
