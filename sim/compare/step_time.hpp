#pragma once

#include <span>
#include <vector>

#include "models/base/time.hpp"

// The time of a step and its noise, from the times of a run's steps.

namespace linkcast::compare {

// A convention: a step stalled if it took this many times as long as the ordinary ones.
inline constexpr double stall_factor = 1.5;

// A measured time, and how far it may be from the program's usual one.
struct Estimate {
  Duration time{};
  double deviation = 0;  // one standard deviation, as a share of `time`
  double freedom = 0;    // the degrees of freedom of `deviation`; 0 if it does not come from a sample of steps
  // As `deviation`, of what differs from one run to the next, which no number of steps averages out.
  double between_runs = 0;
};

struct StepTime {
  Estimate mean;
  double scatter = 0;                 // the standard deviation of one step around the pattern, as a share of the mean
  std::size_t period = 1;             // the times repeat every this many steps, as when a loader's workers take turns
  std::vector<std::size_t> one_offs;  // the steps that `mean` leaves out, in order
};

// `times` are in the order of the run, and not empty.
//
// A median would miss a stall that comes every few steps, and a plain mean would follow one hiccup of the machine. So
// this is the mean without one-off steps. A pattern that repeats is the program's own: it counts in the mean, and not
// in the noise. The variance of the mean is that of the steps around their pattern over their number, plus the drift
// between the run's quarters (predict::drift_of), which more steps do not average out.
StepTime estimate_step(std::span<const Nanoseconds> times);

// `later` over `first`, less one, with its 95% confidence interval (Welch's, on the logarithms).
struct Slowdown {
  double value = 0;
  double low = 0;
  double high = 0;
};
Slowdown slowdown_of(const Estimate& first, const Estimate& later);

}  // namespace linkcast::compare
