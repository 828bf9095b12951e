#pragma once

#include <CLI/CLI.hpp>
#include <memory>

#include "sim/cli/commands/run_commands.hpp"
#include "sim/cli/what_if_options.hpp"

namespace linkcast::cli {

// The caller adds the options that fill `traces` and `json`.
inline CLI::App* add_advise(CLI::App& app, const library::RunRequest& traces, const bool& json) {
  CLI::App* advise =
      app.add_subcommand("advise", "Suggest changes to a program or its machine, ranked by the time saved");
  const auto from = std::make_shared<std::optional<std::string>>();
  advise->add_option("--from", *from, from_help)->type_name("SYSTEM");
  advise->footer(
      "Examples:\n"
      "  linkcast advise sample:q6_scan\n"
      "  linkcast advise run.lct --range step --from host.yaml");
  advise->callback([&, from] { run_advise(recorded_on(traces, *from), json); });
  return advise;
}

}  // namespace linkcast::cli
