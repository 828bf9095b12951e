#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "models/base/parallel.hpp"
#include "sim/predict/interval.hpp"
#include "sim/predict/other_graphs.hpp"

namespace linkcast::predict {

// A prediction that needs its ranges.
struct RangeRequest {
  Prediction* prediction = nullptr;  // with its what-if, target and time
  // Changes the program, on any graph of the recording. Empty for the program as it was recorded.
  std::function<replay::Rewrite(const replay::Replayer&)> rewrite;
};

// Calls `work` with each index below `count`, where each call builds a graph as large as the replayer's. The calls run
// in parallel only as far as their graphs are small.
void for_each_graph(const replay::Replayer& replayer, std::size_t count, std::size_t threads,
                    const std::function<void(std::size_t)>& work);

// Replays the variations of one recording's predictions in parallel, and sets their ranges. It remembers what does not
// depend on the what-if. Any number of threads may use it, and an answer depends neither on them nor on other requests.
class RangeFinder {
 public:
  struct Options {
    std::size_t threads = usable_cores();
    // Called before other graphs are built, if they are too large to be worked on beside the given replayer. It may
    // free that.
    std::function<void()> release;
    std::function<Variations(const replay::Replayer&, Prediction&)> list = list_variations;
    // The run that speed-ups are counted from. It must be the same in every call.
    what_if::WhatIf baseline;
  };

  // Gets some of find()'s work done on a spare core, while the likely graph is being built.
  void work_ahead(const replay::Recording& recording) const;
  // `likely` is the recording's graph under the likely hypothesis, and must be the same in every call.
  const Noise& noise(const replay::Replayer& likely) const;
  void find(const replay::Replayer& likely, std::span<const RangeRequest> requests, const Options& options) const;

 private:
  class Search;

  // A shared variation's name and cause, and whether it changes the source.
  using VariationKey = std::tuple<std::string, std::string, bool>;
  using BaselineOutcomes = std::map<VariationKey, std::vector<Outcome>>;

  mutable std::once_flag noise_measured_;
  mutable Noise noise_;
  mutable OtherGraphs others_;
  mutable std::mutex outcomes_mutex_;
  mutable BaselineOutcomes baseline_outcomes_;
};

}  // namespace linkcast::predict
