#pragma once

#include "sim/analysis/predict.hpp"
#include "sim/analysis/replayer.hpp"

namespace linkcast {

// Sets the prediction's uncertainties, range and assumptions. Each uncertain input is moved to both of its limits and
// the run replayed; the inputs are independent, so their effects add in quadrature.
void estimate_range(const Program& program, const RecordingSystem& source, const Replayer& replayer,
                    const WhatIf& what_if, Prediction& prediction);

}  // namespace linkcast
