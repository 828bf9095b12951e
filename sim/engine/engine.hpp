#pragma once

#include "sim/engine/sharing.hpp"
#include "sim/graph/work_graph.hpp"

namespace linkcast::engine {

// By node of the work graph: when it ran, counted from the start of the window.
using Timeline = std::vector<Interval>;

// What a work graph's nodes and edges cost in one replay. They are worked out when asked for, so that a replay holds no
// second copy of the graph. By default the edges are as the graph has them.
class Costs {
 public:
  virtual ~Costs() = default;

  // Called only for op nodes.
  virtual Task task(Index node) const = 0;
  // A hint that this node's task will soon be asked for.
  virtual void prefetch(const graph::Node& /*node*/) const {}
  // The idle time that a copy engine needs between the previous transfer and this one.
  virtual Nanoseconds turnaround(Index node) const = 0;
  virtual Nanoseconds lag(const graph::Edge& edge) const { return edge.lag; }
  // lifts() says that an edge is left out of this replay. It is called only if lifts_any() is true.
  virtual bool lifts_any() const { return false; }
  virtual bool lifts(const graph::Edge& /*edge*/) const { return false; }
};

// A discrete-event simulation of a work graph on a machine. The same input always gives the same timeline.
//
// A node is ready once all its predecessors have ended and their edges' lags have passed. A transfer then queues for
// its copy engine, first come first served, except that an engine stays with a stream whose next copy is ready. Running
// kernels and transfers advance at the speeds that Sharing gives them.
Timeline simulate(const graph::WorkGraph& graph, const Costs& costs, const Machine& machine,
                  const ProgressObserver& observe = {});

// When each node ends in simulate()'s timeline. It takes less memory.
std::vector<Nanoseconds> end_times(const graph::WorkGraph& graph, const Costs& costs, const Machine& machine);

// The last thing that a node waited for. Following these back from the end gives the critical path.
struct Reason {
  Index node = none;  // none if it waited for nothing
  Index edge = none;  // an index into the graph's edges

  // Whether the wait was for a resource and not a dependency: `node` held the copy engine, or filled so much of the GPU
  // that this kernel started at under half speed.
  bool is_queue() const { return edge == none; }
};

struct ExplainedTimeline {
  Timeline timeline;
  std::vector<Reason> reasons;  // by node; they form no cycle
};

// simulate() with the reasons recorded too. The timeline is the same, and simulate() is faster.
ExplainedTimeline explain(const graph::WorkGraph& graph, const Costs& costs, const Machine& machine);

}  // namespace linkcast::engine
