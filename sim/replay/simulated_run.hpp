#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "sim/replay/replayer.hpp"

namespace linkcast::replay {

// The times of all ops and calls in a replay without profiler overhead, counted from the start of the window.
struct SimulatedRun {
  struct Timed {
    Index index = 0;  // into the trace's ops or calls
    Interval time;
  };

  Nanoseconds length{};
  std::vector<Timed> ops;
  std::vector<Timed> calls;                 // one for each step; a polling loop appears as its last query
  std::map<Index, Nanoseconds> peer_waits;  // by NCCL kernel: how long it waited for the last peer to arrive
  // Set if the what-if added ops to the recorded trace. The indices are then into this one.
  std::shared_ptr<const traces::Trace> own_trace;

  const traces::Trace& trace_or(const traces::Trace& recorded) const { return own_trace ? *own_trace : recorded; }
  const traces::Trace& trace_or(traces::Trace&& temporary) const = delete;
};

// Converts one of the replayer's timelines from graph nodes to the trace's ops and calls.
SimulatedRun lay_out_run(const Replayer& replayer, std::span<const Interval> timeline);
// Visits the ops that one process has in that run, without the migrations that the host waited for.
void for_each_op(const Replayer& replayer, std::span<const Interval> timeline, std::uint32_t process,
                 const std::function<void(const SimulatedRun::Timed&)>& visit);

// The simulated run whose length predict() reports as `predicted`, given the same arguments.
SimulatedRun simulate_run(const traces::Trace& trace, const program::Window& window,
                          const std::optional<models::System>& from, const what_if::WhatIf& what_if);

}  // namespace linkcast::replay
