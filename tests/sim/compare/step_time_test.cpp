#include "sim/compare/step_time.hpp"

#include <doctest/doctest.h>

#include <random>

namespace linkcast::compare {
namespace {

std::vector<Nanoseconds> steps_in_ms(std::initializer_list<int> times) {
  std::vector<Nanoseconds> steps;
  for (const int time : times) steps.emplace_back(std::chrono::milliseconds(time));
  return steps;
}

TEST_CASE("the interval of a slowdown is Student's, worked by hand") {
  // Both means have a standard error of 1/sqrt(3) ms in 10 ms. Together that is 0.08165, with 4 degrees of freedom,
  // for which t is 2.776: a factor of exp(0.2267) = 1.2545 either way.
  const Estimate step = estimate_step(steps_in_ms({9, 10, 11})).mean;
  CHECK(step.time == std::chrono::milliseconds(10));
  const Slowdown slowdown = slowdown_of(step, step);
  CHECK(slowdown.value == 0);
  CHECK(slowdown.high == doctest::Approx(0.2545).epsilon(0.001));
  CHECK(slowdown.low == doctest::Approx(1 / 1.2545 - 1).epsilon(0.001));
}

TEST_CASE("a stall that repeats counts in the mean, wherever the run ends, and is no noise") {
  const StepTime step = estimate_step(steps_in_ms({10, 10, 50, 10, 10, 10, 50, 10, 10, 10, 50}));
  CHECK(step.period == 4);
  CHECK(step.mean.time == std::chrono::milliseconds(20));
  CHECK(step.mean.deviation == 0);
  CHECK(step.one_offs.empty());
}

TEST_CASE("one hiccup and a short last step are left out, and three stalls are not") {
  const StepTime once = estimate_step(steps_in_ms({10, 10, 90, 10, 10, 10, 10, 10, 2}));
  CHECK(once.one_offs == std::vector<std::size_t>{2, 8});
  CHECK(once.mean.time == std::chrono::milliseconds(10));

  const StepTime thrice = estimate_step(steps_in_ms({40, 40, 10, 10, 10, 10, 10, 10, 10, 40}));
  CHECK(thrice.one_offs.empty());
  CHECK(thrice.mean.time.count() == doctest::Approx(19e6));
}

TEST_CASE("the interval holds the true slowdown about 19 times in 20, for any numbers of steps") {
  std::mt19937 dice(7);  // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp)
  const auto noisy_run = [&](double mean, std::size_t count) {
    std::vector<Nanoseconds> steps(count);
    for (Nanoseconds& step : steps) step = Nanoseconds(std::llround(std::normal_distribution(mean, mean / 10)(dice)));
    return estimate_step(steps).mean;
  };
  for (const std::size_t count : {3, 8, 40}) {
    int held = 0;
    for (int trial = 0; trial < 400; ++trial) {
      const Estimate first = noisy_run(1e7, count);
      const Slowdown slowdown = slowdown_of(first, noisy_run(1.1e7, 2 * count));
      held += slowdown.low <= 0.1 && slowdown.high >= 0.1 ? 1 : 0;
    }
    CAPTURE(count);
    CHECK(held >= 368);
    CHECK(held < 400);
  }
}

}  // namespace
}  // namespace linkcast::compare
