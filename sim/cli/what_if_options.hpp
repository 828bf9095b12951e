#pragma once

#include <CLI/CLI.hpp>

#include "models/yaml/catalog.hpp"
#include "sim/cli/help.hpp"
#include "sim/cli/installed_files.hpp"
#include "sim/what_if/scenarios.hpp"

namespace linkcast::cli {

inline constexpr const char* from_help =
    "The machine that made the trace: a file from linkcast calibrate, or a shipped name. Without it, the link is "
    "guessed from the GPU and the copies.";

// --from, --scenario, --pick and an option for each what-if. Most commands on a trace take them, and so does
// `validate`.
struct WhatIfOptions {
  what_if::WhatIfRequest request;
  std::optional<std::string> from;

  void add_to(CLI::App& app) {
    add_text(app, "--from", "SYSTEM", from_help, from);
    add_text(
        app, "--scenario", "FILE",
        "A YAML file of named what-ifs, such as sample:links. What-if options apply to each, and win over the file.",
        request.scenario_file)
        ->transform(sample_scenarios);
    add_text(app, "--pick", "NAME", "Use only this scenario of the file", request.pick);
    for (const WhatIfTopic& topic : what_if_topics()) {
      for (const what_if::Knob* knob : topic.knobs) add_knob(app, *knob)->group(std::string(topic.title));
    }
  }

  bool given() const { return from || !request.empty(); }
  std::optional<models::System> source() const { return from ? std::optional(yaml::load_system(*from)) : std::nullopt; }
  std::vector<what_if::WhatIf> what_ifs() const { return what_if::what_ifs_for(request); }
  // The same, but none if no what-if option was given.
  std::vector<what_if::WhatIf> changes() const { return request.empty() ? std::vector<what_if::WhatIf>() : what_ifs(); }

 private:
  static CLI::Option* add_text(CLI::App& app, const char* option, const char* placeholder, const char* help,
                               std::optional<std::string>& value) {
    return app
        .add_option_function<std::string>(
            option, [&value](const std::string& text) { value = text; }, help)
        ->type_name(placeholder);
  }

  CLI::Option* add_knob(CLI::App& app, const what_if::Knob& knob) {
    const std::string help(knob.help);
    const std::string placeholder(knob.placeholder);
    if (knob.key == "to")
      return app.add_option("--to", request.to, help)->type_name(placeholder)->allow_extra_args(false);
    const auto note = [this, &knob](const std::string& text) { request.typed[knob.key] = text; };
    if (!placeholder.empty())
      return app.add_option_function<std::string>(knob.option(), note, help)->type_name(placeholder);
    return app.add_flag_function(
        knob.option(), [note](std::int64_t count) { note(count > 0 ? "on" : "off"); }, help);
  }
};

}  // namespace linkcast::cli
