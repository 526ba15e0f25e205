#include "JIT/Traced.h"

#include "Frontend/BuildModule.h"

namespace reduc::engine {

using namespace frontend;

void Traced::Collector::operator()(const Array &tensor) {
  if (unmasked)
    deliver(std::exchange(unmasked, std::nullopt)->withMask(tensor));
  else if (next->nulls != Nulls::None)
    unmasked = next->timeUnit ? tensor.asTimes(*next->timeUnit) : tensor;
  else if (next->timeUnit)
    deliver(tensor.asTimes(*next->timeUnit));
  else
    deliver(tensor);
  next += !unmasked;
}

void Traced::run(llvm::ArrayRef<Array> arguments, const Context &context,
                 llvm::function_ref<void(const Array &)> deliver) const {
  Collector collect(*this, deliver);
  executable->prepare(arguments, {}, context)
      ->run(arguments, {}, context, collect);
}

Array Traced::runForOne(llvm::ArrayRef<Array> arguments,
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

std::vector<Array> Traced::runForAll(llvm::ArrayRef<Array> arguments,
                                     const Context &context) const {
  std::vector<Array> all;
  all.reserve(results.size());
  run(arguments, context, [&](const Array &result) { all.push_back(result); });
  return all;
}

void Traced::runInto(llvm::ArrayRef<Array> arguments, const Array &out,
                     const Context &context) const {
  const Signature &result = results.front();
  if (out.timeUnit() != result.timeUnit)
    throw Error(Error::Kind::Type,
                "out and the result must both be times, of the same type and "
                "unit, or neither");
  if (out.nulls() == Nulls::Validity ||
      (out.nulls() == Nulls::None && result.nulls != Nulls::None))
    throw Error(Error::Kind::Value, "the result can be missing, so out needs a "
                                    "mask of bytes; or give a fill");
  if (result.nulls != Nulls::None)
    return engine::runInto(*executable, arguments, {out, out.flags()}, context);
  engine::runInto(*executable, arguments, out, context);
  if (out.nulls() == Nulls::Mask)
    evaluateInto(
        detail::spanning(false, std::initializer_list<Expr>{out.values()}),
        out.flags(), context);
}

// These are not local statics: a child that is forked while one of those is
// being set up waits for it for ever.
static ProgramTable &byForm = *new ProgramTable;
/// Keys differ where the IR does not, as in the range of a number, and a
/// function may be traced many times.
static auto &byText = *new RecentTable<std::string, Executable>(kMaxPrograms);

SharedTraced ProgramTable::get(const std::string &key,
                               llvm::ArrayRef<Expr> results,
                               llvm::ArrayRef<Signature> arguments,
                               llvm::ArrayRef<const Node *> leaves) {
  return programs.findOrMake(key, [&](Compiler &compiler) {
    Built built = buildModule(compiler.context(), results, arguments, leaves);
    auto same = byText.findOrMake(printModule(*built.module), [&](Compiler &) {
      return std::make_shared<Executable>(compiler, std::move(built.module));
    });
    return std::make_shared<Traced>(same, built.results);
  });
}

SharedTraced programFor(llvm::ArrayRef<Expr> exprs,
                        llvm::ArrayRef<const Node *> graph,
                        llvm::ArrayRef<Signature> arguments,
                        llvm::ArrayRef<const Node *> leaves) {
  std::string key;
  appendKey(key, graph, exprs);
  for (const Signature &argument : arguments)
    appendKey(key, argument);
  return byForm.get(key, exprs, arguments, leaves);
}

Expr computed(const Expr &expr) {
  return expr.node().operands.empty() ? makeNode(Operator::Spanning, expr)
                                      : expr;
}

} // namespace reduc::engine
