#pragma once

#include "sim/library/run.hpp"

// A prediction can be checked against another run's trace only if both cover the same part of the program.

namespace linkcast::library {

// The range to take of each run so that they do: the one to which some were cut at capture, or else the steady phase if
// only some have a start-up. Nothing if they cover the same as they are.
std::optional<std::string> range_in_common(std::span<const Run* const> runs);

// Throws UnanswerableError if the two runs clearly hold different amounts of work, and `what_if` does not explain that.
void check_same_work(const Run& recorded, const Run& other, const what_if::WhatIf& what_if);

}  // namespace linkcast::library
