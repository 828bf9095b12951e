#include "sim/replay/recorded_work.hpp"

#include <algorithm>
#include <bit>
#include <boost/container_hash/hash.hpp>
#include <utility>

#include "models/base/large_tables.hpp"
#include "models/base/pipeline.hpp"
#include "models/base/statistics.hpp"
#include "sim/program/occupancy.hpp"
#include "sim/replay/data_parallel.hpp"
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

RecordedWork::RecordedWork(const Recording& recording, const graph::BuiltGraph& built) {
  std::vector<engine::Task> tasks = find_tasks(recording, built);
  outliers_ = find_outliers(recording.program.trace, tasks);
  time_exchange_copies(recording, tasks);
  store(recording.program.trace, built.graph.nodes(), tasks);
}

// By op.
std::vector<engine::Task> RecordedWork::find_tasks(const Recording& recording, const graph::BuiltGraph& built) {
  const traces::Trace& trace = recording.program.trace;
  std::vector<engine::Task> tasks = make_table<engine::Task>(trace.ops.size());
  const Retiming as_recorded(recording);
  machine = as_recorded.target.machine();
  if (!built.nccl.empty()) exchange_of.assign(trace.ops.size(), none);
  for (const graph::NcclNodes& kernel : built.nccl) {
    if (!kernel.leads) continue;
    exchange_of[kernel.op] = kernel.exchange;
    const Nanoseconds moving = built.graph.nodes()[kernel.moving].recorded.length();
    tasks[kernel.op] = as_recorded.collectives.task(kernel.exchange, moving, moving);
  }
  for_each_row(built.graph.nodes().size(), [&](std::size_t index) {
    const graph::Node& node = built.graph.nodes()[index];
    if (!node.is_op() || !node.queued) return;
    const traces::Op& op = trace.ops[node.op];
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
  });
  unqueue_lone_streams(trace, recording.job.devices.size(), tasks);
  for (const graph::Node& node : built.graph.nodes()) {
    if (!node.is_op() || !node.queued || recording.host_use.kernels.empty()) continue;
    as_recorded.kernels.load_links(node.op, node.recorded.length(), tasks[node.op]);
  }
  recover_own_work(built.graph, machine, tasks);
  return tasks;
}

void RecordedWork::store(const traces::Trace& trace, std::span<const graph::Node> nodes,
                         std::span<const engine::Task> tasks) {
  // A program repeats a few hundred launch shapes. One that drops out of this table is only stored once more.
  constexpr std::size_t remembered = 4096;
  std::vector<Index> latest_by_hash(remembered);
  constexpr Index prefetched_nodes = 32;  // in a job of many ranks, the ops of neighbouring nodes lie far apart
  tasks_.emplace_back();
  of_node_ = make_table<OfNode>(nodes.size());
  for (Index index = 0; index < nodes.size(); ++index) {
    if (const Index ahead = index + prefetched_nodes; ahead < nodes.size() && nodes[ahead].is_op()) {
      __builtin_prefetch(&tasks[nodes[ahead].op]);
      __builtin_prefetch(&trace.ops[nodes[ahead].op].kind);
    }
    const graph::Node& node = nodes[index];
    if (!node.is_op()) continue;
    engine::Task task = tasks[node.op];
    task.alone -= node.recorded.length();
    std::size_t hash = task.resource;
    boost::hash_combine(hash, std::bit_cast<std::uint64_t>(task.demand) + task.alone.count());
    Index& stored = latest_by_hash[hash % remembered];
    if (tasks_[stored] != task) {
      stored = static_cast<Index>(tasks_.size());
      tasks_.push_back(task);
    }
    const traces::Op& op = trace.ops[node.op];
    const bool is_peer_copy = op.copy == traces::CopyKind::peer;
    of_node_[index] = {stored & 0x3fff'ffffU, op.kind == traces::OpKind::kernel, is_peer_copy};
  }
}

}  // namespace linkcast::replay
