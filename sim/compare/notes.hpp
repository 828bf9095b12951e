#pragma once

#include "sim/compare/comparison.hpp"

namespace linkcast::compare {

// Sentences on what makes the runs hard to compare, and on what the comparison leaves out.
std::vector<std::string> notes_on(const Comparison& comparison, const CompareSettings& settings);

}  // namespace linkcast::compare
