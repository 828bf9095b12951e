#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "sim/what_if/what_if.hpp"

namespace linkcast::what_if {

// One setting of a what-if, such as bandwidth_scale. The table knobs() generates the command-line options, the keys of
// scenario files, the descriptions and the JSON.
struct Knob {
  // The value as a scenario file would give it, or monostate if the knob is unchanged.
  using Value = std::variant<std::monostate, bool, int, double, std::string>;

  std::string_view key;          // in scenario files and JSON
  std::string_view placeholder;  // for its value in help; empty if the option takes none
  std::string_view help;
  std::string_view phrase;  // its text in descriptions, with {} for the value
  // Parses the user's text, and stores the value. Throws ValueError.
  void (*set)(WhatIf&, std::string_view);
  Value (*get)(const WhatIf&);

  std::string option() const;  // --bandwidth-scale for bandwidth_scale
  bool is_set(const WhatIf& what_if) const { return get(what_if).index() != 0; }
};

std::span<const Knob> knobs();

// A short description, such as "gh200, kernel speed x2".
std::string describe(const WhatIf& what_if);
// The same without a scenario's name or "the same machine". It is empty if nothing changes.
std::string describe_changes(const WhatIf& what_if);

// A qualifier is a knob that only modifies others, as `link` does `bandwidth_scale`. Throws ValueError if `keys` holds
// a qualifier and `given` holds none of the knobs that it modifies. With `as_options`, the message spells them as
// command-line options.
void check_qualifiers(std::span<const std::string_view> keys, std::span<const std::string_view> given, bool as_options);

}  // namespace linkcast::what_if
