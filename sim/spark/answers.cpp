#include "sim/spark/answers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/base/text.hpp"

namespace linkcast::spark {
namespace {

// A replay that is further off than this has missed something in the log. Runs of one job differ by about as much.
constexpr double usual_replay_error = 0.05;
// The break-even is searched between these speed-ups, to under 0.5%.
constexpr double least_speedup = 0.5;
constexpr double most_speedup = 1000;
constexpr int bisections = 11;

double replay_error(const JobSummary& job) {
  return job.measured > Nanoseconds(0) ? Duration(job.replayed) / Duration(job.measured) - 1 : 0;
}

JobSummary summarize(const JobReplay& replay) {
  const Application& application = replay.application();
  JobSummary job{application.name,  application.uses_rapids,   application.executors,
                 application.slots, application.stages.size(), 0,
                 replay.measured(), replay.time({}),           application.notes};
  for (const Stage& stage : application.stages) job.tasks += stage.tasks.size();
  if (job.uses_rapids && !replay.times_gpu()) {
    job.notes.emplace_back("RAPIDS logged no GPU time here, so any that there was counts for the CPU or as unknown.");
  }
  if (std::abs(replay_error(job)) > usual_replay_error) {
    job.notes.push_back(
        fmt::format("The unchanged replay is {:+.1f}% off, so trust these answers less.", 100 * replay_error(job)));
  }
  return job;
}

JobAnalysis::Offload offload_over(const JobReplay& replay, const std::string& system, Nanoseconds baseline) {
  JobAnalysis::Offload offload{system, host_link_of(system)};
  const auto time_at = [&](double speedup) { return replay.time({{.link = offload.link, .gpu_speedup = speedup}}); };
  offload.least = time_at(std::numeric_limits<double>::infinity());
  if (offload.least >= baseline || time_at(most_speedup) > baseline) return offload;
  std::pair bounds{least_speedup, most_speedup};
  for (int step = 0; step < bisections; ++step) {
    const double middle = std::sqrt(bounds.first * bounds.second);
    (time_at(middle) > baseline ? bounds.first : bounds.second) = middle;
  }
  offload.break_even = std::max(1.0, bounds.second);
  return offload;
}

}  // namespace

JobAnalysis analyze_job(const JobReplay& replay) {
  JobAnalysis analysis{summarize(replay)};
  std::vector<Question> questions;
  const auto add = [&](std::string_view key, std::string_view name, const std::vector<Part>& parts) {
    JobAnalysis::Limit& limit = analysis.limits.emplace_back(JobAnalysis::Limit{key, name});
    for (const std::vector<TaskParts>& stage : replay.parts()) {
      for (const TaskParts& task : stage) {
        for (const Part part : parts) limit.task_time += task[part];
      }
    }
    limit.task_time = std::max(limit.task_time, Duration(0));
    questions.push_back({.without = parts, .without_driver = parts.empty()});
  };
  add("storage", "storage", {Part::storage});
  add("shuffle", "the shuffle", {Part::fetch, Part::shuffle_write});
  if (analysis.job.uses_rapids) {
    add("host_link", "the host link", {Part::host_link});
    add("gpu", "the GPU", {Part::gpu, Part::gpu_wait});
  }
  add("cpu", "the CPU", {Part::operators, Part::python});
  add("scheduling", "starting tasks", {Part::scheduling});
  add("driver", "the driver, between stages", {});
  add("unknown", "waits that the log does not explain", {Part::unknown});
  parallel_for(questions.size(), usable_cores(), {}, [&](std::size_t at) {
    analysis.limits[at].without = std::min(analysis.job.replayed, replay.time(questions[at]));
  });
  std::ranges::stable_sort(analysis.limits, {}, &JobAnalysis::Limit::without);

  for (const Stage& stage : replay.application().stages) {
    for (const TaskRun& task : stage.tasks) {
      analysis.file_bytes += task.file_bytes;
      analysis.shuffle_bytes += task.shuffle_bytes;
      analysis.spilled_bytes += task.spilled_bytes;
    }
  }
  if (analysis.job.uses_rapids) return analysis;
  constexpr std::array links{"pcie3-x16", "pcie4-x16", "pcie5-x16", "gh200"};
  analysis.offloads.resize(links.size());
  parallel_for(links.size(), usable_cores(), {},
               [&](std::size_t at) { analysis.offloads[at] = offload_over(replay, links[at], analysis.job.replayed); });
  return analysis;
}

JobPrediction predict_job(const JobReplay& replay, const ClusterChange& change) {
  JobPrediction prediction{summarize(replay), replay.time({change})};
  std::vector<Nanoseconds> times(other_readings.size() + 1, prediction.predicted);
  parallel_for(other_readings.size(), usable_cores(), {}, [&](std::size_t at) {
    times[at] = replay.time({change, other_readings[at]});
  });
  const double margin = 1 + usual_replay_error + std::abs(replay_error(prediction.job));
  prediction.low = rounded(Duration(std::ranges::min(times)) / margin);
  prediction.high = rounded(Duration(std::ranges::max(times)) * margin);
  return prediction;
}

ClusterChange change_of(const std::map<std::string, std::string>& settings) {
  ClusterChange change;
  for (const auto& [key, text] : settings) set_change(change, key, text);
  return change;
}

JobSweep sweep_job(const JobReplay& replay, const std::vector<std::string>& vary,
                   const std::map<std::string, std::string>& fixed) {
  if (vary.empty()) throw InputError("nothing varies; give --vary NAME=VALUES, such as --vary executors=2,4,8");
  JobSweep result{summarize(replay)};
  sweep::Sweep& grid = result.grid;
  grid.baseline = result.job.replayed;
  std::map<std::string, std::string> given = fixed;
  for (const std::string& option : vary) {
    const std::string name = sweep::factor_name_in(option);
    if (!given.try_emplace(name).second) throw InputError("--vary: " + quote(name) + " is given twice; keep one");
    grid.factors.push_back(sweep::expand_factor(option, [&](const std::string& value) {
      ClusterChange trial;
      set_change(trial, name, value);
      return trial.executors || trial.cores;
    }));
  }
  const ClusterChange common = change_of(fixed);
  grid.points.resize(sweep::count_points(grid.factors));
  parallel_for(grid.points.size(), usable_cores(), {}, [&](std::size_t index) {
    ClusterChange change = common;
    const std::vector<std::size_t> levels = sweep::levels_at(grid.factors, index);
    for (std::size_t at = 0; at < levels.size(); ++at)
      set_change(change, grid.factors[at].name, grid.factors[at].values[levels[at]]);
    grid.points[index] = {index, replay.time({change})};
  });
  result.ranking = sweep::rank_factors(grid.factors, grid.points);
  return result;
}

}  // namespace linkcast::spark
