#include "reduc/Accumulator.h"

#include "Frontend/Archive.h"
#include "JIT/Chunks.h"
#include "JIT/Totals.h"
#include "Support/Format.h"

#include "llvm/Support/xxhash.h"

namespace reduc {

using namespace engine;
using namespace frontend;

namespace {

/// A program is fused as if its chunks had this many rows.
constexpr int64_t kExampleRows = 65537;

/// An accumulator's function, which its copies share.
class Recipe {
public:
  Recipe(std::vector<Expr> given, unsigned numArguments)
      : results(std::move(given)), numArguments(numArguments),
        graph(postOrder(results)), leaves(leavesOf(graph)) {
    for (const Node *node : graph)
      if (const auto *reduce = node->as<Reduce>();
          reduce && reduce->bins != Bins::Pixels)
        if (const Node *size = node->find(Role::Size))
          if (const auto *number = size->as<Number>();
              number && std::holds_alternative<int64_t>(*number))
            growable.insert(size);
  }

  /// Equal for functions that differ at most in their numbers of groups.
  const std::string &bytes() const {
    std::call_once(archived, [&] {
      Expr anySize = 0;
      writeGraph(archive, graph, results, [&](const Node &leaf) {
        writeValue(archive, growable.contains(&leaf) ? anySize.node() : leaf);
      });
    });
    return archive;
  }

  void requireSame(const Recipe &other) const {
    if (&other != this &&
        (other.numArguments != numArguments || other.bytes() != bytes()))
      throw Error(Error::Kind::Value,
                  "that state comes from another program: the function, or a "
                  "number or array in it, is different");
  }

  std::vector<Expr> results;
  unsigned numArguments;
  llvm::SmallVector<const Node *, 16> graph;
  llvm::SmallVector<const Node *, 8> leaves;
  /// The leaves that are numbers of groups.
  llvm::SetVector<const Node *> growable;

private:
  mutable std::once_flag archived;
  mutable std::string archive;
};

uint64_t checksum(std::string_view bytes) {
  return llvm::xxh3_64bits(llvm::StringRef(bytes));
}

/// All of an accumulator but its lock.
struct State {
  explicit State(std::shared_ptr<const Recipe> given)
      : recipe(std::move(given)) {
    for (const Node *size : recipe->growable)
      sizes.push_back(std::get<int64_t>(*size->as<Number>()));
  }

  State clone(const Context &context = {}) const {
    State copy = *this;
    if (totals)
      copy.totals = totals->clone(context);
    return copy;
  }

  /// All the program's arguments, given those for its chunks.
  Arguments withLeaves(Arguments arguments) const {
    for (const Node *leaf : recipe->leaves) {
      auto index =
          llvm::find(recipe->growable, leaf) - recipe->growable.begin();
      appendArgument(arguments, index < std::ssize(sizes)
                                    ? view(&sizes[index], {})
                                    : toArray(*leaf));
    }
    return arguments;
  }

  Arguments examples(int64_t count) const {
    Arguments arguments;
    for (const Column &column : columns)
      appendArgument(arguments, column.example(count));
    return arguments;
  }

  void bind(std::vector<Column> given) {
    columns = std::move(given);
    traced = programFor(
        recipe->results, recipe->graph,
        llvm::map_to_vector(columns, std::mem_fn(&Column::signature)),
        recipe->leaves);
    latest = examples(kExampleRows);
    try {
      totals.emplace(*traced->executable, withLeaves(latest), latest.size());
    } catch (const Error &error) {
      if (error.kind() != Error::Kind::Shape &&
          error.kind() != Error::Kind::Empty)
        throw;
      throw makeError(
          error.kind(),
          "the function must take any number of rows, but with {}, {}",
          kExampleRows, error.what());
    }
  }

