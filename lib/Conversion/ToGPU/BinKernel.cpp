#include "Conversion/ToGPU/BinKernel.h"

#include "reduc/Plan/Bins.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using reduc::plan::GridSlot;

namespace reduc::ir {

BinKernel::BinKernel(ReducerOp op, const plan::Plan &plan,
                     const std::string &name)
    : GridKernel(op, plan, name) {
  std::ranges::fill(indices, b.index(0));
}

Value BinKernel::cellAt(Value bin) {
  size_t row = operands.size() + 1, column = row + 1;
  Value cell = b.add(frame.offset(row, indices), bin);
  if (!plan::hasColumns(plan))
    return cell;
  return b.add(b.mul(cell, read("columns", GridSlot::Columns)),
               frame.offset(column, indices));
}

Values BinKernel::stateOf(Value number, Mapper mapper) {
  llvm::SaveAndRestore ofCell(indices);
  locate(number,
         llvm::to_vector(llvm::seq<unsigned>(plan::firstBinLoop(plan))));
  if (!mapper)
    return mapElement();
  Values elements = loadInputs();
  return mapper(elements, position());
}

BinKernel::Row BinKernel::mapRow(Value number, Mapper mapper) {
  Values state = stateOf(number, mapper);
  Bin bin = findBin();
  llvm::SaveAndRestore outside(indices);
  locate(number,
         llvm::to_vector(llvm::seq<unsigned>(plan::firstBinLoop(plan))));
  Value cell = cellAt(b.resize(bin.number, b.getI64Type()));
  return {number, state, b.resize(cell, b.getI32Type()),
          b.both(b.boolean(true), b.both(bin.kept, bin.isInside)), bin};
}

void BinKernel::reportIfPastEnd(const Row &row) {
  if (!row.bin.isPastEnd)
    return;
  b.when(b.both(row.bin.kept, row.bin.isPastEnd), [&] {
    Type word = b.getI64Type();
    Value report = frame.read("report", plan::FrameLayout::kVacant,
                              b.getType<PointerType>());
    // The largest, so that the message does not depend on which thread is last.
    // One is added, to tell a key of 0 from none.
    for (auto [index, key] : llvm::enumerate(row.bin.keys))
      b.atomic(AtomicKind::MaxU, word, report,
               offsetOf(b, b.index(static_cast<int64_t>(1 + index)), word),
               b.add(b.resize(key, word), 1));
  });
}

Values
BinKernel::forBatches(bool backward, Mapper mapper, ValueRange carried,
                      function_ref<Values(ArrayRef<Row>, ValueRange)> body) {
  Value rows = read("rows", GridSlot::Runs);
  Value most = read("rows_per_block", GridSlot::RunsPerPart);
  Value lower = b.mul(block, most), end = b.min(b.add(lower, most), rows);
  Span batches{b.add(lower, thread), end, 1, plan::kDynamic,
               plan::kBlockThreads * plan::kRowsPerBatch};
  return b.loop(batches, carried, [&](Value first, ValueRange before) {
    SmallVector<Row> batch;
    for (int64_t step : llvm::seq(plan::kRowsPerBatch)) {
      Value index = b.add(first, step * plan::kBlockThreads);
      Value number = b.min(index, b.add(end, -1));
      Row &row = batch.emplace_back(
          mapRow(backward ? b.sub(b.add(rows, -1), number) : number, mapper));
      row.counts = b.both(row.counts, b.isLess(index, end));
    }
    for (const Row &row : batch)
      reportIfPastEnd(row);
    return body(batch, before);
  });
}

void BinKernel::forCell(function_ref<void(Value)> body) {
  Value number = globalThread();
  b.when(b.isLess(number, read("cells", GridSlot::Units)), [&] {
    locate(number, plan::sweepLoops(plan));
    body(cellAt(b.index(0)));
  });
}

} // namespace reduc::ir
