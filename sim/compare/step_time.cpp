#include "sim/compare/step_time.hpp"

#include <algorithm>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "models/base/rounding.hpp"
#include "sim/predict/noise.hpp"

namespace linkcast::compare {
namespace {

// Of the interval, by convention. An unchanged program then looks slower in one comparison of forty.
constexpr double confidence = 0.95;

// A convention. A stall that comes twice is the program's own.
constexpr std::size_t fewest_steps_for_one_off = 5;

// The chance of seeing a pattern in steps that have none.
constexpr double false_pattern_chance = 0.01;
// It keeps the search linear in the steps.
constexpr std::size_t longest_period = 256;

struct NumberedTime {
  std::size_t step = 0;
  double nanoseconds = 0;
};

// Steps as a repeating pattern, and what is left over.
struct Pattern {
  std::vector<double> means;  // by place in the period
  double squares = 0;         // of the steps' distances from those
  double freedom = 0;

  double at(std::size_t step) const { return means[step % means.size()]; }
  double mean() const { return std::reduce(means.begin(), means.end()) / static_cast<double>(means.size()); }
};

Pattern fit_pattern(std::span<const NumberedTime> times, std::size_t period) {
  Pattern pattern{.means = std::vector<double>(period), .freedom = static_cast<double>(times.size() - period)};
  std::vector<double> counts(period);
  for (const auto& [step, time] : times) {
    double& mean = pattern.means[step % period];
    mean += (time - mean) / ++counts[step % period];
  }
  for (const auto& [step, time] : times) pattern.squares += std::pow(time - pattern.at(step), 2);
  return pattern;
}

// Each period is tried with the F test of a one-way analysis of variance, and the least likely to be chance wins. The
// pattern must come round twice, and explain at least half of the variance.
Pattern find_pattern(std::span<const NumberedTime> times) {
  const Pattern flat = fit_pattern(times, 1);
  const std::size_t longest = std::min(times.size() / 2, longest_period);
  Pattern best = flat;
  double least_chance = false_pattern_chance / static_cast<double>(std::max<std::size_t>(longest, 1));
  for (std::size_t period = 2; period <= longest && best.squares > 0; ++period) {
    Pattern pattern = fit_pattern(times, period);
    if (2 * pattern.squares / pattern.freedom > flat.squares / flat.freedom) continue;
    const double added = flat.freedom - pattern.freedom;
    const double ratio = ((flat.squares - pattern.squares) / added) / (pattern.squares / pattern.freedom);
    const double chance =
        std::isfinite(ratio) ? cdf(complement(boost::math::fisher_f(added, pattern.freedom), ratio)) : 0;
    if (chance >= least_chance) continue;
    least_chance = chance;
    best = std::move(pattern);
  }
  return best;
}

std::vector<std::size_t> find_one_offs(std::vector<NumberedTime> times) {
  std::vector<std::size_t> steps;
  if (times.size() < fewest_steps_for_one_off) return steps;
  const std::size_t last = times.back().step;
  std::ranges::stable_sort(times, std::greater(), &NumberedTime::nanoseconds);
  if (times[0].nanoseconds > stall_factor * times[1].nanoseconds) steps.push_back(times[0].step);
  // The last step is short if the profiler stopped in it, or if the data ran out.
  if (times.back().step == last && stall_factor * times.back().nanoseconds < times[times.size() - 2].nanoseconds)
    steps.push_back(last);
  std::ranges::sort(steps);
  return steps;
}

}  // namespace

StepTime estimate_step(std::span<const Nanoseconds> times) {
  std::vector<NumberedTime> kept;
  for (const Nanoseconds time : times) kept.push_back({kept.size(), Duration(time).count()});
  StepTime result;
  Pattern pattern = find_pattern(kept);
  if (pattern.means.size() == 1) result.one_offs = find_one_offs(kept);
  if (!result.one_offs.empty()) {
    std::erase_if(kept, [&](const NumberedTime& one) { return std::ranges::binary_search(result.one_offs, one.step); });
    pattern = find_pattern(kept);
  }
  result.period = pattern.means.size();
  // The pattern's own mean does not depend on where in it the run starts and ends.
  const double mean = pattern.mean();
  result.mean = {.time = Duration(mean)};
  if (pattern.freedom == 0 || mean <= 0) return result;

  std::vector<Nanoseconds> levelled;
  levelled.reserve(kept.size());
  for (const auto& [step, time] : kept)
    levelled.push_back(rounded(Duration(std::max(0.0, time - pattern.at(step) + mean))));
  result.scatter = std::sqrt(pattern.squares / pattern.freedom) / mean;
  result.mean.deviation =
      std::hypot(result.scatter / std::sqrt(static_cast<double>(kept.size())), predict::drift_of(levelled).value_or(0));
  result.mean.freedom = pattern.freedom;
  return result;
}

Slowdown slowdown_of(const Estimate& first, const Estimate& later) {
  const double ratio = std::max(later.time, Duration(1)) / std::max(first.time, Duration(1));
  const double deviation =
      std::hypot(first.deviation, later.deviation, std::hypot(first.between_runs, later.between_runs));
  // Welch and Satterthwaite's degrees of freedom. They are infinite if neither deviation comes from a sample.
  double weights = 0;
  for (const Estimate& run : {first, later}) weights += run.freedom > 0 ? std::pow(run.deviation, 4) / run.freedom : 0;
  const double freedom = weights > 0 ? std::pow(deviation, 4) / weights : std::numeric_limits<double>::infinity();
  const double margin = std::exp(deviation * quantile(boost::math::students_t(freedom), (1 + confidence) / 2));
  return {ratio - 1, ratio / margin - 1, ratio * margin - 1};
}

}  // namespace linkcast::compare
