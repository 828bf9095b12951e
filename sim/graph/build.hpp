#pragma once

#include "sim/graph/program.hpp"
#include "sim/graph/stance.hpp"
#include "sim/graph/work_graph.hpp"

namespace linkcast {

struct BuiltGraph {
  WorkGraph graph;
  std::uint64_t unresolved_waits = 0;  // waits that the trace does not explain and no inference fits
  std::vector<Index> node_of_step;     // its last instant
};

BuiltGraph build_work_graph(const Program& program, Stance stance = Stance::likely);

}  // namespace linkcast
