#pragma once

#include "models/gpu.hpp"
#include "sim/replay/copy_samples.hpp"

namespace linkcast::replay {

// Hosts with one kind of link differ by about this factor.
inline constexpr double host_to_host = 1.1;

// The trace's GPU in the shipped table, or null.
const models::Gpu* identify_gpu(const traces::Trace& trace);

struct LinkGuess {
  // A shipped system with such a link. It lends its curves, as assumed figures, and not its topology.
  models::System stand_in;
  // Where no pinned copy shows the link's rate: the other rates that it may have had, as factors.
  std::vector<double> other_rates;
};

// Parses the systems that guess_link() compares a trace with, which it otherwise does when it first needs them.
void load_link_families();

// Guesses the recording machine's host link from its GPU, which may be null, and from the rates of its copies.
LinkGuess guess_link(const traces::Trace& trace, const models::Gpu* gpu,
                     const models::PerDirection<CopySamples>& pinned,
                     const models::PerDirection<CopySamples>& pageable);

}  // namespace linkcast::replay
