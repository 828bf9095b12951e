#pragma once

#include "sim/library/run.hpp"
#include "sim/replay/simulated_run.hpp"

namespace linkcast::library {

// When each kernel, copy and memset of the window runs, in order of start: as recorded or, with a what-if, in the run
// that predict() times.
replay::SimulatedRun op_times(const Run& run, const std::optional<what_if::WhatIf>& what_if = {});

// "kernel", "collective", "memset", or a copy's route: "h2d", "d2h", "d2d", "peer", "h2h" or, if unknown, "copy".
std::string_view kind_of(const traces::Op& op);

}  // namespace linkcast::library
