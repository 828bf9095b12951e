#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/what_if/knobs.hpp"

namespace linkcast::what_if {

// The newest version of the scenario file format (docs/reference/files.md). All older versions still load.
inline constexpr int scenario_format = 1;

// The what-if options of a command line, not yet parsed.
struct WhatIfRequest {
  std::optional<std::string> scenario_file;
  std::optional<std::string> pick;  // the name of one scenario in it
  std::vector<std::string> to;
  std::map<std::string_view, std::string> typed;  // the text given for each other knob, by key
  std::vector<std::string_view> varied;           // the keys that a sweep will set; qualifiers may modify them

  bool empty() const { return !scenario_file && !pick && to.empty() && typed.empty(); }
};

// One what-if for each combination of a scenario and a `to` system; a single one if neither is given. The command line
// overrides the file. Throws InputError.
std::vector<WhatIf> what_ifs_for(const WhatIfRequest& request);

}  // namespace linkcast::what_if
