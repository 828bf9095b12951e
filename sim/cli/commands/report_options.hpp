#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "sim/cli/commands/run_commands.hpp"
#include "sim/cli/what_if_options.hpp"

namespace linkcast::cli {

// `command` has the options of `traces` already.
inline void add_report(CLI::App& command, const library::RunRequest& traces, WhatIfOptions& what_if,
                       std::string& output) {
  command.get_option("trace")->description("A run's traces, a system, or files from validate --json");
  command.add_option("-o,--output", output, "The file to write: NAME.html")->type_name("OUT")->required();
  const auto target = std::make_shared<std::optional<std::string>>();
  command
      .add_option("--target", *target, "The longest that the run may take, such as 2min, or a step, such as 150ms/step")
      ->type_name("TIME");
  what_if.add_to(command);
  command.footer(
      "Without --to, a run is predicted on the shipped systems that --prices lists. With no what-if and no prices, it "
      "is\n"
      "predicted on pcie4-x16, pcie5-x16 and gh200, or on four 8-GPU servers if its GPUs exchange data.\n\n"
      "Examples:\n"
      "  linkcast report sample:q6_scan -o report.html\n"
      "  linkcast report run.lct --from host.yaml --to pcie5-x16 --to gh200 -o report.html\n"
      "  linkcast report host.yaml -o host.html\n"
      "  linkcast report validation.json -o validation.html");
  command.callback([&, target] { run_report(recorded_on(traces, what_if.from), what_if.changes(), *target, output); });
}

}  // namespace linkcast::cli
