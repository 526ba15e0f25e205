#include "Frontend/Node.h"

#include "Frontend/Archive.h"
#include "Support/Format.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"

namespace reduc::frontend {

/// Graphs are walked and freed by recursion.
constexpr unsigned kMaxDepth = 1000;

Expr makeNode(Node::Payload payload, llvm::ArrayRef<Expr> operands) {
  unsigned depth = 1;
  for (const Expr &operand : operands)
    depth = std::max(depth, operand.node().depth + 1);
  if (depth > kMaxDepth)
    throw makeError(Error::Kind::Value,
                    "an expression may nest at most {} operations", kMaxDepth);
  return Expr(std::make_shared<const Node>(
      std::move(payload), llvm::SmallVector<Expr, 3>(operands), depth));
}

llvm::SmallVector<const Node *, 2> Node::all(Role role) const {
  llvm::SmallVector<const Node *, 2> found;
  for (auto [operand, its] : llvm::zip(operands, as<Reduce>()->roles))
    if (its == role)
      found.push_back(&operand.node());
  return found;
}

const Node *Node::find(Role role) const {
  auto found = all(role);
  return found.empty() ? nullptr : found.front();
}

llvm::SmallVector<const Node *, 16> postOrder(llvm::ArrayRef<Expr> roots) {
  llvm::SmallVector<const Node *, 16> order;
  llvm::SmallPtrSet<const Node *, 16> seen;
  auto visit = [&](auto &self, llvm::ArrayRef<Expr> exprs) -> void {
    for (const Expr &expr : exprs) {
      if (!seen.insert(&expr.node()).second)
        continue;
      self(self, expr.node().operands);
      order.push_back(&expr.node());
    }
  };
  visit(visit, roots);
  return order;
}

llvm::SmallVector<const Node *, 8>
leavesOf(llvm::ArrayRef<const Node *> graph) {
  return llvm::filter_to_vector<8>(graph, [](const Node *node) {
    return node->as<Array>() || node->as<Number>();
  });
}

void requireOwnArguments(llvm::ArrayRef<Expr> results,
                         std::span<const Expr> arguments) {
  for (const Node *node : postOrder(results))
    if (node->as<Argument>() && llvm::none_of(arguments, [&](const Expr &own) {
          return &own.node() == node;
        }))
      throw Error(Error::Kind::Value,
                  "the function uses a value from another trace; to use one "
                  "traced function in another, call its lambda");
}

static bool holds(DType dtype, const Number &number) {
  unsigned bits = 8 * sizeOf(dtype);
  if (std::holds_alternative<uint64_t>(number))
    return isFloat(dtype) || dtype == DType::UInt64;
  const auto *value = std::get_if<int64_t>(&number);
  if (!value || isFloat(dtype))
    return true;
  if (kindOf(dtype) == DTypeKind::Signed)
    return llvm::isIntN(bits, *value);
  return *value >= 0 && llvm::isUIntN(bits, *value);
}

ValueType ValueType::of(const Number &number) {
  ValueType type{
      std::visit([](auto value) { return dtypeOf<decltype(value)>; }, number),
      /*weak=*/true, /*computed=*/false, /*fits=*/0, number};
  for (const DTypeInfo &info : kDTypes)
    type.fits |= holds(info.dtype, number) << static_cast<int>(info.dtype);
  return type;
}

Signature Signature::of(const Node &leaf) {
  if (const auto *array = leaf.as<Array>())
    return {{array->dtype()}, array->rank(), array->nulls(), array->timeUnit()};
  if (const auto *number = leaf.as<Number>())
    return {ValueType::of(*number), 0};
  throw Error(Error::Kind::Value,
              "an argument must be an array or a number, not an expression");
}

Array toArray(const Node &leaf) {
  const auto *given = leaf.as<Array>();
  Array array =
      given ? *given
            : std::visit([](const auto &value) { return view(&value, {}); },
                         std::get<Number>(leaf.payload));
  if (array.rank() > 0 || kindOf(array.dtype()) != DTypeKind::Unsigned ||
      !Signature::of(leaf).isScalar())
    return array;
  // A program's scalars are signless.
  Array signless(array.rawData(), integerType(true, sizeOf(array.dtype())), {});
  if (std::optional<int> device = array.device())
    signless = signless.onDevice(*device);
  return array.isByteSwapped() ? signless.byteSwapped() : signless;
}

void appendKey(std::string &key, const Signature &signature) {
  const ValueType &type = signature.type;
  ByteWriter{key}(type.dtype, type.weak, type.fits, signature.rank,
                  signature.nulls, signature.timeUnit);
}

void appendKey(std::string &key, llvm::ArrayRef<const Node *> graph,
               llvm::ArrayRef<Expr> roots) {
  writeGraph(key, graph, roots,
             [&](const Node &leaf) { appendKey(key, Signature::of(leaf)); });
}

} // namespace reduc::frontend
