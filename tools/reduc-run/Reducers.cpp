#include "Reducers.h"

#include "Fail.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <fmt/ranges.h>

using namespace reduc;
using namespace reduc::tool;

namespace {

using Kind = Reduction::Kind;

/// One name of the list, looked up.
struct Choice {
  std::string name;
  Kind kind;
  Skip skip = Skip::Both;
  /// Null for a name that only `agg` has.
  const Reduction *numpy = nullptr;
  const agg::NamedN *nForm = nullptr;
  /// Whether it was written inside `where(...)`.
  bool isWhere = false;

  bool takesDdof() const { return kind == Kind::Var || kind == Kind::Std; }
  bool isSelector() const {
    return llvm::is_contained({Kind::First, Kind::Last, Kind::Min, Kind::Max},
                              kind);
  }
};

std::vector<Choice> allChoices() {
  std::vector<Choice> all;
  for (const Reduction *numpy : Reduction::library())
    all.push_back({std::string(numpy->name), numpy->kind, numpy->skip, numpy});
  for (const agg::Named &named : {agg::count, agg::first, agg::last})
    all.push_back({std::string(named.name), named.kind});
  for (const agg::NamedN *form :
       {&agg::first_n, &agg::last_n, &agg::min_n, &agg::max_n})
    all.push_back({.name = fmt::format("{}_n", form->single.name),
                   .kind = form->single.kind,
                   .nForm = form});
  return all;
}

Choice lookUp(llvm::StringRef name) {
  bool isWhere = name.ends_with(")") && name.consume_front("where(");
  name = name.drop_back(isWhere);
  std::vector<Choice> all = allChoices();
  auto choice = std::ranges::find(all, name.str(), &Choice::name);
  if (choice == all.end())
    fail("there is no reduction '{}'; there are {}, and where(SELECTOR)",
         name.str(),
         fmt::join(llvm::map_range(all, std::mem_fn(&Choice::name)), ", "));
  if (isWhere && !choice->isSelector())
    fail("where takes first, last, min, max, or a nan or _n form of one, not "
         "{}",
         choice->name);
  choice->isWhere = isWhere;
  return *choice;
}

Expr applyOne(const Choice &choice, const Expr &x, ReducerOptions options) {
  if (choice.numpy && !choice.isWhere)
    return (*choice.numpy)(x, options);
  if (choice.nForm && !options.n)
    fail("{} needs --n", choice.name);

  // So `where(max)` points at what `max` gives, even if that is a NaN.
  options.skip = options.skip.value_or(choice.skip);
  Aggregate aggregate = choice.nForm ? (*choice.nForm)(x, *options.n)
                                     : agg::Named{choice.name, choice.kind}(x);
  if (choice.isWhere)
    aggregate = options.other ? agg::where(aggregate, *options.other)
                              : agg::where(aggregate);
  return reduce(aggregate, options);
}

} // namespace

std::vector<Expr> tool::applyReducers(std::span<const std::string> names,
                                      const Expr &x,
                                      const ReducerOptions &options) {
  std::vector<Choice> choices;
  llvm::transform(names, std::back_inserter(choices), lookUp);
  if (options.ddof != 0 && std::ranges::none_of(choices, &Choice::takesDdof))
    fail("--ddof needs var or std");
  if (options.n && std::ranges::none_of(choices, &Choice::nForm))
    fail("--n needs first_n, last_n, min_n or max_n");
  if (options.other && std::ranges::none_of(choices, &Choice::isWhere))
    fail("--other needs where(SELECTOR), as in --reduce='where(max)'");

  std::vector<Expr> results;
  for (const Choice &choice : choices) {
    ReducerOptions own = options;
    own.ddof = choice.takesDdof() ? options.ddof : 0;
    results.push_back(applyOne(choice, x, own));
  }
  return results;
}
