#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "sim/cli/commands/compare_command.hpp"
#include "sim/cli/exit_status.hpp"
#include "sim/cli/what_if_options.hpp"

namespace linkcast::cli {

// The caller adds the option that fills `json`.
inline CLI::App* add_compare(CLI::App& app, WhatIfOptions& what_if, const bool& json, ExitStatus& status) {
  CLI::App* command = app.add_subcommand("compare", "Put separate runs side by side, and say what changed");
  const auto options = std::make_shared<CompareOptions>();
  const auto add_list = [command](const char* name, const char* type, std::vector<std::string>& values,
                                  const char* help) {
    command->add_option(name, values, help)->type_name(type)->allow_extra_args(false);
  };
  command
      ->add_option("run", options->runs.paths,
                   "The runs, of which the first is the baseline. Each is a trace, or a folder with one for each rank.")
      ->type_name("TRACE")
      ->transform(sample_traces)
      ->required();
  command
      ->add_option(
          "--max-slowdown", options->request.max_slowdown,
          "Exit with status 1 if a run is slower than the first by more than this. A slowdown within the noise passes.")
      ->type_name("PERCENT");
  add_list("-o,--output", "OUT", options->outputs,
           "Also write NAME.csv, NAME.json, the plot NAME.svg or the page NAME.html; repeatable");
  add_list("--name", "TEXT", options->request.names, "A run's label; give one for each run");
  add_list("--batch-size", "N", options->request.batch_sizes,
           "Samples in a step, for samples per second; once, or once for each run");
  command
      ->add_option("--per", options->request.per,
                   "Compare the time of a step (the default, if the runs have steps) or of the whole run")
      ->type_name("step|run");
  add_list(
      "--range", "NAME", options->runs.ranges,
      "Use only this NVTX range or phase; once for all runs, or once for each. With one trace, each --range is a run.");
  add_list("--window", "FROM..TO", options->runs.windows,
           "Use only this time from the trace's start; repeatable like --range");
  add_list("--steps", "N..M", options->runs.steps, "Use only these steps, counted from 1; repeatable like --range");
  const CLI::Option* quick =
      command->add_flag("--quick")->description("Skip the 90% range, which takes most of the time");
  what_if.add_to(*command);
  command->footer(
      "Examples:\n"
      "  linkcast compare sample:loaders --range loader=dali,workers=2 --range loader=tf_data,workers=2 --to gh200\n"
      "  linkcast compare run.lct trace.json.gz --max-slowdown 5 -o compare.html");
  command->callback([&, options, quick] {
    options->json = json;
    options->runs.from = what_if.source();
    options->request.what_ifs = what_if.changes();
    if (!quick->empty()) options->request.ranges = library::Ranges::left_out;
    if (!run_compare(*options)) status = check_failed;
  });
  return command;
}

}  // namespace linkcast::cli
