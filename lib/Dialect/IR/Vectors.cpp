#include "Dialect/IR/Vectors.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace reduc::ir {

int64_t numLanes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.getNumElements() : 1;
}

Type laneType(Type element, int64_t count, int64_t longestRow) {
  if (count == 1)
    return element;
  int64_t rowLength = std::min(count & -count, longestRow);
  if (count == rowLength || rowLength == 1)
    return VectorType::get(count, element);
  return VectorType::get({count / rowLength, rowLength}, element);
}

Values rowsOf(Emitter &b, Value value) {
  Type row = rowType(value.getType());
  if (row == value.getType())
    return {value};
  Values rows;
  for (int64_t index : llvm::seq(numLanes(value.getType()) / numLanes(row)))
    rows.push_back(b.make<vector::ExtractOp>(value, index));
  return rows;
}

Value fromRows(Emitter &b, Type type, ValueRange rows) {
  if (rowType(type) == type)
    return rows.front();
  Value result = b.zero(type);
  for (auto [index, row] : llvm::enumerate(rows))
    result = b.make<vector::InsertOp>(row, result, static_cast<int64_t>(index));
  return result;
}

Values scalarsOf(Emitter &b, Value value) {
  if (!isa<VectorType>(value.getType()))
    return {value};
  Values scalars;
  for (Value row : rowsOf(b, value))
    for (int64_t lane : llvm::seq(numLanes(row.getType())))
      scalars.push_back(b.make<vector::ExtractOp>(row, lane));
  return scalars;
}

Value fromScalars(Emitter &b, Type type, ValueRange scalars) {
  if (!isa<VectorType>(type))
    return scalars.front();
  Type row = rowType(type);
  Values rows;
  for (; !scalars.empty(); scalars = scalars.drop_front(numLanes(row)))
    rows.push_back(
        b.make<vector::FromElementsOp>(row, scalars.take_front(numLanes(row))));
  return fromRows(b, type, rows);
}

/// One row of `takeLanes`. Each row of the source that it draws on is shuffled
/// in by one op, the first two together.
static Value takeRow(Emitter &b, ValueRange rows, ArrayRef<int64_t> lanes) {
  int64_t length = numLanes(rows.front().getType());
  auto count = std::ssize(lanes);
  llvm::SmallSetVector<int64_t, 4> used;
  for (int64_t lane : lanes)
    used.insert(lane / length);

  Value result;
  for (size_t next = 0; next < used.size(); next += 2) {
    int64_t first = used[next];
    int64_t second = used[std::min(next + 1, used.size() - 1)];
    plan::Ints pick, blend;
    for (auto [index, lane] : llvm::enumerate(lanes)) {
      int64_t row = lane / length;
      bool taken = row == first || row == second;
      pick.push_back(taken ? lane % length + (row == first ? 0 : length) : 0);
      blend.push_back(static_cast<int64_t>(index) + (taken ? count : 0));
    }
    Value picked = b.make<vector::ShuffleOp>(rows[first], rows[second], pick);
    result = result ? b.make<vector::ShuffleOp>(result, picked, blend) : picked;
  }
  return result;
}

Value takeLanes(Emitter &b, Value value, Type type,
                function_ref<int64_t(int64_t)> source) {
  Values from = rowsOf(b, value), rows;
  if (!isa<VectorType>(type)) {
    int64_t length = numLanes(from.front().getType());
    return b.make<vector::ExtractOp>(from[source(0) / length],
                                     source(0) % length);
  }
  int64_t length = numLanes(rowType(type));
  for (int64_t first = 0; first < numLanes(type); first += length)
    rows.push_back(
        takeRow(b, from,
                llvm::map_to_vector(llvm::seq(first, first + length), source)));
  return fromRows(b, type, rows);
}

Value spread(Emitter &b, Value value, Type like) {
  int64_t count = numLanes(value.getType());
  if (count == numLanes(like))
    return value;
  Type type = typeLike(like, getElementTypeOrSelf(value));
  if (count > 1)
    return takeLanes(b, value, type,
                     [&](int64_t lane) { return lane % count; });
  if (TypedAttr constant; matchPattern(value, m_Constant(&constant)))
    return b.constant(type, constant);
  Value row = b.make<vector::BroadcastOp>(rowType(type), value);
  return fromRows(b, type,
                  Values(numLanes(type) / numLanes(row.getType()), row));
}

Value anyLane(Emitter &b, Value condition) {
  if (!isa<VectorType>(condition.getType()))
    return condition;
  Values rows = rowsOf(b, condition);
  Value any = rows.pop_back_val();
  for (Value row : rows)
    any = b.make<arith::OrIOp>(any, row);
  return b.make<vector::ReductionOp>(vector::CombiningKind::OR, any);
}

Value laneConstant(Emitter &b, Type type,
                   function_ref<int64_t(int64_t)> value) {
  unsigned bits = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  auto lanes =
      llvm::map_to_vector(llvm::seq(numLanes(type)), [&](int64_t lane) {
        return APInt(64, value(lane)).trunc(bits);
      });
  return b.make<arith::ConstantOp>(
      DenseElementsAttr::get(cast<VectorType>(type), lanes));
}

} // namespace reduc::ir
