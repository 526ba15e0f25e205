// Each reduction becomes one `reduc.reduce`, whose `map` holds the elementwise
// expression under it. An elementwise result is a reduction over no dims.

#include "Frontend/BuildModule.h"

#include "Frontend/Library.h"
#include "Support/Format.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace reduc::frontend {
namespace {

/// A tensor, or a number that is passed at run time.
struct Operand {
  Value value;
  Signature signature;

  bool isTensor() const { return isa<TensorType>(value.getType()); }
};

/// The values of the nodes that one region has computed or been given.
using Scope = DenseMap<const Node *, Scalar>;

/// Whether `region` does nothing, and so may be left out.
bool yieldsArguments(Region &region) {
  return llvm::equal(region.front().getTerminator()->getOperands(),
                     region.getArguments());
}

class ModuleBuilder {
public:
  explicit ModuleBuilder(MLIRContext *context)
      : b(UnknownLoc::get(context), context) {}

  OwningOpRef<ModuleOp> run(ArrayRef<Expr> results, ArrayRef<Signature> given,
                            ArrayRef<const Node *> leaves) {
    OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
    b.setInsertionPointToStart(module->getBody());
    auto function = b.make<func::FuncOp>("main", b.getFunctionType({}, {}));
    b.setInsertionPointToStart(function.addEntryBlock());
    for (const Signature &signature : given)
      arguments.push_back(addArgument(signature));
    for (const Node *leaf : leaves)
      operands.try_emplace(leaf, addArgument(Signature::of(*leaf)));

    ir::Values values;
    for (const Expr &result : results)
      values.push_back(materialize(result.node()).value);
    b.make<func::ReturnOp>(values);
    function.setType(b.getFunctionType(function.front().getArgumentTypes(),
                                       ValueRange(values).getTypes()));
    function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isa<ir::ReduceOp>(op->getParentOp()) && isOpTriviallyDead(op))
        op->erase();
    });
    return module;
  }

