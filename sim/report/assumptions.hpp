#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/predict/predict.hpp"

namespace linkcast::report {

// The assumptions of all the predictions, in as few lines as keep their meaning. Those that differ only in the machine
// or the direction are merged, as in "network bandwidth of aws-p4d and gh200".
std::vector<std::string> merged_assumptions(std::span<const predict::Prediction> predictions);

// The notes of all the predictions, each once.
std::vector<std::string> distinct_notes(std::span<const predict::Prediction> predictions);

// "a", "a and b", "a, b and c"
std::string listed(const std::vector<std::string>& words);

}  // namespace linkcast::report
