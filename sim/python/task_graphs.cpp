#include "sim/library/task_graphs.hpp"

#include "sim/python/binding.hpp"
#include "sim/report/placed_graph.hpp"

namespace linkcast::python {
namespace {

Forms placement_of(const std::string& graph, const Settings& settings) {
  const library::PlacementResult result = library::place({graph, library::placement_settings(settings)});
  const placement::PlacedGraph& placed = *result.placed;
  return {{"json", report::to_json_text(placed, result.analysis)},
          {"text", report::placement_text(placed, result.analysis)},
          {"html", report::graph_page(placed, result.analysis)},
          {"dot", result.dot()}};
}

Forms placements_of(const std::string& graph, const Texts& vary, const Settings& fixed, const Settings& options) {
  const library::GraphSweepResult result = library::sweep_graph(
      {graph, library::placement_settings(fixed)}, {.vary = vary, .threads = value_of(options, "threads")});
  return {{"json", report::to_json_text(result.sweep, result.ranking)},
          {"text", report::to_text(result.sweep, result.ranking)},
          {"csv", report::to_csv(result.sweep)},
          {"svg", report::to_svg(result.sweep.grid)}};
}

}  // namespace

void bind_task_graphs(nb::module_& module) {
  def_unlocked(module, "place", placement_of);
  def_unlocked(module, "sweep_placements", placements_of);
}

}  // namespace linkcast::python
