// An elementwise expression is emitted into each op that reads it. One that is
// a result itself becomes a `reduc.map`.

#include "Frontend/Graph.h"

#include "Frontend/Library.h"
#include "Support/Format.h"

using namespace mlir;

namespace reduc::frontend {

void Space::add(const Operand &tensor, const Node *node) {
  tensors.emplace_back(tensor, node);
}

void Space::addUnnamed(const Space &other) {
  for (const Operand &tensor : llvm::make_first_range(other.tensors))
    add(tensor);
}

size_t Space::indexOf(const Operand &tensor) const {
  auto isIt = [&](const auto &entry) {
    return entry.first.values == tensor.values;
  };
  return llvm::find_if(tensors, isIt) - tensors.begin();
}

int Space::rank() const {
  int rank = 0;
  for (const Operand &tensor : llvm::make_first_range(tensors))
    rank = std::max(rank, tensor.signature.rank);
  return rank;
}

ir::Values Space::inputs() const {
  ir::Values inputs;
  for (const Operand &tensor : llvm::make_first_range(tensors)) {
    inputs.push_back(tensor.values);
    if (tensor.flags)
      inputs.push_back(tensor.flags);
  }
  return inputs;
}

Data Space::enter(ir::Emitter &b, Region &region) const {
  Block *block = b.createBlock(&region);
  auto take = [&](DType dtype) {
    Type type = ir::scalarType(b.getContext(), dtype);
    return Scalar(b, block->addArgument(type, b.getLoc()), {dtype});
  };
  Data elements;
  for (const Operand &tensor : llvm::make_first_range(tensors)) {
    const Signature &signature = tensor.signature;
    Datum element{.value = take(signature.type.dtype),
                  .masked = tensor.masked,
                  .timeUnit = signature.timeUnit};
    if (tensor.flags)
      element.missing = take(DType::Bool);
    if (signature.nulls == Nulls::Validity)
      element.missing = ~*element.missing;
    elements.push_back(element);
  }
  return elements;
}

Space::Scope Space::scopeOf(ArrayRef<Datum> elements) const {
  Scope scope;
  for (auto [tensor, element] : llvm::zip(tensors, elements))
    scope.try_emplace(tensor.second, element);
  return scope;
}

Type Graph::tensorType(DType dtype, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape,
                               ir::tensorElementType(b.getContext(), dtype));
}

void Graph::addArgument(const Signature &signature, const Node *leaf) {
  auto add = [&](DType dtype) {
    return b.getBlock()->addArgument(
        signature.isScalar()
            ? ir::scalarType(b.getContext(), dtype)
            : tensorType(dtype, plan::Ints(signature.rank, plan::kDynamic)),
        b.getLoc());
  };
  Operand operand{.values = add(signature.type.dtype),
                  .signature = signature,
                  .masked = signature.nulls == Nulls::Mask};
  if (signature.nulls != Nulls::None)
    operand.flags = add(DType::Bool);
  (leaf ? known[leaf] : arguments).push_back(operand);
}

const Operand *Graph::operandOf(const Node &node) {
  if (const auto *argument = node.as<Argument>()) {
    if (argument->index >= arguments.size())
      throw makeError(Error::Kind::Value,
                      "an expression uses argument {}, but {} are given",
                      argument->index, arguments.size());
    return &arguments[argument->index];
  }
  if (const auto *result = node.as<Result>())
    return operandOf(node.operands[0].node()) + result->index;
  if (node.as<Reduce>() && !known.contains(&node))
    known.emplace(&node, buildReduction(*this, node));
  auto found = known.find(&node);
  return found == known.end() ? nullptr : found->second.data();
}

Operand Graph::materialize(const Node &node) {
  if (const Operand *operand = operandOf(node); operand && operand->isTensor())
    return *operand;
  Space space = spaceUnder(&node);
  return map(space,
             [&](const Data &elements) {
               Scope scope = space.scopeOf(elements);
               return Data{emit(b, node, scope, {})};
             })
      .front();
}

Space Graph::spaceUnder(ArrayRef<const Node *> roots) {
  Space space;
  DenseSet<const Node *> seen;
  auto visit = [&](auto &self, const Node &node) -> void {
    if (!seen.insert(&node).second)
      return;
    if (const Operand *operand = operandOf(node);
        operand && operand->isTensor())
      space.add(*operand, &node);
    else
      for (const Expr &input : node.operands)
        self(self, input.node());
  };
  for (const Node *root : roots)
    visit(visit, *root);
  return space;
}

