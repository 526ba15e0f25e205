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

/// A program that was built from expressions.
struct Traced {
  std::shared_ptr<Executable> executable;
  llvm::SmallVector<Signature, 1> results;

  /// Passes the value of each expression to `deliver`.
  void run(llvm::ArrayRef<Array> arguments, const Context &context,
           llvm::function_ref<void(const Array &)> deliver) const {
    const Signature *next = results.begin();
    std::optional<Array> unmasked;
    auto collect = [&](const Array &tensor) {
      if (unmasked)
        deliver(std::exchange(unmasked, std::nullopt)->withMask(tensor));
      else if (next->nulls != Nulls::None)
        unmasked = next->timeUnit ? tensor.asTimes(*next->timeUnit) : tensor;
      else if (next->timeUnit)
        deliver(tensor.asTimes(*next->timeUnit));
      else
        deliver(tensor);
      next += !unmasked;
    };
    executable->prepare(arguments, {}, context)
        ->run(arguments, {}, context, collect);
  }

  Array runForOne(llvm::ArrayRef<Array> arguments,
                  const std::optional<Array> &out,
                  const Context &context) const {
    if (out) {
      runInto(arguments, *out, context);
      return *out;
    }
    std::optional<Array> only;
    run(arguments, context, [&](const Array &result) { only.emplace(result); });
    return *std::move(only);
  }

  std::vector<Array> runForAll(llvm::ArrayRef<Array> arguments,
                               const Context &context) const {
    std::vector<Array> all;
    all.reserve(results.size());
    run(arguments, context,
        [&](const Array &result) { all.push_back(result); });
    return all;
  }

private:
  void runInto(llvm::ArrayRef<Array> arguments, const Array &out,
               const Context &context) const {
    const Signature &result = results.front();
    if (out.timeUnit() != result.timeUnit)
      throw Error(Error::Kind::Type,
                  "out and the result must both be times, of the same type and "
                  "unit, or neither");
    if (out.nulls() == Nulls::Validity ||
        (out.nulls() == Nulls::None && result.nulls != Nulls::None))
      throw Error(Error::Kind::Value,
                  "out needs a mask, since the result can be missing or out "
                  "has flags; or give a fill");
    if (result.nulls != Nulls::None)
      return engine::runInto(*executable, arguments, {out, out.flags()},
                             context);
    engine::runInto(*executable, arguments, out, context);
    if (out.nulls() == Nulls::Mask)
      evaluateInto(
          detail::spanning(false, std::initializer_list<Expr>{out.values()}),
          out.flags(), context);
  }
};

/// Programs by a key that tells their graphs and signatures apart.
class ProgramTable {
public:
  const Traced &get(const std::string &key, llvm::ArrayRef<Expr> results,
                    llvm::ArrayRef<Signature> arguments,
                    llvm::ArrayRef<const Node *> leaves) {
    if (const Traced *known = find(key))
      return *known;
    Compiler compiler;
    if (const Traced *known = find(key))
      return *known;
    Built built = buildModule(compiler.context(), results, arguments, leaves);
    // Keys differ where the IR does not, as in the range of a number, and a
    // function may be traced many times. The compiler's lock guards this.
    static auto *byText =
        new std::unordered_map<std::string, std::shared_ptr<Executable>>;
    std::shared_ptr<Executable> &same = (*byText)[printModule(*built.module)];
    if (!same)
      same = std::make_shared<Executable>(compiler, std::move(built.module));
    std::lock_guard lock(tablesMutex());
    return programs[key] = {same, built.results};
  }

private:
  const Traced *find(const std::string &key) const {
    std::shared_lock lock(tablesMutex());
    auto found = programs.find(key);
    return found == programs.end() ? nullptr : &found->second;
  }

  std::unordered_map<std::string, Traced> programs;
};

/// The program for expressions of this form, which is kept for good, and their
/// leaves as its `arguments`.
const Traced &programFor(llvm::ArrayRef<Expr> exprs, Arguments &arguments) {
  static auto *table = new ProgramTable;
  auto graph = postOrder(exprs);
  auto leaves = llvm::filter_to_vector<8>(graph, [](const Node *node) {
    return node->as<Array>() || node->as<Number>();
  });
  for (const Node *leaf : leaves)
    appendArgument(arguments, toArray(*leaf));
  std::string key;
  appendKey(key, graph, exprs);
  return table->get(key, exprs, {}, leaves);
}

Array evaluateOne(const Expr &expr, const std::optional<Array> &out,
                  const Context &context) {
  Arguments arguments;
  return programFor(expr, arguments).runForOne(arguments, out, context);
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

/// The program of a library call that has no operand but `x` and `ddof`, found
/// without building a graph.
const Traced &plainProgram(const Reduction &reduction, const Array &x,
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
  auto *known = perThread<
      llvm::DenseMap<std::pair<uint64_t, uint64_t>, const Traced *>>();
  std::pair<uint64_t, uint64_t> key{std::bit_cast<uint64_t>(traits),
                                    options.dims.mask(x.rank())};
  if (const Traced *program = known ? known->lookup(key) : nullptr)
    return *program;
  Arguments unused;
  const Traced &program =
      programFor(libraryNode(reduction, x, options), unused);
  if (known)
    known->try_emplace(key, &program);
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
  return programFor(results, arguments).runForAll(arguments, context);
}

Array Reduction::operator()(const Array &x, const Options &options) const {
  const Context &context = contextOf(options);
  if (options.init || options.where || options.weights || options.fill ||
      options.minCount != 0 || x.nulls() != Nulls::None || x.timeUnit())
    return evaluateOne(libraryNode(*this, x, options), options.out, context);
  const Traced &program = plainProgram(*this, x, options);
  if (takesDdof(kind))
    return program.runForOne({x, view(&options.ddof, {})}, options.out,
                             context);
  return program.runForOne(x, options.out, context);
}

Array detail::evaluateReduce(const BinaryOp &op, const Expr &x,
                             const Options &options) {
  return evaluateOne(userNode(op, x, options), options.out, contextOf(options));
}

Array Array::astype(DType dtype) const { return evaluate(cast(*this, dtype)); }

//===----------------------------------------------------------------------===//
// Traced functions
//===----------------------------------------------------------------------===//

struct Function::Impl {
  std::vector<Expr> results;
  unsigned numArguments = 0;
  llvm::SmallVector<const Node *> captured;
  ProgramTable programs;

  const Traced &programFor(std::span<const Expr> arguments) {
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

Program Function::program(std::span<const Expr> arguments) const {
  return Program(impl->programFor(arguments).executable);
}

std::vector<Array> Function::run(std::span<const Expr> arguments,
                                 const Context &context) const {
  const Traced &program = impl->programFor(arguments);
  return program.runForAll(impl->arraysFor(arguments), context);
}

std::string Function::emit(Program::Text text, std::span<const Expr> arguments,
                           const Context &context) const {
  Program typed = program(arguments);
  return typed.emit(text, impl->arraysFor(arguments), context);
}

} // namespace reduc
