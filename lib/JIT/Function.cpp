#include "reduc/Jit.h"

#include "JIT/Traced.h"
#include "Support/Format.h"

namespace reduc {

using namespace engine;
using namespace frontend;

struct Function::Impl {
  std::vector<Expr> results;
  unsigned numArguments = 0;
  llvm::SmallVector<const Node *> captured;
  ProgramTable programs;

  SharedTraced programFor(std::span<const Expr> arguments) {
    if (arguments.size() != numArguments)
      throw makeError(Error::Kind::Value,
                      "the function takes {} arguments, but got {}",
                      numArguments, arguments.size());
    llvm::SmallVector<Signature, 4> signatures;
    std::string key;
    for (const Expr &argument : arguments)
      appendKey(key, signatures.emplace_back(Signature::of(argument.node())));
    return programs.get(key, results, signatures, captured);
  }

  Arguments arraysFor(std::span<const Expr> arguments) const {
    Arguments arrays;
    for (const Expr &argument : arguments)
      appendArgument(arrays, toArray(argument.node()));
    for (const Node *array : captured)
      appendArgument(arrays, toArray(*array));
    return arrays;
  }
};

Function::Function(std::vector<Expr> results, unsigned numArguments)
    : impl(std::make_shared<Impl>()) {
  if (results.empty())
    throw Error(Error::Kind::Value, "a function needs at least one result");
  llvm::transform(results, std::back_inserter(impl->results), computed);
  impl->numArguments = numArguments;
  llvm::copy_if(postOrder(results), std::back_inserter(impl->captured),
                [](const Node *node) { return node->as<Array>(); });
}

Function::Function(std::vector<Expr> results, std::span<const Expr> arguments)
    : Function(std::move(results), arguments.size()) {
  requireOwnArguments(impl->results, arguments);
}

Program Function::program(std::span<const Expr> arguments) const {
  return Program(impl->programFor(arguments)->executable);
}

std::vector<Array> Function::run(std::span<const Expr> arguments,
                                 const Context &context) const {
  SharedTraced program = impl->programFor(arguments);
  return program->runForAll(impl->arraysFor(arguments), context);
}

std::string Function::emit(Program::Text text, std::span<const Expr> arguments,
                           const Context &context) const {
  Program typed = program(arguments);
  return typed.emit(text, impl->arraysFor(arguments), context);
}

Steps Function::steps(std::span<const Expr> arguments,
                      const Context &context) const {
  auto owner = std::make_shared<std::pair<Function, std::vector<Expr>>>(
      *this, std::vector(arguments.begin(), arguments.end()));
  return impl->programFor(arguments)->steps(impl->arraysFor(arguments), owner,
                                            context);
}

} // namespace reduc
