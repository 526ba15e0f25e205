// A `Reduce` node in the making.

#pragma once

#include "Frontend/Node.h"
#include "Support/Format.h"

#include "llvm/ADT/SmallVectorExtras.h"

namespace reduc::frontend {

class Draft {
public:
  explicit Draft(Reduce reduce) : reduce(std::move(reduce)) {}
  explicit Draft(const Node &node)
      : reduce(*node.as<Reduce>()), operands(node.operands) {}

  Draft &add(Role role, llvm::ArrayRef<Expr> exprs);
  /// Takes the options that it does not have already.
  Draft &take(const Options &options);
  /// Throws if it has an option that its reducer, called `name`, does not take.
  Expr finish(std::string_view name) const;

  Reduce reduce;

private:
  bool has(Role role) const { return llvm::is_contained(reduce.roles, role); }

  llvm::SmallVector<Expr, 3> operands;
};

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
