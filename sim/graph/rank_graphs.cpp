#include "sim/graph/rank_graphs.hpp"

#include <fmt/core.h>

#include <deque>
#include <numeric>

#include "models/base/large_tables.hpp"
#include "models/base/parallel_tasks.hpp"
#include "sim/graph/lags.hpp"
#include "sim/graph/meetings.hpp"
#include "sim/program/process_traces.hpp"
#include "traces/ranks/nccl_kernels.hpp"

namespace linkcast::graph {
namespace {

// A topological sort of the joined graph that keeps each process's own order where it can. A process advances until it
// reaches a node that waits for another process. Only when all are blocked is such a node skipped, and numbered later.
class NodeOrder {
 public:
  // A process's nodes run from its entry in `firsts` to the next. The last entry is the window's end.
  NodeOrder(const LooseGraph& graph, const std::vector<Index>& firsts)
      : firsts_(firsts),
        next_(firsts.begin(), firsts.end() - 1),
        rows_(make_table<Index>(graph.nodes.size() + 1)),
        targets_(make_table<Index>(graph.edges.size())),
        causes_left_(make_table<Index>(graph.nodes.size())),
        numbers_(make_table<Index>(graph.nodes.size(), none)) {
    const auto list_targets = [&] {
      for (const Index source : graph.sources) ++rows_[source];
      std::partial_sum(rows_.begin(), rows_.end(), rows_.begin());
      for (std::size_t edge = 0; edge < graph.edges.size(); ++edge)
        targets_[--rows_[graph.sources[edge]]] = graph.edges[edge].to;
    };
    const auto count_causes = [&] {
      for (const Edge& edge : graph.edges) ++causes_left_[edge.to];
    };
    in_parallel({list_targets, count_causes});
  }

  // The new number of each node. Nodes in a cycle, and those that depend on one, get none.
  std::vector<Index> number() && {
    std::deque<Index> unfinished(next_.size());
    std::iota(unfinished.begin(), unfinished.end(), 0);
    awake_ = unfinished;
    take(0);
    while (!unfinished.empty()) {
      for (; !awake_.empty(); awake_.pop_front()) {
        Index& next = next_[awake_.front()];
        while (next < firsts_[awake_.front() + 1] && causes_left_[next] == 0) take(next++);
      }
      const Index stuck = unfinished.front();
      unfinished.pop_front();
      if (next_[stuck] == firsts_[stuck + 1]) continue;
      ++next_[stuck];
      awake_.push_back(stuck);
      unfinished.push_back(stuck);
    }
    numbers_.back() = taken_;
    return std::move(numbers_);
  }

 private:
  // Nearly all edges stay within the process that is advancing.
  Index process_of(Index node) const {
    const Index advancing = awake_.front();
    if (firsts_[advancing] <= node && node < firsts_[advancing + 1]) return advancing;
    return static_cast<Index>(std::ranges::upper_bound(firsts_, node) - firsts_.begin() - 1);
  }

  void take(Index first) {
    for (ready_ = {first}; !ready_.empty();) {
      const Index node = ready_.back();
      ready_.pop_back();
      numbers_[node] = taken_++;
      for (Index edge = rows_[node]; edge < rows_[node + 1]; ++edge) {
        const Index to = targets_[edge];
        if (--causes_left_[to] > 0 || to == firsts_.back()) continue;
        const Index process = process_of(to);
        if (to < next_[process]) ready_.push_back(to);
        if (to == next_[process] && awake_.back() != process) awake_.push_back(process);
      }
    }
  }

  const std::vector<Index>& firsts_;
  std::vector<Index> next_;  // by process
  std::vector<Index> rows_;  // by node, into targets_
  std::vector<Index> targets_;
  std::vector<Index> causes_left_;
  std::vector<Index> numbers_;
  std::deque<Index> awake_;   // processes that may be able to go on
  std::vector<Index> ready_;  // skipped nodes that have become ready
  Index taken_ = 0;
};

// The graph of one process, without the window's start and end. Its nodes are numbered from 1, since 0 stands for the
// start, and none for the end. Its ops are those of the whole trace.
struct ProcessGraph {
  LooseGraph graph;
  std::vector<NcclNodes> kernels;
  std::vector<Index> placed;  // by node of the process's own graph
};

Index moved(Index node, Index offset) { return node == 0 || node == none ? node : node + offset; }

// Gives each NCCL kernel a node for its arrival, to which its edges then lead.
ProcessGraph with_arrivals(const program::ProcessTrace& process, const WorkGraph& own) {
  const std::span<const Node> nodes = own.nodes();
  ProcessGraph part{.placed = std::vector<Index>(nodes.size(), none)};
  LooseGraph& graph = part.graph;
  graph.sources.reserve(own.edges().size());
  graph.edges.reserve(own.edges().size());
  const auto add = [&](const Node& node) {
    graph.nodes.push_back(node);
    return static_cast<Index>(graph.nodes.size());
  };
  part.placed.front() = 0;
  for (Index index = 1; index + 1 < nodes.size(); ++index) {
    Node node = nodes[index];
    node.is_nccl = node.is_op() && process.trace.ops[node.op].is_nccl;
    if (node.op != none) node.op = process.ops[node.op];
    if (node.is_nccl) {
      const Nanoseconds start = node.recorded.start;
      const Index arrival = add({.recorded = {start, start}, .op = node.op, .kind = Node::Kind::arrival});
      part.kernels.push_back({.op = node.op, .arrival = arrival});
    }
    part.placed[index] = add(node);
  }
  for (Index index = 0; index < nodes.size(); ++index) {
    for (Edge edge : own.edges_from(index)) {
      edge.to = part.placed[edge.to];
      if (edge.to != none && graph.nodes[edge.to - 1].is_nccl) --edge.to;
      graph.sources.push_back(part.placed[index]);
      graph.edges.push_back(edge);
    }
  }
  return part;
}

class GraphJoiner {
 public:
  explicit GraphJoiner(const program::Program& program)
      : program_(program),
        offset_of_thread_(program.trace.threads.size()),
        node_of_call_(make_table<Index>(program.trace.calls.size(), none)) {
    reserve_table(graph_.nodes, 2 * (program.steps.size() + program.by_end.size()));
    reserve_table(graph_.sources, 2 * graph_.nodes.capacity());
    reserve_table(graph_.edges, 2 * graph_.nodes.capacity());
    graph_.nodes.push_back({.recorded = {program.window.host.start, program.window.host.start}});
  }