Space Graph::expand(Space space, int count) {
  for (Operand &tensor : llvm::make_first_range(space.tensors)) {
    tensor.signature.rank += count;
    for (Value *part : {&tensor.values, &tensor.flags}) {
      if (!*part || count == 0)
        continue;
      auto type = mlir::cast<RankedTensorType>(part->getType());
      plan::Ints shape(type.getShape());
      shape.append(count, 1);
      *part = b.make<ir::ExpandOp>(type.clone(shape), *part);
    }
  }
  return space;
}

Datum Graph::emit(ir::Emitter &into, const Node &root, Scope &scope,
                  const Locals &locals) {
  SmallVector<const Node *> pending{&root};
  while (!pending.empty()) {
    const Node &node = *pending.back();
    auto isNew = [&](const Expr &operand) {
      return !scope.contains(&operand.node());
    };
    const Expr *next = llvm::find_if(node.operands, isNew);
    if (scope.contains(&node))
      pending.pop_back();
    else if ((node.as<Operator>() || node.as<Cast>()) &&
             next != node.operands.end())
      pending.push_back(&next->node());
    else
      scope.try_emplace(&node, emitOne(into, node, scope, locals));
  }
  return scope.at(&root);
}

Datum Graph::emitOne(ir::Emitter &into, const Node &node, const Scope &scope,
                     const Locals &locals) {
  bool isReduction = node.as<Reduce>() || node.as<Result>();
  const Operand *operand = isReduction ? nullptr : operandOf(node);
  if (isReduction || (operand && operand->isTensor()))
    throw Error(Error::Kind::Value,
                "op may use its two operands and numbers, but no array");
  if (operand)
    return {Scalar(into, operand->values, operand->signature.type)};
  if (const auto *number = node.as<Number>())
    return {Scalar(*number)};
  if (node.as<Missing>())
    return Datum::alwaysMissing(into);
  if (node.as<Position>()) {
    if (!locals.hasPosition)
      throw Error(Error::Kind::Value,
                  "position() belongs in what a reduction reads");
    return {emitIndex<ir::PositionOp>(into)};
  }
  if (const auto *field = node.as<Field>()) {
    if (field->index >= locals.fields.size())
      throw Error(Error::Kind::Value, "an operand of op is used outside it");
    return {locals.fields[field->index]};
  }

  Data inputs;
  for (const Expr &input : node.operands)
    inputs.push_back(scope.at(&input.node()));
  const auto *op = node.as<Operator>();
  return op ? apply(into, *op, inputs)
            : cast(into, inputs[0], std::get<Cast>(node.payload).dtype);
}

void Graph::ensureNotEmpty(Space &space) {
  if (space.empty())
    space.add({b.zero(tensorType(DType::Bool, {})), {{DType::Bool}, 0}});
}

Operands Graph::map(Space space, function_ref<Data(const Data &)> body) {
  ensureNotEmpty(space);
  plan::Ints shape(space.rank(), plan::kDynamic);
  Region region;
  Data data;
  SmallVector<Type> types;
  {
    OpBuilder::InsertionGuard guard(b);
    data = body(space.enter(b, region));
    ir::Values values;
    for (const Datum &datum : data)
      for (const std::optional<Scalar> &part :
           {std::optional(datum.value), datum.missing})
        if (part) {
          values.push_back(part->emit(b));
          types.push_back(tensorType(part->dtype(), shape));
        }
    b.make<ir::YieldOp>(values);
  }
  auto op = b.make<ir::MapOp>(types, space.inputs());
  op.getRegion().takeBody(region);

  Operands results;
  auto next = op.getResults().begin();
  for (const Datum &datum : data) {
    Operand &result = results.emplace_back(
        *next++, Signature{{datum.value.dtype()},
                           space.rank(),
                           datum.missing ? Nulls::Mask : Nulls::None,
                           datum.timeUnit});
    result.flags = datum.missing ? *next++ : Value();
    result.masked = datum.masked;
  }
  return results;
}

} // namespace reduc::frontend
