#include "sim/replay/simulated_run.hpp"

#include "models/base/rounding.hpp"

namespace linkcast::replay {
namespace {

// The migrations that a kernel waited for are not simulated separately, and keep their relative positions within it.
template <class Visit>
void visit_faults(const traces::Trace& trace, const program::HostUse& use, const SimulatedRun::Timed& op,
                  const Visit& visit) {
  const auto kernel = use.kernels.find(op.index);
  if (kernel == use.kernels.end()) return;
  const Interval recorded = trace.ops[op.index].time;
  const auto placed = [&](Nanoseconds time) {
    const double share = Duration(std::min(time, recorded.end) - recorded.start) / recorded.length();
    return op.time.start + scaled(op.time.length(), share);
  };
  for (const Index fault : kernel->second.faults) {
    visit({fault, {placed(trace.ops[fault].time.start), placed(trace.ops[fault].time.end)}});
  }
}

// Adds any other migration. It is not simulated either, and keeps its recorded distance from the host's next call.
void add_host_fault(const program::Program& program, Index fault, SimulatedRun& run) {
  const Interval recorded = program.trace.ops[fault].time;
  const auto next = std::ranges::partition_point(
      program.steps, [&](const program::Step& step) { return program.call_of(step).time.start < recorded.start; });
  const Nanoseconds shift = next == program.steps.end()
                                ? run.length - program.window.host.end
                                : run.calls[next - program.steps.begin()].time.start - program.time_of(*next).start;
  const Nanoseconds start = std::max(Nanoseconds(0), recorded.start + shift);
  run.ops.push_back({fault, {start, start + recorded.length()}});
}

const graph::NcclNodes& nodes_of_nccl_kernel(const Replayer& replayer, Index op) {
  return *std::ranges::lower_bound(replayer.built().nccl, op, {}, &graph::NcclNodes::op);
}

// `wanted` is by op.
template <class Visit>
void visit_ops(const Replayer& replayer, std::span<const Interval> timeline, const std::vector<bool>& wanted,
               const Visit& visit) {
  const Recording& recording = replayer.recording();
  const std::span<const graph::Node> nodes = replayer.built().graph.nodes();
  for (Index node = 0; node < timeline.size(); ++node) {
    if (!nodes[node].is_op() || !wanted[nodes[node].op]) continue;
    const SimulatedRun::Timed op{nodes[node].op, timeline[node]};
    if (recording.program.trace.ops[op.index].is_nccl) {
      const Nanoseconds arrival = timeline[nodes_of_nccl_kernel(replayer, op.index).arrival].start;
      visit({op.index, {std::min(arrival, op.time.end), op.time.end}});
    } else {
      visit(op);
    }
    visit_faults(recording.program.trace, recording.host_use, op, visit);
  }
}

SimulatedRun lay_out_ops(const Replayer& replayer, std::span<const Interval> timeline) {
  const program::Program& program = replayer.recording().program;
  const traces::Trace& trace = program.trace;
  SimulatedRun run{.length = timeline.back().end};
  if (const auto& added = replayer.recording().data_parallel) run.own_trace = {added, &trace};
  run.ops.reserve(program.by_end.size() + program.faults.size());
  visit_ops(replayer, timeline, std::vector(trace.ops.size(), true), [&](const SimulatedRun::Timed& op) {
    run.ops.push_back(op);
    if (!trace.ops[op.index].is_nccl) return;
    run.peer_waits[op.index] = timeline[nodes_of_nccl_kernel(replayer, op.index).moving].start - op.time.start;
  });
  return run;
}

}  // namespace

SimulatedRun simulate_run(const traces::Trace& trace, const program::Window& window,
                          const std::optional<models::System>& from, const what_if::WhatIf& what_if) {
  what_if::check_has_timeline(what_if);
  const Recording recording(trace, window, from);
  const Replayer recorded(recording);
  const std::shared_ptr<const Replayer> replayer = recorded.under(what_if);
  return lay_out_run(*replayer, replayer->timeline(replayer->target_of(recording.source.system, what_if), what_if));
}

void for_each_op(const Replayer& replayer, std::span<const Interval> timeline, std::uint32_t process,
                 const std::function<void(const SimulatedRun::Timed&)>& visit) {
  const traces::Trace& trace = replayer.recording().program.trace;
  // Going through the ops in their own order spares a cache miss for each.
  std::vector<bool> wanted(trace.ops.size());
  for (Index op = 0; op < wanted.size(); ++op) wanted[op] = trace.streams[trace.ops[op].stream].process == process;
  visit_ops(replayer, timeline, wanted, visit);
}

SimulatedRun lay_out_run(const Replayer& replayer, std::span<const Interval> timeline) {
  const program::Program& program = replayer.recording().program;
  const traces::Trace& trace = program.trace;
  SimulatedRun run = lay_out_ops(replayer, timeline);
  std::vector<Index> entry_of(timeline.size(), none);
  for (Index node = 0; node < timeline.size(); ++node) {
    for (const graph::Edge& edge : replayer.built().graph.edges_from(node)) {
      if (edge.cause == graph::Cause::call_cost) entry_of[edge.to] = node;
    }
  }
  std::vector<Nanoseconds> free_from(trace.threads.size());
  for (Index index = 0; index < program.steps.size(); ++index) {
    const program::Step& step = program.steps[index];
    const Index last = replayer.built().node_of_step[index];
    const Nanoseconds end = std::max(timeline[last].end, free_from[step.thread]);
    // A call that cannot block is one instant of the replay, and keeps what fits of its recorded length.
    const Nanoseconds start =
        entry_of[last] == none ? end - program.time_of(step).length() : timeline[entry_of[last]].end;
    run.calls.push_back({step.call, {std::clamp(start, free_from[step.thread], end), end}});
    free_from[step.thread] = end;
  }
  std::vector<bool> is_placed(trace.ops.size());
  for (const SimulatedRun::Timed& op : run.ops) is_placed[op.index] = true;
  for (const Index fault : program.faults) {
    if (!is_placed[fault]) add_host_fault(program, fault, run);
  }
  // A background thread, such as a watchdog, keeps its own pace, so a shorter run ends before its last calls.
  std::erase_if(run.calls, [&](const SimulatedRun::Timed& call) { return call.time.start > run.length; });
  return run;
}

}  // namespace linkcast::replay
