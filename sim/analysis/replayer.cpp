#include "sim/analysis/replayer.hpp"

#include <map>

#include "sim/analysis/own_work.hpp"
#include "sim/analysis/summary.hpp"
#include "sim/graph/occupancy.hpp"
#include "sim/graph/statistics.hpp"

namespace linkcast {
namespace {

Nanoseconds rounded(Duration time) { return std::chrono::round<Nanoseconds>(time); }

Nanoseconds length_of(const Timeline& timeline) { return timeline.back().end; }

}  // namespace

Replayer::Replayer(const Program& program, const RecordingSystem& source, Stance stance)
    : program_(program), source_(source), built_(build_work_graph(program, stance)) {
  const Trace& trace = program.trace;
  for (const Stream& stream : trace.streams) {
    if (std::ranges::find(devices_, stream.device) == devices_.end()) devices_.push_back(stream.device);
  }

  const WhatIf unchanged;
  const CopyModel copies(trace, source.system, source.system, unchanged);
  for (const Node& node : built_.graph.nodes()) {
    Task& task = recorded_.emplace_back();
    if (node.op == none || !node.queued) continue;
    const Op& op = trace.ops[node.op];
    const Stream& stream = trace.streams[op.stream];
    if (op.crosses_host_link()) {
      task = {Task::Kind::transfer, {}, engine_of(op, copies.stays_pageable(op)), copies.load(op).bytes_per_second, 0,
              node.turnaround};
    } else if (const double share = gpu_share(trace, op); share > 0) {
      task = {Task::Kind::kernel, {}, stream.device, share, stream.priority};
    }
  }
  recover_own_work(built_.graph, machine_for(source.system), recorded_);
  remove_passing_noise();
}

// Each GPU has its own link: a capacity per direction, and one for both together that is split as it was measured.
Machine Replayer::machine_for(const System& system) const {
  Machine machine;
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    const auto both = static_cast<std::uint32_t>(machine.link_bytes_per_second.size());
    machine.link_bytes_per_second.push_back(0);
    for (const Direction direction : directions) {
      const double peak = system.host_link.pinned[direction].bandwidth.value.bytes_per_second;
      const double change =
          system.host_link.both_ways[direction].value / source_.system.host_link.both_ways[direction].value;
      const double opposed = peak * std::min(1.0, source_.both_ways[direction] * change);
      const auto one_way = static_cast<std::uint32_t>(machine.link_bytes_per_second.size());
      machine.link_bytes_per_second.push_back(peak);
      machine.link_bytes_per_second[both] += opposed;
      machine.engines.insert(machine.engines.end(), 2, {{one_way, both}, opposed});  // pinned, pageable
    }
    // Whatever the figures say, one direction alone is not held back by the limit on both.
    const auto limits = std::span(machine.link_bytes_per_second).subspan(both);
    limits.front() = *std::ranges::max_element(limits);
  }
  return machine;
}

Index Replayer::engine_of(const Op& op, bool pageable) const {
  const auto device = std::ranges::find(devices_, program_.trace.streams[op.stream].device) - devices_.begin();
  return static_cast<Index>(4 * device + (op.copy == CopyKind::h2d ? 0 : 2) + (pageable ? 1 : 0));
}

// A copy far slower than others of its size met something passing, which another run would not meet there.
void Replayer::remove_passing_noise() {
  constexpr std::size_t fewest_peers = 8;
  typical_ = recorded_;
  std::map<std::pair<Index, std::uint64_t>, std::vector<Index>> peers;  // by engine and size
  for (Index node = 0; node < typical_.size(); ++node) {
    if (typical_[node].kind != Task::Kind::transfer) continue;
    peers[{typical_[node].resource, program_.trace.ops[built_.graph.nodes()[node].op].bytes}].push_back(node);
  }
  for (const auto& [key, nodes] : peers) {
    if (nodes.size() < fewest_peers || key.second == 0) continue;
    std::vector<Nanoseconds> times(nodes.size());
    std::ranges::transform(nodes, times.begin(), [this](Index node) { return typical_[node].alone; });
    const Nanoseconds upper = quantile(times, 0.75);
    const Nanoseconds fence = upper + 3 * (upper - quantile(times, 0.25));  // Tukey's "far out"
    for (const Index node : nodes) typical_[node].alone = std::min(typical_[node].alone, fence);
  }
}

Nanoseconds Replayer::control() const {
  return length_of(
      simulate(built_.graph, recorded_, machine_for(source_.system), [](const Edge& edge) { return edge.lag; }));
}

Nanoseconds Replayer::run(const System& target, const WhatIf& what_if, const Leeway& leeway) const {
  return length_of(timeline(target, what_if, leeway));
}

Timeline Replayer::timeline(const System& target, const WhatIf& what_if, const Leeway& leeway) const {
  const Trace& trace = program_.trace;
  const std::span<const Node> nodes = built_.graph.nodes();
  const CopyModel copies(trace, source_.system, target, what_if);

  std::vector<Task> tasks = typical_;
  for (Index node = 0; node < nodes.size(); ++node) {
    if (nodes[node].op == none) continue;
    const Op& op = trace.ops[nodes[node].op];
    Task& task = tasks[node];
    if (!op.crosses_host_link()) {
      task.alone = rounded(Duration(task.alone) * leeway.kernel_time);
      continue;
    }
    task.alone = rounded(copies.time(op, task.alone) * leeway.copy_time);
    task.resource = engine_of(op, copies.stays_pageable(op));
    task.demand = copies.load(op).bytes_per_second;
    if (trace.profiler != Profiler::unknown) {
      task.turnaround = rounded(Duration(task.turnaround) * std::max(0.0, 1 - leeway.profiler_cost));
    }
  }

  const Nanoseconds bare_launch = rounded(source_.system.host.launch_latency.value);
  const auto lag_of = [&](const Edge& edge) -> std::optional<Nanoseconds> {
    if (what_if.pinned && edge.cause == Cause::staging) return std::nullopt;
    const Node& to = nodes[edge.to];
    // A pageable copy starts only once its first buffer is staged.
    if (what_if.pinned && edge.cause == Cause::launch && trace.ops[to.op].memory == HostMemory::pageable) {
      return std::min(edge.lag, bare_launch);
    }
    Nanoseconds lag = edge.lag - edge.profiler_stall - rounded(Duration(edge.profiler_cost) * leeway.profiler_cost);
    if (is_host_work(edge.cause)) lag = rounded(Duration(lag) * leeway.host_time);
    if (to.issues != none && edge.cause != Cause::queue_full && trace.ops[to.issues].crosses_host_link()) {
      const Op& copy = trace.ops[to.issues];
      const Duration call = std::min(lag, trace.calls[copy.call].time.length());
      lag += rounded(copies.call_time(copy, call) - call);
    }
    return std::max(lag, std::min(edge.lag, Nanoseconds(0)));
  };
  return simulate(built_.graph, tasks, machine_for(target), lag_of);
}

}  // namespace linkcast
