#pragma once

#include <optional>

#include "sim/engine/condensing.hpp"
#include "sim/engine/engine.hpp"

// Most nodes of a large graph are plain delays: host code, and kernels that have their GPU to themselves. Replays that
// change only the links give them the same times, so they can be added up once. A path through such nodes becomes one
// edge between the nodes that are left, whose lag is the longest such path:
//
//   copy -> kernel (5 us) -> kernel (7 us) -> collective      becomes      copy -(12 us)-> collective
//
// A replay of what is left ends at the same time. A launch that found room in its queue still has an edge from the op
// that made the room. Those edges would tie every kernel to the host, so they become conditions, which a replay checks.

namespace linkcast::engine {

// It keeps a reference to the whole graph.
class CondensedGraph {
 public:
  // The fixed times of some costs, added up.
  struct Sums {
    std::vector<Nanoseconds> lags;
    std::vector<Nanoseconds> gaps;  // by condition: the least time between its two nodes' ends
  };

  // `nodes` have been through mark_kept_nodes().
  CondensedGraph(const graph::WorkGraph& whole, std::span<const Variability> nodes)
      : whole_(whole), plan_(plan_condensing(whole, nodes)) {}

  Sums add_up(const Costs& costs) const;
  // What simulate() gives as the end of the whole graph, for `costs` that agree with those of `sums` on what is fixed.
  // Nothing if a launch queue may have filled up.
  std::optional<Nanoseconds> length(const Sums& sums, const Costs& costs, const Machine& machine) const;
  const graph::WorkGraph& graph() const { return plan_.graph; }

 private:
  class LookedUpCosts;

  const graph::WorkGraph& whole_;
  CondensingPlan plan_;
};

}  // namespace linkcast::engine
