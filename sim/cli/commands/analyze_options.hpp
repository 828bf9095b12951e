#pragma once

#include "sim/cli/commands/run_commands.hpp"
#include "sim/cli/what_if_options.hpp"

namespace linkcast::cli {

// The caller adds the options that fill `traces` and `json`.
inline CLI::App* add_analyze(CLI::App& app, const library::RunRequest& traces, WhatIfOptions& what_if,
                             const bool& json) {
  CLI::App* command = app.add_subcommand("analyze", "Say what limits a run, and show where its time went");
  what_if.add_to(*command);
  const CLI::Option* list =
      command->add_flag("--list-ranges")->description("List the trace's ranges and phases, which --range takes");
  command->footer(
      "With a what-if option, the predicted run is analyzed in place of the recorded one.\n\n"
      "Examples:\n"
      "  linkcast analyze sample:q6_scan\n"
      "  linkcast analyze run.lct --range step\n"
      "  linkcast analyze trace.json.gz --to gh200");
  command->callback([&, list] {
    if (list->empty()) return run_analyze(recorded_on(traces, what_if.from), what_if.changes(), json);
    if (traces.selection().is_set() || what_if.given())
      throw InputError("--list-ranges is of the whole trace; leave out the options that choose a part or a what-if");
    run_list_ranges(traces, json);
  });
  return command;
}

}  // namespace linkcast::cli
