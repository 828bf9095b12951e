#pragma once

#include <atomic>

#include "sim/engine/condensed_graph.hpp"
#include "sim/replay/changed_costs.hpp"
#include "sim/replay/recent_results.hpp"

namespace linkcast::replay {

// What the replays of one graph have in common, worked out by the first that needs it. Any number of threads may use
// it. It keeps references to its arguments.
class ReplayShortcuts {
 public:
  ReplayShortcuts(const Recording& recording, const graph::WorkGraph& graph, const RecordedWork& work)
      : recording_(recording), graph_(graph), work_(work) {}

  // spared_refill_shares(), or null if the copies keep their method.
  std::shared_ptr<const std::vector<float>> refill_shares(const CopyModel& copies) const;
  // When a replay of the graph ends.
  Nanoseconds length(const ChangedCosts& costs, const engine::Machine& machine) const;
  // The memory that length() takes while it runs.
  std::size_t replay_bytes() const;

 private:
  // Null if condensing does not pay.
  const engine::CondensedGraph* condensed() const;

  const Recording& recording_;
  const graph::WorkGraph& graph_;
  const RecordedWork& work_;
  mutable std::once_flag planned_;
  mutable std::optional<engine::CondensedGraph> condensed_;
  // Planning takes as long as a replay, so it waits until the graph turns out to have more than one.
  mutable std::atomic<bool> is_reused_ = false;
  // Condensed replays that paid, less those that did not. Condensing stops below zero; the answers stay the same.
  mutable std::atomic<int> credit_ = 1;
  RecentResults<CopyModel::MethodChoice, std::vector<float>> refill_shares_;
  RecentResults<ChangedCosts::FixedInputs, engine::CondensedGraph::Sums> sums_;
};

}  // namespace linkcast::replay
