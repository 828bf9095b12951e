#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "models/base/errors.hpp"
#include "sim/cli/completion.hpp"
#include "sim/cli/help.hpp"

namespace linkcast::cli {

inline CommandSyntax syntax_of(const CLI::App& app) {
  CommandSyntax syntax{
      .name = app.get_name(), .help = app.get_description(), .group = app.get_group(), .footer = app.get_footer()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;  // hidden
    CommandSyntax::Option& entry = syntax.options.emplace_back();
    for (const std::string& name : option->get_snames()) entry.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) entry.names.push_back("--" + name);
    // After a colon, CLI11 describes its checks.
    const std::string type = option->get_type_name();
    if (option->get_items_expected_max() > 0) entry.placeholder = type.substr(0, type.find(':'));
    entry.help = option->get_description();
    if (const std::string usual = option->get_default_str(); !usual.empty() && !entry.placeholder.empty())
      entry.help.insert(first_sentence(entry.help).size(), "; by default " + usual);
    entry.group = option->get_group();
    entry.is_required = option->get_required();
    entry.repeats = option->get_items_expected_max() > 1;
  }
  for (const CLI::App* command : app.get_subcommands({})) syntax.commands.push_back(syntax_of(*command));
  return syntax;
}

// They are set anew, so that they come last in the help.
inline void add_help_flags(CLI::App& app) {
  app.set_help_flag("-h,--help", "Show the main options");
  app.set_help_all_flag("--help-all", "Show every option in full");
  for (CLI::App* command : app.get_subcommands({})) add_help_flags(*command);
}

// For linkcast and its helper programs. False if help, the version or completions were asked for, and printed.
inline bool parse_command_line(CLI::App& app, int argc, char** argv) {
  const auto print = [](const std::string& text) { return std::fputs(text.c_str(), stdout), false; };
  add_help_flags(app);
  if (argc > 1 && argv[1] == completion_request)
    return print(completions(syntax_of(app), std::vector<std::string>(argv + 2, argv + argc)));
  if (argc > 1 && argv[1] == description_request) return print(description_records(syntax_of(app)));

  const auto used = [&]() -> CLI::App& { return app.get_subcommands().empty() ? app : *app.get_subcommands().front(); };
  const auto invocation = [&] { return &used() == &app ? app.get_name() : app.get_name() + " " + used().get_name(); };
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::CallForHelp&) {
    return print(help_text(syntax_of(used()), invocation(), HelpDetail::brief));
  } catch (const CLI::CallForAllHelp&) {
    return print(help_text(syntax_of(used()), invocation(), HelpDetail::all));
  } catch (const CLI::Success& version) {
    app.exit(version);
    return false;
  } catch (const CLI::ParseError& error) {
    throw InputError(std::string(error.what()) + "; see " + invocation() + " --help");
  }
}

}  // namespace linkcast::cli
