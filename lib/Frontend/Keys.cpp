#include "Frontend/Keys.h"

#include "Support/Format.h"

using namespace mlir;

namespace reduc::frontend {

static uint32_t leadingDims(int count) { return Dims::all().mask(count); }

Keys::Keys(Graph &graph, const Node &node, Space &space)
    : graph(graph), nodes(node.all(Role::Key)) {
  const Reduce &reduce = *node.as<Reduce>();
  int keyRank = 0;
  for (const Node *key : nodes)
    keyRank =
        std::max(keyRank, spaces.emplace_back(graph.spaceUnder(key)).rank());
  int rank = std::max(space.rank(), keyRank);
  reducedDims = reduce.bins == Bins::Groups && !reduce.dims.listed()
                    ? leadingDims(spaces.front().rank())
                    : reduce.dims.mask(rank);
  if (empty())
    return;
  if (reducedDims == 0)
    throw Error(Error::Kind::Shape,
                "bins need keys with at least one dim, for their rows");
  if (rank + nodes.size() > kMaxRank)
    throw makeError(Error::Kind::Shape, "the rows and bins have over {} dims",
                    kMaxRank);

  for (Space &own : spaces) {
    // With one dim for each that is reduced, keys run along those.
    if (own.rank() == llvm::popcount(reducedDims)) {
      if (!llvm::isShiftedMask_32(reducedDims))
        throw makeError(Error::Kind::Dims,
                        "keys of rank {} can only run along adjacent dims",
                        own.rank());
      own = graph.expand(own, rank - llvm::bit_width(reducedDims));
    }
    space.addUnnamed(own);
  }
  for (const Node *size : node.all(Role::Size))
    sizes.push_back(emitSize(*size));
  if (const Node *hold = node.find(Role::RangesHold))
    graph.b.make<ir::RequireOp>(
        graph.materialize(*hold).values,
        "the range of an axis must ascend, have a finite scale, and on a log "
        "axis stay above 0");
}

Value Keys::emitSize(const Node &size) const {
  Graph::Scope none;
  if (size.operands.empty() && graph.spaceUnder(&size).empty())
    if (Datum given = graph.emit(graph.b, size, none, {});
        !isFloat(given.value.dtype()) && given.value.dtype() != DType::Bool)
      return given.value.emit(graph.b);
  throw Error(Error::Kind::Type,
              "a number of bins or pixels must be an integer, or an argument "
              "that is one, since it decides a shape");
}

static Scalar toSigned(ir::Emitter &b, const Datum &key) {
  DType dtype = key.value.dtype();
  if (isFloat(dtype) || key.timeUnit)
    throw makeError(Error::Kind::Type, "keys must be integers, not {}",
                    key.timeUnit ? "times" : fmt::format("{}", dtype));
  Scalar value = cast(b, key.value, dtype);
  if (dtype == DType::UInt64)
    value = apply(Operator::Minimum, {value, INT64_MAX});
  if (kindOf(dtype) != DTypeKind::Signed)
    value = cast(value, sizeOf(dtype) < 4 ? DType::Int32 : DType::Int64);
  return key.missing ? ifelse(*key.missing, -1, value) : value;
}

ir::Values Keys::emit(const Data &elements) const {
  size_t count = 0;
  for (const Space &own : spaces)
    count += own.size();
  ArrayRef<Datum> rest = ArrayRef(elements).take_back(count);
  ir::Values keys;
  for (auto [node, own] : llvm::zip(nodes, spaces)) {
    Graph::Scope scope = own.scopeOf(rest.take_front(own.size()));
    rest = rest.drop_front(own.size());
    Datum key = graph.emit(graph.b, *node, scope, {.hasPosition = true});
    keys.push_back(toSigned(graph.b, key).emit(graph.b));
  }
  return keys;
}

} // namespace reduc::frontend
