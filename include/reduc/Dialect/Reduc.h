// The reduc dialect.

#pragma once

#include "reduc/DType.h"
#include "reduc/Plan/Plan.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "reduc/Dialect/ReducDialect.h.inc"
#include "reduc/Dialect/ReducEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "reduc/Dialect/ReducAttrs.h.inc"
#define GET_TYPEDEF_CLASSES
#include "reduc/Dialect/ReducTypes.h.inc"

namespace reduc::ir {

using Values = llvm::SmallVector<mlir::Value>;

/// The name of the argument and result attribute that holds a `LayoutAttr`.
inline constexpr llvm::StringLiteral kLayoutAttrName = "reduc.layout";

/// On the module of a step: how its reduced dims may be cut.
inline constexpr llvm::StringLiteral kOrderAttrName = "reduc.order";
/// Marks a float-to-integer cast that need not saturate.
inline constexpr llvm::StringLiteral kLooseAttrName = "reduc.loose";

/// The range of one loop, with what is known of its number of iterations.
struct Span {
  mlir::Value lower, upper;
  int64_t least = 1;
  int64_t most = plan::kDynamic;
  int64_t step = 1;

  bool isStatic() const { return least == most; }
};

/// All of a `reduc.chain` but its regions.
struct ChainSpec {
  OrderClass order = OrderClass::Fold;
  llvm::SmallVector<Span> spans = {};
  Values from = {};
  mlir::Value started = {};
  bool neutral = false;
  bool vectorize = false;
  plan::Ints positions = {};
  bool ascending = false;
  bool cold = false;

  bool hasTile() const { return !spans.empty() && spans.back().isStatic(); }
  int64_t tileExtent() const { return hasTile() ? spans.back().least : 1; }
  /// The number of loops up to and including the main one.
  size_t numLoops() const { return spans.size() - hasTile(); }

  /// Splits the loops in two, for a chain of chains with the same result: the
  /// outer one keeps the start, and the inner one has the main loop and tile.
  std::pair<ChainSpec, ChainSpec> nest() const;
};

/// The element type that `type` stands for in a tensor, if it is one.
std::optional<DType> toDType(mlir::Type type);
/// The type of `dtype` in a tensor, and in a region, where it is signless.
mlir::Type tensorElementType(mlir::MLIRContext *context, DType dtype);
mlir::Type scalarType(mlir::MLIRContext *context, DType dtype);
/// The type in which regions see the elements of a tensor or scalar.
mlir::Type scalarType(mlir::Type type);
/// The bytes that an element of `type` takes in memory.
int64_t byteSize(mlir::Type type);
int64_t byteSize(mlir::TypeRange types);
/// Writes `elements` as they lie in a row-major array.
void copyElements(mlir::DenseElementsAttr elements, uint8_t *memory);

/// `element`, with as many lanes as `type` has.
mlir::Type typeLike(mlir::Type type, mlir::Type element);
/// The last dim of a vector type.
mlir::Type rowType(mlir::Type type);

/// The values that `region` yields.
mlir::ValueRange yielded(mlir::Region &region);

/// Checks that a reduction can compute `op`.
mlir::LogicalResult verifyScalarOp(mlir::Operation *op);

/// The op that alone computes `field` in `combine`, from that field's left and
/// right values, if it is one known to be associative and commutative.
mlir::Operation *loneOp(mlir::Region &combine, unsigned field);
/// The same, if no other field reads those values, so that it can change form.
mlir::Operation *isolatedOp(mlir::Region &combine, unsigned field);
/// The value that a lone op leaves every other unchanged by.
mlir::TypedAttr identityOf(mlir::Operation *lone, mlir::Type type);

} // namespace reduc::ir

#include "reduc/Dialect/ReducInterfaces.h.inc"
#define GET_OP_CLASSES
#include "reduc/Dialect/ReducOps.h.inc"

namespace reduc::ir {

inline YieldOp endOf(mlir::Region &region) {
  return mlir::cast<YieldOp>(region.front().getTerminator());
}

} // namespace reduc::ir
