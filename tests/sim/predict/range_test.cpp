// How variations are screened and replayed, and how their effects combine.

#include <atomic>
#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "sim/predict/fingerprint.hpp"
#include "sim/predict/fitted_errors.hpp"
#include "sim/predict/predictor.hpp"
#include "tests/sim/support/script.hpp"

namespace linkcast::predict {
namespace {

Script upload_then_kernel() {
  Script script;
  script.upload(compute, 40ms);
  script.kernel(compute, 60ms);
  return script;
}

// 40 ms of upload and 60 ms of kernel, with only the given variations.
class GivenVariations {
 public:
  Prediction predict(const what_if::WhatIf& what_if, const Variations& variations) const {
    Prediction prediction = predictor_.without_range(what_if);
    finder_.find(predictor_.replayer(), std::array{RangeRequest{&prediction}},
                 {.list = [&](const replay::Replayer&, Prediction&) { return variations; }});
    return prediction;
  }

  // It counts its replays.
  Alternative copies_times(double factor) {
    return {.change_target = [this](models::System&) { ++replays; }, .perturbation = {{.copy_time = factor}}};
  }

  std::atomic<int> replays = 0;

 private:
  traces::Trace trace_ = upload_then_kernel().trace();
  Predictor predictor_{trace_, program::default_window(trace_), Script::system()};
  RangeFinder finder_;
};

Variation longer_by(double log_ratio, Spread spread) {
  const auto formula = [=](Nanoseconds time) { return scaled(time, std::exp(log_ratio)); };
  return {.spread = spread, .alternatives = {{.formula = formula}}};
}

TEST_CASE("limits add in quadrature, readings do so among themselves, and the two sums add up") {
  const Prediction prediction = GivenVariations().predict(
      {}, {longer_by(0.03, Spread::limits), longer_by(0.04, Spread::limits), longer_by(0.5, Spread::readings),
           longer_by(1.2, Spread::readings), longer_by(-0.2, Spread::limits)});
  CHECK(ms(prediction.high) == about(100 * std::exp(0.05 + 1.3)));
  CHECK(ms(prediction.low) == about(100 * std::exp(-0.2)));
  CHECK(ms(prediction.uncertainties.front().above) == about(100 * std::exp(1.2) - 100));
}

TEST_CASE("readings that each undo a change do not undo it twice in the speed-up") {
  // 80 ms against 100. Alone, each reading takes three quarters of the speed-up's logarithm; in quadrature, 106%.
  const double whole = std::log(100.0 / 80);
  const Variation undoing = longer_by(0.75 * whole, Spread::readings);
  const Prediction both = GivenVariations().predict(bandwidth(2), {undoing, undoing});
  CHECK(both.speedup_low == doctest::Approx(1).epsilon(1e-6));
  CHECK(ms(both.high) == about(80 * std::exp(std::sqrt(2) * 0.75 * whole)));

  // One that passes no change alone still does, and limits come on top.
  const Prediction beyond = GivenVariations().predict(
      bandwidth(2), {undoing, longer_by(whole + 0.1, Spread::readings), longer_by(0.2, Spread::limits)});
  CHECK(beyond.speedup_low == about(std::exp(-0.1 - 0.2)));

  // The same for a change that slows the run, from 100 ms to 140.
  const Variation sparing = longer_by(-0.75 * std::log(1.4), Spread::readings);
  CHECK(GivenVariations().predict(bandwidth(0.5), {sparing, sparing}).speedup_high == doctest::Approx(1).epsilon(1e-6));
}

TEST_CASE("a shared variation cancels from the speed-up as far as the baseline has it too") {
  GivenVariations run;
  Variation copies{.alternatives = {run.copies_times(1.5), run.copies_times(0.5)}};
  // On a link twice as fast the run takes 20 + 60 ms. Its upload varies from 10 to 30 ms, and the baseline's from 20
  // to 60.
  const Prediction own = run.predict(bandwidth(2), {copies});
  CHECK(own.speedup_low == about(100.0 / 90));
  CHECK(own.speedup_high == about(100.0 / 70));

  copies.is_shared = true;
  const Prediction shared = run.predict(bandwidth(2), {copies});
  CHECK(shared.speedup_low == about(80.0 / 70));
  CHECK(shared.speedup_high == about(120.0 / 90));
  CHECK(ms(shared.low) == about(70));
  CHECK(ms(shared.high) == about(90));
}

TEST_CASE("the baseline's replays serve every what-if") {
  GivenVariations run;
  const Variation copies{.is_shared = true, .alternatives = {run.copies_times(1.5), run.copies_times(0.5)}};
  run.predict(bandwidth(2), {copies});
  CHECK(run.replays == 2 + 2);
  run.predict(bandwidth(4), {copies});
  CHECK(run.replays == 4 + 2);
  CHECK(ms(run.predict({}, {copies}).high) == about(120));
  CHECK(run.replays == 6);
}

TEST_CASE("the faster limit is replayed only if the slower one could be noticed") {
  GivenVariations run;
  const auto with = [&](double share) {
    return run.predict(
        {}, {{.alternatives = {run.copies_times(1 + share), run.copies_times(1 - 2 * share)}, .opposite_ratio = 2}});
  };
  const Prediction slight = with(0.001);
  CHECK(run.replays == 1);
  CHECK(ms(slight.predicted - slight.low) == about(40 * 0.002));
  CHECK(ms(with(0.1).low) == about(100 - 40 * 0.2));
  CHECK(run.replays == 1 + 2);
}

TEST_CASE("a screen stands for its parts unless it is a real part of the range, or an assumption") {
  GivenVariations run;
  const Variation part{.name = "part", .alternatives = {run.copies_times(1.025)}};
  Variation screen{.name = "screen", .alternatives = {run.copies_times(1.05)}, .parts = {part, part}};

  // 2 ms is under a tenth of the 65 ms that the other variation adds.
  const Prediction minor = run.predict({}, {screen, longer_by(0.5, Spread::limits)});
  CHECK(reach(minor, "screen").high == about(102));
  CHECK(run.replays == 1);

  const Prediction major = run.predict({}, {screen});
  CHECK(ms(major.high - major.predicted) == about(std::sqrt(2)));
  CHECK(major.uncertainties.size() == 2);

  screen.assumption = "all";
  screen.parts[0].assumption = "the first";
  CHECK(run.predict({}, {screen, longer_by(0.5, Spread::limits)}).assumptions == std::vector<std::string>{"the first"});
}

const Alternative refused{.change_target = [](models::System&) { throw UnanswerableError("no such link; add it"); }};

TEST_CASE("an alternative without an answer is named, and counts as the widest effect on both sides") {
  const Prediction prediction =
      GivenVariations().predict({}, {longer_by(0.1, Spread::limits),
                                     longer_by(0.3, Spread::limits),
                                     {.cause = "the link", .spread = Spread::readings, .alternatives = {refused}}});
  CHECK(ms(prediction.high) == about(100 * std::exp(std::hypot(0.1, 0.3) + 0.3)));
  CHECK(ms(prediction.low) == about(100 * std::exp(-0.3)));
  CHECK(prediction.speedup_high == about(std::exp(0.3)));
  REQUIRE(prediction.assumptions.size() == 1);
  CHECK(prediction.assumptions[0] ==
        "that the link matters no more than the most uncertain input (an alternative has no answer: no such link)");
  CHECK(prediction.warnings.contains(traces::warning::assumed_figures));
}

TEST_CASE("a baseline without an answer widens the speed-up's range alone") {
  const auto needs_a_change = [](what_if::WhatIf& what_if) {
    if (what_if.bandwidth_scale == 1) throw UnanswerableError("no baseline");
  };
  // 80 ms against 100. The shared alternative leaves the 80 ms alone, and the other one only lengthens them.
  const Prediction prediction = GivenVariations().predict(
      bandwidth(2),
      {longer_by(0.2, Spread::limits), {.is_shared = true, .alternatives = {{.change_what_if = needs_a_change}}}});
  CHECK(ms(prediction.low) == about(80));
  CHECK(ms(prediction.high) == about(80 * std::exp(0.2)));
  CHECK(prediction.speedup_high == about(1.25 * std::exp(0.2)));
  CHECK(prediction.speedup_low == about(1.25 * std::exp(-std::hypot(0.2, 0.2))));
  CHECK(prediction.assumptions.size() == 1);
}

TEST_CASE("with nothing changed, a shared alternative without an answer leaves the speed-up at 1") {
  GivenVariations run;
  const Prediction prediction = run.predict({}, {{.is_shared = true, .alternatives = {refused, run.copies_times(2)}}});
  CHECK(ms(prediction.high) == about(140));
  CHECK(ms(prediction.low) == about(100 / 1.4));
  CHECK(prediction.speedup_low == 1);
  CHECK(prediction.speedup_high == 1);
}

TEST_CASE("graphs have one fingerprint if they are the same, and another if one time differs") {
  const auto of = [](const Script& script, infer::Hypothesis hypothesis) {
    const traces::Trace trace = script.trace();
    return fingerprint(
        graph::build_work_graph(program::Program(trace, program::default_window(trace)), {}, hypothesis));
  };
  Script longer;
  longer.upload(compute, 40ms);
  longer.kernel(compute, 60ms + 1ns);
  const std::uint64_t likely = of(upload_then_kernel(), infer::Hypothesis::likely);
  CHECK(of(upload_then_kernel(), infer::Hypothesis::tight) == likely);
  CHECK(of(longer, infer::Hypothesis::likely) != likely);
}

TEST_CASE("the model's error is there for any change, and a part of it grows with the change") {
  for (const auto& [scale, time] : {std::pair(1.0, 100.0), {0.5, 140.0}, {0.1, 460.0}}) {
    const Prediction prediction = upload_then_kernel().predict(bandwidth(scale));
    const double of_change = fitted::change_error * (time - 100) / time;
    const double of_copies = std::log(((time - 60) * std::exp(fitted::copies_slower) + 60) / time);
    CHECK(ms(prediction.high) == about(time * std::exp(std::hypot(fitted::time_error, of_change, of_copies))));
    CHECK(reach(prediction, "model_change").high == about(time * std::exp(of_change)));
    CHECK(reach(prediction, "model_speedup").high == about(time));
    CHECK(prediction.speedup_high >= prediction.speedup() * std::exp(fitted::speedup_error * (time - 100) / time));
  }
}

TEST_CASE("the host's drift matters by the host's share of the critical path") {
  const auto host_reach = [](Nanoseconds kernel) {
    Script script;
    script.kernel(compute, kernel);
    script.work(50ms);
    script.kernel(compute, 1ms);
    return reach(script.predict(), "host_noise");
  };
  CHECK(host_reach(1ms).low == about(50 * std::exp(-fitted::host_faster) + 1));
  CHECK(host_reach(1ms).high == about(50 * std::exp(fitted::host_slower) + 1));
  CHECK(host_reach(200ms).high == about(200 + 1));
}

}  // namespace
}  // namespace linkcast::predict