  void update(std::span<const Array> chunks, const Context &context) {
    if (llvm::any_of(withLeaves(Arguments(chunks.begin(), chunks.end())),
                     [](const Array &array) { return array.device(); }))
      throw Error(Error::Kind::Value,
                  "an accumulator keeps its state on the host, and takes no "
                  "array that is on a CUDA device");
    int64_t count = countRows(chunks, recipe->numArguments);
    if (!totals) {
      State first = *this;
      std::vector<Column> found;
      llvm::transform(chunks, std::back_inserter(found), Column::of);
      first.bind(found);
      first.update(chunks, context);
      *this = std::move(first);
      return;
    }
    Arguments arguments;
    for (const auto &[index, column, chunk] : llvm::enumerate(columns, chunks))
      appendArgument(arguments, column.conform(chunk, index));
    if (count == 0)
      return;
    totals->add(withLeaves(arguments), rows, context, [&] { isTorn = true; });
    isTorn = false;
    rows += count;
    llvm::transform(arguments, latest.begin(), hollow);
  }

  void growTo(llvm::ArrayRef<int64_t> least, const Context &context) {
    State grown = *this;
    for (auto [size, wanted] : llvm::zip(grown.sizes, least))
      size = std::max(size, wanted);
    if (grown.sizes == sizes)
      return;
    if (grown.totals)
      grown.totals->resize(grown.withLeaves(latest), context);
    *this = std::move(grown);
  }

  void merge(const State &later, const Context &context) {
    recipe->requireSame(*later.recipe);
    for (const State *side : std::initializer_list<const State *>{this, &later})
      if (side->totals)
        side->totals->requireMergeable();
    if (rows == 0 && later.totals && (later.rows > 0 || !totals)) {
      State copy = later.clone(context);
      copy.growTo(sizes, context);
      *this = std::move(copy);
      return;
    }
    if (later.rows == 0)
      return growTo(later.sizes, context);
    for (auto [index, own, other] : llvm::enumerate(columns, later.columns))
      if (own != other)
        throw makeError(Error::Kind::Type,
                        "argument {} held {}, but in the later accumulator {}",
                        index, own.str(), other.str());

    // Growing gives a copy new tables, and leaves those that it shared alone.
    State other = later;
    other.growTo(sizes, context);
    growTo(other.sizes, context);
    totals->merge(withLeaves(latest), *other.totals, rows, context,
                  [&] { isTorn = true; });
    isTorn = false;
    rows += other.rows;
  }

  std::vector<Array> result(const Context &context) const {
    if (!totals)
      throw Error(Error::Kind::Value,
                  "the accumulator has had no chunk, so its types are unknown; "
                  "an empty chunk will do");
    if (rows == 0)
      return traced->runForAll(withLeaves(examples(0)), context);
    std::vector<Array> results;
    auto keep = [&](const Array &array) { results.push_back(array); };
    Traced::Collector collect(*traced, keep);
    totals->finish(withLeaves(latest), context, collect);
    return results;
  }

  std::string serialize() const {
    auto tables = rows > 0 ? totals->save() : std::vector<std::string_view>();
    std::string bytes;
    ByteWriter write(bytes);
    write(std::string_view(REDUC_VERSION), recipe->bytes(),
          recipe->numArguments, sizes, columns, rows);
    // Growing the string would copy the tables again.
    size_t length = bytes.size() + 2 * sizeof(uint64_t);
    for (std::string_view table : tables)
      length += sizeof(size_t) + table.size();
    bytes.reserve(length);
    write(tables);
    write(checksum(bytes));
    return bytes;
  }

  static State deserialize(std::string_view bytes) {
    ByteReader::require(bytes.size() >= sizeof(uint64_t));
    std::string_view body = bytes.substr(0, bytes.size() - sizeof(uint64_t));
    ByteReader::require(
        ByteReader(bytes.substr(body.size())).next<uint64_t>() ==
        checksum(body));
    ByteReader read(body);
    if (auto release = read.next<std::string_view>(); release != REDUC_VERSION)
      throw makeError(Error::Kind::Value,
                      "the bytes come from release {} of reduc, and this is {}",
                      release, REDUC_VERSION);
    std::vector<Expr> results = readGraph(read.next<std::string_view>());
    State state(std::make_shared<Recipe>(results, read.next<unsigned>()));
    state.sizes = read.next<plan::Ints>();
    if (auto columns = read.next<std::vector<Column>>(); !columns.empty())
      state.bind(columns);
    read(state.rows);
    if (state.rows > 0)
      ByteReader::require(
          state.totals &&
          state.totals->load(state.withLeaves(state.latest),
                             read.next<std::vector<std::string_view>>()));
    return state;
  }

