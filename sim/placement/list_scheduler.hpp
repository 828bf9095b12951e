#pragma once

#include <algorithm>

#include "sim/placement/platform.hpp"

namespace linkcast::placement {

// The tasks in ascending order of their keys, and in the graph's order among equals.
std::vector<Index> by_key(const TaskGraph& graph, std::span<const Duration> keys);

// The tasks in descending order of upward rank: the length of the longest path from a task's start to the graph's end.
// `task_time` takes a task, and `edge_time` a datum and its reader.
std::vector<Index> by_upward_rank(const TaskGraph& graph, const auto& task_time, const auto& edge_time) {
  std::vector<Duration> keys(graph.tasks.size());  // the ranks, negated
  for (auto task = graph.order.rbegin(); task != graph.order.rend(); ++task) {
    Duration rank{};
    for (const Index datum : graph.tasks[*task].writes) {
      for (const Index reader : graph.data[datum].readers)
        rank = std::max(rank, edge_time(datum, reader) - keys[reader]);
    }
    keys[*task] = -(rank + task_time(*task));
  }
  return by_key(graph, keys);
}

// The tasks in order of start. `times` is indexed by task.
std::vector<Index> by_start(const TaskGraph& graph, std::span<const Interval> times);

// List scheduling for a given mapping. In order of upward rank, each task goes into its processor's first gap after its
// data can arrive. Copies queue for the links.
//
// With `prices`, one per task, tasks may also change processor. Each goes where finish time + price * copy time is
// least, counting the copies that it causes there. Tasks not yet scheduled are assumed to stay where `mapping` puts
// them.
Schedule list_schedule(const PlacementProblem& problem, Mapping mapping, std::span<const double> prices = {});

}  // namespace linkcast::placement
