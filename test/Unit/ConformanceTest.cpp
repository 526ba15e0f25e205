// Runs the cases of dims.json, whose expected values come from Julia, NumPy or
// exact arithmetic. The file's own header explains its format.

#include "TestSupport.h"

#include "llvm/Support/JSON.h"

#include <map>

namespace reduc::test {
namespace {

using llvm::json::Object;
using llvm::json::Value;

const llvm::json::Array &allCases() {
  static const Value kFile = [] {
    llvm::Expected<Value> parsed = llvm::json::parse(
#include "dims.json.inc"
    );
    if (!parsed)
      throw std::runtime_error("dims.json: " +
                               llvm::toString(parsed.takeError()));
    return std::move(*parsed);
  }();
  return *kFile.getAsObject()->getArray("cases");
}

const Object &caseAt(size_t index) { return *allCases()[index].getAsObject(); }

std::string textOf(const Object &object, llvm::StringRef key) {
  return object.getString(key).value_or("").str();
}

DType parseDType(const Object &object) {
  for (const DTypeInfo &info : kDTypes)
    if (info.name == textOf(object, "dtype"))
      return info.dtype;
  throw std::runtime_error("unknown dtype " + textOf(object, "dtype"));
}

Shape parseInts(const llvm::json::Array &list) {
  Shape ints;
  for (const Value &value : list)
    ints.push_back(value.getAsInteger().value());
  return ints;
}

void flatten(const Value &value, Reals &values) {
  if (const llvm::json::Array *list = value.getAsArray()) {
    for (const Value &item : *list)
      flatten(item, values);
  } else if (value.getAsNull()) {
    values.push_back(kMissing);
  } else if (auto flag = value.getAsBoolean()) {
    values.push_back(*flag);
  } else if (auto text = value.getAsString()) {
    values.push_back(std::stold(text->str()));
  } else if (auto integer = value.getAsInteger()) {
    values.push_back(*integer);
  } else {
    values.push_back(value.getAsNumber().value());
  }
}

Array parseArray(const Object &object) {
  const llvm::json::Array *shape = object.getArray("shape");
  Reals values;
  flatten(*object.get(shape ? "values" : "value"), values);
  return make(parseDType(object), shape ? parseInts(*shape) : Shape(), values);
}

/// Each way to hold the flags of an array with missing elements.
using Nullable = Array (*)(const Array &);
const std::map<std::string, Nullable> kNullables = {
    {"bytes", [](const Array &array) { return array; }},
    {"a bitmap", [](const Array &array) {
       return array.nulls() == Nulls::None
                  ? array
                  : array.withValidity(packed(array.flags(), 13));
     }}};

using Inputs = std::vector<Expr>;

const std::map<std::string, Expr (*)(const Inputs &)> kMaps = {
    {"identity", [](const Inputs &x) { return x[0]; }},
    {"square", [](const Inputs &x) { return x[0] * x[0]; }},
    {"half", [](const Inputs &x) { return cast(x[0], DType::Float64) / 2; }},
    {"positive", [](const Inputs &x) { return x[0] > 0; }},
    {"div12", [](const Inputs &x) { return 12.0 / x[0]; }},
    {"mul", [](const Inputs &x) { return x[0] * x[1]; }},
    {"ifelse", [](const Inputs &x) { return ifelse(x[0], x[1], x[2]); }},
};

const std::map<std::string, BinaryOp> kOps = {
    {"add", add},
    {"and", [](const Expr &a, const Expr &b) { return a & b; }},
    {"first", [](const Expr &a, const Expr &) { return a; }},
    {"last_nonzero", lastNonzero},
    {"affine", composeAffine},
    {"sub", subtract},
    {"horner", [](const Expr &a, const Expr &b) { return 10 * a + b; }},
    {"add_square", [](const Expr &a, const Expr &b) { return a + b * b; }},
};

const std::map<std::string, Order> kOrders = {{"any", Order::Commutative},
                                              {"ordered", Order::Associative},
                                              {"foldl", Order::Fold}};

const std::map<std::string, Skip> kSkips = {
    {"", Skip::None}, {"missing", Skip::Missing}, {"nan", Skip::Nan}};

const std::map<std::string, Error::Kind> kErrors = {
    {"empty_reduction", Error::Kind::Empty},
    {"type_error", Error::Kind::Type},
    {"shape_mismatch", Error::Kind::Shape},
    {"invalid_dims", Error::Kind::Dims}};

Options parseOptions(const Object &spec, const Array &input) {
  Options options{.dims = parseInts(*spec.getArray("dims")),
                  .keepdims = true,
                  .ddof = spec.getNumber("ddof").value_or(0),
                  .skip = kSkips.at(textOf(spec, "skip"))};
  if (const Object *init = spec.getObject("init"))
    options.init = parseArray(*init);
  if (spec.get("order"))
    options.order = kOrders.at(textOf(spec, "order"));
  if (const Object *out = spec.getObject("out")) {
    Array array = parseArray(*out);
    if (out->get("aliases")) {
      EXPECT_EQ(textOf(*out, "aliases"), "inputs[0][0:1,:]");
      array = restride(input, array.shape(), input.strides());
    }
    options.out = array;
    if (textOf(*out, "mode") == "continue")
      options.init = array;
  }
  return options;
}

/// One case, with its inputs' flags held in one way.
class Runner {
public:
  Runner(const Object &spec, Nullable hold) : spec(spec) {
    for (const Value &input : *spec.getArray("inputs"))
      arrays.push_back(hold(parseArray(*input.getAsObject())));
    options = parseOptions(spec, arrays[0]);
  }

