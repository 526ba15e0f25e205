#include "Frontend/Archive.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace reduc::frontend {
namespace {

/// Passes the fields of a payload that is not a leaf to a writer or a reader.
template <typename T>
void transfer(auto &bytes, T &payload) {
  if constexpr (requires { payload.index; })
    bytes(payload.index);
  else if constexpr (std::same_as<const T, const Cast>)
    bytes(payload.dtype);
  else if constexpr (!std::is_empty_v<T>)
    bytes(payload);
}

void writeElements(ByteWriter &write, const Array &array) {
  Array dense = evaluate(array);
  write(dense.dtype(), dense.shape(), dense.timeUnit(),
        std::string_view(static_cast<const char *>(dense.rawData()),
                         dense.size() * sizeOf(dense.dtype())));
}

Array readElements(ByteReader &read) {
  auto dtype = read.next<DType>();
  auto shape = read.next<Shape>();
  auto unit = read.next<std::optional<uint32_t>>();
  auto owner = std::make_shared<std::string>(read.next<std::string_view>());
  Array array(owner->data(), dtype, shape, std::nullopt, owner);
  ByteReader::require(std::ssize(*owner) == array.size() * sizeOf(dtype));
  return unit ? array.asTimes(*unit) : array;
}

Array readArray(ByteReader &read) {
  Array values = readElements(read);
  auto nulls = read.next<Nulls>();
  if (nulls == Nulls::None)
    return values;
  Array flags = readElements(read);
  return nulls == Nulls::Mask ? values.withMask(flags)
                              : values.withValidity(flags);
}

/// Reads the `wanted`th alternative.
template <typename Variant, size_t Index = 0>
Variant readVariant(ByteReader &read, size_t wanted) {
  using T = std::variant_alternative_t<Index, Variant>;
  if constexpr (Index + 1 < std::variant_size_v<Variant>)
    if (wanted != Index)
      return readVariant<Variant, Index + 1>(read, wanted);
  ByteReader::require(wanted == Index);
  if constexpr (std::same_as<T, Array>) {
    return readArray(read);
  } else if constexpr (std::same_as<T, Number>) {
    return readVariant<Number>(read, read.next<uint8_t>());
  } else {
    T value{};
    transfer(read, value);
    return value;
  }
}

} // namespace

void writeGraph(std::string &bytes, llvm::ArrayRef<const Node *> graph,
                llvm::ArrayRef<Expr> roots,
                llvm::function_ref<void(const Node &)> writeLeaf) {
  ByteWriter write(bytes);
  llvm::SmallDenseMap<const Node *, uint32_t, 16> numbers;
  auto refer = [&](llvm::ArrayRef<Expr> exprs) {
    write(static_cast<uint32_t>(exprs.size()));
    for (const Expr &expr : exprs)
      write(numbers[&expr.node()]);
  };
  write(static_cast<uint32_t>(graph.size()));
  for (const Node *node : graph) {
    numbers.try_emplace(node, numbers.size());
    refer(node->operands);
    write(static_cast<uint8_t>(node->payload.index()));
    std::visit(llvm::makeVisitor([&](const Array &) { writeLeaf(*node); },
                                 [&](const Number &) { writeLeaf(*node); },
                                 [&](const auto &op) { transfer(write, op); }),
               node->payload);
  }
  refer(roots);
}

void writeValue(std::string &bytes, const Node &leaf) {
  ByteWriter write(bytes);
  if (const auto *number = leaf.as<Number>()) {
    write(static_cast<uint8_t>(number->index()));
    return std::visit(write, *number);
  }
  const Array &array = *leaf.as<Array>();
  writeElements(write, array.values());
  write(array.nulls());
  if (array.nulls() != Nulls::None)
    writeElements(write, array.flags());
}

std::vector<Expr> readGraph(std::string_view bytes) {
  ByteReader read(bytes);
  std::vector<Expr> graph;
  auto referred = [&] {
    std::vector<Expr> exprs;
    for (uint32_t number : read.next<std::vector<uint32_t>>()) {
      ByteReader::require(number < graph.size());
      exprs.push_back(graph[number]);
    }
    return exprs;
  };
  for (auto left = read.next<uint32_t>(); left > 0; --left) {
    std::vector<Expr> operands = referred();
    graph.push_back(makeNode(
        readVariant<Node::Payload>(read, read.next<uint8_t>()), operands));
  }
  return referred();
}

} // namespace reduc::frontend
