#include "sim/compare/comparison.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/math/statistics/bivariate_statistics.hpp>
#include <cmath>
#include <numbers>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "sim/compare/notes.hpp"
#include "traces/counters.hpp"

namespace linkcast::compare {
namespace {

// Two runs of one job upload and launch the same, but for padding and a last, partial batch.
constexpr double same_work_tolerance = 0.02;

// How far apart two amounts are, whichever is the larger.
double log_distance(double first, double second) {
  return std::abs(std::log(std::max(first, 1.0) / std::max(second, 1.0)));
}

// Whether both runs do the same work in all, and cut it into steps of different sizes, as with another chunk size.
bool cuts_work_differently(const RunFigures& first, const RunFigures& later) {
  const Unit& first_step = first.steps->each;
  const Unit& later_step = later.steps->each;
  if (first.steps->times.size() == later.steps->times.size()) return false;
  const auto only_in_all = [&](double Unit::*amount) {
    return log_distance(first.whole.*amount, later.whole.*amount) <= same_work_tolerance &&
           log_distance(first_step.*amount, later_step.*amount) > same_work_tolerance;
  };
  // Steps that upload twice as much, and compute as much as before, have become slower.
  const bool kernels_follow = log_distance(first.whole.kernel_time.count(), later.whole.kernel_time.count()) <
                              log_distance(first_step.kernel_time.count(), later_step.kernel_time.count());
  return (only_in_all(&Unit::h2d_bytes) || only_in_all(&Unit::launches)) && kernels_follow;
}

Per choose_unit(const RunFigures& first, const RunFigures& later, std::optional<Per> asked) {
  if (asked == Per::run) return Per::run;
  const bool in_samples = first.batch_size != later.batch_size;
  for (const RunFigures* run : {&first, &later}) {
    if (run->steps) continue;
    if (!asked && !in_samples) return Per::run;
    throw UnanswerableError(
        fmt::format("{}: no steps were found in it; mark each with a range named step, or compare "
                    "whole runs with --per run",
                    run->name));
  }
  if (in_samples) return Per::sample;
  return !asked && cuts_work_differently(first, later) ? Per::run : Per::step;
}

// One side of a change.
struct Side {
  const Unit& unit;
  double scale = 1;

  Side(const RunFigures& run, Per per)
      : unit(per == Per::run ? run.whole : run.steps->each), scale(per == Per::sample ? 1 / *run.batch_size : 1) {}

