#pragma once

#include <map>

#include "sim/spark/job_replay.hpp"
#include "sim/sweep/sensitivity.hpp"

namespace linkcast::spark {

// What every answer says of the job.
struct JobSummary {
  std::string name;
  bool uses_rapids = false;
  int executors = 0;
  int slots = 0;
  std::size_t stages = 0;
  std::size_t tasks = 0;
  Nanoseconds measured{};
  Nanoseconds replayed{};
  std::vector<std::string> notes;
};

struct JobAnalysis {
  struct Limit {
    std::string_view key;
    std::string_view name;
    Duration task_time{};   // summed over the tasks
    Nanoseconds without{};  // the job's time if this took none
  };
  // For a job on CPUs: what a GPU in each executor could give.
  struct Offload {
    std::string system;
    Bandwidth link;
    Nanoseconds least{};               // if its operators took no time
    std::optional<double> break_even;  // the least gpu_speedup that loses nothing
  };

  JobSummary job;
  std::vector<Limit> limits;  // the one that costs most first
  double file_bytes = 0;
  double shuffle_bytes = 0;
  double spilled_bytes = 0;
  std::vector<Offload> offloads;
};

struct JobPrediction {
  JobSummary job;
  Nanoseconds predicted{};
  // The least and the most of the other readings, and the control's error on top.
  Nanoseconds low{};
  Nanoseconds high{};
};

struct JobSweep {
  JobSummary job;
  sweep::Sweep grid;  // only its baseline, factors and points are set
  sweep::Sensitivity ranking;
};

JobAnalysis analyze_job(const JobReplay& replay);
JobPrediction predict_job(const JobReplay& replay, const ClusterChange& change);
// `vary` has options of the form NAME=VALUES, and `fixed` the other settings by key.
JobSweep sweep_job(const JobReplay& replay, const std::vector<std::string>& vary,
                   const std::map<std::string, std::string>& fixed);

ClusterChange change_of(const std::map<std::string, std::string>& settings);

}  // namespace linkcast::spark
