#pragma once

#include <string>
#include <vector>

#include "sim/compare/comparison.hpp"
#include "sim/report/svg.hpp"

// What the terminal and the page both show of a comparison.

namespace linkcast::report {

// The first row is the heading, and the first column the names.
using ComparisonTable = std::vector<std::vector<std::string>>;

ComparisonTable time_table(const compare::Comparison& comparison);
ComparisonTable usage_table(const compare::Comparison& comparison);
// The meaning of its columns.
std::vector<std::string> usage_legend(const compare::Comparison& comparison);
// Empty without what-ifs.
ComparisonTable gain_table(const compare::Comparison& comparison);
// A table for each of causes, ranges, kernels, copies and GPUs in which anything changed.
std::vector<ComparisonTable> change_tables(const compare::Change& change, std::size_t most_rows,
                                           std::size_t longest_name);
// A sentence if the time changed and the GPU's own work did not.
std::optional<std::string> remark_on_gpu_work(const compare::Change& change);

// One sentence: how the run after the first compares, or which of several is the fastest.
std::string comparison_headline(const compare::Comparison& comparison);
// A sentence for each run that failed the limit or may have, or one that all passed. None without a limit.
std::vector<std::string> gate_sentences(const compare::Comparison& comparison);
// The comparison's notes, and those on its gains.
std::vector<std::string> comparison_notes(const compare::Comparison& comparison);

// Whether every run is compared by its steps.
bool compares_steps(const compare::Comparison& comparison);
// Each run's time, and that time under each what-if.
Plot comparison_plot(const compare::Comparison& comparison);

}  // namespace linkcast::report
