#include "Conversion/ToLLVM/Bits.h"

#include "Dialect/IR/Vectors.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace reduc::ir {

constexpr int64_t kWordBits = 64;

/// A word whose low `count` bits are those from `first` on. They may reach into
/// one more byte than they would fill; if not, their last byte is read twice.
static Value loadWord(Emitter &b, Value first, int64_t count) {
  auto load = [&](int64_t bits, Value at) {
    Value pointer = b.make<LLVM::IntToPtrOp>(b.getType<LLVM::LLVMPointerType>(),
                                             b.div(at, b.index(8)));
    return b.convert<arith::ExtUIOp>(
        b.make<LLVM::LoadOp>(b.getIntegerType(bits), pointer, /*alignment=*/1),
        b.getI64Type());
  };
  auto filled = static_cast<int64_t>(llvm::alignTo(count, 8));
  Value low = load(filled, first), shift = b.rem(first, b.index(8));
  if (count == 1)
    return b.make<arith::ShRUIOp>(low, shift);
  Value high = load(8, b.add(first, count - 1));
  if (filled == kWordBits)
    return b.make<LLVM::FshrOp>(high, low, shift);
  Value both =
      b.make<arith::OrIOp>(b.make<arith::ShLIOp>(high, b.index(filled)), low);
  return b.make<arith::ShRUIOp>(both, shift);
}

Value loadBit(Emitter &b, Value at) {
  Value word = loadWord(b, b.make<LLVM::PtrToIntOp>(b.getI64Type(), at), 1);
  return b.convert<arith::TruncIOp>(b.make<arith::AndIOp>(word, b.index(1)),
                                    b.getI8Type());
}

Value loadBitRun(Emitter &b, Value at, int64_t count) {
  Value first = b.make<LLVM::PtrToIntOp>(b.getI64Type(), at);
  int64_t rowLength =
      std::clamp<int64_t>(llvm::PowerOf2Ceil(count), 8, kWordBits);
  Values rows;
  for (int64_t done = 0; done < count; done += rowLength) {
    Value word = b.convert<arith::TruncIOp>(
        loadWord(b, b.add(first, done), std::min(rowLength, count - done)),
        b.getIntegerType(rowLength));
    rows.push_back(b.convert<arith::ExtUIOp>(
        b.make<LLVM::BitcastOp>(VectorType::get(rowLength, b.getI1Type()),
                                word),
        b.getI8Type()));
  }
  return fromRows(
      b, laneType(b.getI8Type(), std::ssize(rows) * rowLength, rowLength),
      rows);
}

} // namespace reduc::ir
