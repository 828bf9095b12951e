#include "sim/analysis/replayer.hpp"

#include <fmt/core.h>

#include <utility>

#include "sim/analysis/loader_gate.hpp"
#include "sim/analysis/own_work.hpp"
#include "sim/graph/occupancy.hpp"
#include "sim/graph/rounding.hpp"
#include "sim/graph/statistics.hpp"

namespace linkcast {
namespace {

const WhatIf unchanged;

// Null while the recorded loader, if any, stays.
std::unique_ptr<LoaderGate> changed_loader(const Replayer& replayer, const LoaderChange& change, const Leeway& leeway) {
  if (!change.is_set() && !leeway.loader.always) return nullptr;
  LoaderLeeway times = leeway.loader;
  times.fetch_time *= leeway.host_time;
  times.preparation_time *= leeway.host_time;
  LoaderPlan plan(replayer.loader(), change, times);
  if (plan.unchanged && !leeway.loader.always) return nullptr;
  return std::make_unique<LoaderGate>(replayer.loader(), replayer.built(), std::move(plan));
}

// Into Trace::ranks; none if no rank is delayed.
Index delayed_rank(const Trace& trace, const RankChange& change) {
  if (change.delay == Duration(0)) return none;
  if (!change.delayed_rank) return 0;
  const auto rank = std::ranges::find(trace.ranks, static_cast<std::uint32_t>(*change.delayed_rank), &Rank::number);
  if (rank != trace.ranks.end()) return static_cast<Index>(rank - trace.ranks.begin());
  throw std::runtime_error(fmt::format("there is no trace of rank {}; delay one that was recorded, such as {}",
                                       *change.delayed_rank, trace.ranks.front().number));
}

// Kernels that follow each other in one stream never share their GPU. As plain delays they take the same time and skip
// the engine's queue, in which the ranks of a large job would take turns and each miss the cache.
void unqueue_lone_streams(const Trace& trace, std::size_t gpus, std::span<Task> tasks) {
  std::vector<const Op*> latest(gpus);
  std::vector<bool> is_shared(gpus);
  for (Index index = 0; index < tasks.size(); ++index) {
    if (tasks[index].kind != Task::Kind::kernel) continue;
    const Op& op = trace.ops[index];
    const Op* before = std::exchange(latest[tasks[index].resource], &op);
    if (before == nullptr) continue;
    // The branches of a CUDA graph have one call.
    const bool follows = before->stream == op.stream && before->time.end <= op.time.start &&
                         (before->call == none || before->call < op.call);
    if (!follows) is_shared[tasks[index].resource] = true;
  }
  for (Task& task : tasks) {
    if (task.kind == Task::Kind::kernel && !is_shared[task.resource]) task = {};
  }
}

}  // namespace

class Replayer::RecordedCosts final : public Costs {
 public:
  explicit RecordedCosts(const Replayer& replayer) : nodes_(replayer.built_.graph.nodes()), tasks_(replayer.tasks_) {}

  Task task(Index node) const override { return tasks_[nodes_[node].op]; }
  Nanoseconds turnaround(Index node) const override { return nodes_[node].turnaround; }

 private:
  std::span<const Node> nodes_;
  std::span<const Task> tasks_;
};

class Replayer::ChangedCosts final : public Costs {
 public:
  ChangedCosts(const Replayer& replayer, const Change& change, const WhatIf& what_if, const Leeway& leeway)
      : replayer_(replayer),
        trace_(replayer.trace_),
        graph_(replayer.built_.graph),
        copies_(change.copies),
        kernels_(change.kernels),
        collectives_(change.collectives),
        delay_(rounded(what_if.ranks.delay)),
        delayed_rank_(delayed_rank(replayer.trace_, what_if.ranks)),
        leeway_(leeway),
        loader_(changed_loader(replayer, what_if.loader, leeway)),
        changes_method_(change.copies.changes_method()),
        changes_device_work_(what_if.kernel_speed != 1 || !replayer.host_use_.kernels.empty() ||
                             !replayer.job_.peers.empty()) {}

