#pragma once

#include "sim/predict/variation.hpp"

namespace linkcast::predict {

// These do nothing unless `replayer` is of a recording to which --ranks added a gradient exchange.
void describe_gradient_exchange(const replay::Replayer& replayer, Prediction& prediction);
void vary_gradient_exchange(const replay::Replayer& replayer, const Prediction& prediction, Variations& variations);

}  // namespace linkcast::predict
