#pragma once

#include "sim/spark/answers.hpp"

namespace linkcast::report {

std::string to_text(const spark::JobAnalysis& analysis);
std::string to_text(const spark::JobPrediction& prediction);
std::string to_text(const spark::JobSweep& sweep);
std::string to_csv(const spark::JobSweep& sweep);

std::string to_json_text(const spark::JobAnalysis& analysis);
std::string to_json_text(const spark::JobPrediction& prediction);
std::string to_json_text(const spark::JobSweep& sweep);

}  // namespace linkcast::report
