#pragma once

#include "sim/analysis/verdict.hpp"
#include "sim/replay/replayer.hpp"

namespace linkcast::analysis {

// A run on its own machine, and on that machine with an infinitely fast host link.
struct LinkComparison {
  const replay::Replayer& replayer;
  const what_if::WhatIf& what_if;
  const models::System& target;
  const models::System& endless;
};

// RunVerdict::possible_saving. "Would save at most" needs evidence, so this looks at what the trace leaves open: the
// host's waits, reads of host memory that it does not show, and work that it does not describe. `endless_path` is the
// critical path on the endless link.
std::optional<double> find_possible_saving(const LinkComparison& runs, const RunVerdict& verdict,
                                           const TimeByCause& endless_path);

}  // namespace linkcast::analysis
