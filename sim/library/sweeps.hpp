#pragma once

#include "sim/library/run.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::library {

// The options of `linkcast sweep`, as a user would type them.
struct SweepRequest {
  std::vector<std::string> vary;  // NAME=VALUES each
  std::optional<std::string> target;
  std::optional<std::string> shard;    // I/N
  std::optional<std::string> threads;  // by default one for each core
  bool all_ranges = false;

  // For a grid of this many points. It leaves the target out, whose time may depend on the run.
  sweep::SweepSettings settings(std::size_t points) const;
};

struct SweepResult {
  sweep::Sweep sweep;
  sweep::Sensitivity ranking;  // empty for one shard of several

  bool is_whole() const { return sweep.shard.count == 1; }
};

// A request that has been checked. Make it before reading a large trace, so that a mistake costs no time.
class SweepPlan {
 public:
  // `fixed` is what all points share.
  SweepPlan(const SweepRequest& request, const what_if::WhatIfRequest& fixed);

  // A point that cannot be simulated holds its error; if all do, the first is thrown. `progress` may throw to stop.
  SweepResult run_on(const Run& run, const ProgressCallback& progress = {}) const;
  // The same, and again for the run's steady phase. A target for the run is the whole run's alone, and one for
  // a step the steady phase's.
  program::ByPhase<SweepResult> run_by_phase(const Run& run, const ProgressCallback& progress = {}) const;

 private:
  sweep::Grid grid_;
  sweep::SweepSettings settings_;
  std::optional<choice::Target> target_;
};

// Joins the JSON files of all shards of one sweep.
program::ByPhase<SweepResult> merge_shards(const std::vector<std::string>& paths);

// It points into `results`.
program::ByPhase<report::RankedSweep> for_report(const program::ByPhase<SweepResult>& results);

}  // namespace linkcast::library
