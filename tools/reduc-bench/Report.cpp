#include "Report.h"

#include <fmt/format.h>

#include <cmath>

namespace reduc::bench {
namespace {

using Row = std::vector<std::string>;

/// Pads the cells, so that the table also reads well as plain text.
void printTable(const std::vector<Row> &rows) {
  std::vector<int> widths(rows.front().size());
  for (const Row &row : rows)
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max<int>(widths[i], row[i].size());

  auto printRow = [&](const Row &row) {
    fmt::print("| {:<{}} |", row[0], widths[0]);
    for (size_t i = 1; i < row.size(); ++i)
      fmt::print(" {:>{}} |", row[i], widths[i]);
    fmt::print("\n");
  };
  Row rule{std::string(widths[0], '-')};
  for (size_t i = 1; i < widths.size(); ++i)
    rule.push_back(std::string(widths[i] - 1, '-') + ':');

  fmt::print("\n");
  printRow(rows.front());
  printRow(rule);
  std::for_each(rows.begin() + 1, rows.end(), printRow);
  fmt::print("\n");
}

/// At least three significant digits, and never an exponent.
std::string number(double value) {
  int magnitude = value > 0 ? std::floor(std::log10(value)) : 0;
  return fmt::format("{:.{}f}", value, std::max(0, 2 - magnitude));
}

std::string milliseconds(double seconds) { return number(seconds * 1e3); }
std::string percent(double ratio) { return number(ratio * 100) + '%'; }
std::string factor(double ratio) { return number(ratio) + 'x'; }

std::string timeCell(const Measurement &m, std::string_view contender) {
  auto found = m.timings.find(contender);
  if (found == m.timings.end())
    return "";
  auto [seconds, accurate] = found->second;
  return milliseconds(seconds) + (accurate ? "" : " (!)");
}

/// The speed of reduc over that of the fastest of `rivals`, if any ran.
std::optional<double> speedUp(const Measurement &m,
                              std::initializer_list<std::string_view> rivals) {
  std::optional<double> least;
  for (std::string_view rival : rivals)
    if (m.timings.contains(rival)) {
      double ratio = m.timings.at(rival).seconds / m.timings.at(kReduc).seconds;
      least = std::min(ratio, least.value_or(ratio));
    }
  return least;
}

/// A column of the table whose values are also summed up below it.
class Column {
public:
  explicit Column(std::string (*format)(double)) : format(format) {}

  std::string cell(std::optional<double> value) {
    if (!value)
      return "";
    sorted.insert(std::ranges::upper_bound(sorted, *value), *value);
    return format(*value);
  }

  void printMeanAndLeast(std::string_view title) const {
    if (sorted.empty())
      return;
    double logSum = 0;
    for (double value : sorted)
      logSum += std::log(value);
    fmt::print("- {}: geometric mean {}, worst {} (n = {})\n", title,
               format(std::exp(logSum / sorted.size())), format(sorted.front()),
               sorted.size());
  }

  void printMedianAndGreatest(std::string_view title) const {
    if (sorted.empty())
      return;
    size_t count = sorted.size();
    double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    fmt::print("- {}: median {}, worst {} (n = {})\n", title, format(median),
               format(sorted.back()), count);
  }

private:
  std::string (*format)(double);
  std::vector<double> sorted;
};

void printPeers(std::span<const Measurement> measurements) {
  Column ofFloor(percent), overPeer(factor), compile(milliseconds);
  std::vector<Row> rows{{"Case", "reduc ms", "Floor ms", "Of floor", "Eigen ms",
                         "Loop ms", "Speed-up", "Compile ms"}};
  bool anyInaccurate = false;
  for (const Measurement &m : measurements) {
    rows.push_back({fmt::format("`{}`", m.caseName), timeCell(m, kReduc),
                    timeCell(m, kFloor), ofFloor.cell(speedUp(m, {kFloor})),
                    timeCell(m, kEigen), timeCell(m, kLoop),
                    overPeer.cell(speedUp(m, {kEigen, kLoop})),
                    compile.cell(m.compileSeconds)});
    for (const auto &[contender, timing] : m.timings)
      anyInaccurate |= !timing.accurate;
  }

  printTable(rows);
  compile.printMedianAndGreatest("Compile time in ms");
  ofFloor.printMeanAndLeast("Of the floor's speed");
  overPeer.printMeanAndLeast("Speed-up over the faster peer");
  if (anyInaccurate)
    fmt::print(
        "- (!) marks a result outside the bounds that reduc must meet\n");
}

void printPasses(std::span<const Measurement> measurements) {
  std::vector<Row> rows{{"Case"}};
  for (const PassSet &set : kPassSets)
    rows.front().emplace_back(set.name);
  for (const Measurement &m : measurements) {
    double withAll = m.timings.at(kPassSets.front().name).seconds;
    Row &row = rows.emplace_back(Row{fmt::format("`{}`", m.caseName)});
    row.push_back(milliseconds(withAll));
    for (const PassSet &set : std::span(kPassSets).subspan(1)) {
      double seconds = m.timings.at(set.name).seconds;
      row.push_back(fmt::format("{} ({})", milliseconds(seconds),
                                factor(seconds / withAll)));
    }
  }
  printTable(rows);
  fmt::print("- Times in ms, and as multiples of the time with all passes\n");
}

} // namespace

void printSummary(std::span<const Measurement> measurements, Mode mode) {
  if (mode == Mode::Passes)
    printPasses(measurements);
  else
    printPeers(measurements);
  fmt::print("- Threads: {}\n", numThreads());
}

} // namespace reduc::bench
