#include "CommandLine.h"

#include "Fail.h"
#include "Reducers.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

#include <map>

using namespace reduc;
using namespace reduc::tool;
namespace cl = llvm::cl;

namespace {

constexpr const char *kOverview =
    R"(runs a reduction on .npy files and MLIR literals

  reduc-run prog.mlir a.npy 'dense<[1, 2]> : tensor<2xi32>' -o out.npy
  reduc-run --reduce=nanmean --dims=0 sst.npy
  reduc-run --ifelse land.npy nan sst.npy
)";

/// Values are taken as text and converted below, where an error can say what
/// was expected.
using TextFlag = cl::opt<std::string>;

/// Names a flag with one letter. Given as a plain string, LLVM would look for
/// that letter at the start of every word that is no option, such as `-nan`.
struct Letter {
  const char *name;
  void apply(cl::Option &flag) const { flag.ArgStr = name; }
};

struct Flags {
  cl::OptionCategory general{"General options"};
  cl::OptionCategory reducer{"Options for --reduce"};

  cl::list<std::string> positional{cl::Positional, cl::cat(general),
                                   cl::desc("[program] inputs...")};
  /// Whatever starts with a dash and is no option: a negative literal, or a
  /// mistake.
  cl::list<std::string> dashed{cl::Sink, cl::cat(general)};

  cl::list<std::string> outputs{
      Letter{"o"}, cl::cat(general), cl::value_desc("file"),
      cl::desc("Write a result as .npy, not as text; one for each result")};
  TextFlag reduce{
      "reduce", cl::cat(general), cl::value_desc("names"),
      cl::desc("Apply reducers, such as sum or min,max, not a program")};
  cl::opt<bool> ifelse{
      "ifelse", cl::cat(general),
      cl::desc(
          "Take the second input where the first is true, else the third")};
  cl::list<std::string> masks{
      "mask", cl::cat(general), cl::value_desc("array"),
      cl::desc("For the input before it: bytes, true where it is missing")};
  cl::list<std::string> bitmaps{
      "validity", cl::cat(general), cl::value_desc("array"),
      cl::desc("For the input before it: bits, set where it is present")};
  TextFlag entry{"entry", cl::cat(general), cl::value_desc("name"),
                 cl::desc("The function to run, if the program has several")};
  TextFlag emit{
      "emit", cl::cat(general), cl::value_desc("form"),
      cl::desc("Print mlir, plan, llvm, asm or ptx, and run nothing")};
  TextFlag target{"target", cl::cat(general), cl::value_desc("device"),
                  cl::desc("Where to run: cpu, or cuda for the first GPU"),
                  cl::init("cpu")};
  TextFlag threads{"threads", cl::cat(general), cl::value_desc("count"),
                   cl::desc("The most threads to use")};
  cl::opt<bool> reference{"reference", cl::cat(general),
                          cl::desc("Switch off every optimising pass")};
  cl::opt<bool> time{"time", cl::cat(general),
                     cl::desc("Report compile and run time on stderr")};

  TextFlag dims{"dims", cl::cat(reducer), cl::value_desc("list"),
                cl::desc("Dims to reduce, as in 0,-1; all if left out")};
  cl::opt<bool> keepdims{"keepdims", cl::cat(reducer),
                         cl::desc("Keep the reduced dims, with extent 1")};
  TextFlag init{"init", cl::cat(reducer), cl::value_desc("value"),
                cl::desc("Start from this number, literal or .npy file")};
  TextFlag dtype{"dtype", cl::cat(reducer), cl::value_desc("type"),
                 cl::desc("Cast each element first, as in float64")};
  TextFlag ddof{"ddof", cl::cat(reducer), cl::value_desc("number"),
                cl::desc("For var and std: divide by the count less this")};
  TextFlag n{Letter{"n"}, cl::cat(reducer), cl::value_desc("count"),
             cl::desc("For the _n forms: how many elements to pick")};
  TextFlag other{
      "other", cl::cat(reducer), cl::value_desc("array"),
      cl::desc("For where(selector): pick from this, not positions")};
  TextFlag skip{"skip", cl::cat(reducer), cl::value_desc("kind"),
                cl::desc("What to leave out: none, missing, nan or both")};
  TextFlag where{"where", cl::cat(reducer), cl::value_desc("array"),
                 cl::desc("Take only the elements where this is true")};
  TextFlag weights{"weights", cl::cat(reducer), cl::value_desc("array"),
                   cl::desc("For mean, var and std: each element's frequency")};
  TextFlag minCount{"min-count", cl::cat(reducer), cl::value_desc("count"),
                    cl::desc("A result from fewer elements is vacant")};
  TextFlag fill{"fill", cl::cat(reducer), cl::value_desc("value"),
                cl::desc("What a vacant result is")};
};

bool isGiven(const cl::Option &flag) { return flag.getNumOccurrences() > 0; }

