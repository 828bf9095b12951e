#include "sim/replay/recorded_work.hpp"

#include <algorithm>
#include <utility>

#include "models/base/statistics.hpp"
#include "sim/program/occupancy.hpp"
#include "sim/replay/own_work.hpp"
#include "sim/replay/retiming.hpp"

namespace linkcast::replay {
namespace {

// An optimisation: if a GPU's kernels all run one after another in one stream, they become plain delays. That gives the
// same times, skips the event queue, and lets the graph be condensed.
void unqueue_lone_streams(const traces::Trace& trace, std::size_t gpus, std::span<engine::Task> tasks) {
  std::vector<const traces::Op*> latest(gpus);
  std::vector<bool> is_shared(gpus);
  for (Index index = 0; index < tasks.size(); ++index) {
    if (tasks[index].kind != engine::Task::Kind::kernel) continue;
    const traces::Op& op = trace.ops[index];
    const traces::Op* before = std::exchange(latest[tasks[index].resource], &op);
    if (before == nullptr) continue;
    // Ops with the same call may be parallel branches of a CUDA graph. A kernel that starts in the tail of the one
    // before, as on Hopper, still follows it in the graph.
    const bool follows = before->stream == op.stream && before->time.end <= op.time.end &&
                         (before->call == none || before->call < op.call);
    if (!follows) is_shared[tasks[index].resource] = true;
  }
  for (engine::Task& task : tasks) {
    if (task.kind == engine::Task::Kind::kernel && !is_shared[task.resource]) task = {};
  }
}

// Finds copies that were far slower than others of their size. Such a disturbance would not recur at the same place in
// another run.
std::map<Index, Nanoseconds> find_outliers(const traces::Trace& trace, std::span<const engine::Task> tasks) {
  std::map<Index, Nanoseconds> outliers;
  constexpr std::size_t fewest_peers = 8;
  std::map<std::pair<Index, std::uint64_t>, std::vector<Index>> peers;  // by engine and size
  for (Index op = 0; op < tasks.size(); ++op) {
    if (tasks[op].kind == engine::Task::Kind::transfer) peers[{tasks[op].resource, trace.ops[op].bytes}].push_back(op);
  }
  for (const auto& [key, ops] : peers) {
    if (ops.size() < fewest_peers || key.second == 0) continue;
    std::vector<Nanoseconds> times(ops.size());
    std::ranges::transform(ops, times.begin(), [&](Index op) { return tasks[op].alone; });
    const Nanoseconds upper = quantile(times, 0.75);
    const Nanoseconds fence = upper + 3 * (upper - quantile(times, 0.25));  // Tukey's "far out"
    for (const Index op : ops) {
      if (tasks[op].alone > fence) outliers.emplace(op, fence);
    }
  }
  return outliers;
}

}  // namespace

RecordedWork::RecordedWork(const Recording& recording, const graph::BuiltGraph& built)
    : tasks(recording.program.trace.ops.size()) {
  const traces::Trace& trace = recording.program.trace;
  const Retiming as_recorded(recording);
  machine = as_recorded.target.machine();
  if (!built.nccl.empty()) exchange_of.assign(trace.ops.size(), none);
  for (const graph::NcclNodes& kernel : built.nccl) {
    if (!kernel.leads) continue;
    exchange_of[kernel.op] = kernel.exchange;
    const Nanoseconds moving = built.graph.nodes()[kernel.moving].recorded.length();
    tasks[kernel.op] = as_recorded.collectives.task(kernel.exchange, moving, moving);
  }
  for (const graph::Node& node : built.graph.nodes()) {
    if (!node.is_op()) continue;
    const traces::Op& op = trace.ops[node.op];
    has_peer_copies |= op.copy == traces::CopyKind::peer;
    if (!node.queued) continue;
    if (node.on_link) {
      tasks[node.op] = as_recorded.copies.host_copy(op, {});
    } else if (op.copy == traces::CopyKind::peer) {
      tasks[node.op] = as_recorded.copies.peer_copy(op, {}).value_or(engine::Task());
    } else if (const double waves = program::gpu_waves(trace, op); waves > 0) {
      tasks[node.op] = {.kind = engine::Task::Kind::kernel,
                        .priority = static_cast<std::int16_t>(trace.streams[op.stream].priority),
                        .resource = recording.job.gpu_of(op),
                        .demand = waves};
    }
  }
  unqueue_lone_streams(trace, recording.job.devices.size(), tasks);
  for (const graph::Node& node : built.graph.nodes()) {
    if (!node.is_op() || !node.queued || recording.host_use.kernels.empty()) continue;
    as_recorded.kernels.load_links(node.op, node.recorded.length(), tasks[node.op]);
  }
  recover_own_work(built.graph, machine, tasks);
  outliers = find_outliers(trace, tasks);
}

}  // namespace linkcast::replay
