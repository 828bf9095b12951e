#pragma once

#include <optional>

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

// How a node's costs depend on the replay, among replays that share one condensed graph.
enum class Variability : std::uint8_t {
  fixed,        // a delay of a fixed length, with fixed lags on the edges into it
  task,         // its task varies, or uses a resource
  task_and_in,  // so may the edges into it, or one of them is lifted or `continues` a stream of copies
};

// Says which nodes a condensed graph must keep, by raising those `fixed` ones that an edge with varying costs leaves.
// Returns whether few enough are left for condensing to pay.
bool plan_condensing(const graph::WorkGraph& graph, std::span<Variability> nodes);

// It keeps a reference to the whole graph.
class CondensedGraph {
 public:
  // `nodes` have been through plan_condensing(). It takes about as long as a replay of the whole graph.
  CondensedGraph(const graph::WorkGraph& whole, std::span<const Variability> nodes, const Costs& costs);

  // What simulate() gives as the end of the whole graph, for `costs` that agree with the constructor's on what is
  // fixed.
  // Nothing if a launch queue may have filled up.
  std::optional<Nanoseconds> length(const Costs& costs, const Machine& machine) const;
  const graph::WorkGraph& graph() const { return *graph_; }

 private:
  class Condenser;
  class LookedUpCosts;

  // `later` must end at least `gap` after `earlier` does.
  struct Condition {
    Index earlier = 0;
    Index later = 0;
    Nanoseconds gap{};
  };

  const graph::WorkGraph& whole_;
  std::vector<Index> originals_;  // by node
  std::vector<Condition> conditions_;
  std::optional<graph::WorkGraph> graph_;
};

}  // namespace linkcast::engine
