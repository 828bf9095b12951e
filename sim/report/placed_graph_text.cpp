#include <fmt/format.h>

#include <algorithm>

#include "models/base/units.hpp"
#include "sim/report/placed_graph.hpp"
#include "sim/report/sweep.hpp"
#include "sim/report/terminal.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::report {
namespace {

// Tables are cut to these lengths. The JSON has every row.
constexpr std::size_t most_links_listed = 8;
constexpr std::size_t most_processors_listed = 24;
constexpr std::size_t most_points_listed = 64;

std::string counted(std::size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string first_tasks(const placement::TaskGraph& graph, const std::vector<Index>& tasks) {
  constexpr std::size_t width = 60;
  std::string names;
  for (const Index task : tasks) {
    const std::string& name = graph.tasks[task].name;
    if (names.size() + name.size() > width) return names + "...";
    names += name + " ";
  }
  return names;
}

// The changes to the machine in words, each starting with a comma.
std::string describe_changes(const placement::GraphSetup& setup) {
  std::string changes = describe(setup.change).substr(describe(what_if::WhatIf{}).size());
  if (setup.network_bandwidth) changes += ", network of " + format_bandwidth(*setup.network_bandwidth);
  if (setup.storage_bandwidth) changes += ", storage of " + format_bandwidth(*setup.storage_bandwidth);
  if (setup.task_overhead) changes += ", " + format_duration(*setup.task_overhead) + " of overhead for each task";
  if (setup.block_scale != 1) changes += fmt::format(", blocks x{:.3g}", setup.block_scale);
  if (setup.gpu_speedup) changes += fmt::format(", a GPU {:g} times as fast as a core", *setup.gpu_speedup);
  const std::string home = setup.choice().data_on;
  return home == placement::PlatformChoice{}.data_on ? changes : changes + ", data on " + home;
}

std::vector<std::string> values_at(const sweep::Sweep& grid, const sweep::SweepPoint& point) {
  std::vector<std::string> values;
  for (const std::size_t level : sweep::levels_at(grid.factors, point.index)) {
    values.push_back(grid.factors[values.size()].values[level]);
  }
  return values;
}

}  // namespace

TextTable strategy_table(const placement::Placement& placement) {
  TextTable rows{{"Placement", "Time", "Relative", "Data copied", "Relative"}};
  const placement::Execution& best = placement.best;
  const auto add = [&](std::string name, Nanoseconds time, std::uint64_t bytes) {
    const double traffic = static_cast<double>(bytes) / static_cast<double>(best.bytes);
    rows.push_back({std::move(name), format_duration(time), fmt::format("{:.2f}x", Duration(time) / best.time),
                    format_bytes(bytes), best.bytes > 0 ? fmt::format("{:.2f}x", traffic) : ""});
  };
  add(fmt::format("linkcast's ({}, then refined)", to_string(placement.refined_from)), best.time, best.bytes);
  for (const auto& [strategy, time, bytes] : placement.rivals) add(std::string(to_string(strategy)), time, bytes);
  return rows;
}

TextTable processor_table(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis) {
  const placement::Execution& best = placed.placement.best;
  TextTable rows{{"Processor", "Busy", "Peak memory", "Tasks", "First tasks"}};
  std::vector<Index> listed;
  for (Index index = 0; index < analysis.processors.size(); ++index) {
    if (!analysis.processors[index].tasks.empty()) listed.push_back(index);
  }
  if (listed.size() > most_processors_listed) {
    rows[0][0] = fmt::format("Busiest {} of {}", most_processors_listed, listed.size());
    std::ranges::stable_sort(listed, std::greater(), [&](Index index) { return analysis.processors[index].busy; });
    listed.resize(most_processors_listed);
  }
  for (const Index index : listed) {
    const auto& [tasks, busy] = analysis.processors[index];
    const auto& [name, store, is_gpu] = placed.platform.processors()[index];
    rows.push_back({is_gpu ? name : fmt::format("{} at {}", name, placed.platform.stores()[store].node),
                    format_share(Duration(busy) / best.time), is_gpu ? format_bytes(best.peak_bytes[index]) : "",
                    std::to_string(tasks.size()), first_tasks(placed.graph, tasks)});
  }
  return rows;
}

TextTable link_table(const placement::GraphAnalysis& analysis) {
  const std::size_t listed = std::min(analysis.links.size(), most_links_listed);
  TextTable rows{
      {listed < analysis.links.size() ? fmt::format("Busiest {} of {} links", listed, analysis.links.size()) : "Link",
       "Kind", "Copied", "Use of peak", "Peak"}};
  for (const placement::GraphAnalysis::OfLink& link : std::span(analysis.links).first(listed)) {
    rows.push_back({link.from + " to " + link.to, link.key, format_bytes(link.bytes), format_share(link.use),
                    fmt::format("{} {}", format_bandwidth(link.peak.value), link.peak_origin)});
  }
  return rows;
}

std::string describe_problem(const placement::PlacedGraph& placed) {
  const std::size_t gpus = placed.platform.gpus();
  return printable(fmt::format("{}: {}, simulated on {} and {} of {}{}.", placed.graph.name,
                               counted(placed.graph.tasks.size(), "task"), counted(gpus, "GPU"),
                               counted(placed.platform.processors().size() - gpus, "core"), placed.system.name,
                               describe_changes(placed.setup)));
}

std::string describe_memory(const placement::PlacedGraph& placed) {
  const std::optional<std::uint64_t>& memory = placed.platform.gpu_memory();
  if (placed.platform.gpus() == 0) return {};
  if (!memory) return "The GPUs' memory is not known, and taken to be enough; --gpu-memory sets it.\n";
  std::size_t too_large = 0;
  for (Index task = 0; task < placed.graph.tasks.size(); ++task) {
    too_large += placed.graph.tasks[task].gpu && !placed.problem.gpu_times[task] ? 1 : 0;
  }
  return fmt::format("Each GPU has {}{}.\n", format_bytes(*memory),
                     too_large == 0 ? "" : ", which is too little for " + counted(too_large, "task"));
}

std::string describe_recording(const std::optional<placement::RecordedRun>& run) {
  if (!run) return {};
  std::string text = run->cores_for_a_task == 1
                         ? ""
                         : fmt::format("A task took {0} cores on average, so each core above stands for {0}.\n",
                                       run->cores_for_a_task);
  if (run->makespan == Nanoseconds(0)) return text + "The file has no makespan to compare with.\n";
  text += fmt::format("Recorded: {} under {}", format_duration(run->makespan), printable(run->manager));
  if (run->cores == 0) return text + ". The file does not say on how many cores, so it cannot be replayed there.\n";
  const auto beside = [&](Nanoseconds time) {
    return fmt::format("{} ({})", format_duration(time), signed_percent(Duration(time) / run->makespan - 1));
  };
  text += fmt::format(", on {} of {}{}.\nReplayed there: {} for the tasks alone", counted(run->nodes, "node"),
                      counted(run->cores, "core"), run->gpus == 0 ? "" : " and " + counted(run->gpus, "GPU"),
                      beside(run->tasks_alone));
  if (run->task_overhead == Duration(0)) return text + ".\n";
  text += fmt::format(", and {} with {} of overhead for each task.\n", beside(run->replayed),
                      format_duration(run->task_overhead));
  if (run->is_overhead_measured) return text + "That overhead is the mean wait of a task that could have run.\n";
  return text +
         "That overhead is fitted to the recorded time. If it is spent on one submitting host, more nodes gain less "
         "than predicted.\n";
}

std::string describe_basis(const std::string& source, const std::set<std::string>& assumptions) {
  std::string text = source.empty() ? "" : printable("Task times: " + source) + ".\n";
  if (assumptions.empty()) return text;
  return text + printable(fmt::format("Assumed, not measured: {}.", fmt::join(assumptions, ", "))) + "\n";
}

std::string placement_text(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis) {
  const placement::Execution& best = placed.placement.best;
  return fmt::format(
      "{}\n\n"
      "{}The other rows are standard methods, for comparison. Relative is against the first row.\n"
      "In that row, {} of the data copied are the graph's inputs and results; any more passes between tasks.\n\n"
      "{}{}\n"
      "{}",
      describe_problem(placed), format_table(strategy_table(placed.placement), "lrrrr"), format_bytes(best.home_bytes),
      format_table(processor_table(placed, analysis), "lrrrl"), describe_memory(placed),
      describe_recording(placed.graph.recording) + describe_basis(placed.graph.source, analysis.assumptions));
}

std::string analysis_text(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis) {
  const Nanoseconds time = placed.placement.best.time;
  TextTable path{{"Critical path", format_duration(time), format_share(1)}};
  for (std::size_t work = 0; work < analysis.on_path.size(); ++work) {
    const Duration part = analysis.on_path[work];
    if (part == Duration(0)) continue;
    path.push_back({fmt::format("  {}", to_string(static_cast<placement::GraphAnalysis::Work>(work))),
                    format_duration(part), format_share(part / time)});
  }
  return fmt::format(
      "{}\n{}\n\n{}\n{}{}\n{}{}", analysis.verdict(), describe_problem(placed), format_table(path, "lrr"),
      format_table(processor_table(placed, analysis), "lrrrl"), describe_memory(placed),
      analysis.links.empty() ? "" : format_table(link_table(analysis), "llrrl") + "\n",
      describe_recording(placed.graph.recording) + describe_basis(placed.graph.source, analysis.assumptions));
}

std::string to_text(const placement::GraphSweep& sweep, const sweep::Sensitivity& ranking) {
  const sweep::Sweep& grid = sweep.grid;
  std::string heading = "Placed and simulated at " + counted(grid.points.size(), "point");
  std::vector<sweep::SweepPoint> listed = grid.points;
  std::erase_if(listed, [](const sweep::SweepPoint& point) { return !point.error.empty(); });
  if (listed.size() > most_points_listed) {
    const auto [fastest, slowest] = std::ranges::minmax(listed, {}, &sweep::SweepPoint::time);
    listed = {fastest, slowest};
    heading += ". These are the fastest and the slowest; -o NAME.csv writes all";
  }
  TextTable rows(1);
  std::string alignment;
  for (const sweep::Factor& factor : grid.factors) {
    rows.front().push_back(factor.name);
    alignment += factor.numbers.empty() ? 'l' : 'r';
  }
  rows.front().insert(rows.front().end(), {"Time", "Data copied", "GPUs", "Cores"});
  for (const sweep::SweepPoint& point : listed) {
    std::vector<std::string>& row = rows.emplace_back(values_at(grid, point));
    row.insert(row.end(), {format_duration(point.time), format_bytes(sweep.bytes[point.index]),
                           std::to_string(sweep.gpus[point.index]), std::to_string(sweep.cores[point.index])});
  }
  return fmt::format("{}.\n{}{}{}\n{}", heading, format_table(rows, alignment + "rrrr"), describe_failed_points(grid),
                     ranking_as_table(grid, ranking),
                     describe_recording(sweep.recording) + describe_basis(sweep.source, grid.assumptions));
}

std::string to_csv(const placement::GraphSweep& sweep) {
  std::string text = csv_factor_names(sweep.grid) + "\"predicted_ns\",\"bytes\",\"error\"\n";
  for (const sweep::SweepPoint& point : sweep.grid.points) {
    text += csv_factor_values(sweep.grid, point);
    text += point.error.empty() ? fmt::format("{},{},\n", point.time.count(), sweep.bytes[point.index])
                                : fmt::format(",,{}\n", csv_text(point.error));
  }
  return text;
}

}  // namespace linkcast::report
