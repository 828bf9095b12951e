#pragma once

#include <vector>

#include "sim/graph/work_graph.hpp"

// Which paths of fixed length join the nodes that a condensed graph keeps. That does not depend on any cost, so it is
// found once, and written down as a plan for adding up the paths' lengths.
//
// The plan goes through the nodes in order. A node that some edge has reached has a *slot*, with a *lane* for each kept
// node from which a path leads to it. The lane holds the length of the longest such path.

namespace linkcast::engine {

// How a node's costs depend on the replay, among replays that share the sums of a condensed graph.
enum class Variability : std::uint8_t {
  fixed,        // a delay of a fixed length, with fixed lags on the edges into it
  task,         // its task varies, or uses a resource
  task_and_in,  // so may the edges into it, or one of them is lifted or `continues` a stream of copies
};

// Says which nodes a condensed graph must keep, by raising those `fixed` ones that an edge with varying costs leaves.
// Returns whether few enough are left for condensing to pay.
bool mark_kept_nodes(const graph::WorkGraph& graph, std::span<Variability> nodes);

struct CondensingPlan {
  // A kernel usually follows its stream's latest exchange, its thread's latest sync and a copy.
  static constexpr unsigned lanes = 4;
  static constexpr unsigned slot_bits = 24;
  // In place of a slot: the edge stays as it is, or each of its paths becomes an edge.
  static constexpr Index stays = 0;
  static constexpr Index spills = 1;

  struct Visit {
    Index slot : slot_bits = 0;
    Index paths : 3 = 0;
    Index checks : 3 = 0;
    Index is_kept : 1 = 0;  // each of its paths then becomes an edge, and a new one starts
  };
  // An edge passes its source's paths on.
  struct Move {
    Index slot : slot_bits = stays;
    Index to_lanes : 2 * lanes = 0;  // two bits for each lane of the source
  };
  // A path through a launch queue's edge must be shorter than one of the node's own.
  struct Check {
    Index slot : slot_bits = 0;
    Index lane : 2 = 0;
    Index own_lane : 2 = 0;
    Index back : 3 = 0;  // it belongs to a new condition, or to the one this far from the latest's end
  };
  // Two kept nodes, of which `later` must end some time after `earlier` does.
  struct Condition {
    Index earlier = 0;
    Index later = 0;
  };

  // The kept nodes. In place of its lag, an edge has the position of its sum, in the order in which the plan finishes
  // them; or, if it is marked `inferred`, the index of the whole graph's edge that it stands for.
  graph::WorkGraph graph;
  std::vector<Index> originals;  // by kept node
  std::vector<Condition> conditions;
  std::vector<Visit> visits;  // by node of the whole graph
  std::vector<Move> moves;    // by edge of the whole graph
  std::vector<Check> checks;
  Index slots = 0;
};

// `nodes` have been through mark_kept_nodes(). It takes about as long as a replay of the whole graph.
CondensingPlan plan_condensing(const graph::WorkGraph& whole, std::span<const Variability> nodes);

}  // namespace linkcast::engine
