#include "calibrate/validate/experiment.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "calibrate/capture/gpu_check.hpp"
#include "models/base/errors.hpp"
#include "models/base/units.hpp"
#include "traces/input_file.hpp"
#include "traces/load.hpp"

namespace linkcast::validate {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t most_repeats = 16;

// Where the capture goes when the user does not want to keep it.
class ScratchFolder {
 public:
  ScratchFolder() : path_(fs::temp_directory_path() / "linkcast-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) {
      throw InputError(path_ + ": cannot create; set TMPDIR to a folder with room");
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string trace_path(int number) const { return fmt::format("{}/capture{}.lct", path_, number + 1); }

 private:
  std::string path_;
};

std::string describe_link(std::uint32_t repeats) {
  return repeats == 1 ? "the native link" : fmt::format("a link slowed {} times", repeats);
}

void require_success(const capture::Launch& launch, const capture::Outcome& outcome) {
  if (capture::ChildProcess::interrupted()) throw InputError("interrupted");
  if (outcome.exit_status != 0) {
    throw InputError(fmt::format("{} ended with status {}; validate needs a program that succeeds",
                                 launch.command.front(), outcome.exit_status));
  }
  if (!outcome.failure.empty()) throw NoGpuError(outcome.failure);
}

// The share of the window's link traffic that repeating copies can slow.
double slowable_share(const traces::Trace& trace, const program::Window& window) {
  double slowable = 0;
  double all = 0;
  for (const traces::Op& op : trace.ops) {
    if (!op.crosses_host_link() || !contains(window, trace, op)) continue;
    all += static_cast<double>(op.bytes);
    if (op.repeats > 0) slowable += static_cast<double>(op.bytes);
  }
  return all > 0 ? slowable / all : 0;
}

Nanoseconds time_rerun(const capture::Launch& launch, const capture::Outcome& captured) {
  const capture::Outcome rerun = capture::time_run(launch, captured.span);
  require_success(launch, rerun);
  // A run that is stopped after its window passes a varying number of landmarks, so the totals need not match.
  const bool same_calls =
      rerun.span.last == captured.span.last && (launch.stop_after_window || rerun.landmarks == captured.landmarks);
  if (!same_calls) {
    throw InputError(fmt::format(
        "the program does not repeat itself: it passed {} {} in the capture and {} in a rerun; give --range "
        "a range that holds a fixed amount of work",
        captured.landmarks, launch.extent.range.empty() ? "ends of copies and syncs" : "ends of the range",
        rerun.landmarks));
  }
  const auto bytes = static_cast<double>(captured.repeated_bytes);
  if (launch.copy_repeats > 1U && std::abs(static_cast<double>(rerun.repeated_bytes) - bytes) > 0.01 * bytes &&
      !launch.stop_after_window) {
    fmt::print(stderr, "linkcast: warning: this run slowed {}, but the capture copied {}; the runs do different work\n",
               format_bytes(rerun.repeated_bytes), format_bytes(captured.repeated_bytes));
  }
  return rerun.span_time.length();
}

// One capture, and what it predicts.
struct CapturedPrediction {
  std::string path;
  capture::Outcome captured;
  double slowed_share = 0;
  predict::Prediction prediction;
  std::string gpu_name;
};

CapturedPrediction capture_and_predict(const capture::Launch& launch, LinkChange change,
                                       const std::optional<models::System>& from, const std::string& path) {
  const auto [trace, captured] = record(launch, path);
  if (trace.warnings.contains(traces::warning::cut_short) ||
      trace.warnings.contains(traces::warning::dropped_records)) {
    throw InputError(
        "the capture is incomplete, so it cannot be compared with whole runs; choose a part of the run with "
        "--duration");
  }
  if (captured.span.last <= captured.span.first) {
    throw InputError("the window holds no whole copy, sync or range to time reruns by; give a longer --duration");
  }
  const program::Window window{captured.span_time, false};
  const double slowed_share = slowable_share(trace, window);
  if (slowed_share == 0 && change.captured_repeats != change.rerun_repeats) {
    throw InputError(
        "this machine cannot slow this program: it makes no host-GPU copy of 64 KiB or more; "
        "compare with another machine by --against");
  }
  predict::Prediction prediction = predict::predict(trace, window, from, {.copy_repeats = change.rerun_repeats});
  prediction.warnings.erase(std::string(traces::warning::slowed_link));
  fmt::print(stderr, "linkcast: predicted {}\n", format_duration(prediction.predicted));
  return {path, captured, slowed_share, std::move(prediction), std::string(program::name_of_used_gpu(trace))};
}

void copy_into(const std::string& path, traces::OutputFile& file) {
  traces::InputFile source(path);
  for (std::string_view bytes; !(bytes = source.peek(mebibyte)).empty(); source.skip(bytes.size())) file.write(bytes);
  file.publish();
}

}  // namespace

LinkChange link_change_for(double bandwidth_scale) {
  const double factor = std::max(bandwidth_scale, 1 / bandwidth_scale);
  // 0.33 is how people write a third.
  if (!(bandwidth_scale > 0) || factor > most_repeats + 0.5 || std::abs(factor / std::round(factor) - 1) > 0.015) {
    throw InputError(fmt::format(
        "this machine cannot produce --bandwidth-scale {:g}; give a whole number up to {} or one over it, such "
        "as 2, 0.5 or 0.25, or compare with another machine by --against",
        bandwidth_scale, most_repeats));
  }
  const auto repeats = static_cast<std::uint32_t>(std::lround(factor));
  return bandwidth_scale < 1 ? LinkChange{1, repeats} : LinkChange{repeats, 1};
}

Recording record(const capture::Launch& launch, const std::optional<std::string>& keep) {
  std::optional<ScratchFolder> scratch;
  traces::OutputFile file(keep ? *keep : scratch.emplace().trace_path(0));
  const capture::Outcome outcome = capture::record_run(launch, file);
  require_success(launch, outcome);
  if (!outcome.why_empty.empty()) throw InputError("nothing was captured: " + outcome.why_empty);
  return {traces::load_trace({file.path()}), outcome};
}

Comparison run_experiment(capture::Launch launch, LinkChange change, int runs,
                          const std::optional<models::System>& from, const std::optional<std::string>& keep,
                          int captures) {
  std::optional<traces::OutputFile> kept;
  if (keep && captures > 1) kept.emplace(*keep);
  fmt::print(stderr, "linkcast: the command will run {} times: {} traced on {}, and {} untraced on {}{}\n",
             captures + runs, captures, describe_link(change.captured_repeats), runs,
             describe_link(change.rerun_repeats),
             launch.stop_after_window ? "; each run is stopped at the end of its window" : "");
  const ScratchFolder scratch;
  Comparison comparison{.change = fmt::format("From {} to {}", describe_link(change.captured_repeats),
                                              describe_link(change.rerun_repeats))};
  std::vector<CapturedPrediction> predictions;
  for (int round = 0; round < captures; ++round) {
    launch.copy_repeats = change.captured_repeats;
    predictions.push_back(capture_and_predict(launch, change, from, keep && !kept ? *keep : scratch.trace_path(round)));
    launch.copy_repeats = change.rerun_repeats;
    while (std::ssize(comparison.runs) * captures < std::int64_t{round + 1} * runs) {
      comparison.runs.push_back(time_rerun(launch, predictions.front().captured));
      fmt::print(stderr, "linkcast: run {} of {} took {}\n", comparison.runs.size(), runs,
                 format_duration(comparison.runs.back()));
    }
  }

  std::ranges::sort(predictions, {}, [](const CapturedPrediction& one) { return one.prediction.predicted; });
  const CapturedPrediction& middle = predictions[(predictions.size() - 1) / 2];
  comparison.prediction = middle.prediction;
  comparison.slowed_share = middle.slowed_share;
  comparison.recording.gpu_name = middle.gpu_name;
  if (kept) copy_into(middle.path, *kept);
  return comparison;
}

}  // namespace linkcast::validate
