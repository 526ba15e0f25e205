// Checks reduc's reductions over dims, and times them against the memory floor,
// Eigen and a plain loop.

#include "Report.h"
#include "Suites.h"

#include <fmt/core.h>

using namespace reduc::bench;

namespace {

constexpr int kCaseFailed = 1, kBadUsage = 2;

constexpr std::string_view kHelp = R"(usage: reduc-bench [options]

  --case=NAME    Run this case instead of the suite. May be repeated. A name is
                 a reducer, a type, a shape and the dims, as in
                   'sum f32 1000x3 all'
                   'nanvar f64 1000000x7.T dim 0'
                   'max u8 64x64x64[::2,::1,::2] dim (0, 2)'
  --peers=false  Leave out Eigen and the loop.
  --passes       Time reduc with each of its passes switched off instead.

REDUC_NUM_THREADS sets the threads of reduc, Eigen and the floor alike. The exit
status is 1 if reduc fails a case. Google Benchmark's options also apply:

)";

void printHelp() {
  fmt::print("{}", kHelp);
  benchmark::PrintDefaultHelp();
}

struct Arguments {
  Mode mode = Mode::Peers;
  std::vector<Case> cases;
};

/// Reports a bad argument, and then gives nothing.
std::optional<Arguments> parseArguments(std::span<char *const> words) {
  constexpr std::string_view kCaseFlag = "--case=";
  Arguments arguments;
  bool peers = true, passes = false;
  for (std::string_view word : words) {
    try {
      if (word.starts_with(kCaseFlag))
        arguments.cases.emplace_back(
            std::string(word.substr(kCaseFlag.size())));
      else if (word == "--peers=true" || word == "--peers=false")
        peers = word.ends_with("true");
      else if (word == "--passes")
        passes = true;
      else
        throw std::invalid_argument("unknown option; see --help");
    } catch (const std::exception &error) {
      fmt::print(stderr, "error: {}: {}\n", word, error.what());
      return std::nullopt;
    }
  }

  arguments.mode = passes  ? Mode::Passes
                   : peers ? Mode::Peers
                           : Mode::FloorOnly;
  if (arguments.cases.empty()) {
    using Suite = std::span<const char *const>;
    for (const char *name : passes ? Suite(kPassSuite) : Suite(kPeerSuite))
      arguments.cases.emplace_back(name);
  }
  return arguments;
}

} // namespace

int main(int argc, char **argv) {
  // A kernel from the disk would have no compile time.
  setenv("REDUC_CACHE_DIR", "", /*overwrite=*/1);
  benchmark::Initialize(&argc, argv, printHelp);
  std::optional<Arguments> arguments = parseArguments({argv + 1, argv + argc});
  if (!arguments)
    return kBadUsage;
  const auto &[mode, cases] = *arguments;

  std::vector<Measurement> measurements(cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    measurements[i].caseName = cases[i].name;
    registerCase(cases[i], mode, measurements[i]);
  }
  size_t numMatched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();

  std::vector<Measurement> timed;
  std::string failures;
  for (const Measurement &m : measurements) {
    if (m.failure)
      failures += fmt::format("error: {}: {}\n", m.caseName, *m.failure);
    else if (!m.timings.empty())
      timed.push_back(m);
  }
  if (!timed.empty())
    printSummary(timed, mode);
  std::fflush(stdout);
  fmt::print(stderr, "{}", failures);
  return numMatched == 0 ? kBadUsage : failures.empty() ? 0 : kCaseFailed;
}
