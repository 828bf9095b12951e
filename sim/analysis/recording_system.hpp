#pragma once

#include <optional>

#include "models/system.hpp"
#include "sim/graph/program.hpp"

namespace linkcast {

// A copy's record leaves out the time that its engine takes to turn to it, which a link's curve includes.
// Back-to-back copies on H100 are this far apart.
inline constexpr Duration engine_turnaround = std::chrono::nanoseconds(1500);

// The machine that a trace was recorded on.
struct RecordingSystem {
  System system;
  bool stated = false;  // by the user; else `system` is the closest shipped one, with the rates that the trace shows
  // What each direction kept of its rate while the other was busy: as the trace shows it, or else the system's figure.
  PerDirection<double> both_ways;
  double copy_noise = 0;  // the relative spread of the recorded copies around the curve
};

RecordingSystem identify_recording_system(const Program& program, const std::optional<System>& stated);

}  // namespace linkcast
