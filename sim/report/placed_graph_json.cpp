#include <nlohmann/json.hpp>

#include "models/base/rounding.hpp"
#include "sim/report/json.hpp"
#include "sim/report/placed_graph.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::report {
namespace {

using GraphJson = nlohmann::ordered_json;

void add_assumptions(const std::set<std::string>& assumptions, GraphJson& root) {
  root["assumptions"] = assumptions;
  root["warnings"] = GraphJson::object();
  if (!assumptions.empty()) root["warnings"][std::string(traces::warning::assumed_figures)] = assumptions.size();
}

void add_recording(const std::optional<placement::RecordedRun>& run, GraphJson& root) {
  if (!run) return;
  const auto if_known = [](Nanoseconds time) { return time > Nanoseconds(0) ? GraphJson(time.count()) : GraphJson(); };
  const auto error_of = [&](Nanoseconds time) {
    return time > Nanoseconds(0) ? GraphJson(Duration(time) / run->makespan - 1) : GraphJson();
  };
  root["recorded"] = {{"manager", run->manager},
                      {"makespan_ns", if_known(run->makespan)},
                      {"nodes", run->nodes},
                      {"cores", run->cores > 0 ? GraphJson(run->cores) : GraphJson()},
                      {"gpus", run->gpus},
                      {"cores_for_a_task", run->cores_for_a_task},
                      {"tasks_alone_ns", if_known(run->tasks_alone)},
                      {"tasks_alone_error", error_of(run->tasks_alone)},
                      {"task_overhead_ns", rounded(run->task_overhead).count()},
                      {"task_overhead_origin", run->is_overhead_measured ? "measured" : "fitted"},
                      {"replayed_ns", if_known(run->replayed)},
                      {"replay_error", error_of(run->replayed)}};
}

void add_processors(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis, GraphJson& root) {
  const placement::Execution& best = placed.placement.best;
  for (Index index = 0; index < analysis.processors.size(); ++index) {
    const auto& [name, store, is_gpu] = placed.platform.processors()[index];
    root["processors"].push_back({{"name", name},
                                  {"memory", placed.platform.stores()[store].node},
                                  {"tasks", analysis.processors[index].tasks.size()},
                                  {"busy_ns", analysis.processors[index].busy.count()},
                                  {"peak_bytes", is_gpu ? GraphJson(best.peak_bytes[index]) : GraphJson()}});
  }
  for (Index action = 0; action < best.actions.size(); ++action) {
    const Index task = best.actions[action].task;
    if (task == none) continue;
    root["tasks"].push_back({{"name", placed.graph.tasks[task].name},
                             {"processor", placed.platform.processors()[best.schedule.mapping[task]].name},
                             {"start_ns", best.run.timeline[action].start.count()},
                             {"end_ns", best.run.timeline[action].end.count()}});
  }
}

}  // namespace

std::string to_json_text(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis) {
  const placement::Placement& placement = placed.placement;
  std::size_t kernels = 0;
  for (Index gpu = 0; gpu < placed.platform.gpus(); ++gpu) kernels += analysis.processors[gpu].tasks.size();
  GraphJson root{{"graph", placed.graph.name},
                 {"system", placed.system.name},
                 {"task_times", placed.graph.source},
                 {"predicted_ns", placement.best.time.count()},
                 {"bytes", placement.best.bytes},
                 {"refined_from", to_string(placement.refined_from)},
                 {"span_ns", placement.best.time.count()},
                 {"kernels", kernels},
                 {"copies", analysis.copies},
                 {"memsets", 0},
                 {"h2d_bytes", analysis.gpu_bytes.h2d},
                 {"d2h_bytes", analysis.gpu_bytes.d2h},
                 {"peer_bytes", analysis.peer_bytes},
                 {"infinite_link_ns", analysis.with_endless_links.count()},
                 {"placed_on_infinite_links_ns", analysis.placed_on_endless_links.count()},
                 {"least_possible_ns", analysis.least_possible.count()},
                 {"critical_path",
                  {{"gpu_ns", analysis.on_path[0].count()},
                   {"cpu_ns", analysis.on_path[1].count()},
                   {"copy_ns", analysis.on_path[2].count()}}},
                 {"links", GraphJson::array()}};
  for (const auto& [strategy, time, bytes] : placement.rivals) {
    root["strategies"][std::string(to_string(strategy))] = {{"predicted_ns", time.count()}, {"bytes", bytes}};
  }
  for (const placement::GraphAnalysis::OfLink& link : analysis.links) {
    root["links"].push_back({{"from", link.from},
                             {"to", link.to},
                             {"link", link.key},
                             {"bytes", link.bytes},
                             {"peak_bytes_per_second", link.peak.value.bytes_per_second},
                             {"peak_origin", link.peak_origin}});
  }
  if (analysis.on_path[3] > Nanoseconds(0)) root["critical_path"]["overhead_ns"] = analysis.on_path[3].count();
  add_recording(placed.graph.recording, root);
  add_processors(placed, analysis, root);
  add_assumptions(analysis.assumptions, root);
  return to_json_text(root);
}

std::string to_json_text(const placement::GraphSweep& sweep, const sweep::Sensitivity& ranking) {
  // The factors, their values and their ranking are as in the sweep of a trace.
  const GraphJson usual = GraphJson::parse(to_json_text(sweep.grid, ranking));
  GraphJson root{{"task_times", sweep.source}, {"factors", usual.at("factors")}};
  for (const sweep::SweepPoint& point : sweep.grid.points) {
    GraphJson entry{{"index", point.index}, {"values", usual.at("points").at(point.index).at("values")}};
    entry.update(point.error.empty() ? GraphJson{{"predicted_ns", point.time.count()},
                                                 {"bytes", sweep.bytes[point.index]},
                                                 {"gpus", sweep.gpus[point.index]},
                                                 {"cores", sweep.cores[point.index]}}
                                     : GraphJson{{"error", point.error}});
    root["points"].push_back(std::move(entry));
  }
  root["ranking"] = usual.at("ranking");
  add_recording(sweep.recording, root);
  add_assumptions(sweep.grid.assumptions, root);
  return to_json_text(root);
}

}  // namespace linkcast::report
