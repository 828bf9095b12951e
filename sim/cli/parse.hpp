#pragma once

#include <CLI/CLI.hpp>
#include <stdexcept>
#include <string>

namespace linkcast {

// For linkcast and its helper programs. False if help or the version was asked for, and printed.
inline bool parse_command_line(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return true;
  } catch (const CLI::Success& help) {
    app.exit(help);
    return false;
  } catch (const CLI::ParseError& error) {
    std::string command = app.get_name();
    for (const CLI::App* used : app.get_subcommands()) command += " " + used->get_name();
    throw std::runtime_error(std::string(error.what()) + "; see " + command + " --help");
  }
}

}  // namespace linkcast
