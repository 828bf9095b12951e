#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "sim/replay/replayer.hpp"

namespace linkcast::predict {

// Whether this many graphs of the recording may be built at once, for the `memory` that they may add.
bool graphs_fit(const replay::Recording& recording, std::size_t count, std::size_t memory);

// One recording's graphs under the hypotheses other than the likely one. It remembers which of them give the likely
// graph again, and keeps no graph once it has been used. Any number of threads may use it.
class OtherGraphs {
 public:
  // Does the part of the work that needs no likely graph, so that it can run while that is being built.
  void build_ahead(const replay::Recording& recording);
  // Must come before build(). It calls `release` as soon as `likely` is no longer needed.
  void compare_with(const replay::Replayer& likely, const std::function<void()>& release = {});
  // Nothing if the hypothesis gives the likely graph.
  std::optional<replay::Replayer> build(const replay::Recording& recording, infer::Hypothesis hypothesis);

 private:
  struct Built {
    infer::Hypothesis hypothesis;
    graph::BuiltGraph graph;
  };

  std::mutex mutex_;
  std::optional<infer::HypothesisSet> inferring_alike_;  // nothing unless build_ahead() has looked
  std::optional<Built> ahead_;
  std::optional<infer::HypothesisSet> same_as_likely_;  // nothing until compare_with()
  std::uint64_t likely_fingerprint_ = 0;
};

}  // namespace linkcast::predict
