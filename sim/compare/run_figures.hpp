#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/analysis.hpp"
#include "sim/compare/step_time.hpp"
#include "sim/predict/predictor.hpp"
#include "sim/program/recording_name.hpp"

// What a comparison keeps of each run. None of it refers to the trace, so only one trace need be in memory at a time.

namespace linkcast::compare {

// Launches of one kernel, copies of one class, or time on the critical path, which has no count.
struct Amount {
  double count = 0;
  double bytes = 0;
  Duration time{};

  Amount& operator+=(const Amount& more) { return *this = {count + more.count, bytes + more.bytes, time + more.time}; }
};

// Copies and memsets that are alike: of one kind, and within a factor of two in size.
struct CopyKey {
  std::string kind;  // such as "Uploads, pinned"
  std::uint64_t up_to_bytes = 0;

  bool operator<(const CopyKey& other) const {
    return std::tie(kind, up_to_bytes) < std::tie(other.kind, other.up_to_bytes);
  }
};

// One step, or the whole run. Kernels and copies are means over the GPUs.
struct Unit {
  Estimate measured;
  Estimate unprofiled;  // simulated, without the profiler's cost
  Estimate gpu_busy;    // the measured time in which a kernel or a copy runs
  double h2d_bytes = 0;
  double launches = 0;  // of kernels
  Duration kernel_time{};

  std::map<std::string, Amount> causes;  // of the critical path. These add up to the time, and so do `ranges`
  std::map<std::string, Amount> ranges;  // the innermost, by name; "" is outside all ranges
  std::map<std::string, Amount> kernels;
  std::map<CopyKey, Amount> copies;
  std::map<std::string, Amount> gpus;  // with several: each one's kernels and copies, without its waits for other ranks
};

struct RunSteps {
  struct OneOff {
    std::size_t number = 0;  // counted from 1
    Nanoseconds time{};
  };

  std::string name;
  std::vector<Nanoseconds> times;  // of all steps
  std::size_t skipped = 0;         // the first ones: warm-up, or else the first step, which lacks the wait before it
  std::vector<OneOff> one_offs;
  Unit each;
};

// The figures of `analyze`. Those of a run with steps are of its steady phase, if it has one.
struct Usage {
  double gpu_idle = 0;             // the share of the time without kernels; the mean over the GPUs
  std::optional<double> overlap;   // the share of the transfer time that kernels hide; nothing without transfers
  std::optional<double> link_use;  // of the busiest direction of any link: its mean rate over its peak
  Bandwidth upload_rate;           // the mean over the whole time, of all GPUs together
  Nanoseconds length{};
  analysis::Breakdown time;  // of all GPUs, merged into one timeline
  std::optional<analysis::DataStalls> stalls;
  analysis::Bottleneck bound_by = analysis::Bottleneck::gpu;
  std::string verdict;

  // As shares of the simulated run. The fetch stall is a part of the loader's.
  std::optional<double> loader_stall() const { return stalls ? share_of_run(stalls->loader) : std::nullopt; }
  std::optional<double> fetch_stall() const { return stalls ? share_of_run(stalls->fetch) : std::nullopt; }
  std::optional<double> transfer_stall() const { return stalls ? share_of_run(stalls->transfer) : std::nullopt; }

 private:
  std::optional<double> share_of_run(std::optional<Nanoseconds> stall) const {
    return stall ? std::optional(Duration(*stall) / std::max(stalls->run, Nanoseconds(1))) : std::nullopt;
  }
};

// What a what-if would do for one run.
struct Gain {
  std::optional<predict::Prediction> prediction;
  std::string error;  // why there is none
};

struct RunFigures {
  std::string name;
  program::RecordingName recording;
  std::size_t gpus = 0;
  std::string profiler;  // with those of its options that cost time
  std::optional<double> batch_size;

  Unit whole;
  std::optional<RunSteps> steps;
  Usage usage;
  bool is_steady_phase = false;  // whether `usage` and `gains` leave out start-up
  std::vector<Gain> gains;       // by what-if
  traces::Warnings warnings;
  traces::WarningDetails warning_details;

  std::optional<double> steps_per_second() const {
    return steps ? std::optional(std::chrono::seconds(1) / std::max(steps->each.measured.time, Duration(1)))
                 : std::nullopt;
  }
};

// Fills all but the names, the batch size and the gains. `recorded` is the analysis of the
// predictor's recording.
RunFigures measure_run(const predict::Predictor& predictor, const analysis::Analysis& recorded);
// Start-up, warm-up and work between loops, in a run that has steps.
Duration time_outside_steps(const RunFigures& run);
Usage usage_of(const analysis::Analysis& analysis, const models::System& recorded_on);

}  // namespace linkcast::compare