  void use(const GpuCache& cache) { cache_ = &cache; }

  Task task(Index index) const override {
    const Node& node = graph_.nodes()[index];
    Task task = replayer_.tasks_[node.op];
    if (node.on_link) {
      const double share = share_left(node.op);
      const Task copy = host_copy(node.op, share * leeway_.copy_time);
      return task.kind == Task::Kind::delay || share == 0 ? Task{.alone = copy.alone} : copy;
    }
    if (node.is_nccl) {
      const Index exchange = replayer_.moved_by_[node.op];
      return exchange == none ? task : collectives_.task(exchange, node.recorded.length(), task.alone);
    }
    // Looking at each op's record would slow every replay down.
    if (changes_device_work_) {
      const Op& op = trace_.ops[node.op];
      if (op.copy == CopyKind::peer) {
        if (const auto copy = copies_.peer_copy(op, own_time(node.op), leeway_.copy_time)) return *copy;
        task = {.alone = node.recorded.length()};
      } else if (op.kind == OpKind::kernel) {
        const Duration own = task.alone - kernels_.profiler_cost(node.op, task.alone, leeway_.profiler_cost);
        task.alone = rounded(kernels_.time(node.op, own, leeway_.kernels_overlap));
      }
    }
    task.alone = scaled(task.alone, leeway_.kernel_time);
    return task;
  }

  Nanoseconds turnaround(Index node) const override {
    const double kept = trace_.profiler == Profiler::unknown ? 1 : std::max(0.0, 1 - leeway_.profiler_cost);
    return scaled(graph_.nodes()[node].turnaround, kept);
  }

  Nanoseconds lag(const Edge& edge) const override {
    Nanoseconds lag = (loader_ ? loader_->lag(edge) : edge.lag) - graph_.profiler_stall(edge) -
                      scaled(edge.profiler_cost, leeway_.profiler_cost);
    if (kernels_.delays_host() && edge.cause == Cause::host_order) {
      const Nanoseconds resumed = graph_.nodes()[edge.to].recorded.start;
      lag += rounded(kernels_.host_delay({resumed - edge.lag, resumed}));
    }
    if (is_host_work(edge.cause)) lag = scaled(lag, leeway_.host_time);
    const Node& to = graph_.nodes()[edge.to];
    if (to.on_link) lag = lag_before_copy(edge, to, lag);
    lag = std::max(lag, std::min(edge.lag, Nanoseconds(0)));
    const bool may_be_late = delayed_rank_ != none && to.kind == Node::Kind::arrival;
    return may_be_late && trace_.streams[trace_.ops[to.op].stream].rank == delayed_rank_ ? lag + delay_ : lag;
  }

  bool lifts_any() const override { return changes_method_ || cache_ != nullptr; }
  bool lifts(const Edge& edge) const override {
    if (edge.cause != Cause::staging) return cache_ != nullptr && cache_->skips(edge);
    return changes_method_ && !keeps_host_busy(copies_.method_of(trace_.ops[graph_.nodes()[edge.to].op]));
  }
  Gate* gate() const override { return loader_.get(); }

 private:
  double share_left(Index copy) const { return cache_ == nullptr ? 1 : cache_->share_left(copy); }

  Task host_copy(Index op, double factor) const {
    const auto merged = replayer_.merged_.find(op);
    if (merged == replayer_.merged_.end()) return copies_.host_copy(trace_.ops[op], own_time(op), factor);
    Op whole = trace_.ops[op];
    whole.bytes = merged->second.bytes;
    return copies_.host_copy(whole, merged->second.time, factor);
  }

  Nanoseconds own_time(Index copy) const {
    const auto hiccup = replayer_.hiccups_.find(copy);
    return hiccup == replayer_.hiccups_.end() ? replayer_.tasks_[copy].alone : hiccup->second;
  }