private:
  Type scalarType(DType dtype) { return ir::scalarType(b.getContext(), dtype); }

  Type tensorType(DType dtype, ArrayRef<int64_t> shape) {
    return RankedTensorType::get(shape,
                                 ir::tensorElementType(b.getContext(), dtype));
  }

  Operand addArgument(const Signature &signature) {
    DType dtype = signature.type.dtype;
    Type type =
        signature.type.weak
            ? scalarType(dtype)
            : tensorType(dtype, plan::Ints(signature.rank, plan::kDynamic));
    return {b.getBlock()->addArgument(type, b.getLoc()), signature};
  }

  std::optional<Operand> operandOf(const Node &node) const {
    if (const auto *argument = node.as<Argument>()) {
      if (argument->index >= arguments.size())
        throw makeError(Error::Kind::Value,
                        "an expression uses argument {}, but {} are given",
                        argument->index, arguments.size());
      return arguments[argument->index];
    }
    auto found = operands.find(&node);
    return found == operands.end() ? std::nullopt
                                   : std::optional(found->second);
  }

  /// The tensor that holds the value of `node`.
  Operand materialize(const Node &node) {
    if (std::optional<Operand> known = operandOf(node);
        known && known->isTensor())
      return *known;
    Operand result = buildReduce(node);
    if (node.as<Reduce>())
      operands.try_emplace(&node, result);
    return result;
  }

  using Tensors = llvm::MapVector<const Node *, Operand>;

  /// The arrays and reductions that an elementwise expression reads.
  Tensors tensorsUnder(const Node &root) {
    Tensors tensors;
    DenseSet<const Node *> seen;
    auto visit = [&](auto &self, const Node &node) -> void {
      if (!seen.insert(&node).second)
        return;
      if (std::optional<Operand> known = operandOf(node);
          known && known->isTensor())
        tensors.insert({&node, *known});
      else if (node.as<Reduce>())
        tensors.insert({&node, materialize(node)});
      else
        for (const Expr &operand : node.operands)
          self(self, operand.node());
    };
    visit(visit, root);
    return tensors;
  }

  /// Emits an elementwise expression, whose tensors must be in `scope`.
  Scalar emit(ir::Emitter &into, const Node &node, Scope &scope,
              ArrayRef<Scalar> sides = {}) {
    if (auto found = scope.find(&node); found != scope.end())
      return found->second;
    std::optional<Operand> operand = operandOf(node);
    if (node.as<Reduce>() || (operand && operand->isTensor()))
      throw Error(Error::Kind::Value,
                  "op may use its two operands and numbers, but no array");
    if (operand)
      return {into, operand->value, operand->signature.type};
    if (const auto *number = node.as<Number>())
      return Scalar(*number);
    if (const auto *side = node.as<Side>()) {
      if (sides.empty())
        throw Error(Error::Kind::Value, "an operand of op is used outside it");
      return sides[static_cast<size_t>(*side)];
    }

    State inputs;
    for (const Expr &input : node.operands)
      inputs.push_back(emit(into, input.node(), scope, sides));
    const auto *op = node.as<Operator>();
    Scalar result =
        op ? apply(into, *op, inputs)
           : cast(into, inputs[0], std::get<Cast>(node.payload).dtype);
    scope.try_emplace(&node, result);
    return result;
  }

  /// A number stays a scalar, computed in the function's body.
  Operand buildInit(const Node &node) {
    if (!tensorsUnder(node).empty())
      return materialize(node);
    Scope scope;
    Scalar number = emit(b, node, scope);
    return {number.emit(b), {number.type(), 0}};
  }

  /// Fills `region` with `body` of arguments of the `from` types, and casts
  /// what it returns to the `to` types.
  void fill(Region &region, ArrayRef<DType> from, ArrayRef<DType> to,
            function_ref<State(ArrayRef<Scalar>)> body) {
    auto types = llvm::map_to_vector(
        from, [&](DType dtype) { return scalarType(dtype); });
    b.fill(region, types, [&](ValueRange values) {
      State given;
      for (auto [value, dtype] : llvm::zip(values, from))
        given.emplace_back(b, value, ValueType{dtype});
      return emitAs(body(given), to);
    });
  }

  ir::Values emitAs(const State &state, ArrayRef<DType> dtypes) {
    ir::Values values;
    for (auto [scalar, dtype] : llvm::zip_equal(state, dtypes))
      values.push_back(scalar.emit(b, dtype));
    return values;
  }

  Definition definitionOf(const Node &node, const Call &call) {
    const auto *reduce = node.as<Reduce>();
    if (reduce && reduce->kind)
      return define(*reduce->kind, call);
    return defineUserOp(
        [this, reduce, &node](const Scalar &left, const Scalar &right) {
          if (!reduce)
            return left;
          Scope scope;
          return emit(*left.emitter(), node.operands.back().node(), scope,
                      {left, right});
        },
        call, b.getContext());
  }

  /// Emits the elements into `map`, and then asks the reducer for their state.
  Definition buildMap(ir::ReduceOp op, const Node &node, const Reduce &reduce,
                      const Tensors &tensors, std::optional<ValueType> init) {
    OpBuilder::InsertionGuard guard(b);
    Block *block = b.createBlock(&op.getMap());
    Scope scope;
    for (const auto &[source, tensor] : tensors) {
      ValueType type = tensor.signature.type;
      scope.try_emplace(source, b,
                        block->addArgument(scalarType(type.dtype), b.getLoc()),
                        type);
    }
    Scalar x =
        emit(b, node.as<Reduce>() ? node.operands[0].node() : node, scope);
    x = cast(b, x, x.dtype());
    // A NaN is skipped even if a cast would hide it.
    bool skipsNan = reduce.skip == Skip::Nan && isFloat(x.dtype());
    Value keep = skipsNan ? isNumber(x).emit(b) : Value();
    x = cast(x, reduce.dtype.value_or(x.dtype()));

    Scope numbers;
    Scalar ddof = reduce.kind && takesDdof(*reduce.kind)
                      ? emit(b, node.operands.back().node(), numbers)
                      : Scalar(0);
    Definition reducer = definitionOf(
        node, {x.dtype(), reduce.dtype.has_value(), init, skipsNan, ddof});
    b.make<ir::YieldOp>(
        emitAs(reducer.map ? reducer.map(x) : State{x}, reducer.state), keep);
    return reducer;
  }

  void buildBlockForm(ir::ReduceOp op, const Definition &reducer) {
    const Definition::Block &block = *reducer.block;
    DType anchor = reducer.state.front();
    op.setLength(block.length);
    fill(op.getAnchor(), {anchor, anchor}, anchor,
         [](ArrayRef<Scalar> sides) { return State{sides.front()}; });

    SmallVector<DType> types{anchor};
    llvm::append_range(types, reducer.state);
    fill(op.getTerms(), types, block.sums, [&](ArrayRef<Scalar> given) {
      return block.terms(given.front(), State(given.drop_front()));
    });

    types = {anchor};
    llvm::append_range(types, block.sums);
    types.push_back(DType::Int32);
    fill(op.getClose(), types, reducer.state, [&](ArrayRef<Scalar> given) {
      return block.close(given.front(), State(given.drop_front().drop_back()),
                         given.back());
    });
  }

  void buildRegions(ir::ReduceOp op, const Definition &reducer,
                    std::optional<ValueType> init) {
    size_t width = reducer.state.size();
    auto twoStates = reducer.state;
    twoStates.append(reducer.state);
    fill(op.getCombine(), twoStates, reducer.state, [&](ArrayRef<Scalar> both) {
      return reducer.combine(State(both.take_front(width)),
                             State(both.drop_front(width)));
    });
    fill(op.getFinish(), reducer.state, reducer.result,
         [&](ArrayRef<Scalar> state) {
           return State{reducer.finish ? reducer.finish(State(state))
                                       : state.front()};
         });
    if (init)
      fill(op.getLift(), init->dtype, reducer.state,
           [&](ArrayRef<Scalar> given) {
             return State{cast(given.front(), reducer.result)};
           });
    else if (reducer.empty)
      fill(op.getEmpty(), {}, reducer.result,
           [&](ArrayRef<Scalar>) { return State{Scalar(*reducer.empty)}; });
    if (reducer.block)
      buildBlockForm(op, reducer);

    for (Region *optional : {&op.getLift(), &op.getMap(), &op.getFinish()})
      if (!optional->empty() && yieldsArguments(*optional)) {
        optional->dropAllReferences();
        optional->getBlocks().clear();
      }
  }

  Operand buildReduce(const Node &node) {
    static const Reduce kElementwise{std::nullopt, Dims::none(), false,
                                     false,        std::nullopt, std::nullopt,
                                     Skip::None};
    bool reduces = node.as<Reduce>() != nullptr;
    const Reduce &reduce = reduces ? *node.as<Reduce>() : kElementwise;
    Tensors tensors = tensorsUnder(reduces ? node.operands[0].node() : node);
    // Numbers alone make one element.
    if (tensors.empty())
      tensors.insert(
          {nullptr, {b.zero(tensorType(DType::Bool, {})), {{DType::Bool}, 0}}});

    ir::Values inputs, inits;
    int rank = 0;
    for (const auto &[source, tensor] : tensors) {
      inputs.push_back(tensor.value);
      rank = std::max(rank, tensor.signature.rank);
    }
    uint32_t mask = reduce.dims.mask(rank);
    plan::Ints dims, shape;
    for (int dim : llvm::seq(rank)) {
      bool reduced = mask >> dim & 1;
      if (reduced)
        dims.push_back(dim);
      if (!reduced || reduce.keepdims)
        shape.push_back(reduced ? 1 : plan::kDynamic);
    }

    std::optional<ValueType> initType;
    if (reduce.hasInit) {
      Operand init = buildInit(node.operands[1].node());
      if (init.signature.rank > std::ssize(shape))
        throw makeError(Error::Kind::Shape,
                        "init has {} dims, but the result has only {}",
                        init.signature.rank, shape.size());
      inits.push_back(init.value);
      initType = init.signature.type;
    }

    // The result's type is known only once the elements' is.
    auto op = b.make<ir::ReduceOp>(b.getNoneType(), inputs, inits, dims,
                                   reduce.keepdims, nullptr, nullptr);
    Definition reducer = buildMap(op, node, reduce, tensors, initType);
    buildRegions(op, reducer, initType);
    if (std::optional<Order> order =
            reduce.order ? reduce.order : reducer.order)
      op.setOrder(static_cast<ir::OrderClass>(*order));
    op.getResult(0).setType(tensorType(reducer.result, shape));
    return {op.getResult(0),
            {{reducer.result}, static_cast<int>(shape.size())}};
  }

  ir::Emitter b;
  SmallVector<Operand> arguments;
  /// The leaves that are passed in, and the nodes that have been materialised.
  DenseMap<const Node *, Operand> operands;
};

} // namespace

OwningOpRef<ModuleOp> buildModule(MLIRContext *context, ArrayRef<Expr> results,
                                  ArrayRef<Signature> arguments,
                                  ArrayRef<const Node *> leaves) {
  return ModuleBuilder(context).run(results, arguments, leaves);
}

} // namespace reduc::frontend
