#pragma once

#include "sim/analysis/predict.hpp"
#include "sim/analysis/replayer.hpp"

namespace linkcast {

// Adds what another data set takes for granted to the prediction's assumptions. A cache that would save no upload is a
// std::runtime_error that reads "cause; remedy".
void list_data_assumptions(const Program& program, const Replayer& replayer, Prediction& prediction);

// Adds what it leaves open to the prediction's uncertainties.
void vary_data(const Program& program, const Replayer& replayer, Prediction& prediction);

}  // namespace linkcast
