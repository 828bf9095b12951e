#pragma once

#include "sim/placement/task_graph.hpp"

namespace linkcast::placement {

// Replays a recorded workflow on as many processors as it had, and fills in those times of `graph.recording`. The
// recordings do not describe their networks, so the cores share one memory. If the overhead of a task was not measured,
// this finds the one with which the replay takes the recorded makespan.
void replay_recording(TaskGraph& graph);

}  // namespace linkcast::placement
