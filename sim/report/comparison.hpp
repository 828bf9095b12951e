#pragma once

#include <string>

#include "sim/compare/comparison.hpp"
#include "sim/report/svg.hpp"

namespace linkcast::report {

std::string to_text(const compare::Comparison& comparison);
std::string to_json_text(const compare::Comparison& comparison);
// A row for each run.
std::string to_csv(const compare::Comparison& comparison);
std::string to_svg(const compare::Comparison& comparison);
std::string comparison_page(const compare::Comparison& comparison);

}  // namespace linkcast::report
