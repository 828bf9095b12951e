#include "sim/placement/task_graph.hpp"

#include <algorithm>

namespace linkcast::placement {
namespace {

// Every blocked task waits for another blocked task, so walking backwards must reach a cycle.
std::vector<Index> find_cycle(const TaskGraph& graph, const std::vector<Index>& awaited) {
  const auto waits = [&](Index task) { return task != none && awaited[task] > 0; };
  std::vector<Index> walk;
  std::vector<bool> visited(awaited.size());
  Index task = 0;
  while (!waits(task)) ++task;
  while (!visited[task]) {
    visited[task] = true;
    walk.push_back(task);
    const auto writer_waits = [&](Index datum) { return waits(graph.data[datum].writer); };
    task = graph.data[*std::ranges::find_if(graph.tasks[task].reads, writer_waits)].writer;
  }
  return {walk.rbegin(), std::make_reverse_iterator(std::ranges::find(walk, task))};
}

}  // namespace

std::vector<Index> link_tasks(TaskGraph& graph) {
  std::vector<Index> awaited(graph.tasks.size());
  for (Index index = 0; index < graph.data.size(); ++index) {
    TaskGraph::Datum& datum = graph.data[index];
    std::ranges::sort(datum.readers);
    datum.readers.erase(std::unique(datum.readers.begin(), datum.readers.end()), datum.readers.end());
    if (datum.writer != none) graph.tasks[datum.writer].writes.push_back(index);
    for (const Index reader : datum.readers) {
      graph.tasks[reader].reads.push_back(index);
      awaited[reader] += datum.writer == none ? 0 : 1;
    }
  }

  graph.depths.assign(graph.tasks.size(), 0);
  for (Index task = 0; task < awaited.size(); ++task) {
    if (awaited[task] == 0) graph.order.push_back(task);
  }
  for (std::size_t done = 0; done < graph.order.size(); ++done) {
    const Index task = graph.order[done];
    for (const Index datum : graph.tasks[task].writes) {
      for (const Index reader : graph.data[datum].readers) {
        graph.depths[reader] = std::max(graph.depths[reader], graph.depths[task] + 1);
        if (--awaited[reader] == 0) graph.order.push_back(reader);
      }
    }
  }
  if (graph.order.size() < graph.tasks.size()) return find_cycle(graph, awaited);
  std::ranges::sort(graph.order, {}, [&](Index task) { return std::pair(graph.depths[task], task); });
  return {};
}

std::size_t count_edges(const TaskGraph& graph) {
  std::size_t edges = 0;
  for (const TaskGraph::Datum& datum : graph.data) edges += datum.readers.size() + (datum.is_result ? 1 : 0);
  return edges;
}

}  // namespace linkcast::placement
