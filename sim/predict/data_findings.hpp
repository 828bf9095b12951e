#pragma once

#include "sim/predict/variation.hpp"

namespace linkcast::predict {

// Adds what another data set takes for granted to the prediction's assumptions. A cache that would save no upload is an
// UnanswerableError that reads "cause; remedy".
void list_data_assumptions(const program::Program& program, const replay::Replayer& replayer, Prediction& prediction);

// The what-if in a few words, with the cached share that fits on the GPU in place of a larger one that it asks for.
std::string describe_as_simulated(const replay::Recording& recording, const what_if::WhatIf& what_if);
// The same for what_if::describe_changes().
std::string changes_as_simulated(const Prediction& prediction);

// What the recording cannot show of a larger or cached data set.
void vary_data(const replay::Replayer& replayer, const Prediction& prediction, Variations& variations);

}  // namespace linkcast::predict
