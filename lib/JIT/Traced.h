// Programs that were built from expressions.

#pragma once

#include "Frontend/Node.h"
#include "JIT/Executable.h"

#include <unordered_map>

namespace reduc::engine {

struct Traced {
  Array runForOne(llvm::ArrayRef<Array> arguments,
                  const std::optional<Array> &out,
                  const Context &context) const;
  std::vector<Array> runForAll(llvm::ArrayRef<Array> arguments,
                               const Context &context) const;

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

/// Programs by a key that tells their graphs and signatures apart.
class ProgramTable {
public:
  const Traced &get(const std::string &key, llvm::ArrayRef<Expr> results,
                    llvm::ArrayRef<frontend::Signature> arguments,
                    llvm::ArrayRef<const frontend::Node *> leaves);

private:
  const Traced *find(const std::string &key) const;

  std::unordered_map<std::string, Traced> programs;
};

/// Makes a bare leaf an operation, so that every result is a new array.
Expr computed(const Expr &expr);

} // namespace reduc::engine
