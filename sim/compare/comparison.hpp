#pragma once

#include "sim/compare/run_figures.hpp"

namespace linkcast::compare {

// What the times that are compared are the times of.
enum class Per : std::uint8_t { step, run, sample };
std::string_view to_string(Per per);

// Whether the difference between two runs is more than their noise.
enum class Trend : std::uint8_t { same, faster, slower };
std::string_view to_string(Trend trend);

enum class Gate : std::uint8_t {
  passed,
  failed,   // slower by more than the limit, and by more than the noise
  unclear,  // passed, but the noise, or time that was left out, could hide a slowdown beyond the limit
};
std::string_view to_string(Gate gate);

// One cause, range, kernel, class of copies or GPU in both runs.
struct Difference {
  std::string name;
  Amount before;
  Amount after;
  // Of a cause on the critical path: it is GPU work whose own time explains little of the change. The path only runs
  // through more or less of it.
  bool is_same_work = false;

  Duration change() const { return after.time - before.time; }
};

// A later run against the first. Amounts are for one Comparison::per.
struct Change {
  Per per = Per::step;
  bool without_profiler = false;  // the profilers differ, so `before` and `after` are simulated without their costs
  Duration before{};
  Duration after{};
  Slowdown slowdown;
  bool has_noise = false;  // whether the runs repeat anything often enough to show their noise
  Trend trend = Trend::same;
  bool shown_by_gpu = false;  // the slowdown is within the noise, but most of it is GPU work that clearly grew
  std::optional<Gate> gate;   // if there is a limit
  Duration lost_elsewhere{};  // how much more time than the first run's the mean of the steps leaves out
  Difference gpu_busy;        // the measured time in which a kernel or a copy runs

  // All measured, and the largest change first.
  std::vector<Difference> causes;
  std::vector<Difference> ranges;
  std::vector<Difference> kernels;
  std::vector<Difference> copies;
  std::vector<Difference> gpus;
};

struct CompareSettings {
  std::optional<Per> per;              // by default a step, where both runs have steps that hold the same work
  std::optional<double> max_slowdown;  // as a share
};

struct Comparison {
  std::vector<RunFigures> runs;
  std::vector<Change> changes;        // one for each run after the first
  std::vector<std::string> what_ifs;  // each in a few words
  std::optional<double> max_slowdown;
  std::vector<std::string> notes;  // sentences on what makes the runs hard to compare

  bool passed() const;
};

// There must be two runs or more. Throws UnanswerableError if the settings ask for steps that a run lacks.
Comparison compare_figures(std::vector<RunFigures> runs, const CompareSettings& settings);

}  // namespace linkcast::compare
