#include "Frontend/Node.h"

#include "Support/Format.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"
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
  return array.isByteSwapped() ? signless.byteSwapped() : signless;
}

template <typename... Fields>
static void append(std::string &key, const Fields &...fields) {
  (key.append(reinterpret_cast<const char *>(&fields), sizeof fields), ...);
}

template <typename Enum>
static uint8_t code(const std::optional<Enum> &value) {
  return value ? static_cast<uint8_t>(*value) : UINT8_MAX;
}

void appendKey(std::string &key, const Signature &signature) {
  const ValueType &type = signature.type;
  append(key, type.dtype, type.weak, type.fits, signature.rank, signature.nulls,
         signature.timeUnit ? int64_t{*signature.timeUnit} : -1);
}

static void appendKey(std::string &key, const Reduce &reduce) {
  const std::optional<Shape> &dims = reduce.dims.listed();
  append(key, code(reduce.kind), reduce.keepdims, reduce.isNumpy,
         reduce.needsPosition, reduce.gives, reduce.n, code(reduce.dtype),
         code(reduce.order), reduce.skip, dims ? dims->size() : SIZE_MAX);
  for (int64_t dim : dims.value_or(Shape()))
    append(key, dim);
  for (Role role : reduce.roles)
    append(key, role);
}

void appendKey(std::string &key, llvm::ArrayRef<const Node *> graph,
               llvm::ArrayRef<Expr> roots) {
  llvm::SmallDenseMap<const Node *, uint32_t, 16> numbers;
  for (const Node *node : graph) {
    numbers.try_emplace(node, numbers.size());
    append(key, static_cast<uint8_t>(node->payload.index()),
           static_cast<uint32_t>(node->operands.size()));
    for (const Expr &operand : node->operands)
      append(key, numbers[&operand.node()]);
    std::visit(
        llvm::makeVisitor(
            [&](const Array &) { appendKey(key, Signature::of(*node)); },
            [&](const Number &) { appendKey(key, Signature::of(*node)); },
            [&](const Reduce &reduce) { appendKey(key, reduce); },
            [](Missing) {}, [](Position) {},
            [&](const auto &plain) { append(key, plain); }),
        node->payload);
  }
  for (const Expr &root : roots)
    append(key, UINT8_MAX, numbers[&root.node()]);
}

} // namespace reduc::frontend
