#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "models/base/errors.hpp"
#include "sim/cli/commands/sweep_command.hpp"
#include "sim/cli/what_if_options.hpp"

namespace linkcast::cli {

// The caller adds the options that fill `traces`.
inline CLI::App* add_sweep(CLI::App& app, const library::RunRequest& traces, WhatIfOptions& what_if, const bool& json) {
  CLI::App* sweep =
      app.add_subcommand("sweep", "Predict a run over a range of what-ifs, and find how much bandwidth it needs");
  const auto options = std::make_shared<SweepOptions>();
  const auto add = [sweep](const char* name, const char* type, std::optional<std::string>& value, const char* help) {
    sweep
        ->add_option_function<std::string>(
            name, [&value](const std::string& text) { value = text; }, help)
        ->type_name(type);
  };
  sweep
      ->add_option("--vary", options->request.vary,
                   "bandwidth or a what-if, with its values; repeat it for a grid. A grid has up to 100,000 points.")
      ->type_name("NAME=VALUES")
      ->allow_extra_args(false);
  add("--target", "TIME", options->request.target,
      "Find the least bandwidth at which the run takes no longer than this, or a step, as in 25ms/step");
  sweep->add_option("-o,--output", options->outputs, "Also write NAME.csv, NAME.json or the plot NAME.svg; repeatable")
      ->type_name("OUT")
      ->allow_extra_args(false);
  sweep->add_flag("--all-ranges", options->request.all_ranges,
                  "Find a 90% range for every point, not only the first and last; much slower");
  add("--threads", "N", options->request.threads, "Points to simulate at once; by default one for each core");
  add("--shard", "I/N", options->request.shard, "Simulate only the Ith of N parts of the grid, as in a Slurm array");
  const CLI::Option* merge =
      sweep->add_flag("--merge")->description("Join the shards' JSON files, given in place of a trace");
  what_if.add_to(*sweep);
  sweep->footer(
      "VALUES are a list such as on,off, or FROM..TO[:COUNT]. The points are spaced logarithmically;\n"
      "add :lin for equal steps.\n\n"
      "Examples:\n"
      "  linkcast sweep sample:q6_scan --vary bandwidth=8GB/s..900GB/s:20 --target 100ms -o curve.svg\n"
      "  linkcast sweep run.lct --vary to=pcie4-x16,pcie5-x16,gh200 --vary pinned=off,on -o grid.csv\n"
      "  linkcast sweep run.lct --vary bandwidth=8GB/s..900GB/s:20 --shard 1/2 -o shards/1.json\n"
      "  linkcast sweep run.lct --vary bandwidth=8GB/s..900GB/s:20 --shard 2/2 -o shards/2.json\n"
      "  linkcast sweep --merge shards/*.json");
  sweep->callback([&, options, merge] {
    options->json = json;
    if (merge->empty()) return run_sweep(recorded_on(traces, what_if.from), what_if.request, *options);
    if (what_if.given() || traces.selection().is_set() || traces.counters || !options->request.vary.empty() ||
        options->request.target || options->request.shard || options->request.all_ranges) {
      throw InputError("--merge takes the question from the shards; give only their files, -o and --json");
    }
    run_merge(traces.paths, *options);
  });
  return sweep;
}

}  // namespace linkcast::cli