  Estimate operator()(Estimate Unit::*field) const {
    Estimate estimate = unit.*field;
    estimate.time *= scale;
    return estimate;
  }
  Amount operator()(const Amount& amount) const {
    return {amount.count * scale, amount.bytes * scale, amount.time * scale};
  }
};

std::string name_of(const std::string& name, const Difference& /*both*/) { return name; }

std::string name_of(const CopyKey& key, const Difference& both) {
  if (key.up_to_bytes == 0) return key.kind + ", size unknown";
  const double mean = (both.before.bytes + both.after.bytes) / (both.before.count + both.after.count);
  return fmt::format("{}, {}", key.kind, format_bytes(traces::whole_count(mean + 0.5)));
}

template <class Key>
std::vector<Difference> differences(const Side& first, const Side& later, std::map<Key, Amount> Unit::*field) {
  std::map<Key, Difference> both;
  for (const auto& [key, amount] : first.unit.*field) both[key].before = first(amount);
  for (const auto& [key, amount] : later.unit.*field) both[key].after = later(amount);
  std::vector<Difference> list;
  for (auto& [key, difference] : both) {
    difference.name = name_of(key, difference);
    list.push_back(std::move(difference));
  }
  std::ranges::stable_sort(list, std::greater(), [](const Difference& one) { return abs(one.change()); });
  return list;
}

// A noisy host can hide a slowdown that the GPU's own work, which is far steadier, shows clearly.
bool gpu_work_explains(const Side& first, const Side& later, const Change& change) {
  const Estimate before = first(&Unit::gpu_busy);
  const Slowdown of_gpu = slowdown_of(before, later(&Unit::gpu_busy));
  return change.after > change.before && 2 * of_gpu.low * before.time > change.after - change.before;
}

// When the host's timing shifts, the critical path runs through more or less of the same kernels and copies.
void mark_same_work(Change& change) {
  const auto grown = [](const std::vector<Difference>& list, std::string_view prefix) {
    Duration sum{};
    for (const Difference& one : list) sum += one.name.starts_with(prefix) ? one.change() : Duration(0);
    return sum;
  };
  for (Difference& cause : change.causes) {
    const auto is = [&](analysis::PathCause kind) { return cause.name == analysis::info_of(kind).label; };
    Duration own{};
    if (is(analysis::PathCause::compute)) {
      own = grown(change.kernels, "") + grown(change.copies, "Memsets") + grown(change.copies, "Copies within");
    } else if (is(analysis::PathCause::upload) || is(analysis::PathCause::download)) {
      // The path counts pageable copies as staging.
      own = grown(change.copies, cause.name) - grown(change.copies, cause.name + ", pageable");
    } else {
      continue;
    }
    // With several GPUs these are means, and the path may follow the one that is late.
    const double gpus = static_cast<double>(std::max<std::size_t>(change.gpus.size(), 1));
    // The work counts as the same if its own change explains less of the path's than it leaves unexplained.
    cause.is_same_work = abs(own) * gpus < abs(cause.change()) / 2;
  }
}

// Steps that differ alike in both runs, as with batches of many sizes or a growing context, are no noise. The noise is
// then that of the ratios of the steps, taken in pairs.
void pair_steps(const RunSteps& first, const RunSteps& later, Estimate& before, Estimate& after) {
  constexpr std::size_t fewest_pairs = 5;     // fewer would often agree by chance
  constexpr double least_correlation = 0.75;  // at which pairing halves the noise of two like runs
  const std::size_t skipped = std::max(first.skipped, later.skipped);
  if (first.times.size() != later.times.size() || first.times.size() < skipped + fewest_pairs) return;
  std::vector<double> of_first;
  std::vector<double> of_later;
  std::vector<Nanoseconds> levelled;
  for (std::size_t step = skipped; step < first.times.size(); ++step) {
    of_first.push_back(std::max(1.0, Duration(first.times[step]).count()));
    of_later.push_back(Duration(later.times[step]).count());
    levelled.push_back(rounded(before.time * of_later.back() / of_first.back()));
  }
  const StepTime paired = estimate_step(levelled);
  const Estimate& ratios = paired.mean;
  const bool vary_alike = boost::math::statistics::correlation_coefficient(of_first, of_later) >= least_correlation;
  if (!vary_alike || ratios.deviation >= std::hypot(before.deviation, after.deviation)) return;
  const double scatter_of_each = paired.scatter / std::numbers::sqrt2;
  before = {before.time, 0, 0, std::min(before.between_runs, scatter_of_each)};
  after = {after.time, ratios.deviation, ratios.freedom, std::min(after.between_runs, scatter_of_each)};
}

// A few long stalls scatter the steps so widely that the range reaches below zero. Yet two or more are no hiccup, if
// the first run has nothing like them.
bool has_new_stalls(const RunSteps& first, const RunSteps& later) {
  const Duration stall = stall_factor * std::ranges::max(std::span(first.times).subspan(first.skipped));
  return std::ranges::count_if(std::span(later.times).subspan(later.skipped),
                               [&](Nanoseconds step) { return step > stall; }) > 1;
}

// All the time that the mean of the steps leaves out.
Duration time_left_out(const RunFigures& run) {
  Duration time = time_outside_steps(run);
  for (const RunSteps::OneOff& step : run.steps->one_offs) time += step.time - run.steps->each.measured.time;
  return time;
}

Gate gate_of(const RunFigures& first, const RunFigures& later, const Change& change, double limit) {
  // In nanoseconds, so that a run that is slower by exactly the limit passes.
  const auto exceeds = [&](double share) { return (share - limit) * change.before >= Duration(0.5); };
  if (change.trend == Trend::slower && exceeds(change.slowdown.value)) return Gate::failed;
  const bool is_cut_short = later.warnings.contains(traces::warning::cut_short);
  if (is_cut_short && change.per == Per::run) {
    throw UnanswerableError(later.name + ": the trace is cut short, so its time cannot pass a limit; record it again");
  }
  if (exceeds(change.slowdown.high)) return Gate::unclear;
  const bool hides_time = change.lost_elsewhere > limit * first.whole.measured.time + Duration(1);
  return is_cut_short || hides_time ? Gate::unclear : Gate::passed;
}

Change change_between(const RunFigures& first_run, const RunFigures& later_run, const CompareSettings& settings) {
  Change change{.per = choose_unit(first_run, later_run, settings.per),
                .without_profiler = first_run.profiler != later_run.profiler};
  const Side first(first_run, change.per);
  const Side later(later_run, change.per);
  Estimate Unit::*const time = change.without_profiler ? &Unit::unprofiled : &Unit::measured;
  Estimate before = first(time);
  Estimate after = later(time);
  if (change.per != Per::run && !change.without_profiler) pair_steps(*first_run.steps, *later_run.steps, before, after);
  change.before = before.time;
  change.after = after.time;
  const Slowdown slowdown = change.slowdown = slowdown_of(before, after);
  change.has_noise = before.freedom + after.freedom + before.deviation + after.deviation > 0;
  if (rounded(before.time) != rounded(after.time)) {
    if (slowdown.high < 0) change.trend = Trend::faster;
    change.shown_by_gpu = slowdown.low <= 0 && gpu_work_explains(first, later, change);
    const bool stalls =
        change.per == Per::step && slowdown.value > 0 && has_new_stalls(*first_run.steps, *later_run.steps);
    if (slowdown.low > 0 || change.shown_by_gpu || stalls) change.trend = Trend::slower;
  }
  if (change.per != Per::run) change.lost_elsewhere = time_left_out(later_run) - time_left_out(first_run);
  if (settings.max_slowdown) change.gate = gate_of(first_run, later_run, change, *settings.max_slowdown);
  change.causes = differences(first, later, &Unit::causes);
  change.ranges = differences(first, later, &Unit::ranges);
  change.kernels = differences(first, later, &Unit::kernels);
  change.copies = differences(first, later, &Unit::copies);
  if (first_run.gpus == later_run.gpus) change.gpus = differences(first, later, &Unit::gpus);
  change.gpu_busy = {.before = {.time = first(&Unit::gpu_busy).time}, .after = {.time = later(&Unit::gpu_busy).time}};
  mark_same_work(change);
  return change;
}

}  // namespace

std::string_view to_string(Per per) {
  constexpr std::array<std::string_view, 3> names{"step", "run", "sample"};
  return names[static_cast<std::size_t>(per)];
}

std::string_view to_string(Trend trend) {
  constexpr std::array<std::string_view, 3> names{"same", "faster", "slower"};
  return names[static_cast<std::size_t>(trend)];
}

std::string_view to_string(Gate gate) {
  constexpr std::array<std::string_view, 3> names{"passed", "failed", "unclear"};
  return names[static_cast<std::size_t>(gate)];
}

bool Comparison::passed() const {
  return std::ranges::none_of(changes, [](const Change& change) { return change.gate == Gate::failed; });
}

Comparison compare_figures(std::vector<RunFigures> runs, const CompareSettings& settings) {
  Comparison comparison{.runs = std::move(runs), .max_slowdown = settings.max_slowdown};
  for (const RunFigures& later : std::span(comparison.runs).subspan(1))
    comparison.changes.push_back(change_between(comparison.runs.front(), later, settings));
  comparison.notes = notes_on(comparison, settings);
  return comparison;
}

}  // namespace linkcast::compare
