#include "sim/cli/commands/sweep_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "sim/cli/print.hpp"
#include "sim/library/outputs.hpp"
#include "sim/report/sweep.hpp"

namespace linkcast::cli {
namespace {

enum class SweepFormat : std::uint8_t { json, csv, svg };

SweepFormat format_of(const std::string& path, const SweepOptions& options) {
  const std::string name = to_lower(path);
  if (name.ends_with(".json")) return SweepFormat::json;
  if (options.request.shard) {
    throw InputError(path + ": a shard is written as JSON; name a .json file, and the rest with --merge");
  }
  if (name.ends_with(".csv")) return SweepFormat::csv;
  if (name.ends_with(".svg")) return SweepFormat::svg;
  throw InputError(path + ": the ending names no format; use .csv, .json or .svg");
}

void check_sweep_outputs(const SweepOptions& options, const std::vector<std::string>& inputs) {
  if (options.request.shard && options.outputs.empty() && !options.json) {
    throw InputError("--shard needs a file to merge later; add -o NAME.json");
  }
  for (const std::string& path : options.outputs) {
    format_of(path, options);
    library::check_output(path, inputs);
  }
}

void print_sweep(const program::ByPhase<library::SweepResult>& results, const SweepOptions& options) {
  const sweep::Sweep& sweep = results.whole.sweep;
  const program::ByPhase<report::RankedSweep> shown = library::for_report(results);
  traces::Warnings warnings = sweep.warnings;
  if (results.steady) {
    const traces::Warnings& of_steady = results.steady->answer.sweep.warnings;
    warnings.insert(of_steady.begin(), of_steady.end());
    // A table or a plot is of the whole run alone.
    const auto is_json = [&](const std::string& path) { return format_of(path, options) == SweepFormat::json; };
    if (std::ranges::all_of(options.outputs, is_json)) warnings.erase(std::string(traces::warning::includes_start_up));
  }
  for (const std::string& path : options.outputs) {
    const SweepFormat format = format_of(path, options);
    library::write_output(path, format == SweepFormat::json  ? report::to_json_text(shown)
                                : format == SweepFormat::csv ? report::to_csv(sweep)
                                                             : report::to_svg(sweep));
  }
  print_result(options.json ? report::to_json_text(shown)
               : results.whole.is_whole()
                   ? report::to_text(shown)
                   : fmt::format("Shard {} of {}: {} of {} points\n", sweep.shard.number, sweep.shard.count,
                                 sweep.points.size(), sweep::count_points(sweep.factors)));
  print_warnings(warnings, sweep.warning_details);
}

}  // namespace

void run_sweep(const library::RunRequest& recording, const what_if::WhatIfRequest& fixed, const SweepOptions& options) {
  const library::SweepPlan plan(options.request, fixed);
  std::vector<std::string> inputs = recording.files();
  if (fixed.scenario_file) inputs.push_back(*fixed.scenario_file);
  check_sweep_outputs(options, inputs);
  print_sweep(plan.run_by_phase(library::Run(recording)), options);
}

void run_merge(const std::vector<std::string>& shard_files, const SweepOptions& options) {
  check_sweep_outputs(options, shard_files);
  print_sweep(library::merge_shards(shard_files), options);
}

}  // namespace linkcast::cli
