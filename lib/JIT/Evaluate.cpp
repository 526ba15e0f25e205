// Computing expressions: from a graph to the program that is kept for its form.

#include "Frontend/BuildModule.h"
#include "JIT/Executable.h"
#include "JIT/PerThread.h"
#include "Support/Format.h"
#include "reduc/Jit.h"

#include <unordered_map>

namespace reduc {

using namespace engine;
using namespace frontend;

namespace {

/// Programs by a key that tells their graphs and signatures apart.
class ProgramTable {
public:
  std::shared_ptr<Executable> get(const std::string &key,
                                  llvm::ArrayRef<Expr> results,
                                  llvm::ArrayRef<Signature> arguments,
                                  llvm::ArrayRef<const Node *> leaves) {
    if (std::shared_ptr<Executable> known = find(key))
      return known;
    Compiler compiler;
    if (std::shared_ptr<Executable> known = find(key))
      return known;
    auto module = buildModule(compiler.context(), results, arguments, leaves);
    // Keys differ where the IR does not, as in the range of a number, and a
    // function may be traced many times. The compiler's lock guards this.
    static auto *byText = new decltype(programs);
    std::shared_ptr<Executable> &same = (*byText)[printModule(*module)];
    if (!same)
      same = std::make_shared<Executable>(compiler, std::move(module));
    std::lock_guard lock(tablesMutex());
    return programs[key] = same;
  }

private:
  std::shared_ptr<Executable> find(const std::string &key) const {
    std::shared_lock lock(tablesMutex());
    auto found = programs.find(key);
    return found == programs.end() ? nullptr : found->second;
  }

  std::unordered_map<std::string, std::shared_ptr<Executable>> programs;
};

/// The program for expressions of this form, which is kept for good. It takes
/// their `leaves`.
Executable &programFor(const Expr &expr,
                       llvm::SmallVectorImpl<const Node *> &leaves) {
  static auto *table = new ProgramTable;
  auto graph = postOrder(expr);
  llvm::copy_if(graph, std::back_inserter(leaves), [](const Node *node) {
    return node->as<Array>() || node->as<Number>();
  });
  std::string key;
  appendKey(key, graph);
  return *table->get(key, expr, {}, leaves);
}

Array evaluateInto(const Expr &expr, const std::optional<Array> &out,
                   const Context &context) {
  llvm::SmallVector<const Node *, 8> leaves;
  Executable &executable = programFor(expr, leaves);
  llvm::SmallVector<Array, 4> arguments;
  for (const Node *leaf : leaves)
    arguments.push_back(toArray(*leaf));
  return runForOne(executable, arguments, out, context);
}

/// Makes a bare leaf an operation, so that every result is a new array.
Expr computed(const Expr &expr) {
  return expr.node().operands.empty() ? makeNode(Operator::Spanning, expr)
                                      : expr;
}

const Context &contextOf(const Options &options) {
  static const Context kDefault;
  return options.context ? *options.context : kDefault;
}

/// The program of a library call with no init, found without building a graph.
Executable &plainProgram(const Reduction &reduction, const Array &x,
                         const Options &options) {
  std::array<uint8_t, 8> traits{
      static_cast<uint8_t>(reduction.kind),
      static_cast<uint8_t>(std::max(reduction.skip, options.skip)),
      static_cast<uint8_t>(x.dtype()),
      static_cast<uint8_t>(x.rank()),
      options.dtype ? static_cast<uint8_t>(*options.dtype) : uint8_t{UINT8_MAX},
      options.keepdims,
      options.order.has_value(),
      options.ddof != 0};
  auto *known =
      perThread<llvm::DenseMap<std::pair<uint64_t, uint64_t>, Executable *>>();
  std::pair<uint64_t, uint64_t> key{std::bit_cast<uint64_t>(traits),
                                    options.dims.mask(x.rank())};
  if (Executable *executable = known ? known->lookup(key) : nullptr)
    return *executable;
  llvm::SmallVector<const Node *, 2> leaves;
  Executable &executable =
      programFor(libraryNode(reduction, x, options), leaves);
  if (known)
    known->try_emplace(key, &executable);
  return executable;
}

} // namespace

Array evaluate(const Expr &expr, const Context &context) {
  return evaluateInto(computed(expr), std::nullopt, context);
}

Array Reduction::operator()(const Array &x, const Options &options) const {
  const Context &context = contextOf(options);
  if (options.init)
    return evaluateInto(libraryNode(*this, x, options), options.out, context);
  Executable &executable = plainProgram(*this, x, options);
  if (takesDdof(kind))
    return runForOne(executable, {x, view(&options.ddof, {})}, options.out,
                     context);
  return runForOne(executable, x, options.out, context);
}

Array detail::evaluateReduce(const BinaryOp &op, const Expr &x,
                             const Options &options) {
  return evaluateInto(userNode(op, x, options), options.out,
                      contextOf(options));
}

Array Array::astype(DType dtype) const {
  return evaluateInto(cast(*this, dtype), std::nullopt, {});
}

void engine::copyInto(const Array &from, const Array &to,
                      const Context &context) {
  evaluateInto(cast(from, to.dtype()), to, context);
}

//===----------------------------------------------------------------------===//
// Traced functions
//===----------------------------------------------------------------------===//

struct Function::Impl {
  std::vector<Expr> results;
  unsigned numArguments = 0;
  llvm::SmallVector<const Node *> captured;
  ProgramTable programs;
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

Program Function::program(std::span<const Expr> arguments) const {
  if (arguments.size() != impl->numArguments)
    throw makeError(Error::Kind::Value,
                    "the function takes {} arguments, but got {}",
                    impl->numArguments, arguments.size());
  llvm::SmallVector<Signature, 4> signatures;
  std::string key;
  for (const Expr &argument : arguments)
    appendKey(key, signatures.emplace_back(Signature::of(argument.node())));
  return Program(
      impl->programs.get(key, impl->results, signatures, impl->captured));
}

std::vector<Array> Function::run(std::span<const Expr> arguments,
                                 const Context &context) const {
  Program typed = program(arguments);
  llvm::SmallVector<Array, 4> arrays;
  for (const Expr &argument : arguments)
    arrays.push_back(toArray(argument.node()));
  for (const Node *array : impl->captured)
    arrays.push_back(toArray(*array));
  return typed.run(arrays, context);
}

} // namespace reduc
