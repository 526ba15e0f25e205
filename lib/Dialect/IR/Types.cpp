// Element types, as tensors and as regions spell them.

#include "reduc/Dialect/Reduc.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {

Type tensorElementType(MLIRContext *context, DType dtype) {
  if (kindOf(dtype) == DTypeKind::Unsigned)
    return IntegerType::get(context, 8 * sizeOf(dtype), IntegerType::Unsigned);
  return scalarType(context, dtype);
}

Type scalarType(MLIRContext *context, DType dtype) {
  switch (dtype) {
  case DType::Bool:
    return IntegerType::get(context, 1);
  case DType::Float16:
    return Float16Type::get(context);
  case DType::BFloat16:
    return BFloat16Type::get(context);
  case DType::Float32:
    return Float32Type::get(context);
  case DType::Float64:
    return Float64Type::get(context);
  default:
    return IntegerType::get(context, 8 * sizeOf(dtype));
  }
}

Type scalarType(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (auto integer = dyn_cast<IntegerType>(element))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return element;
}

std::optional<DType> toDType(Type type) {
  if (type.isSignedInteger())
    type = scalarType(type);
  for (const DTypeInfo &info : kDTypes)
    if (type == tensorElementType(type.getContext(), info.dtype))
      return info.dtype;
  return std::nullopt;
}

int64_t byteSize(Type type) {
  return llvm::divideCeil(getElementTypeOrSelf(type).getIntOrFloatBitWidth(),
                          8);
}

int64_t byteSize(TypeRange types) {
  return llvm::sum_of(
      llvm::map_range(types, [](Type type) { return byteSize(type); }));
}

void copyElements(DenseElementsAttr elements, uint8_t *memory) {
  int64_t size = byteSize(elements.getElementType());
  auto append = [&](const APInt &bits) {
    llvm::StoreIntToMemory(bits, memory, size);
    memory += size;
  };
  if (isa<FloatType>(elements.getElementType()))
    for (const APFloat &value : elements.getValues<APFloat>())
      append(value.bitcastToAPInt());
  else
    llvm::for_each(elements.getValues<APInt>(), append);
}

Type typeLike(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

Type rowType(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (!vector || vector.getRank() < 2)
    return type;
  return VectorType::get(vector.getShape().back(), vector.getElementType());
}

} // namespace reduc::ir
