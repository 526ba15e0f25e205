// Runs a program, or a reducer of the library, on .npy files and literals. It
// uses reduc as any other client would, through the public API alone.

#include "CommandLine.h"
#include "Fail.h"
#include "Inputs.h"
#include "Outputs.h"
#include "Print.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <cstdlib>

using namespace reduc;
using namespace reduc::tool;

namespace {

/// A request with its program and inputs loaded.
class Job {
public:
  explicit Job(const Request &request) : request(request) {
    if (!request.reduction)
      program = loadProgram(request.programPath, request.entry);
    for (const std::string &operand : request.inputs)
      inputs.push_back(loadArray(operand));
  }

  size_t numResults() const { return program ? program->numResults() : 1; }

  int64_t inputBytes() const {
    int64_t bytes = 0;
    for (const Array &input : inputs)
      bytes += input.size() * sizeOf(input.dtype());
    return bytes;
  }

  std::vector<Array> run() const try {
    if (program)
      return program->run(inputs, request.context);
    Options options = request.options;
    options.context = &request.context;
    if (hasArrayInit())
      options.init = inputs[1];
    return {(*request.reduction)(inputs[0], options)};
  } catch (const Error &error) {
    failNamingInputs(error);
  }

  std::string emit(Program::Text text) const try {
    return (program ? *program : traceReduction())
        .emit(text, inputs, request.context);
  } catch (const Error &error) {
    failNamingInputs(error);
  }

private:
  bool hasArrayInit() const { return inputs.size() == 2; }

  Program traceReduction() const {
    Options options = request.options;
    if (hasArrayInit())
      options.init = Expr::argument(1);
    Function function({(*request.reduction)(Expr::argument(0), options)},
                      inputs.size());
    return function.program(std::vector<Expr>(inputs.begin(), inputs.end()));
  }

  /// The library knows arguments by position, and the user by their files.
  [[noreturn]] void failNamingInputs(const Error &error) const {
    std::string message = error.what();
    if (error.kind() == Error::Kind::Type || error.kind() == Error::Kind::Shape)
      for (auto [operand, input] : llvm::zip_equal(request.inputs, inputs))
        if (!isLiteral(operand))
          message += fmt::format("; {} is {}", operand, formatType(input));
    fail("{}", message);
  }

  const Request &request;
  std::optional<Program> program;
  std::vector<Array> inputs;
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

  size_t numOutputs = request.outputs.size();
  if (numOutputs != 0 && numOutputs != job.numResults())
    fail("expected one -o for each result, which makes {}, but got {}",
         job.numResults(), numOutputs);
  Outputs outputs(request.outputs);

  std::vector<Array> results = job.run();
  if (request.time)
    reportTime(job);

  if (numOutputs != 0)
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
