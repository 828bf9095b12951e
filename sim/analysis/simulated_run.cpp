#include "sim/analysis/simulated_run.hpp"

#include "sim/analysis/replayer.hpp"

namespace linkcast {

SimulatedRun simulate_run(const Trace& trace, const Window& window, const std::optional<System>& from,
                          const WhatIf& what_if) {
  const Program program(trace, window);
  const RecordingSystem source = identify_recording_system(program, from);
  const Replayer replayer(program, source);
  const Timeline timeline = replayer.timeline(target_system(source.system, what_if), what_if);
  SimulatedRun run{.length = timeline.back().end};

  const WorkGraph& graph = replayer.built().graph;
  std::vector<Index> entry_of(timeline.size(), none);
  for (Index node = 0; node < timeline.size(); ++node) {
    if (graph.nodes()[node].is_op()) run.ops.push_back({graph.nodes()[node].op, timeline[node]});
    for (const Edge& edge : graph.edges_from(node)) {
      if (edge.cause == Cause::call_cost) entry_of[edge.to] = node;
    }
  }
  std::vector<Nanoseconds> free_from(trace.threads.size());
  for (Index index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    const Index last = replayer.built().node_of_step[index];
    const Nanoseconds end = std::max(timeline[last].end, free_from[step.thread]);
    // A call that cannot block is one instant of the replay, and keeps what fits of its recorded length.
    const Nanoseconds start = entry_of[last] == none ? end - step.time.length() : timeline[entry_of[last]].end;
    run.calls.push_back({step.call, {std::clamp(start, free_from[step.thread], end), end}});
    free_from[step.thread] = end;
  }
  return run;
}

}  // namespace linkcast
