#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sim/cli/syntax.hpp"

// The scripts in sim/cli/completion/ know no command or option. At each Tab they run `linkcast __complete WORD...`
// with the words up to the cursor, and the program answers from the definition that it parses with.

namespace linkcast::cli {

inline constexpr std::string_view completion_request = "__complete";

// What the last of `words` may become: a line each, with any description after a tab. With none, shells offer files.
std::string completions(const CommandSyntax& program, std::span<const std::string> words);

}  // namespace linkcast::cli
