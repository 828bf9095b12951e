#pragma once

#include "models/base/parallel.hpp"
#include "sim/compare/comparison.hpp"
#include "sim/library/run.hpp"

namespace linkcast::library {

// The options of `linkcast compare`, as a user would type them.
struct CompareRequest {
  std::vector<std::string> names;           // one for each run; by default from the paths
  std::vector<std::string> batch_sizes;     // one for all runs, or one for each
  std::optional<std::string> per;           // step or run
  std::optional<std::string> max_slowdown;  // 5 or 5%
  std::vector<what_if::WhatIf> what_ifs;    // each run's gain from each is predicted
  Ranges ranges = Ranges::found;
};

// The runs that a command line names. Each path is a run, or else a single path holds a run for each of several parts.
struct RunList {
  std::vector<std::string> paths;
  // Each has one value for all runs, or one for each.
  std::vector<std::string> ranges;
  std::vector<std::string> windows;
  std::vector<std::string> steps;
  std::optional<models::System> from;

  std::vector<RunRequest> requests() const;
};

// The first run is the baseline. `progress` counts runs, and may throw to stop.
compare::Comparison compare_runs(std::span<const Run* const> runs, const CompareRequest& request,
                                 const ProgressCallback& progress = {});
// The same, with only one trace in memory at a time.
compare::Comparison compare_runs(std::span<const RunRequest> runs, const CompareRequest& request,
                                 const ProgressCallback& progress = {});

}  // namespace linkcast::library
