#pragma once

#include "sim/predict/variation.hpp"

namespace linkcast::predict {

// Fills in the prediction's GPUs. For another GPU, it notes what the times rest on, and whether the job fits.
void describe_gpu(const replay::Recording& recording, Prediction& prediction);
void vary_gpu(const Prediction& prediction, Variations& variations);

// Whether the kernels are timed on another GPU than the one that the target is sold with.
bool lacks_own_gpu(const Prediction& prediction);
// If that GPU is the recording's, a sentence that says that only the links changed.
std::optional<std::string> note_on_kept_gpu(const Prediction& prediction);

// The what-ifs, each followed by itself on its target's own GPU if that is not the recording's.
std::vector<what_if::WhatIf> with_own_gpus(std::span<const what_if::WhatIf> what_ifs, const models::Gpu* recorded);

}  // namespace linkcast::predict
