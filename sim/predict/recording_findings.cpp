#include "sim/predict/recording_findings.hpp"

#include <cmath>

#include "models/base/rounding.hpp"
#include "sim/predict/fitted_errors.hpp"
#include "sim/predict/noise.hpp"

namespace linkcast::predict {
namespace {

constexpr const char* time_a_run = "time a real run, or test the model on your machine with linkcast validate";

// The drift within the recording is a standard deviation. `slower` and `faster` are the 90% limits of what differs
// between whole runs, which one recording cannot show.
void vary_speed(Variation variation, replay::Perturbation (*times)(double), double drift, double slower, double faster,
                Variations& variations) {
  const double up = std::hypot(deviations_in_range * drift, slower);
  const double down = std::hypot(deviations_in_range * drift, faster);
  if (up == 0) return;
  variation.alternatives = {perturbed(times(std::exp(up))), perturbed(times(std::exp(-down)))};
  variation.is_shared = true;
  variation.opposite_ratio = down / up;
  variations.push_back(std::move(variation));
}

replay::Perturbation copy_times(double factor) { return {.copy_time = factor}; }
replay::Perturbation kernel_times(double factor) { return {.kernel_time = factor}; }
// The host's memcpy sets the rate of pageable copies.
replay::Perturbation host_times(double factor) { return {.host_time = factor, .pageable_time = factor}; }

void vary_speeds(const Noise& noise, Variations& variations) {
  vary_speed({"copy_noise", "how the link's rate varies from run to run",
              "calibrate and record on a quiet host, and give --from"},
             copy_times, noise.copies, fitted::copies_slower, fitted::copies_faster, variations);
  vary_speed({"kernel_noise", "how the kernels' speed varies", "record after a warm-up, with nothing else on the GPU"},
             kernel_times, noise.kernels, 0, 0, variations);
  vary_speed(
      {"host_noise", "how the host's speed varies from run to run", "record while nothing else uses the CPU cores"},
      host_times, noise.host, fitted::host_slower, fitted::host_faster, variations);
  if (noise.link_slowdown == 1) return;
  // What slows a host's copies, such as other users of its memory, may well have slowed its code too. The copies show
  // that only for the time in which they ran; host_noise covers the rest.
  const double quiet = 1 / noise.link_slowdown;
  const double quiet_host = std::lerp(1.0, quiet, noise.link_sampled_share);
  variations.push_back({.name = "slow_recording",
                        .cause = "a host that copied more slowly in the recording than in its calibration",
                        .remedy = "record again while the host is quiet",
                        .is_shared = true,
                        .alternatives = {perturbed({.copy_time = quiet, .host_time = quiet_host})}});
}

// Measured: programs lose from nothing, in a tight loop of C++, to four times the usual refill.
void vary_caches(const Prediction& prediction, Variations& variations) {
  if (!prediction.what_if.method_for(models::Direction::h2d) && !prediction.what_if.method_for(models::Direction::d2h))
    return;
  variations.push_back({.name = "cold_caches",
                        .cause = "how much the staging of pageable memory slowed the program's own code",
                        .remedy = "record the program with pinned buffers",
                        .alternatives = {perturbed({.cache_refill = 0}), perturbed({.cache_refill = 4})}});
}

std::vector<Alternative> off_by(double error) {
  const auto times = [](double factor) {
    return Alternative{.formula = [factor](Nanoseconds time) { return scaled(time, factor); }};
  };
  return {times(std::exp(error)), times(std::exp(-error))};
}

void vary_model(const Prediction& prediction, Variations& variations) {
  // What the control misses is missing from a shorter run too, and grows with a longer one.
  const Nanoseconds missed = prediction.measured - prediction.replayed;
  const Duration baseline = std::max(prediction.baseline, Nanoseconds(1));
  const auto corrected = [=](Nanoseconds time) { return later(time, scaled(missed, std::max(1.0, time / baseline))); };
  variations.push_back({.name = "control",
                        .cause = "the error of the replay with nothing changed",
                        .remedy = "try a window with fewer threads and streams",
                        .is_shared = true,
                        .alternatives = {{.formula = corrected}}});

  variations.push_back({.name = "model",
                        .cause = "the model's usual error against real runs",
                        .remedy = time_a_run,
                        .is_shared = true,
                        .alternatives = off_by(fitted::time_error)});
  const Duration change = std::chrono::abs(prediction.predicted - prediction.baseline);
  const double changed_share = std::min(1.0, change / std::max(prediction.predicted, Nanoseconds(1)));
  variations.push_back({.name = "model_change",
                        .cause = "the model's error on a change of this size",
                        .remedy = time_a_run,
                        .alternatives = off_by(fitted::change_error * changed_share)});
  variations.push_back({.name = "model_speedup",
                        .cause = "the model's error in the baseline, where the change moves the bottleneck",
                        .remedy = time_a_run,
                        .alternatives = off_by(fitted::speedup_error * changed_share),
                        .is_of_speedup_only = true});
}

}  // namespace

void vary_recording(const replay::Replayer& replayer, const Prediction& prediction, Variations& variations) {
  vary_speeds(prediction.noise, variations);
  const traces::Recorder& recorder = replayer.recording().program.trace.recorder;
  const double spread = recorder.costs.spread;
  variations.push_back({.name = "profiler_cost",
                        .cause = "the profiler's own cost",
                        .remedy = "record a longer window with linkcast capture",
                        .is_shared = true,
                        .alternatives = {perturbed({.profiler_cost = std::max(0.0, 1 - spread)}),
                                         perturbed({.profiler_cost = 1 + spread})},
                        .opposite_ratio = 1});
  variations.push_back(
      {.name = "unknown_waits",
       .cause = "waits and host gaps that the trace does not explain",
       .remedy = recorder.records_stream_waits ? time_a_run : "record with linkcast capture",
       .spread = Spread::readings,
       .is_shared = true,
       .alternatives = {{.hypothesis = infer::Hypothesis::loose}, {.hypothesis = infer::Hypothesis::tight}}});
  vary_caches(prediction, variations);
  vary_model(prediction, variations);
}

}  // namespace linkcast::predict
