// Runs a program, reducers of the library or an ifelse on .npy files and
// literals. It uses reduc as any other client would, by the public API alone.

#include "CommandLine.h"
#include "Fail.h"
#include "Inputs.h"
#include "Outputs.h"
#include "Print.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <fmt/ranges.h>

#include <chrono>
#include <cstdlib>

using namespace reduc;
using namespace reduc::tool;

namespace {

int64_t bytesOf(const Array &array) {
  int64_t own = array.encoding() == Encoding::Packed
                    ? array.size() / 8
                    : array.size() * sizeOf(array.dtype());
  return own + (array.nulls() == Nulls::None ? 0 : bytesOf(array.flags()));
}

/// A program may return one of its arguments, which can lie in any layout.
Array asPlainResult(const Array &result) {
  Array rowMajor(result.rawData(), result.dtype(), result.shape());
  bool isPlain = result.encoding() == Encoding::Native &&
                 result.strides() == rowMajor.strides();
  return isPlain ? result : evaluate(result);
}

/// The same view, said to be on a device. It can be compiled for, but not read.
Array asIfOn(int device, const Array &array) {
  Array values = array.values().onDevice(device);
  if (array.nulls() == Nulls::None)
    return values;
  Array flags = array.flags().onDevice(device);
  return array.nulls() == Nulls::Mask ? values.withMask(flags)
                                      : values.withValidity(flags);
}

/// A request with its program and inputs loaded.
class Job {
public:
  explicit Job(const Request &request) : request(request) {
    if (request.results.empty())
      program = loadProgram(request.programPath, request.entry);
    else
      function.emplace(request.results, request.inputs.size());
    for (const Input &input : request.inputs)
      inputs.push_back(loadInput(input));
    if (request.device && request.emit != Program::Text::Ptx)
      moveInputsTo(*request.device);
    arguments.assign(inputs.begin(), inputs.end());
  }

  /// A .npy file has no mask, so a result that can be missing takes two.
  void requireOutputs(size_t given) const try {
    size_t needed =
        (program ? *program : function->program(arguments)).numResults();
    if (given == needed)
      return;
    if (program || needed == request.results.size())
      fail("expected one -o for each result, which makes {}, but got {}",
           needed, given);
    fail(
        "expected one -o for each of {}, but got {}; a result that can be "
        "missing needs a file for its mask, or --fill if it can only be vacant",
        fmt::join(outputNames(), ", "), given);
  } catch (const Error &error) {
    failNamingInputs(error);
  }

  int64_t inputBytes() const {
    int64_t bytes = 0;
    for (const Array &input : inputs)
      bytes += bytesOf(input);
    return bytes;
  }

  /// Waits for the results, and leaves them where they were computed.
  std::vector<Array> run() const try {
    std::vector<Array> results =
        program ? program->run(inputs, request.context)
                : function->run(arguments, request.context);
    if (request.device)
      synchronize(*request.device);
    return results;
  } catch (const Error &error) {
    failNamingInputs(error);
  }

  std::string emit(Program::Text text) const try {
    return program ? program->emit(text, inputs, request.context)
                   : function->emit(text, arguments, request.context);
  } catch (const Error &error) {
    failNamingInputs(error);
  }

private:
  /// Scalars stay behind, since a number of bins must. But a call runs where
  /// its arrays are, so they go if there is nothing else.
  void moveInputsTo(int device) {
    if (inputs.empty())
      fail("--target=cuda needs an input that is a file or a typed literal");
    auto isScalar = [](const Array &input) { return input.rank() == 0; };
    bool movesScalars = llvm::all_of(inputs, isScalar);
    for (Array &input : inputs)
      if (movesScalars || !isScalar(input))
        input =
            request.emit ? asIfOn(device, input) : copyToDevice(input, device);
  }

  std::vector<std::string> outputNames() const {
    std::vector<std::string> names;
    for (auto [result, name] :
         llvm::zip(request.results, request.resultNames)) {
      names.push_back(name);
      if (Function({result}, inputs.size()).program(arguments).numResults() > 1)
        names.push_back(name + "'s mask");
    }
    return names;
  }

  /// The library knows arguments by position, and the user by their files.
  [[noreturn]] void failNamingInputs(const Error &error) const {
    std::string message = error.what();
    if (error.kind() == Error::Kind::Type || error.kind() == Error::Kind::Shape)
      for (auto [input, array] : llvm::zip_equal(request.inputs, inputs))
        if (!isLiteral(input.operand))
          message +=
              fmt::format("; {} is {}", input.operand, formatType(array));
    fail("{}", message);
  }

  const Request &request;
  /// It has one of these two.
  std::optional<Program> program;
  std::optional<Function> function;
  std::vector<Array> inputs;
  std::vector<Expr> arguments;
};

/// Times a job that has run once already, and so is compiled and paged in.
void reportTime(const Job &job) {
  using Clock = std::chrono::steady_clock;
  using Milliseconds = std::chrono::duration<double, std::milli>;
  constexpr int kMaxRuns = 10;
  constexpr Milliseconds kBudget{1000};

  int runs = 0;
  Milliseconds best = Milliseconds::max();
  for (Milliseconds spent{0}; runs < kMaxRuns && spent < kBudget; ++runs) {
    Clock::time_point start = Clock::now();
    std::vector<Array> results = job.run();
    Milliseconds elapsed = Clock::now() - start;
    best = std::min(best, elapsed);
    spent += elapsed;
  }
  llvm::errs() << fmt::format(
      "compile {:.1f} ms, run {:.4f} ms (best of {}), {:.2f} GB/s\n",
      cacheInfo().compileSeconds * 1e3, best.count(), runs,
      static_cast<double>(job.inputBytes()) / best.count() / 1e6);
}

void print(std::string_view text) {
  llvm::raw_fd_ostream &out = llvm::outs();
  out << text << (text.ends_with('\n') ? "" : "\n");
  out.flush();
  if (std::error_code error = out.error()) {
    out.clear_error();
    fail("<stdout>: cannot write: {}", error.message());
  }
}

void execute(const Request &request) {
  Job job(request);
  if (request.emit)
    return print(job.emit(*request.emit));

  if (!request.outputs.empty())
    job.requireOutputs(request.outputs.size());
  Outputs outputs(request.outputs);

  std::vector<Array> results = job.run();
  if (request.time)
    reportTime(job);
  for (Array &result : results)
    result = asPlainResult(copyToHost(result));

  if (!request.outputs.empty())
    return outputs.write(results);
  for (const Array &result : results)
    print(formatType(result) + '\n' + formatElements(result));
}

/// Messages quote paths, literals and headers, which may hold any bytes.
std::string asOneLine(std::string message) {
  std::ranges::replace_if(
      message, [](unsigned char c) { return c < ' '; }, ' ');
  return message;
}

} // namespace

int main(int argc, char **argv) {
  try {
    execute(parseCommandLine(argc, argv));
    return EXIT_SUCCESS;
  } catch (const std::exception &error) {
    llvm::errs() << "reduc-run: error: " << asOneLine(error.what()) << '\n';
    return EXIT_FAILURE;
  }
}
