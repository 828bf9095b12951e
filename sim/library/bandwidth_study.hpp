#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim/predict/predictor.hpp"
#include "sim/report/page/run_page.hpp"

// How a run's time depends on each link's bandwidth, for its page.
namespace linkcast::library {

// This takes dozens of replays, all with the `shared` what-if, on the link that it names. The curve spans that link's
// rates in the `predictions`.
report::BandwidthStudy study_bandwidth(const predict::Predictor& predictor, const what_if::WhatIf& shared,
                                       std::span<const predict::Prediction> predictions,
                                       const std::optional<Nanoseconds>& target, bool is_only_link);

// A what-if for each link between GPUs. If only the `candidates` make the GPUs exchange data, as --ranks does, the
// first of those lends its NVLink and network.
std::vector<what_if::WhatIf> links_between_gpus(const predict::Predictor& predictor, const what_if::WhatIf& shared,
                                                std::span<const what_if::WhatIf> candidates);

}  // namespace linkcast::library
