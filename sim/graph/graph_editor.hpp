#pragma once

#include <numeric>

#include "models/base/large_tables.hpp"
#include "sim/graph/work_graph.hpp"

namespace linkcast::graph {

// Builds an edited copy of a work graph. Nodes keep their numbers, and the profiler's stalls are subtracted from the
// lags. causes() and effects() list a node's original incoming and outgoing edges, without those that link() adds.
class GraphEditor {
 public:
  struct Arc {
    Edge edge;
    Index from = 0;
    bool cut = false;
  };

  explicit GraphEditor(const WorkGraph& graph)
      : nodes_(make_table<Node>(graph.nodes().size())),
        arcs_(make_table<Arc>(graph.edges().size())),
        first_effect_(make_table<Index>(nodes_.size() + 1)),
        first_cause_(make_table<Index>(nodes_.size() + 1)),
        by_target_(make_table<Arc*>(graph.edges().size())) {
    std::ranges::copy(graph.nodes(), nodes_.begin());
    Index next = 0;
    for (Index node = 0; node < nodes_.size(); ++node) {
      for (const Edge& recorded : graph.edges_from(node)) {
        ++first_cause_[recorded.to];
        Arc& arc = arcs_[next++];
        arc.edge = recorded;
        arc.from = node;
        if (!recorded.stalled) continue;
        arc.edge.lag -= graph.profiler_stall(recorded);
        arc.edge.stalled = false;
      }
      first_effect_[node + 1] = next;
    }
    std::partial_sum(first_cause_.begin(), first_cause_.end(), first_cause_.begin());
    for (Arc& arc : arcs_) by_target_[--first_cause_[arc.edge.to]] = &arc;
  }

  Node& node(Index index) { return nodes_[index]; }
  Index last_node() const { return static_cast<Index>(nodes_.size() - 1); }
  std::span<Arc* const> causes(Index node) {
    return std::span(by_target_).subspan(first_cause_[node], first_cause_[node + 1] - first_cause_[node]);
  }
  std::span<Arc> effects(Index node) {
    return std::span(arcs_).subspan(first_effect_[node], first_effect_[node + 1] - first_effect_[node]);
  }

  // Adds an edge. One that does not lead to a higher node is dropped, which keeps the graph acyclic.
  void link(Index from, Edge edge) {
    edge.continues = false;
    if (from < edge.to) added_.push_back({edge, from});
  }

  WorkGraph finish() && {
    by_target_ = std::vector<Arc*>();
    const std::size_t count = added_.size() + std::ranges::count(arcs_, false, &Arc::cut);
    std::vector<Index> sources = make_table<Index>(count);
    std::vector<Edge> edges = make_table<Edge>(count);
    std::size_t next = 0;
    for (const std::vector<Arc>* arcs : {&arcs_, &added_}) {
      for (const Arc& arc : *arcs) {
        if (arc.cut) continue;
        sources[next] = arc.from;
        edges[next++] = arc.edge;
      }
    }
    arcs_ = std::vector<Arc>();
    return {std::move(nodes_), std::move(sources), std::move(edges)};
  }

 private:
  std::vector<Node> nodes_;
  std::vector<Arc> arcs_;  // by source
  std::vector<Arc> added_;
  std::vector<Index> first_effect_;  // by node, into arcs_
  std::vector<Index> first_cause_;   // by node, into by_target_
  std::vector<Arc*> by_target_;
};

}  // namespace linkcast::graph
