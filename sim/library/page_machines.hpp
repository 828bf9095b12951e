#pragma once

#include <span>
#include <vector>

#include "sim/library/run.hpp"

// The what-ifs that the page of a run compares.
namespace linkcast::library {

// Unless the user chose the machines, adds those that have a price, or else the common ones.
void add_default_machines(const Run& run, const predict::Predictor& predictor, std::vector<what_if::WhatIf>& what_ifs);

// The changes of the job, and not of the machine's links, that all what-ifs make. The user asks what a link gives after
// them, so the curves and the infinitely fast link have them too.
what_if::WhatIf shared_changes(const predict::Predictor& predictor, std::span<const what_if::WhatIf> what_ifs);

}  // namespace linkcast::library