bool isIn(const cl::Option &flag, const cl::OptionCategory &category) {
  return llvm::is_contained(flag.Categories, &category);
}

[[noreturn]] void failExpecting(const TextFlag &flag, std::string_view what) {
  fail("--{} takes {}, not '{}'", flag.ArgStr.str(), what, flag.getValue());
}

/// Of the options that LLVM registers for itself, only --help has a use here.
void dropLLVMOptions(Flags &flags) {
  for (cl::Option *option :
       llvm::to_vector(llvm::make_second_range(cl::getRegisteredOptions()))) {
    if (option->ArgStr == "help") {
      option->Categories = {&flags.general};
      option->setDescription("Print this help");
    } else if (option->ArgStr != "h" && !isIn(*option, flags.general) &&
               !isIn(*option, flags.reducer)) {
      option->removeArgument();
    }
  }
}

std::optional<double> parseReal(llvm::StringRef text) {
  if (double value; !text.empty() && llvm::to_float(text, value))
    return value;
  return std::nullopt;
}

std::optional<Number> parseNumber(llvm::StringRef text) {
  if (text == "true" || text == "false")
    return text == "true";
  if (int64_t value; llvm::to_integer(text, value, 10))
    return value;
  if (uint64_t value; llvm::to_integer(text, value, 10))
    return value;
  return parseReal(text);
}

/// The arguments that are not options, by their places on the command line.
using Operands = std::map<unsigned, Input>;

Operands collectOperands(const Flags &flags) {
  Operands operands;
  for (auto [i, text] : llvm::enumerate(flags.positional))
    operands[flags.positional.getPosition(i)] = {text};
  for (auto [i, text] : llvm::enumerate(flags.dashed)) {
    if (!isLiteral(text) && !(flags.ifelse && parseNumber(text)))
      fail("unknown option '{}'; see --help", text);
    operands[flags.dashed.getPosition(i)] = {text};
  }
  return operands;
}

/// Gives each --mask and --validity to the operand before it, else the first.
std::vector<Input> attachFlags(Operands operands, const Flags &flags) {
  auto attach = [&](const cl::list<std::string> &flag, Nulls nulls) {
    for (auto [i, text] : llvm::enumerate(flag)) {
      if (operands.empty() || text.empty())
        fail("--{} takes an array, and follows an input", flag.ArgStr.str());
      auto after = operands.upper_bound(flag.getPosition(i));
      Input &input = (after == operands.begin() ? after : --after)->second;
      if (input.nulls != Nulls::None)
        fail("{}: an input takes one --mask or --validity", input.operand);
      input.nulls = nulls;
      input.flags = text;
    }
  };
  attach(flags.masks, Nulls::Mask);
  attach(flags.bitmaps, Nulls::Validity);
  auto inputs = llvm::make_second_range(operands);
  return {inputs.begin(), inputs.end()};
}

Expr addArgument(Request &request, const Input &input) {
  request.inputs.push_back(input);
  return Expr::argument(request.inputs.size() - 1);
}

/// A bare number is no argument, and so is free to adopt a type.
Expr addValue(Request &request, const Input &input) {
  std::optional<Number> number = parseNumber(input.operand);
  return number && input.nulls == Nulls::None ? Expr(*number)
                                              : addArgument(request, input);
}

std::optional<Expr> parseValue(Request &request, const TextFlag &flag) {
  if (!isGiven(flag))
    return std::nullopt;
  if (flag.empty())
    failExpecting(flag, "a number, a literal or a .npy file");
  return addValue(request, {flag});
}

int64_t parseCount(const TextFlag &flag) {
  int64_t count;
  if (!llvm::to_integer(flag, count, 10) || count < 0)
    failExpecting(flag, "a count");
  return count;
}

Skip parseSkip(const TextFlag &flag) {
  if (flag == "none")
    return Skip::None;
  if (flag == "missing")
    return Skip::Missing;
  if (flag == "nan")
    return Skip::Nan;
  if (flag == "both")
    return Skip::Both;
  failExpecting(flag, "none, missing, nan or both");
}

Dims parseDims(const TextFlag &flag) {
  if (flag.empty())
    return Dims::none();
  Shape dims;
  for (llvm::StringRef text : llvm::split(flag, ',')) {
    int64_t dim;
    if (!llvm::to_integer(text.trim(), dim, 10))
      failExpecting(flag, "integers with commas between them");
    dims.push_back(dim);
  }
  return dims;
}

DType parseDType(const TextFlag &flag) {
  std::vector<std::string_view> names;
  for (const DTypeInfo &info : kDTypes) {
    if (info.name == flag.getValue())
      return info.dtype;
    names.push_back(info.name);
  }
  failExpecting(flag, "one of " + llvm::join(names, ", "));
}

