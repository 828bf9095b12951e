#include "sim/compare/notes.hpp"

#include <fmt/format.h>

#include "models/base/units.hpp"
#include "sim/predict/noise.hpp"

namespace linkcast::compare {
namespace {

std::string describe_gpus(const RunFigures& run) {
  const std::string name = run.recording.gpu_name.empty() ? "unnamed GPU" : run.recording.gpu_name;
  return run.gpus > 1 ? fmt::format("{} x {}", run.gpus, name) : name;
}

void note_unit(const RunFigures& first, const RunFigures& later, const Change& change, const CompareSettings& settings,
               std::vector<std::string>& notes) {
  if (change.per == Per::run) {
    if (settings.per || (!first.steps && !later.steps)) return;
    notes.push_back(first.steps && later.steps
                        ? fmt::format("{} cuts the same work into {} steps, and {} into {}, so the whole runs are "
                                      "compared. To compare steps, add --per step.",
                                      first.name, first.steps->times.size(), later.name, later.steps->times.size())
                        : fmt::format("No steps were found in {}, so the whole runs are compared.",
                                      (first.steps ? later : first).name));
    return;
  }
  if (first.steps->name != later.steps->name) {
    notes.push_back(fmt::format("The steps are \"{}\" in {} and \"{}\" in {}; check that they hold the same work.",
                                first.steps->name, first.name, later.steps->name, later.name));
  }
  const Duration before = time_outside_steps(first);
  const Duration after = time_outside_steps(later);
  if (after - before > predict::widest_run_to_run_spread * first.whole.measured.time) {
    notes.push_back(
        fmt::format("{} spends {} on warm-up and outside its steps, against {} in {}. To count that, add --per run.",
                    later.name, format_duration(after), format_duration(before), first.name));
  }
}

}  // namespace

std::vector<std::string> notes_on(const Comparison& comparison, const CompareSettings& settings) {
  std::vector<std::string> notes;
  const RunFigures& first = comparison.runs.front();
  std::vector<bool> uses_steps(comparison.runs.size());
  for (std::size_t index = 1; index < comparison.runs.size(); ++index) {
    const RunFigures& later = comparison.runs[index];
    const Change& change = comparison.changes[index - 1];
    if (change.per != Per::run) uses_steps.front() = uses_steps[index] = true;
    const bool are_named = !first.recording.gpu_name.empty() && !later.recording.gpu_name.empty();
    if (first.gpus != later.gpus || (are_named && first.recording.gpu_name != later.recording.gpu_name)) {
      notes.push_back(fmt::format("{} ran on {}, and {} on {}. The change includes that difference.", first.name,
                                  describe_gpus(first), later.name, describe_gpus(later)));
    }
    if (change.without_profiler) {
      notes.push_back(fmt::format(
          "{} was recorded by {}, and {} by {}. The verdict and the change are simulated without their costs; the "
          "tables' times include them.",
          first.name, first.profiler, later.name, later.profiler));
    }
    note_unit(first, later, change, settings, notes);
  }
  for (std::size_t index = 0; index < comparison.runs.size(); ++index) {
    const RunFigures& run = comparison.runs[index];
    if (!uses_steps[index]) continue;
    for (const RunSteps::OneOff& step : run.steps->one_offs) {
      notes.push_back(fmt::format(
          "Step {} of {} took {}, and the others {} each. The change leaves it out as a one-off.", step.number,
          run.name, format_duration(step.time), format_duration(run.steps->each.measured.time)));
    }
  }
  std::vector<std::string> once;
  for (std::string& note : notes) {
    if (std::ranges::find(once, note) == once.end()) once.push_back(std::move(note));
  }
  return once;
}

}  // namespace linkcast::compare
