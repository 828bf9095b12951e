#pragma once

#include <cassert>
#include <map>
#include <optional>
#include <vector>

#include "models/base/large_tables.hpp"
#include "sim/graph/work_graph.hpp"
#include "sim/infer/hypothesis.hpp"
#include "sim/program/program.hpp"

namespace linkcast::graph {

// A work graph under construction: its nodes carry their recorded times, and most of its edges have no lag yet.
struct Draft {
  static constexpr Index origin = 0;
  static constexpr Nanoseconds unsettled = Nanoseconds::max();

  // An edge whose source is not yet a node when its target is added. See join_late_edges.
  struct LateEdge {
    Index from = none;
    Index from_op = none;  // in place of `from`
    Index to = 0;
    bool inferred = false;
  };

  // `host_waits` is how many waits of host threads it will get.
  explicit Draft(const program::Program& source, std::size_t host_waits = 0)
      : program(source), node_of_op(source.trace.ops.size(), none) {
    // More than nearly any program needs. The wait for a batch takes four nodes.
    reserve_table(nodes, 2 * program.steps.size() + program.by_end.size() + 4 * host_waits + 2);
    reserve_table(thread_of_node, nodes.capacity());
    reserve_table(sources, 3 * nodes.capacity());
    reserve_table(edges, 3 * nodes.capacity());
    add_instant(program.window.host.start);
  }

  Index add_node(const Node& node, Index thread = none) {
    thread_of_node.push_back(thread);
    nodes.push_back(node);
    return static_cast<Index>(nodes.size() - 1);
  }
  Index add_instant(Nanoseconds time, Index thread = none) { return add_node({.recorded = {time, time}}, thread); }

  // Adds an edge. Edges must be added in order of `to`. Give `lag` if it is already known; otherwise it is worked out
  // later from the recorded times.
  Edge& link(Index from, Index to, Cause cause, bool inferred = false, std::optional<Nanoseconds> lag = {}) {
    assert(edges.empty() || edges.back().to <= to);
    sources.push_back(from);
    return edges.emplace_back(Edge{.lag = lag.value_or(unsettled), .to = to, .cause = cause, .inferred = inferred});
  }

  // What `rule` says under the graph's hypothesis. Every rule that depends on that goes through here, and only where
  // its answer matters, so that a hypothesis that changes nothing need not be built.
  template <class Rule>
  bool decide(infer::Hypothesis own, const Rule& rule) {
    const bool answer = rule(own);
    for (const infer::Hypothesis other : infer::hypotheses) {
      if (rule(other) != answer) decided_otherwise.set(index_of(other));
    }
    return answer;
  }
  bool decide_if(infer::Hypothesis own, infer::Hypothesis wanted) {
    return decide(own, [wanted](infer::Hypothesis hypothesis) { return hypothesis == wanted; });
  }

  Nanoseconds end_of(Index node) const { return nodes[node].recorded.end; }

  const program::Program& program;
  std::vector<Node> nodes;
  std::vector<Index> thread_of_node;  // of an instant in a thread's life; none for other nodes
  std::vector<Index> sources;         // of each edge
  std::vector<Edge> edges;
  std::vector<LateEdge> late_edges;
  std::vector<Index> node_of_op;
  infer::HypothesisSet decided_otherwise;
  // By node, the batches that a traced thread made itself: that thread, and when it did.
  std::map<Index, std::pair<Index, Interval>> traced_batches;
};

}  // namespace linkcast::graph