Program::Text parseEmit(const TextFlag &flag) {
  if (flag == "mlir")
    return Program::Text::Mlir;
  if (flag == "plan")
    return Program::Text::Plan;
  if (flag == "llvm")
    return Program::Text::Llvm;
  if (flag == "asm")
    return Program::Text::Asm;
  if (flag == "ptx")
    return Program::Text::Ptx;
  failExpecting(flag, "mlir, plan, llvm, asm or ptx");
}

std::optional<int> parseTarget(const TextFlag &flag) {
  if (flag == "cpu")
    return std::nullopt;
  if (flag == "cuda")
    return 0;
  failExpecting(flag, "cpu or cuda");
}

Context parseContext(const Flags &flags) {
  Context context;
  if (isGiven(flags.threads) &&
      (!llvm::to_integer(flags.threads, context.threads, 10) ||
       context.threads < 1))
    failExpecting(flags.threads, "a positive integer");
  if (flags.reference)
    context.passes = Passes::none();
  return context;
}

ReducerOptions parseReducerOptions(Request &request, const Flags &flags) {
  ReducerOptions options;
  options.keepdims = flags.keepdims;
  if (isGiven(flags.dims))
    options.dims = parseDims(flags.dims);
  if (isGiven(flags.dtype))
    options.dtype = parseDType(flags.dtype);
  if (isGiven(flags.ddof)) {
    std::optional<double> ddof = parseReal(flags.ddof);
    if (!ddof)
      failExpecting(flags.ddof, "a number");
    options.ddof = *ddof;
  }
  if (isGiven(flags.n))
    options.n = parseCount(flags.n);
  if (isGiven(flags.skip))
    options.skip = parseSkip(flags.skip);
  if (isGiven(flags.minCount))
    options.minCount = parseCount(flags.minCount);
  options.init = parseValue(request, flags.init);
  options.where = parseValue(request, flags.where);
  options.weights = parseValue(request, flags.weights);
  options.other = parseValue(request, flags.other);
  options.fill = parseValue(request, flags.fill);
  return options;
}

Request requestReduction(const Operands &operands, const Flags &flags) {
  if (operands.size() != 1)
    fail("--reduce takes one input, not {}", operands.size());

  Request request;
  for (llvm::StringRef name : llvm::split(flags.reduce, ','))
    request.resultNames.emplace_back(name.trim());
  Expr x = addArgument(request, attachFlags(operands, flags).front());
  request.results = applyReducers(request.resultNames, x,
                                  parseReducerOptions(request, flags));
  return request;
}

Request requestIfElse(const Operands &operands, const Flags &flags) {
  if (operands.size() != 3)
    fail("--ifelse takes a condition and two choices, which makes 3 inputs, "
         "not {}",
         operands.size());

  Request request;
  std::vector<Expr> values;
  for (const Input &input : attachFlags(operands, flags))
    values.push_back(addValue(request, input));
  request.results = {ifelse(values[0], values[1], values[2])};
  request.resultNames = {"ifelse"};
  return request;
}

Request requestProgram(Operands operands, const Flags &flags) {
  if (operands.empty())
    fail("nothing to run: name a program or use --reduce; see --help");

  Request request;
  request.programPath = operands.extract(operands.begin()).mapped().operand;
  request.entry = flags.entry;
  request.inputs = attachFlags(operands, flags);
  return request;
}

Request requestWork(const Flags &flags) {
  Operands operands = collectOperands(flags);
  bool reduces = isGiven(flags.reduce);
  if (reduces && flags.ifelse)
    fail("give --reduce or --ifelse, not both");
  if (isGiven(flags.entry) && (reduces || flags.ifelse))
    fail("--entry needs a program, and --{} runs none",
         reduces ? "reduce" : "ifelse");
  if (reduces)
    return requestReduction(operands, flags);

  for (const auto &[name, flag] : cl::getRegisteredOptions())
    if (isGiven(*flag) && isIn(*flag, flags.reducer))
      fail("--{} needs --reduce", name.str());
  return flags.ifelse ? requestIfElse(operands, flags)
                      : requestProgram(operands, flags);
}

} // namespace

Request tool::parseCommandLine(int argc, char **argv) {
  // LLVM's registry points at the flags for as long as the process lives.
  static Flags flags;
  dropLLVMOptions(flags);
  cl::ParseCommandLineOptions(argc, argv, kOverview);

  Request request = requestWork(flags);
  request.device = parseTarget(flags.target);
  request.context = parseContext(flags);
  request.outputs = flags.outputs;
  if (llvm::is_contained(request.outputs, ""))
    fail("-o takes a path, not ''");
  request.time = flags.time;
  if (isGiven(flags.emit)) {
    request.emit = parseEmit(flags.emit);
    if (request.time || !request.outputs.empty())
      fail("--emit prints to stdout and runs nothing, so it takes no {}",
           request.time ? "--time" : "-o");
  }
  return request;
}
