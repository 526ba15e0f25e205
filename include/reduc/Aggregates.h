// Reducers as values: what to compute, apart from the dims to compute it over.

#pragma once

#include "reduc/Reductions.h"

#include <vector>

namespace reduc {

/// A reducer with the expressions that it reads.
class REDUC_API Aggregate {
public:
  explicit Aggregate(Expr reduction) : reduction(std::move(reduction)) {}

  /// One, unless it is a `Reducer` whose `finish` gives more.
  size_t numResults() const;

  const Expr &expr() const { return reduction; }

private:
  Expr reduction;
};

/// Applies an aggregate of one result over `options.dims`. Its own options hold
/// where it has them, but for `where`, of which both hold.
REDUC_API Expr reduce(const Aggregate &aggregate, const Options &options = {});
/// The same for several, with all their results in order.
REDUC_API std::vector<Expr> reduceAll(std::span<const Aggregate> aggregates,
                                      const Options &options = {});

/// A reducer of your own, whose state is a tuple. Each part is traced once.
struct REDUC_API Reducer {
  using Tuple = std::vector<Expr>;

  /// From an element of each input to a state. Left out, they are the state.
  std::function<Tuple(const Tuple &elements)> map = nullptr;
  /// Each field's type widens until this returns it.
  std::function<Tuple(const Tuple &left, const Tuple &right)> combine;
  /// From the last state to the results. Left out, they are its fields.
  std::function<Tuple(const Tuple &state)> finish = nullptr;
  /// A number for each result, for when there are no elements.
  Tuple empty = {};
  /// Left out, it is inferred from `combine`.
  std::optional<Order> order = std::nullopt;

  /// It skips an element if any field of its state is to be skipped.
  Aggregate operator()(const Tuple &inputs, const Options &options = {}) const;
};

namespace agg {

/// A reducer of the library, called as `agg::mean(x, {.weights = w})`.
struct REDUC_API Named {
  Aggregate operator()(const Expr &x, const Options &options = {}) const;
  /// For `count`: of the rows, or of what the other aggregates read.
  Aggregate operator()() const;

  /// Throws, listing the names, if there is none such.
  static const Named &find(std::string_view name);

  std::string_view name;
  Reduction::Kind kind;
};

/// A selector that picks `n` elements, into a last dim of that extent.
struct REDUC_API NamedN {
  Aggregate operator()(const Expr &x, int64_t n,
                       const Options &options = {}) const;

  Named single;
};

// NOLINTBEGIN(readability-identifier-naming): these are datashader's names.
inline constexpr Named count{"count", Reduction::Kind::Count},
    any{"any", Reduction::Kind::Any}, all{"all", Reduction::Kind::All},
    sum{"sum", Reduction::Kind::Sum}, prod{"prod", Reduction::Kind::Prod},
    logsumexp{"logsumexp", Reduction::Kind::Logsumexp},
    mean{"mean", Reduction::Kind::Mean}, var{"var", Reduction::Kind::Var},
    std{"std", Reduction::Kind::Std}, first{"first", Reduction::Kind::First},
    last{"last", Reduction::Kind::Last}, min{"min", Reduction::Kind::Min},
    max{"max", Reduction::Kind::Max};

inline constexpr NamedN first_n{first}, last_n{last}, min_n{min}, max_n{max};
// NOLINTEND(readability-identifier-naming)

/// The positions that a selector picks.
REDUC_API Aggregate where(const Aggregate &selector);
/// `other`, which broadcasts, at those positions.
REDUC_API Aggregate where(const Aggregate &selector, const Expr &other);

/// Applies `aggregate` to each of `size` categories, in a dim of its own after
/// the bins. The codes are as the keys of `groupby` are.
REDUC_API Aggregate by(const Expr &codes, const Aggregate &aggregate,
                       const Expr &size);

} // namespace agg
} // namespace reduc
