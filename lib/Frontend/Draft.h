// A `Reduce` node in the making.

#pragma once

#include "Frontend/Node.h"
#include "Support/Format.h"
#include "reduc/Aggregates.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace reduc::frontend {

class Draft {
public:
  explicit Draft(Reduce reduce) : reduce(std::move(reduce)) {}
  explicit Draft(const Node &node)
      : reduce(*node.as<Reduce>()), operands(node.operands) {}

  Draft &add(Role role, llvm::ArrayRef<Expr> exprs);
  /// Adds a dim of bins, before those that it has.
  Draft &binBy(const Expr &keys, const Expr &size);
  /// Takes the options that it does not have already.
  Draft &take(const Options &options);
  /// Throws if it has an option that its reducer, called `name`, does not take.
  Expr finish(std::string_view name) const;

  Reduce reduce;

private:
  bool has(Role role) const { return llvm::is_contained(reduce.roles, role); }

  llvm::SmallVector<Expr, 3> operands;
};

/// The results of `aggregates`, once `adapt` has had each one's draft.
std::vector<Expr> applyAll(std::span<const Aggregate> aggregates,
                           const Options &options,
                           llvm::function_ref<void(Draft &)> adapt);

/// Throws, naming `plural` as the way out, unless there is just one.
Expr onlyResult(const std::vector<Expr> &results, std::string_view plural);

/// A copy of `size` if it is a number, so that an accumulator can raise it
/// without changing what else uses it.
Expr ownSize(const Expr &size);

/// Throws on the options that belong to a call on arrays.
void refuseRunOptions(const Options &options);

template <typename T>
const T &findNamed(std::span<const T *const> all, std::string_view name) {
  for (const T *entry : all)
    if (entry->name == name)
      return *entry;
  throw makeError(
      Error::Kind::Value, "there is no reduction '{}'; there are {}", name,
      fmt::join(llvm::map_to_vector(all, std::mem_fn(&T::name)), ", "));
}

} // namespace reduc::frontend
