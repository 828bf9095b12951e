#include "sim/report/spark.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sim/report/json.hpp"
#include "sim/report/sweep.hpp"
#include "sim/report/terminal.hpp"

namespace linkcast::report {
namespace {

using SparkJson = nlohmann::ordered_json;
using SparkRows = std::vector<std::vector<std::string>>;

double speedup_of(const spark::JobSummary& job, Nanoseconds time) {
  return predict::Prediction{.baseline = job.replayed, .predicted = time}.speedup();
}

std::string speedup_text(const spark::JobSummary& job, Nanoseconds time) {
  return fmt::format("{:.2f}x", speedup_of(job, time));
}

std::string saving_text(const spark::JobSummary& job, Nanoseconds time) {
  return format_share(1 - 1 / speedup_of(job, time));
}

std::string job_text(const spark::JobSummary& job) {
  std::string text = fmt::format(
      "\nRecorded: {} on {}, {} from the first task to the last.\n"
      "Executors: {}, task slots: {}, stages: {}, tasks: {}. All other times are simulated.\n",
      quote(job.name), job.uses_rapids ? "GPUs with RAPIDS" : "CPUs", format_duration(job.measured), job.executors,
      job.slots, job.stages, job.tasks);
  for (const std::string& note : job.notes) text += note + '\n';
  return text;
}

SparkJson job_json(const spark::JobSummary& job) {
  return {{"application", job.name},
          {"rapids", job.uses_rapids},
          {"executors", job.executors},
          {"slots", job.slots},
          {"stages", job.stages},
          {"tasks", job.tasks},
          {"measured_ns", job.measured.count()},
          {"baseline_ns", job.replayed.count()},
          {"notes", job.notes}};
}

std::string offloads_text(const spark::JobAnalysis& analysis) {
  SparkRows rows{{"A GPU in each executor, on", "Speed-up at most", "Break-even"}};
  for (const auto& offload : analysis.offloads) {
    rows.push_back({offload.system, speedup_text(analysis.job, offload.least),
                    offload.break_even ? fmt::format("{:.2f}x", *offload.break_even) : "never"});
  }
  return "\n" + format_table(rows, "lrr") +
         "At most: if all operators in the JVM took no time. Python code stays on the CPU.\n"
         "Break-even: how much faster than all of an executor's cores its GPU must run them, to pay for the copies.\n"
         "At 1.00x, the copies cost next to nothing.\n";
}

}  // namespace

std::string to_text(const spark::JobAnalysis& analysis) {
  const spark::JobSummary& job = analysis.job;
  const auto& [first, second] = std::tie(analysis.limits[0], analysis.limits[1]);
  std::string text =
      fmt::format("The largest cost is {}: without it, the job would take {} less time. Next is {}, with {}.\n\n",
                  first.name, saving_text(job, first.without), second.name, saving_text(job, second.without));
  SparkRows rows{{"Time spent on", "In all tasks", "The job without it", "Saves"}};
  for (const auto& limit : analysis.limits) {
    rows.push_back({std::string(limit.name), limit.key == "driver" ? "" : format_duration(limit.task_time),
                    format_duration(limit.without), saving_text(job, limit.without)});
  }
  const auto size = [](double bytes) { return format_bytes(static_cast<std::uint64_t>(std::min(bytes, 0x1p63))); };
  text +=
      format_table(rows, "lrrr") +
      "Tasks run side by side, so their sum can exceed the job. Each cost is removed alone: savings do not add up.\n" +
      fmt::format("Read and written: {} of files and {} of shuffle blocks. Spilled to disk: {}.\n",
                  size(analysis.file_bytes), size(analysis.shuffle_bytes), size(analysis.spilled_bytes));
  return text + (analysis.offloads.empty() ? "" : offloads_text(analysis)) + job_text(job);
}

std::string to_text(const spark::JobPrediction& prediction) {
  return fmt::format("Predicted: {} (range {} to {}), a speed-up of {}.\n", format_duration(prediction.predicted),
                     format_duration(prediction.low), format_duration(prediction.high),
                     speedup_text(prediction.job, prediction.predicted)) +
         job_text(prediction.job);
}

std::string to_text(const spark::JobSweep& sweep) {
  SparkRows rows(1);
  for (const sweep::Factor& factor : sweep.grid.factors) rows[0].push_back(factor.name);
  rows[0].insert(rows[0].end(), {"Time", "Speed-up"});
  for (const sweep::SweepPoint& point : sweep.grid.points) {
    std::vector<std::string>& row = rows.emplace_back();
    for (const std::size_t level : sweep::levels_at(sweep.grid.factors, point.index)) {
      row.push_back(printable(sweep.grid.factors[row.size()].values[level]));
    }
    row.insert(row.end(), {format_duration(point.time), speedup_text(sweep.job, point.time)});
  }
  return format_table(rows, std::string(rows[0].size(), 'r')) + ranking_as_table(sweep.grid, sweep.ranking) +
         job_text(sweep.job);
}

std::string to_csv(const spark::JobSweep& sweep) {
  std::string text = csv_factor_names(sweep.grid) + "\"predicted_ns\",\"speedup\"\n";
  for (const sweep::SweepPoint& point : sweep.grid.points) {
    text += csv_factor_values(sweep.grid, point) +
            fmt::format("{},{}\n", point.time.count(), speedup_of(sweep.job, point.time));
  }
  return text;
}

std::string to_json_text(const spark::JobAnalysis& analysis) {
  SparkJson root = job_json(analysis.job);
  root.update({{"bound_by", analysis.limits.front().key},
               {"file_bytes", analysis.file_bytes},
               {"shuffle_bytes", analysis.shuffle_bytes},
               {"spilled_bytes", analysis.spilled_bytes},
               {"offloads", SparkJson::array()}});
  for (const auto& limit : analysis.limits) {
    root["limits"].push_back(
        {{"name", limit.key}, {"task_time_ns", limit.task_time.count()}, {"without_ns", limit.without.count()}});
  }
  for (const auto& offload : analysis.offloads) {
    root["offloads"].push_back({{"system", offload.system},
                                {"bytes_per_second", offload.link.bytes_per_second},
                                {"most_speedup", speedup_of(analysis.job, offload.least)},
                                {"break_even", offload.break_even ? SparkJson(*offload.break_even) : SparkJson()}});
  }
  return to_json_text(root);
}

std::string to_json_text(const spark::JobPrediction& prediction) {
  SparkJson root = job_json(prediction.job);
  root.update({{"predicted_ns", prediction.predicted.count()},
               {"predicted_low_ns", prediction.low.count()},
               {"predicted_high_ns", prediction.high.count()},
               {"speedup", speedup_of(prediction.job, prediction.predicted)}});
  return to_json_text(root);
}

std::string to_json_text(const spark::JobSweep& sweep) {
  // The factors, their values and their ranking are as in the sweep of a trace.
  const SparkJson usual = SparkJson::parse(to_json_text(sweep.grid, sweep.ranking));
  SparkJson root = job_json(sweep.job);
  root.update({{"factors", usual.at("factors")}, {"ranking", usual.at("ranking")}});
  for (const SparkJson& point : usual.at("points")) {
    SparkJson& kept = root["points"].emplace_back();
    for (const char* key : {"index", "values", "predicted_ns", "speedup"}) kept[key] = point.at(key);
  }
  return to_json_text(root);
}

}  // namespace linkcast::report