  // Several threads may call it. All that misses the cache is done before the process's `turn`.
  void add(const program::ProcessTrace& process, const program::Program& own, const BuiltGraph& built,
           const Turn& turn) {
    const ProcessGraph part = with_arrivals(process, built.graph);
    for (Index step = 0; step < own.steps.size(); ++step)
      node_of_call_[process.calls[own.steps[step].call]] = part.placed[built.node_of_step[step]];

    turn.wait();
    const Index offset = firsts_.back() - 1;
    for (const Index thread : process.threads) offset_of_thread_[thread] = offset;
    for (const NcclNodes& kernel : part.kernels)
      kernels_.push_back({.op = kernel.op, .arrival = kernel.arrival + offset});
    graph_.nodes.insert(graph_.nodes.end(), part.graph.nodes.begin(), part.graph.nodes.end());
    for (const Index source : part.graph.sources) graph_.sources.push_back(moved(source, offset));
    for (const Edge& edge : part.graph.edges) graph_.edges.emplace_back(edge).to = moved(edge.to, offset);
    firsts_.push_back(static_cast<Index>(graph_.nodes.size()));
    unresolved_waits_ += built.unresolved_waits;
    decided_otherwise_ |= built.decided_otherwise;
  }

  BuiltGraph finish() && {
    const traces::Trace& trace = program_.trace;
    const Nanoseconds end = program_.span.end;
    graph_.nodes.push_back({.recorded = {end, end}});
    for_each_row(graph_.edges.size(),
                 [&](std::size_t edge) { graph_.edges[edge].to = std::min(graph_.edges[edge].to, firsts_.back()); });
    std::ranges::sort(kernels_, {}, &NcclNodes::op);
    add_meetings(trace, graph_, kernels_);
    renumber(NodeOrder(graph_, firsts_).number());

    // Polling loops may be detected differently in the whole trace than in one process's, so a step may have no node.
    // It then takes that of its thread's previous step.
    std::vector<Index> node_of_step;
    node_of_step.reserve(program_.steps.size());
    for (const program::Step& step : program_.steps) {
      const Index node = node_of_call_[step.call];
      node_of_step.push_back(node != none ? node : step.previous == none ? 0 : node_of_step[step.previous]);
    }
    return {{std::move(graph_.nodes), std::move(graph_.sources), std::move(graph_.edges), profiler_stalls(trace)},
            unresolved_waits_,
            std::move(node_of_step),
            std::move(kernels_),
            decided_otherwise_};
  }

 private:
  void renumber(const std::vector<Index>& numbers) {
    const traces::Trace& trace = program_.trace;
    for (NcclNodes& kernel : kernels_) {
      if (numbers[kernel.moving] == none) {
        throw traces::TraceError(fmt::format(
            "the ranks wait for each other in a circle, from a {} of rank {} on; give the traces of one run only",
            to_string(trace.exchanges[kernel.exchange].operation),
            trace.ranks[trace.streams[trace.ops[kernel.op].stream].rank].number));
      }
      kernel.arrival = numbers[kernel.arrival];
      kernel.moving = numbers[kernel.moving];
    }
    std::vector<Node> nodes = make_table<Node>(graph_.nodes.size());
    for_each_row(nodes.size(), [&](std::size_t node) { nodes[numbers[node]] = graph_.nodes[node]; });
    graph_.nodes = std::move(nodes);
    for_each_row(graph_.edges.size(), [&](std::size_t edge) {
      graph_.sources[edge] = numbers[graph_.sources[edge]];
      graph_.edges[edge].to = numbers[graph_.edges[edge].to];
    });
    for_each_row(node_of_call_.size(), [&](std::size_t call) {
      if (Index& node = node_of_call_[call]; node != none)
        node = numbers[moved(node, offset_of_thread_[trace.calls[call].thread])];
    });
  }

  const program::Program& program_;
  LooseGraph graph_;
  std::vector<Index> firsts_{1};  // each process's first node, and the one after the last's
  std::vector<Index> offset_of_thread_;
  std::vector<Index> node_of_call_;  // as in its ProcessGraph, until renumber()
  std::vector<NcclNodes> kernels_;
  std::uint64_t unresolved_waits_ = 0;
  infer::HypothesisSet decided_otherwise_;
};

}  // namespace

BuiltGraph join_rank_graphs(const program::Program& program,
                            const std::function<BuiltGraph(const program::Program&)>& build) {
  GraphJoiner joiner(program);
  program::for_each_rank_process(program.trace, program.window,
                                 [&](const program::ProcessTrace& process, const Turn& turn) {
                                   const program::Program own(process.trace, process.window);
                                   joiner.add(process, own, build(own), turn);
                                 });
  return std::move(joiner).finish();
}

}  // namespace linkcast::graph
