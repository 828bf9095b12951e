#include "sim/placement/graph_analysis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "models/base/units.hpp"
#include "models/figure_names.hpp"
#include "models/link_scaling.hpp"
#include "sim/placement/baselines.hpp"
#include "sim/placement/least_time.hpp"
#include "sim/placement/list_scheduler.hpp"

namespace linkcast::placement {
namespace {

// A share that is printed as 0.0%.
constexpr double no_saving = 0.0005;

// A placement works around slow links, so what faster ones would save shows only when the graph is placed again.
void time_with_endless_links(const PlacedGraph& placed, GraphAnalysis& analysis) {
  models::System system = placed.system;
  for (const std::string_view key : models::link_keys(system)) {
    for (const models::Direction direction : models::directions) {
      models::scale_bandwidth(*models::find_link(system, key), direction, what_if::endless_scale);
    }
  }
  const Platform platform(system, placed.setup.choice());
  const PlacementProblem problem(placed.graph, platform);
  const Execution& best = placed.placement.best;
  analysis.with_endless_links = execute(problem, best.schedule).time;
  analysis.placed_on_endless_links =
      std::min({best.time, analysis.with_endless_links, execute(problem, heft(problem)).time,
                execute(problem, list_schedule(problem, round_robin(problem))).time});
  analysis.least_possible = least_possible_time(problem, analysis.placed_on_endless_links);
}

std::vector<GraphAnalysis::OfLink> loads_of_links(const PlacedGraph& placed) {
  const Execution& execution = placed.placement.best;
  std::map<std::pair<std::size_t, bool>, GraphAnalysis::OfLink> loads;
  std::map<std::pair<Index, Index>, std::uint64_t> between_stores;
  for (const Execution::Action& action : execution.actions) {
    if (action.datum != none) between_stores[{action.from, action.to}] += placed.graph.data[action.datum].bytes;
  }
  for (const auto& [stores, bytes] : between_stores) {
    const fabric::Path path = placed.platform.path(stores.first, stores.second);
    for (std::size_t at = 0; const fabric::Path::Part& part : path.parts) {
      const models::Hop& hop = part.hop;
      const bool is_limit = placed.platform.link_key(hop).starts_with(models::peer_limit_key);
      const std::string& from = is_limit ? path.nodes.front() : path.nodes[at];
      const std::string& to = is_limit ? path.nodes.back() : path.nodes[++at];
      const models::Figure<Bandwidth>& peak = part.curve.bandwidth;
      GraphAnalysis::OfLink& load = loads[{hop.connection, hop.forward}];
      const std::string& key = placed.platform.link_key(hop);
      const bool is_scaled = key == placed.setup.change.link && placed.setup.change.bandwidth_scale != 1;
      if (load.bytes == 0) {
        load = {from, to, key, peak, is_scaled ? "scaled" : to_string(peak.origin)};
      }
      load.bytes += bytes;
      load.use += peak.value.time_for(static_cast<double>(bytes)) / execution.time;
    }
  }
  std::vector<GraphAnalysis::OfLink> links(loads.size());
  std::ranges::transform(loads, links.begin(), [](const auto& entry) { return entry.second; });
  std::ranges::stable_sort(links, std::greater(), &GraphAnalysis::OfLink::use);
  return links;
}

}  // namespace

std::string_view to_string(GraphAnalysis::Work work) {
  constexpr std::array<std::string_view, 4> names{"GPU tasks", "CPU tasks", "copies", "the overhead of tasks"};
  return names[static_cast<std::size_t>(work)];
}

GraphAnalysis::Work work_of(const PlacedGraph& placed, const Execution::Action& action) {
  if (action.task == none) return GraphAnalysis::Work::copy;
  const bool on_gpu = placed.placement.best.schedule.mapping[action.task] < placed.platform.gpus();
  return on_gpu ? GraphAnalysis::Work::gpu_task : GraphAnalysis::Work::cpu_task;
}

std::string GraphAnalysis::verdict() const {
  const auto longest = static_cast<Work>(std::ranges::max_element(on_path) - on_path.begin());
  const Nanoseconds whole = std::accumulate(on_path.begin(), on_path.end(), Nanoseconds(0));
  const auto saving = [whole](Nanoseconds time) { return 1 - Duration(time) / whole; };
  const double most = saving(least_possible);
  const double found = saving(placed_on_endless_links);
  const bool avoids_links = longest != Work::copy && found > 0.5;
  std::string text = fmt::format("Bound by {}: faster links would save {}.",
                                 avoids_links ? "the links, which this placement works around" : to_string(longest),
                                 most < no_saving ? "nothing" : "at most " + format_share(most));
  if (most >= no_saving && format_share(found) != format_share(most)) {
    text += fmt::format(" A quick placement on unlimited links saves {}.",
                        found < no_saving ? "nothing" : format_share(found));
  }
  return text;
}

std::set<std::string> assumed_figures(const PlacedGraph& placed) {
  std::set<std::string> figures;
  if (const std::optional<RecordedRun>& run = placed.graph.recording) {
    figures = run->assumptions;
    if (placed.setup.has_recorded_nodes) figures.emplace("the nodes' links and drives");
    const bool is_measured = run->is_overhead_measured && !placed.setup.task_overhead;
    if (placed.graph.task_overhead > Nanoseconds(0) && !is_measured) figures.emplace("the overhead of a task");
  }
  if (placed.setup.block_scale != 1) figures.emplace("that a task's time is in proportion to its block");
  for (const GraphAnalysis::OfLink& link : loads_of_links(placed)) {
    if (link.peak.origin == models::Origin::assumed)
      figures.insert(fmt::format("{} bandwidth", models::link_in_words(link.key)));
  }
  for (const Execution::Action& action : placed.placement.best.actions) {
    if (action.datum != none) {
      if (placed.platform.store_route(action.from, action.to).is_staged) {
        figures.emplace("how far copies into and out of host memory overlap");
      }
    } else if (work_of(placed, action) == GraphAnalysis::Work::gpu_task) {
      if (placed.graph.assumes_gpu_times) figures.emplace("GPU task times");
    } else {
      if (placed.graph.assumes_cpu_times) figures.emplace("CPU task times");
      if (placed.setup.assumes_cores()) figures.emplace("number of cores");
    }
  }
  return figures;
}

GraphAnalysis analyze(const PlacedGraph& placed) {
  const Execution& execution = placed.placement.best;
  const engine::Timeline& timeline = execution.run.timeline;
  GraphAnalysis analysis{.processors = std::vector<GraphAnalysis::OfProcessor>(placed.platform.processors().size()),
                         .links = loads_of_links(placed),
                         .critical_path = execution.critical_path(),
                         .assumptions = assumed_figures(placed)};
  time_with_endless_links(placed, analysis);
  for (Index index = 0; index < execution.actions.size(); ++index) {
    const Execution::Action& action = execution.actions[index];
    if (action.task != none) {
      GraphAnalysis::OfProcessor& processor = analysis.processors[execution.schedule.mapping[action.task]];
      processor.tasks.push_back(action.task);
      processor.busy += timeline[index].length();
      continue;
    }
    ++analysis.copies;
    const std::uint64_t bytes = placed.graph.data[action.datum].bytes;
    const bool from_gpu = action.from < placed.platform.gpus();
    const bool to_gpu = action.to < placed.platform.gpus();
    if (from_gpu && to_gpu) analysis.peer_bytes += bytes;
    if (from_gpu != to_gpu) analysis.gpu_bytes[to_gpu ? models::Direction::h2d : models::Direction::d2h] += bytes;
  }
  Nanoseconds counted{};
  for (const Index action : analysis.critical_path) {
    const auto work = static_cast<std::size_t>(work_of(placed, execution.actions[action]));
    const Index task = execution.actions[action].task;
    const bool has_overhead = task != none && !placed.graph.tasks[task].is_main_program;
    const Nanoseconds overhead = has_overhead ? placed.graph.task_overhead : Nanoseconds(0);
    analysis.on_path[static_cast<std::size_t>(GraphAnalysis::Work::overhead)] += overhead;
    analysis.on_path[work] += timeline[action].end - counted - overhead;
    counted = timeline[action].end;
  }
  return analysis;
}

}  // namespace linkcast::placement