  Nanoseconds lag_before_copy(const Edge& edge, const Node& to, Nanoseconds lag) const {
    const Op& copy = trace_.ops[to.op];
    // A pageable copy's record leaves out the staging of its first buffer and the emptying of its last.
    const bool stages = edge.cause == Cause::launch && copy.memory == HostMemory::pageable && copy.call != none;
    if ((to.is_op() && !stages) || edge.cause == Cause::queue_full) return lag;
    const Duration call = std::min(lag, trace_.calls[copy.call].time.length());
    return lag + rounded(copies_.call_time(copy, call) * share_left(to.op) - call);
  }

  const Replayer& replayer_;
  const Trace& trace_;
  const WorkGraph& graph_;
  const CopyModel& copies_;
  const KernelModel& kernels_;
  const NcclModel& collectives_;
  Nanoseconds delay_;
  Index delayed_rank_;
  Leeway leeway_;
  std::unique_ptr<LoaderGate> loader_;
  bool changes_method_;
  bool changes_device_work_;
  const GpuCache* cache_ = nullptr;
};

Replayer::Change::Change(const Replayer& replayer, const System& to, const WhatIf& what_if, const Leeway& leeway)
    : source(replayer.as_observed(leeway.source == nullptr ? replayer.source_.system : *leeway.source), replayer.job_,
             unchanged, leeway.leg_overlap),
      target(replayer.as_observed(to), replayer.job_, what_if, leeway.leg_overlap),
      copies(replayer.trace_, replayer.job_, source, target, what_if),
      kernels(replayer.trace_, replayer.job_, replayer.host_use_, source, target, what_if),
      collectives(replayer.job_, source, target, what_if, replayer.source_.stated, leeway.nccl) {}

Replayer::Replayer(const Program& program, const RecordingSystem& source, Stance stance)
    : program_(program),
      trace_(program.trace),
      source_(source),
      job_(program),
      host_use_(find_host_use(program)),
      loader_(find_loader(program)),
      built_(build_work_graph(program, stance)),
      tasks_(trace_.ops.size()) {
  const Change as_recorded(*this, source.system, unchanged);
  recording_machine_ = as_recorded.target.machine();
  if (!built_.nccl.empty()) moved_by_.assign(trace_.ops.size(), none);
  for (const NcclNodes& kernel : built_.nccl) {
    if (!kernel.leads) continue;
    moved_by_[kernel.op] = kernel.exchange;
    const Nanoseconds moving = built_.graph.nodes()[kernel.moving].recorded.length();
    tasks_[kernel.op] = as_recorded.collectives.task(kernel.exchange, moving, moving);
  }
  for (const Node& node : built_.graph.nodes()) {
    if (!node.is_op() || !node.queued) continue;
    const Op& op = trace_.ops[node.op];
    if (node.on_link) {
      tasks_[node.op] = as_recorded.copies.host_copy(op, {});
    } else if (op.copy == CopyKind::peer) {
      tasks_[node.op] = as_recorded.copies.peer_copy(op, {}).value_or(Task());
    } else if (const double waves = gpu_waves(trace_, op); waves > 0) {
      tasks_[node.op] = {.kind = Task::Kind::kernel,
                         .priority = static_cast<std::int16_t>(trace_.streams[op.stream].priority),
                         .resource = job_.gpu_of(op),
                         .demand = waves};
    }
  }
  if (!built_.nccl.empty()) unqueue_lone_streams(trace_, job_.devices.size(), tasks_);
  recover_own_work(built_.graph, recording_machine_, tasks_);
  find_passing_noise();
}

Replayer::Replayer(const Replayer& recorded, Rewrite rewrite)
    : program_(recorded.program_),
      trace_(recorded.trace_),
      source_(recorded.source_),
      job_(recorded.job_),
      host_use_(recorded.host_use_),
      built_{std::move(rewrite.graph),
             recorded.built_.unresolved_waits,
             recorded.built_.node_of_step,
             {},
             recorded.built_.nccl},
      recording_machine_(recorded.recording_machine_),
      tasks_(recorded.tasks_),
      hiccups_(recorded.hiccups_),
      merged_(std::move(rewrite.merged)),
      moved_by_(recorded.moved_by_) {}

System Replayer::target_of(const System& source, const WhatIf& what_if) const {
  return target_system(source, what_if, job_.world_size);
}

// What a direction keeps against the other is as the trace shows it, changed by the ratio of the systems' figures.
System Replayer::as_observed(System system) const {
  for (const Direction direction : directions) {
    double& kept = system.host_link.both_ways[direction].value;
    kept = std::min(1.0, source_.both_ways[direction] * (kept / source_.system.host_link.both_ways[direction].value));
  }
  return system;
}

// A copy far slower than others of its size met something passing, which another run would not meet there.
void Replayer::find_passing_noise() {
  constexpr std::size_t fewest_peers = 8;
  std::map<std::pair<Index, std::uint64_t>, std::vector<Index>> peers;  // by engine and size
  for (Index op = 0; op < tasks_.size(); ++op) {
    if (tasks_[op].kind == Task::Kind::transfer) peers[{tasks_[op].resource, trace_.ops[op].bytes}].push_back(op);
  }
  for (const auto& [key, ops] : peers) {
    if (ops.size() < fewest_peers || key.second == 0) continue;
    std::vector<Nanoseconds> times(ops.size());
    std::ranges::transform(ops, times.begin(), [this](Index op) { return tasks_[op].alone; });
    const Nanoseconds upper = quantile(times, 0.75);
    const Nanoseconds fence = upper + 3 * (upper - quantile(times, 0.25));  // Tukey's "far out"
    for (const Index op : ops) {
      if (tasks_[op].alone > fence) hiccups_.emplace(op, fence);
    }
  }
}

Nanoseconds Replayer::control() const {
  return simulate(built_.graph, RecordedCosts(*this), recording_machine_).back().end;
}

Nanoseconds Replayer::run(const System& target, const WhatIf& what_if, const Leeway& leeway) const {
  if (!what_if.data.is_set()) return timeline(target, what_if, leeway).back().end;
  const ChunkLoops chunks = find_chunk_loops(program_, host_use_, what_if.data.range);
  const Change change(*this, target, what_if, leeway);
  return time_with_data(built_.graph, chunks, what_if.data, leeway.data, [&](double share) {
    std::optional<GpuCache> cache;
    ChangedCosts costs(*this, change, what_if, leeway);
    if (share > 0) costs.use(cache.emplace(trace_, built_.graph, chunks, share, leeway.data.cache_order));
    return simulate(built_.graph, costs, change.target.machine());
  });
}

Timeline Replayer::timeline(const System& target, const WhatIf& what_if, const Leeway& leeway) const {
  const Change change(*this, target, what_if, leeway);
  return simulate(built_.graph, ChangedCosts(*this, change, what_if, leeway), change.target.machine());
}

ExplainedTimeline Replayer::explain_control() const {
  return linkcast::explain(built_.graph, RecordedCosts(*this), recording_machine_);
}

ExplainedTimeline Replayer::explain(const System& target, const WhatIf& what_if) const {
  const Change change(*this, target, what_if);
  return linkcast::explain(built_.graph, ChangedCosts(*this, change, what_if, {}), change.target.machine());
}

KernelTimes Replayer::split_recorded_kernels() const { return split_kernels(source_.system, unchanged, true); }

KernelTimes Replayer::split_kernels(const System& target, const WhatIf& what_if) const {
  return split_kernels(target, what_if, false);
}

KernelTimes Replayer::split_kernels(const System& target, const WhatIf& what_if, bool traced) const {
  if (host_use_.kernels.empty()) return {};
  const Change change(*this, target, what_if);
  KernelTimes times;
  for (const auto& [op, use] : host_use_.kernels) {
    // One that was launched before the window has no task.
    const Duration own = tasks_[op].alone > Nanoseconds(0) ? tasks_[op].alone : trace_.ops[op].time.length();
    const Duration tracing = change.kernels.profiler_cost(op, own, 1);
    KernelTime& time = times[op] = change.kernels.split(op, own - tracing);
    if (traced) time.fault_handling += tracing;
  }
  return times;
}

}  // namespace linkcast
