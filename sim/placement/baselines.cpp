#include "sim/placement/baselines.hpp"

#include <set>

#include "models/base/rounding.hpp"
#include "sim/placement/busy_slots.hpp"
#include "sim/placement/list_scheduler.hpp"

namespace linkcast::placement {
namespace {

// The first processor of the kind that the task prefers, and how many there are.
std::pair<Index, Index> preferred_processors(const PlacementProblem& problem, Index task) {
  const Index gpus = problem.platform.gpus();
  if (problem.prefers_gpu(task)) return {0, gpus};
  return {gpus, static_cast<Index>(problem.platform.processors().size()) - gpus};
}

// HEFT's mean communication cost: the copy curve averaged over all pairs of different processors.
models::Curve mean_copy_curve(const PlacementProblem& problem) {
  const Platform& platform = problem.platform;
  const auto processors = static_cast<double>(platform.processors().size());
  const double pairs = std::max(1.0, processors * (processors - 1));
  std::vector<double> on_store(platform.stores().size());
  for (const Platform::Processor& processor : platform.processors()) ++on_store[processor.store];
  models::Curve mean;
  double seconds_per_byte = 0;
  for (Index from = 0; from < on_store.size(); ++from) {
    for (Index to = 0; to < on_store.size(); ++to) {
      const double share = on_store[from] * on_store[to] / pairs;
      if (from == to || share == 0) continue;
      const models::Curve& curve = platform.curves()[platform.store_route(from, to).curve];
      mean.latency.value += curve.latency.value * share;
      seconds_per_byte += share / curve.bandwidth.value.bytes_per_second;
    }
  }
  mean.bandwidth.value = {seconds_per_byte > 0 ? 1 / seconds_per_byte : std::numeric_limits<double>::max()};
  return mean;
}

Duration mean_task_time(const PlacementProblem& problem, Index task) {
  const auto gpus = static_cast<double>(problem.gpu_times[task] ? problem.platform.gpus() : 0);
  const auto cores =
      static_cast<double>(problem.cpu_times[task] ? problem.platform.processors().size() - problem.platform.gpus() : 0);
  return (gpus * problem.gpu_times[task].value_or(Nanoseconds(0)) +
          cores * problem.cpu_times[task].value_or(Nanoseconds(0))) /
         (gpus + cores);
}

}  // namespace

Mapping round_robin(const PlacementProblem& problem) {
  Mapping mapping(problem.graph.tasks.size());
  std::array<Index, 2> dealt{};  // by kind
  for (const Index task : problem.graph.order) {
    const auto [first, count] = preferred_processors(problem, task);
    mapping[task] = first + dealt[problem.prefers_gpu(task) ? 1 : 0]++ % count;
  }
  return mapping;
}

std::vector<Mapping> block_cyclic(const PlacementProblem& problem) {
  const TaskGraph& graph = problem.graph;
  std::vector<Mapping> mappings;
  std::set<Index> counts;  // of the kinds of processor that some task prefers
  for (const Index task : graph.order) counts.insert(preferred_processors(problem, task).second);
  for (Index wanted_rows = 1; wanted_rows <= *counts.rbegin(); ++wanted_rows) {
    if (std::ranges::none_of(counts, [&](Index count) { return count % wanted_rows == 0; })) continue;
    Mapping mapping(graph.tasks.size());
    std::vector<Index> seen_at_depth(graph.tasks.size());
    for (const Index task : graph.order) {
      const Index depth = graph.depths[task];
      const auto [row, column] = graph.tasks[task].tile.value_or(std::array{depth, seen_at_depth[depth]++});
      const auto [first, count] = preferred_processors(problem, task);
      const Index rows = count % wanted_rows == 0 ? wanted_rows : 1;
      const Index columns = count / rows;
      mapping[task] = first + row % rows * columns + column % columns;
    }
    if (std::ranges::count(mappings, mapping) == 0) mappings.push_back(std::move(mapping));
  }
  return mappings;
}

Schedule heft(const PlacementProblem& problem) {
  const TaskGraph& graph = problem.graph;
  const Platform& platform = problem.platform;
  const models::Curve mean = mean_copy_curve(problem);
  const std::vector<Index> by_rank = by_upward_rank(
      graph, [&](Index task) { return mean_task_time(problem, task); },
      [&](Index datum, Index) {
        return graph.data[datum].bytes == 0 ? Duration(0) : mean.time(graph.data[datum].bytes);
      });

  Mapping mapping(graph.tasks.size());
  std::vector<Interval> planned(graph.tasks.size(), {longest_time, Nanoseconds::max()});
  std::vector<BusySlots> slots(platform.processors().size());
  for (const Index task : by_rank) {
    // The cores of one memory get their data at the same time.
    for (Index first = 0, end = 0; first < slots.size(); first = end) {
      end = first + (first < platform.gpus() ? 1 : platform.cores_at_a_memory());
      const std::optional<Nanoseconds> time = problem.time(task, first);
      if (!time) continue;
      const Index store = problem.store_of(first);
      Nanoseconds ready{};
      for (const Index index : graph.tasks[task].reads) {
        const TaskGraph::Datum& datum = graph.data[index];
        const bool is_input = datum.writer == none;
        const Index from = is_input ? platform.stores()[store].home : problem.store_of(mapping[datum.writer]);
        const Nanoseconds written = is_input ? Nanoseconds(0) : planned[datum.writer].end;
        ready = std::max(ready, later(written, rounded(problem.copy_time(index, from, store))));
      }
      for (Index processor = first; processor < end && ready + *time < planned[task].end; ++processor) {
        const Nanoseconds start = slots[processor].first_fit(ready, *time);
        if (start + *time >= planned[task].end) continue;
        planned[task] = {start, start + *time};
        mapping[task] = processor;
      }
    }
    slots[mapping[task]].reserve(planned[task]);
  }
  return {std::move(mapping), by_start(graph, planned)};
}

}  // namespace linkcast::placement
