// A reducer as functions that emit its parts, for a traversal to call.

#pragma once

#include "Dialect/IR/Emitter.h"

#include <functional>

namespace reduc::ir {

struct Field {
  mlir::Type type;
  /// The op that alone combines this field, if no other field reads it.
  std::optional<mlir::OperationName> lone = std::nullopt;
  mlir::TypedAttr identity = {};
  /// Whether it holds a position, which is only selected and compared.
  bool isPosition = false;
  /// A value that it never has once it has taken an element.
  mlir::TypedAttr spare = {};
  /// Whether nothing reads it, once elements are known to come in order.
  bool isDead = false;
};

struct Reducer {
  using Unary = std::function<Values(Emitter &, mlir::ValueRange)>;
  using Binary =
      std::function<Values(Emitter &, mlir::ValueRange, mlir::ValueRange)>;
  using WithIndex =
      std::function<Values(Emitter &, mlir::ValueRange, mlir::Value)>;

  struct BlockForm {
    int64_t length;
    /// How many leading fields the anchor covers, and how many `close` gives.
    size_t anchored, closed;
    llvm::SmallVector<mlir::Type> sums;
    Binary anchor, terms, close;
  };

  llvm::SmallVector<Field> fields;
  /// From elements and their position, or from `init`'s elements, to a state.
  WithIndex map;
  Unary lift;
  Binary combine;
  /// If `combine` takes only one element on its right, this takes any state.
  Binary merge;
  /// From a state and the number of elements visited to the results.
  WithIndex finish;
  /// The results for no elements, if there are such.
  std::function<Values(Emitter &)> empty;
  std::optional<BlockForm> block;

  /// The reducer of `op`, rewritten so that it skips no element.
  static Reducer total(ReducerOp op);
  /// That in the form that every traversal needs: its state is wide enough to
  /// take any number of elements.
  static Reducer of(ReducerOp op);

  /// For a table, which is given only the elements that are kept, and those in
  /// order.
  static Reducer binned(ReducerOp op);

  /// For `best`: a fold that sorts each element into its state. `finish` gives
  /// the results for each place in turn.
  ///
  /// With a type for ranks, each entry has one, and so states can merge.
  static Reducer sorting(ReducerOp op, mlir::Type rank = {});

  llvm::SmallVector<mlir::Type> stateTypes() const;
  /// The fields that are.
  plan::Ints positions() const;
  /// Gives `chain` the block form, if there is one.
  void declareBlockForm(Emitter &b, ChainOp chain) const;
};

/// Applies `region`, in which `IndexOp` stands for the given index.
template <typename IndexOp>
Reducer::WithIndex applyWithIndex(mlir::Region &region) {
  return [&region](Emitter &b, mlir::ValueRange arguments, mlir::Value index) {
    if (region.empty())
      return Values(arguments);
    return b.apply(region, arguments, [&](mlir::Operation &op) {
      return mlir::isa<IndexOp>(op) ? index : mlir::Value();
    });
  };
}

/// For `best`: the results for one place, which holds `state` unless it is
/// free.
Values finishPlace(Emitter &b, ReducerOp op, mlir::ValueRange state,
                   mlir::Value isFree);

/// Where a total that was just rounded is widened again, uses it as it was.
void skipRounding(mlir::Value total, Values &results);

/// The results of an output that has no init and no elements. Where that is an
/// error, it is one if `isVacant`.
Values emitVacant(Emitter &b, ReducerOp op, mlir::Value isVacant = {});
/// Whether it is.
bool failsIfVacant(ReducerOp op);

/// The fields that hold a position, which is only selected and compared.
plan::Ints positionFields(ReducerOp op);
/// Whether positions go nowhere else, so that a state can be moved to later
/// ones by adding to those fields.
bool canShift(ReducerOp op);

/// A `combine` that gives its right state if `condition` is `takesRight`, and
/// else its left. A null condition is true.
struct Selection {
  mlir::Value condition;
  bool takesRight;
};
std::optional<Selection> selectionOf(ReducerOp op);

/// How threads can share the cells of a `reduc.bin`.
plan::Update updateOf(ReducerOp op);

plan::Traits traitsOf(ReducerOp op);

} // namespace reduc::ir
