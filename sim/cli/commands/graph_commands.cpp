#include "sim/cli/commands/graph_commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/yaml/yaml_text.hpp"
#include "sim/cli/commands/run_commands.hpp"
#include "sim/cli/print.hpp"
#include "sim/library/outputs.hpp"
#include "sim/placement/graph_file.hpp"
#include "sim/report/placed_graph.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::cli {
namespace {

void check_graph_output(const GraphOptions& options, const std::string& path,
                        const std::vector<std::string_view>& endings) {
  if (std::ranges::none_of(endings, [&](auto known) { return to_lower(path).ends_with(known); })) {
    throw InputError(fmt::format("{}: the ending names no format; use {}", path, fmt::join(endings, " or ")));
  }
  library::check_output(path, {options.request.graph});
}

}  // namespace

bool mentions_task_graph(std::span<char* const> words) {
  if (words.empty()) return false;
  const auto gives_system = [](std::string_view word) {
    return word == "--system" || word.starts_with("--system=") || word.starts_with("--vary=system=");
  };
  const auto varies_system = [](std::string_view option, std::string_view value) {
    return option == "--vary" && value.starts_with("system=");
  };
  if (std::ranges::any_of(words, gives_system)) return true;
  if (std::adjacent_find(words.begin(), words.end(), varies_system) != words.end()) return true;
  // A graph without --system is an error, but should get the message for graphs and not the one for traces. Only the
  // first word is tested, since a later one may be the name of a range, such as torch.dot.
  const std::string first = words[words.size() > 1 && std::string_view(words.front()) == "--json" ? 1 : 0];
  if (first.starts_with('-')) return false;
  if (placement::names_recorded_workflow(first)) return true;
  std::error_code ignored;
  if (placement::workflow_called(first)) return !std::filesystem::exists(first, ignored);
  if (!library::names_yaml_file(first) || !std::filesystem::is_regular_file(first, ignored))
    return placement::names_dot_file(first);
  return ("\n" + yaml::read_yaml_bytes(first, "check its permissions")).find("\ntasks:") != std::string::npos;
}

void run_place(const GraphOptions& options) {
  if (!options.output.empty()) check_graph_output(options, options.output, {".dot", ".gv"});
  const library::PlacementResult result = library::place(options.request);
  if (!options.output.empty()) library::write_output(options.output, result.dot());
  print_result(options.json ? report::to_json_text(*result.placed, result.analysis)
                            : report::placement_text(*result.placed, result.analysis));
}

void run_graph_analyze(const GraphOptions& options) {
  const auto [placed, analysis] = library::place(options.request);
  print_result(options.json ? report::to_json_text(*placed, analysis) : report::analysis_text(*placed, analysis));
}

void run_graph_report(const GraphOptions& options) {
  check_graph_output(options, options.output, {".html", ".htm"});
  const auto [placed, analysis] = library::place(options.request);
  write_page(options.output, report::graph_page(*placed, analysis));
}

void run_graph_sweep(const GraphOptions& options, const SweepOptions& grid) {
  for (const std::string& path : grid.outputs) check_graph_output(options, path, {".csv", ".json", ".svg"});
  const auto [sweep, ranking] = library::sweep_graph(options.request, grid.request);
  for (const std::string& path : grid.outputs) {
    const std::string name = to_lower(path);
    library::write_output(path, name.ends_with(".csv")    ? report::to_csv(sweep)
                                : name.ends_with(".json") ? report::to_json_text(sweep, ranking)
                                                          : report::to_svg(sweep.grid));
  }
  print_result(options.json ? report::to_json_text(sweep, ranking) : report::to_text(sweep, ranking));
}

}  // namespace linkcast::cli