  void check() const {
    const Object &expected = *spec.getObject("expected");
    std::string reducer = textOf(spec, "reducer");
    bool finds = reducer.starts_with("find");
    if (finds)
      reducer.erase(0, std::strlen("find"));

    if (expected.get("error")) {
      Error::Kind kind = kErrors.at(textOf(expected, "error"));
      EXPECT_TRUE(fails(kind, {}, [&] { run(reducer); }));
      if (finds) {
        EXPECT_TRUE(fails(kind, {}, [&] { run("arg" + reducer); }));
        EXPECT_TRUE(fails(kind, {}, [&] { find(reducer); }));
      }
    } else if (finds) {
      std::vector<Array> found = find(reducer);
      expect(found[0], expected);
      expect(found[1], *expected.getObject("index"));
      expect(run("arg" + reducer), *expected.getObject("index"));
    } else if (reducer == "extrema") {
      expect(run("min"), expected);
      expect(run("max"), *expected.getObject("max"));
    } else {
      expect(run(reducer), expected);
    }
  }

private:
  /// Computes one output, with the named reducer or else the case's op.
  Array run(const std::string &reducer) const {
    auto map = kMaps.at(textOf(spec, "f"));
    if (reducer.empty())
      return mapreduce([&](const Expr &x) { return map({x}); },
                       kOps.at(textOf(spec, "op")), arrays[0], options);
    const Reduction &reduction = Reduction::named(reducer);
    if (textOf(spec, "f") == "identity")
      return reduction(arrays[0], options);
    return evaluate(
        reduction(map(Inputs(arrays.begin(), arrays.end())), options));
  }

  /// The element found and its position. That element may be a zero of another
  /// sign than the one that min or max gives.
  std::vector<Array> find(const std::string &extreme) const {
    Aggregate best = agg::Named::find(extreme)(arrays[0]);
    return evaluateAll(reduceAll(
        {{agg::where(best, arrays[0].values()), agg::where(best)}}, options));
  }

  void expect(const Array &result, const Object &expected) const {
    EXPECT_EQ(result.nulls() != Nulls::None, expected.getBoolean("nullable"));
    Array wanted = parseArray(expected);
    std::optional<double> tolerance = spec.getNumber("rtol");
    if (!tolerance) {
      EXPECT_TRUE(holdsSame(result, wanted));
      return;
    }
    ASSERT_EQ(result.dtype(), wanted.dtype());
    ASSERT_EQ(result.shape(), wanted.shape());
    Reals actual = valuesOf(result), exact = valuesOf(wanted);
    for (size_t i = 0; i < exact.size(); ++i)
      EXPECT_LE(std::abs(actual[i] - exact[i]),
                *tolerance * std::abs(exact[i]));
  }

  const Object &spec;
  std::vector<Array> arrays;
  Options options;
};

void checkCase(const Object &spec) {
  SCOPED_TRACE(textOf(spec, "what"));
  for (const auto &[name, hold] : kNullables) {
    SCOPED_TRACE("with any flags as " + name);
    Runner(spec, hold).check();
  }
}

class Conformance : public testing::TestWithParam<size_t> {};
class GpuConformance : OnGpu, public Conformance {};

TEST_P(Conformance, GivesTheExpectedResult) { checkCase(caseAt(GetParam())); }
TEST_P(GpuConformance, GivesTheExpectedResult) {
  checkCase(caseAt(GetParam()));
}

std::string nameOfCase(const testing::TestParamInfo<size_t> &instance) {
  std::string id = textOf(caseAt(instance.param), "id");
  std::ranges::replace(id, '-', '_');
  return id;
}

const auto kEveryCase = testing::Range(size_t{0}, allCases().size());
INSTANTIATE_TEST_SUITE_P(, Conformance, kEveryCase, nameOfCase);
INSTANTIATE_TEST_SUITE_P(, GpuConformance, kEveryCase, nameOfCase);

TEST(ConformanceCases, AreAllThere) { EXPECT_EQ(allCases().size(), 85U); }

} // namespace
} // namespace reduc::test
