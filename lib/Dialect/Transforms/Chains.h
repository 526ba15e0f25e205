// Working with `reduc.chain`.

#pragma once

#include "Dialect/IR/Emitter.h"
#include "reduc/Plan/Lanes.h"

namespace reduc::ir {

/// Emits `chain`'s combine, on states of any number of lanes.
Values combineStates(Emitter &b, ChainOp chain, mlir::ValueRange left,
                     mlir::ValueRange right);

/// The same where `right` holds the elements that follow those of `left`. With
/// `ascending` positions, that settles every comparison between them.
Values combineInOrder(Emitter &b, ChainOp chain, bool ascending,
                      mlir::ValueRange left, mlir::ValueRange right);

/// The same for a bare region, whose `positions` are greater on the right.
Values combineAscending(Emitter &b, mlir::Region &combine,
                        llvm::ArrayRef<int64_t> positions,
                        mlir::ValueRange left, mlir::ValueRange right);

/// A chain with `original`'s combine.
Values chainLike(Emitter &b, ChainOp original, const ChainSpec &spec,
                 Body element);

/// The `reduc.each` whose outputs share the lanes along `chain`, if any.
EachOp interleavedLoop(ChainOp chain);

/// The size of the widest element that `chain` loads, once it is unpacked.
int64_t workingBytes(ChainOp chain);

/// Whether each step of `chain`'s tile loads the next element in memory.
bool hasContiguousTile(ChainOp chain);

/// How many lanes to run along `chain`, were it to carry `state`.
int64_t lanesAlong(ChainOp chain, mlir::TypeRange state, int64_t vectorBytes);

/// How many lanes to run across the marked loops of a kernel. It is one number,
/// so that they agree on their slots.
int64_t lanesAcross(mlir::func::FuncOp kernel, int64_t vectorBytes);

enum class LoopStyle : uint8_t {
  Plain,  ///< One element after another, each asked whether it is the first.
  Rolled, ///< The same, but using what is known of the chain's order.
  Peeled, ///< With a steady loop that asks nothing.
};

/// Replaces `chain` by loops.
void lowerChain(ChainOp chain, LoopStyle style);

} // namespace reduc::ir
