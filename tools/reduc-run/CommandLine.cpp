#include "CommandLine.h"

#include "Fail.h"
#include "Inputs.h"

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
)";

/// Values are taken as text and converted below, where an error can say what
/// was expected.
using TextFlag = cl::opt<std::string>;

struct Flags {
  cl::OptionCategory general{"General options"};
  cl::OptionCategory reducer{"Options for --reduce"};

  cl::list<std::string> positional{cl::Positional, cl::cat(general),
                                   cl::desc("[program] inputs...")};
  /// Whatever starts with a dash and is no option: a negative literal, or a
  /// mistake.
  cl::list<std::string> dashed{cl::Sink, cl::cat(general)};

  cl::list<std::string> outputs{
      "o", cl::cat(general), cl::value_desc("file"),
      cl::desc("Write a result as .npy, not as text; one for each result")};
  TextFlag reduce{
      "reduce", cl::cat(general), cl::value_desc("name"),
      cl::desc("Apply a reducer, such as sum or nanmean, not a program")};
  TextFlag entry{"entry", cl::cat(general), cl::value_desc("name"),
                 cl::desc("The function to run, if the program has several")};
  TextFlag emit{"emit", cl::cat(general), cl::value_desc("form"),
                cl::desc("Print mlir, plan, llvm or asm, and run nothing")};
  TextFlag target{"target", cl::cat(general), cl::value_desc("device"),
                  cl::desc("Where to run; only cpu is available"),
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

/// The arguments that are not options, in the order they were written.
std::vector<std::string> collectOperands(const Flags &flags) {
  std::map<unsigned, std::string> byPosition;
  for (auto [i, text] : llvm::enumerate(flags.positional))
    byPosition[flags.positional.getPosition(i)] = text;
  for (auto [i, text] : llvm::enumerate(flags.dashed)) {
    if (!isLiteral(text))
      fail("unknown option '{}'; see --help", text);
    byPosition[flags.dashed.getPosition(i)] = text;
  }
  auto operands = llvm::make_second_range(byPosition);
  return {operands.begin(), operands.end()};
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
    fail("--emit=ptx needs a GPU back end, and reduc has none yet");
  failExpecting(flag, "mlir, plan, llvm or asm");
}

Context parseContext(const Flags &flags) {
  if (flags.target == "cuda")
    fail("--target=cuda needs a GPU back end, and reduc has none yet");
  if (flags.target != "cpu")
    failExpecting(flags.target, "cpu or cuda");

  Context context;
  if (isGiven(flags.threads) &&
      (!llvm::to_integer(flags.threads, context.threads, 10) ||
       context.threads < 1))
    failExpecting(flags.threads, "a positive integer");
  if (flags.reference)
    context.passes = Passes::none();
  return context;
}

Request requestReduction(const Flags &flags) {
  if (isGiven(flags.entry))
    fail("--entry needs a program, and --reduce runs none");

  Request request;
  request.reduction = &Reduction::named(flags.reduce);
  request.inputs = collectOperands(flags);
  if (request.inputs.size() != 1)
    fail("--reduce takes one input, not {}", request.inputs.size());

  Options &options = request.options;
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
  if (isGiven(flags.init)) {
    if (flags.init.empty())
      failExpecting(flags.init, "a number, a literal or a .npy file");
    if (std::optional<Number> number = parseNumber(flags.init))
      options.init = Expr(*number);
    else
      request.inputs.push_back(flags.init);
  }
  return request;
}

Request requestProgram(const Flags &flags) {
  std::vector<std::string> operands = collectOperands(flags);
  for (const auto &[name, flag] : cl::getRegisteredOptions())
    if (isGiven(*flag) && isIn(*flag, flags.reducer))
      fail("--{} needs --reduce", name.str());
  if (operands.empty())
    fail("nothing to run: name a program or use --reduce; see --help");

  Request request;
  request.programPath = operands.front();
  request.entry = flags.entry;
  request.inputs.assign(operands.begin() + 1, operands.end());
  return request;
}

} // namespace

Request tool::parseCommandLine(int argc, char **argv) {
  // LLVM's registry points at the flags for as long as the process lives.
  static Flags flags;
  dropLLVMOptions(flags);
  cl::ParseCommandLineOptions(argc, argv, kOverview);

  Request request =
      isGiven(flags.reduce) ? requestReduction(flags) : requestProgram(flags);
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
