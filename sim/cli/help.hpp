#pragma once

#include <cstdint>

#include "sim/cli/syntax.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::cli {

struct WhatIfTopic {
  std::string_view title;
  std::vector<const what_if::Knob*> knobs;
};
// Every knob once. The common ones come first.
std::vector<WhatIfTopic> what_if_topics();

enum class HelpDetail : std::uint8_t {
  brief,  // --help: first sentences, and only the names of the less common what-ifs
  all,    // --help-all
};

// `invocation` is what a user types to get to the command, such as "linkcast predict".
std::string help_text(const CommandSyntax& command, const std::string& invocation, HelpDetail detail);

// `linkcast __describe` prints the tables from which tests/cli/reference.py writes docs/reference. A line is a record
// of fields between tabs, the first of which is its kind.
inline constexpr std::string_view description_request = "__describe";
std::string description_records(const CommandSyntax& program);

}  // namespace linkcast::cli
