#include <algorithm>

#include "models/base/units.hpp"
#include "sim/report/page/timeline_view.hpp"
#include "sim/report/placed_graph.hpp"

namespace linkcast::report {
namespace {

constexpr std::size_t graph_timeline_bytes = 3'500'000;

Html as_table(const TextTable& rows, std::string_view styles) {
  std::vector<std::vector<Html>> cells;
  for (const std::vector<std::string>& row : rows) cells.emplace_back(row.begin(), row.end());
  return table(cells, styles);
}

// A row for each processor at work, and folded away, one for the copies into each memory.
std::vector<TimelineRow> graph_rows(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis) {
  const placement::Execution& best = placed.placement.best;
  const placement::Platform& platform = placed.platform;
  const auto slice_at = [&](Index index) {
    const placement::Execution::Action& action = best.actions[index];
    const placement::GraphAnalysis::Work work = placement::work_of(placed, action);
    Slice slice{.time = best.run.timeline[index]};
    if (work == placement::GraphAnalysis::Work::copy) {
      slice.name = std::max(action.from, action.to) < platform.gpus() ? "Copy between GPUs" : "Copy";
      slice.tone = action.to < platform.gpus() ? Tone::upload : Tone::download;
      slice.bytes = placed.graph.data[action.datum].bytes;
    } else {
      slice.name = placed.graph.tasks[action.task].name;
      slice.tone = work == placement::GraphAnalysis::Work::gpu_task ? Tone::gpu : Tone::host;
    }
    return slice;
  };

  std::vector<TimelineRow> rows{{"Critical path"}};
  for (const placement::Platform::Processor& processor : platform.processors()) rows.push_back({processor.name});
  for (const placement::Platform::Store& store : platform.stores()) rows.push_back({"Into " + store.node, {}, true});
  std::vector<bool> is_critical(best.actions.size());
  for (const Index action : analysis.critical_path) {
    is_critical[action] = true;
    rows.front().slices.push_back(slice_at(action));
  }
  for (Index index = 0; index < best.actions.size(); ++index) {
    const placement::Execution::Action& action = best.actions[index];
    const std::size_t row =
        action.task != none ? best.schedule.mapping[action.task] : platform.processors().size() + action.to;
    rows[1 + row].slices.emplace_back(slice_at(index)).critical = is_critical[index];
  }
  std::erase_if(rows, [](const TimelineRow& row) { return row.slices.empty(); });
  for (TimelineRow& row : rows) {
    std::ranges::stable_sort(row.slices, {}, [](const Slice& slice) { return slice.time.start; });
  }
  return rows;
}

}  // namespace

std::string graph_page(const placement::PlacedGraph& placed, const placement::GraphAnalysis& analysis) {
  const Nanoseconds time = placed.placement.best.time;
  Html page = html("<h1>{}{}</h1>\n<p class=\"lead\">{}</p>\n",
                   {analysis.verdict(), simulated_tag(), describe_problem(placed)});
  page += section("The placement beside the usual ones", as_table(strategy_table(placed.placement), "tnnnn"));
  const Html rows = timeline_rows(graph_rows(placed, analysis), time, graph_timeline_bytes, "Copies");
  page += section("Timeline", timeline(timeline_run(time, format_duration(time) + simulated_tag(), rows)));
  page += section("Processors", as_table(processor_table(placed, analysis), "snnnt"));
  if (!analysis.links.empty()) page += section("Links", as_table(link_table(analysis), "ssnns"));
  std::string basis = describe_memory(placed) + describe_recording(placed.graph.recording) +
                      describe_basis(placed.graph.source, analysis.assumptions);
  if (!basis.empty()) {
    std::ranges::replace(basis, '\n', ' ');
    page += section("What the prediction rests on", html("<p>{}</p>\n", {basis}));
  }
  return to_page(placed.graph.name, page);
}

}  // namespace linkcast::report
