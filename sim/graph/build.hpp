#pragma once

#include "sim/graph/work_graph.hpp"
#include "sim/infer/batch_schedule.hpp"
#include "sim/infer/hypothesis.hpp"
#include "sim/program/program.hpp"

namespace linkcast::graph {

// The nodes of an NCCL kernel. Of those that work together, the first to end leads: its op node runs from the last
// arrival, and moves the data. The op node of each other one is what it takes beyond that.
struct NcclNodes {
  Index op = 0;
  Index exchange = 0;
  Index arrival = 0;
  Index moving = 0;  // the op node of its leader, or its own if it ended before the last arrival
  bool leads = false;
};

struct BuiltGraph {
  WorkGraph graph;
  std::uint64_t unresolved_waits = 0;  // waits that the trace does not explain and no inference fits
  std::vector<Index> node_of_step;     // its last instant
  std::vector<NcclNodes> nccl;         // by op
  // Those under which a rule of the builder would have gone the other way, with the same waits inferred.
  infer::HypothesisSet decided_otherwise = infer::HypothesisSet().set();
};

// `loaders` are the program's. `changed` takes the place of the one loader's batches, unless it is empty.
// Throws TraceError if ranks wait for each other in a circle.
BuiltGraph build_work_graph(const program::Program& program, std::span<const infer::RecordedLoader> loaders,
                            infer::Hypothesis hypothesis = infer::Hypothesis::likely,
                            std::span<const infer::Batch> changed = {});

}  // namespace linkcast::graph
