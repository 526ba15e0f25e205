// Runs the cases of dims.json, whose expected values come from Julia, NumPy or
// exact arithmetic. The file's own header explains its format.

#include "TestSupport.h"

#include "llvm/Support/JSON.h"

#include <fstream>
#include <map>
#include <sstream>

namespace reduc::test {
namespace {

using llvm::json::Object;
using llvm::json::Value;

const llvm::json::Array &allCases() {
  static const Value kFile = [] {
    std::ostringstream text;
    text << std::ifstream(REDUC_DIMS_JSON).rdbuf();
    llvm::Expected<Value> parsed = llvm::json::parse(text.str());
    if (!parsed)
      throw std::runtime_error(REDUC_DIMS_JSON ": " +
                               llvm::toString(parsed.takeError()));
    return std::move(*parsed);
  }();
  return *kFile.getAsObject()->getArray("cases");
}

const Object &caseAt(size_t index) { return *allCases()[index].getAsObject(); }

std::string textOf(const Object &object, llvm::StringRef key) {
  return object.getString(key).value_or("").str();
}

bool hasNullableInput(const Object &spec) {
  return llvm::any_of(*spec.getArray("inputs"), [](const Value &input) {
    return input.getAsObject()->getBoolean("nullable") == true;
  });
}

/// An `Array` has no validity mask, so cases with nullable inputs are left out.
std::vector<size_t> runnableCases() {
  std::vector<size_t> indices;
  for (size_t index = 0; index < allCases().size(); ++index)
    if (!hasNullableInput(caseAt(index)))
      indices.push_back(index);
  return indices;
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

const std::map<std::string, Error::Kind> kErrors = {
    {"empty_reduction", Error::Kind::Empty},
    {"type_error", Error::Kind::Type},
    {"shape_mismatch", Error::Kind::Shape},
    {"invalid_dims", Error::Kind::Dims}};

Options parseOptions(const Object &spec, const Array &input) {
  Options options{.dims = parseInts(*spec.getArray("dims")),
                  .keepdims = true,
                  .ddof = spec.getNumber("ddof").value_or(0)};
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

/// Computes one output of a case, with the named reducer or the case's op.
Array run(const Object &spec, const std::string &reducer) {
  std::vector<Array> arrays;
  for (const Value &input : *spec.getArray("inputs"))
    arrays.push_back(parseArray(*input.getAsObject()));
  Options options = parseOptions(spec, arrays[0]);
  auto map = kMaps.at(textOf(spec, "f"));

  auto compute = [&] {
    if (reducer.empty())
      return mapreduce([&](const Expr &x) { return map({x}); },
                       kOps.at(textOf(spec, "op")), arrays[0], options);
    const Reduction &reduction =
        Reduction::named(textOf(spec, "skip") + reducer);
    if (textOf(spec, "f") == "identity")
      return reduction(arrays[0], options);
    return evaluate(
        reduction(map(Inputs(arrays.begin(), arrays.end())), options));
  };
  Array result = compute();
  return options.out.value_or(result);
}

/// The case's input at `positions`. A find's value is the element found, and
/// so may be a zero of another sign than the one that min or max gives.
Array elementsAt(const Object &spec, const Array &positions) {
  Array input = parseArray(*spec.getArray("inputs")->front().getAsObject());
  Reals values = valuesOf(input), wanted = valuesOf(positions);
  Reals found(wanted.size()), seen(wanted.size());
  Strides slots = Array::empty(DType::Int8, positions.shape()).strides();
  for (int64_t i = 0; i < input.size(); ++i) {
    int64_t slot = 0, rest = i;
    for (int dim = input.rank(); dim-- > 0; rest /= input.shape()[dim])
      slot += rest % input.shape()[dim] % positions.shape()[dim] * slots[dim];
    if (seen[slot]++ == wanted[slot])
      found[slot] = values[i];
  }
  return make(input.dtype(), positions.shape(), found);
}

void checkFind(const Object &spec, const std::string &extreme) {
  const Object &expected = *spec.getObject("expected");
  Array positions = run(spec, "arg" + extreme);
  ASSERT_TRUE(holdsSame(positions, parseArray(*expected.getObject("index"))));
  Array wanted = parseArray(expected);
  EXPECT_TRUE(holdsSame(elementsAt(spec, positions), wanted));

  // Adding +0.0 makes the two zeros one.
  auto tieZeros = [](const Array &array) {
    Reals values = valuesOf(array);
    return generate(array.dtype(), array.shape(),
                    [&](int64_t i) { return values[i] + 0.0L; });
  };
  EXPECT_TRUE(holdsSame(tieZeros(run(spec, extreme)), tieZeros(wanted)));
}

class Conformance : public testing::TestWithParam<size_t> {};

TEST_P(Conformance, GivesTheExpectedResult) {
  const Object &spec = caseAt(GetParam());
  SCOPED_TRACE(textOf(spec, "what"));
  const Object &expected = *spec.getObject("expected");
  std::string reducer = textOf(spec, "reducer");
  bool finds = reducer.starts_with("find");
  if (finds)
    reducer.erase(0, std::strlen("find"));

  if (expected.get("error")) {
    Error::Kind kind = kErrors.at(textOf(expected, "error"));
    EXPECT_TRUE(fails(kind, {}, [&] { run(spec, reducer); }));
    if (finds) {
      EXPECT_TRUE(fails(kind, {}, [&] { run(spec, "arg" + reducer); }));
    }
  } else if (finds) {
    checkFind(spec, reducer);
  } else if (reducer == "extrema") {
    EXPECT_TRUE(holdsSame(run(spec, "min"), parseArray(expected)));
    EXPECT_TRUE(
        holdsSame(run(spec, "max"), parseArray(*expected.getObject("max"))));
  } else if (std::optional<double> tolerance = spec.getNumber("rtol")) {
    Array result = run(spec, reducer), wanted = parseArray(expected);
    ASSERT_EQ(result.dtype(), wanted.dtype());
    ASSERT_EQ(result.shape(), wanted.shape());
    Reals actual = valuesOf(result), exact = valuesOf(wanted);
    for (size_t i = 0; i < exact.size(); ++i)
      EXPECT_LE(std::abs(actual[i] - exact[i]),
                *tolerance * std::abs(exact[i]));
  } else {
    EXPECT_TRUE(holdsSame(run(spec, reducer), parseArray(expected)));
  }
}

INSTANTIATE_TEST_SUITE_P(Dims, Conformance, testing::ValuesIn(runnableCases()),
                         [](const testing::TestParamInfo<size_t> &instance) {
                           std::string id =
                               textOf(caseAt(instance.param), "id");
                           std::ranges::replace(id, '-', '_');
                           return id;
                         });

TEST(ConformanceCases, AllRunButThoseWithNullableInputs) {
  EXPECT_EQ(allCases().size(), 85U);
  EXPECT_EQ(runnableCases().size(), 72U);
}

} // namespace
} // namespace reduc::test
