#pragma once

#include <optional>
#include <vector>

#include "sim/graph/program.hpp"
#include "sim/graph/work_graph.hpp"

namespace linkcast {

// A work graph under construction: its nodes carry their recorded times, and most of its edges have no lag yet.
struct Draft {
  struct Link {
    Index from = 0;
    Index to = 0;
    Cause cause = Cause::host_order;
    bool inferred = false;
    std::optional<Nanoseconds> lag;  // where it is known beforehand
  };

  explicit Draft(const Program& source) : program(source), node_of_op(source.trace.ops.size(), none) {
    add_instant(program.window.host.start);
  }

  Index add_node(const Node& node) {
    nodes.push_back(node);
    return static_cast<Index>(nodes.size() - 1);
  }
  Index add_instant(Nanoseconds time) { return add_node({.recorded = {time, time}}); }
  Nanoseconds end_of(Index node) const { return nodes[node].recorded.end; }

  static constexpr Index origin = 0;

  const Program& program;
  std::vector<Node> nodes;
  std::vector<Link> links;
  std::vector<Index> node_of_op;
};

}  // namespace linkcast