  std::shared_ptr<const Recipe> recipe;
  /// For each of its growable leaves.
  plan::Ints sizes;

  // These come with the first chunks.
  std::vector<Column> columns;
  SharedTraced traced;
  std::optional<Totals> totals;
  /// The layouts of the last chunks, whose kernels need not be compiled again.
  Arguments latest;

  int64_t rows = 0;
  /// Whether a change to the tables was cut short.
  bool isTorn = false;
};

} // namespace

struct Accumulator::Impl {
  explicit Impl(State state) : state(std::move(state)) {}

  State &whole() {
    if (state.isTorn)
      throw Error(Error::Kind::Value, "an earlier call on this accumulator was "
                                      "cut short, so its state is lost");
    return state;
  }

  std::mutex mutex;
  State state;
};

Accumulator::Accumulator(std::vector<Expr> results,
                         std::span<const Expr> arguments) {
  if (results.empty() || arguments.empty())
    throw Error(Error::Kind::Value,
                "an accumulator's function needs an argument and a result");
  requireOwnArguments(results, arguments);
  llvm::transform(results, results.begin(), computed);
  impl = std::make_unique<Impl>(
      State(std::make_shared<Recipe>(std::move(results), arguments.size())));
}

Accumulator::Accumulator(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}

Accumulator::Accumulator(const Accumulator &other) {
  std::lock_guard lock(other.impl->mutex);
  impl = std::make_unique<Impl>(other.impl->state.clone());
}

Accumulator::Accumulator(Accumulator &&other) noexcept = default;
Accumulator::~Accumulator() = default;

Accumulator &Accumulator::operator=(Accumulator other) noexcept {
  impl.swap(other.impl);
  return *this;
}

void Accumulator::update(std::span<const Array> chunks,
                         const Context &context) {
  std::lock_guard lock(impl->mutex);
  impl->whole().update(chunks, context);
}

void Accumulator::merge(const Accumulator &later, const Context &context) {
  if (&later == this)
    return merge(Accumulator(later), context);
  std::scoped_lock lock(impl->mutex, later.impl->mutex);
  impl->whole().merge(later.impl->whole(), context);
}

std::vector<Array> Accumulator::result(const Context &context) const {
  std::lock_guard lock(impl->mutex);
  return impl->whole().result(context);
}

void Accumulator::grow(int64_t size, const Context &context) {
  std::lock_guard lock(impl->mutex);
  State &state = impl->whole();
  if (state.sizes.empty())
    throw Error(Error::Kind::Value, "the function has no groupby to grow");
  if (size > plan::kMaxBins)
    throw makeError(Error::Kind::Memory,
                    "{} bins are too many; the limit is {}", size,
                    plan::kMaxBins);
  state.growTo(plan::Ints(state.sizes.size(), size), context);
}

int64_t Accumulator::rows() const {
  std::lock_guard lock(impl->mutex);
  return impl->state.rows;
}

std::string Accumulator::serialize() const {
  std::lock_guard lock(impl->mutex);
  return impl->whole().serialize();
}

Accumulator Accumulator::deserialize(std::string_view bytes) {
  return Accumulator(std::make_unique<Impl>(State::deserialize(bytes)));
}

void Accumulator::restore(std::string_view bytes) {
  State saved = State::deserialize(bytes);
  std::lock_guard lock(impl->mutex);
  impl->state.recipe->requireSame(*saved.recipe);
  impl->state = std::move(saved);
}

} // namespace reduc
