// Computing expressions: from a graph to the program that is kept for its form.

#include "JIT/PerThread.h"
#include "JIT/Traced.h"

namespace reduc {

using namespace engine;
using namespace frontend;

namespace {

constexpr size_t kMaxPlainPrograms = 256;

const Context &defaultContext = *new Context;

/// The program for expressions of this form, and their leaves as its
/// `arguments`.
SharedTraced programFor(llvm::ArrayRef<Expr> exprs, Arguments &arguments) {
  auto graph = postOrder(exprs);
  auto leaves = leavesOf(graph);
  for (const Node *leaf : leaves)
    appendArgument(arguments, toArray(*leaf));
  return engine::programFor(exprs, graph, {}, leaves);
}

Array evaluateOne(const Expr &expr, const std::optional<Array> &out,
                  const Context &context) {
  Arguments arguments;
  return programFor(expr, arguments)->runForOne(arguments, out, context);
}

const Context &contextOf(const Options &options) {
  return options.context ? *options.context : defaultContext;
}

/// The program of a library call that has no operand but `x` and `ddof`, found
/// without building a graph.
SharedTraced plainProgram(const Reduction &reduction, const Array &x,
                          const Options &options) {
  std::array<uint8_t, 8> traits{
      static_cast<uint8_t>(reduction.kind),
      static_cast<uint8_t>(
          static_cast<int>(reduction.skip) << 2 |
          static_cast<int>(options.skip.value_or(reduction.skip))),
      static_cast<uint8_t>(x.dtype()),
      static_cast<uint8_t>(x.rank()),
      options.dtype ? static_cast<uint8_t>(*options.dtype) : uint8_t{UINT8_MAX},
      options.keepdims,
      options.order.has_value(),
      options.ddof != 0};
  auto *known =
      perThread<llvm::DenseMap<std::pair<uint64_t, uint64_t>, SharedTraced>>();
  std::pair<uint64_t, uint64_t> key{std::bit_cast<uint64_t>(traits),
                                    options.dims.mask(x.rank())};
  if (SharedTraced program = known ? known->lookup(key) : nullptr)
    return program;
  Arguments unused;
  // A copy, so that threads do not share a reference count.
  SharedTraced program = std::make_shared<Traced>(
      *programFor(libraryNode(reduction, x, options), unused));
  if (known && known->size() >= kMaxPlainPrograms)
    known->clear();
  if (known)
    known->try_emplace(key, program);
  return program;
}

} // namespace

Array evaluate(const Expr &expr, const Context &context) {
  return evaluateOne(computed(expr), std::nullopt, context);
}

void evaluateInto(const Expr &expr, const Array &out, const Context &context) {
  evaluateOne(computed(expr), out, context);
}

std::vector<Array> evaluateAll(std::span<const Expr> exprs,
                               const Context &context) {
  if (exprs.empty())
    return {};
  auto results = llvm::map_to_vector(exprs, computed);
  Arguments arguments;
  return programFor(results, arguments)->runForAll(arguments, context);
}

Steps stepsOf(std::span<const Expr> exprs, const Context &context) {
  if (exprs.empty())
    return {};
  auto results = std::make_shared<std::vector<Expr>>();
  llvm::transform(exprs, std::back_inserter(*results), computed);
  Arguments arguments;
  return programFor(*results, arguments)->steps(arguments, results, context);
}

Array Reduction::operator()(const Array &x, const Options &options) const {
  const Context &context = contextOf(options);
  if (options.init || options.where || options.weights || options.fill ||
      options.tracedDdof || options.minCount != 0 || x.rank() == 0 ||
      x.nulls() != Nulls::None || x.timeUnit())
    return evaluateOne(libraryNode(*this, x, options), options.out, context);
  SharedTraced program = plainProgram(*this, x, options);
  if (takesDdof(kind))
    return program->runForOne({x, view(&options.ddof, {})}, options.out,
                              context);
  return program->runForOne(x, options.out, context);
}

Array detail::evaluateReduce(const BinaryOp &op, const Expr &x,
                             const Options &options) {
  return evaluateOne(userNode(op, x, options), options.out, contextOf(options));
}

Array Array::astype(DType dtype) const { return evaluate(cast(*this, dtype)); }

} // namespace reduc
