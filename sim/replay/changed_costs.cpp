#include "sim/replay/changed_costs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"

namespace linkcast::replay {
namespace {

// Into Trace::ranks; none if no rank is delayed.
Index delayed_rank(const traces::Trace& trace, const what_if::RankChange& change) {
  if (change.delay == Duration(0)) return none;
  if (!change.delayed_rank) return 0;
  const auto rank =
      std::ranges::find(trace.ranks, static_cast<std::uint32_t>(*change.delayed_rank), &traces::Rank::number);
  if (rank != trace.ranks.end()) return static_cast<Index>(rank - trace.ranks.begin());
  throw UnanswerableError(fmt::format("there is no trace of rank {}; delay one that was recorded, such as {}",
                                      *change.delayed_rank, trace.ranks.front().number));
}

}  // namespace

ChangedCosts::ChangedCosts(Subject subject, const Retiming& retiming, const what_if::WhatIf& what_if,
                           const Perturbation& perturbation)
    : what_if_(what_if),
      work_(subject.work),
      trace_(subject.recording.program.trace),
      graph_(subject.graph),
      copies_(retiming.copies),
      gpu_(retiming.gpu),
      kernels_(retiming.kernels),
      collectives_(retiming.collectives),
      delay_(rounded(what_if.ranks.delay)),
      delayed_rank_(delayed_rank(trace_, what_if.ranks)),
      perturbation_(perturbation),
      changes_method_(retiming.copies.changes_method()),
      changes_device_work_(what_if.kernel_speed != 1 || gpu_.changes_gpu() ||
                           !subject.recording.host_use.kernels.empty() || perturbation.unseen_reads),
      spares_exchanges_(subject.spares_exchanges),
      has_plain_lags_(!kernels_.delays_host() && !subject.refill_shares && delayed_rank_ == none),
      refill_shares_(std::move(subject.refill_shares)) {}

std::optional<ChangedCosts::FixedInputs> ChangedCosts::fixed_inputs() const {
  if (cache_ != nullptr || perturbation_.unseen_reads || kernels_.delays_host()) return std::nullopt;
  FixedInputs inputs{.kernel_speed = what_if_.kernel_speed,
                     .gpu = gpu_.changes_gpu() ? what_if_.gpu : nullptr,
                     .gpu_perturbation = perturbation_.gpu,
                     .kernel_time = perturbation_.kernel_time,
                     .host_time = perturbation_.host_time,
                     .profiler_cost = perturbation_.profiler_cost,
                     .delay = delay_,
                     .delayed_rank = delayed_rank_,
                     .spares_exchanges = spares_exchanges_};
  if (refill_shares_) inputs.refills.emplace(copies_.method_choice(), perturbation_.cache_refill);
  return inputs;
}

engine::Task ChangedCosts::task(Index index) const {
  const graph::Node& node = graph_.nodes()[index];
  engine::Task task = work_.task(graph_, index);
  if (node.on_link) {
    const double share = share_left(node.op);
    const engine::Task copy = host_copy(index, share * perturbation_.copy_time);
    return task.kind == engine::Task::Kind::delay || share == 0 ? engine::Task{.alone = copy.alone} : copy;
  }
  if (node.is_nccl) {
    if (spares_exchanges_) return {};
    const Index exchange = work_.exchange_of[node.op];
    return exchange == none ? task : collectives_.task(exchange, node.recorded.length(), task.alone);
  }
  if (work_.is_peer_copy(index)) {
    if (spares_exchanges_) return {};
    const Nanoseconds own = work_.usual_time(graph_, index);
    return copies_.peer_copy(trace_.ops[node.op], own, perturbation_.copy_time)
        .value_or(engine::Task{.alone = scaled(node.recorded.length(), perturbation_.kernel_time)});
  }
  task.alone = time_on_gpu(index, task.alone);
  if (task.uses_host()) kernels_.load_links(node.op, task.alone, task);
  return task;
}

Nanoseconds ChangedCosts::delay(Index index) const {
  const graph::Node& node = graph_.nodes()[index];
  if (node.on_link || node.is_nccl || work_.is_peer_copy(index)) return task(index).alone;
  return time_on_gpu(index, work_.task(graph_, index).alone);
}

// Of a kernel, a memset or a copy within a GPU.
inline Nanoseconds ChangedCosts::time_on_gpu(Index index, Nanoseconds recorded) const {
  const Index op = graph_.nodes()[index].op;
  Nanoseconds time = recorded;
  if (changes_device_work_ && work_.is_kernel(index)) {
    const Duration own = recorded - kernels_.profiler_cost(op, recorded, perturbation_.profiler_cost);
    time = rounded(kernels_.time(op, own, perturbation_.kernels_overlap));
  } else if (changes_device_work_) {
    time = scaled(recorded, gpu_.time_factor(op));
  }
  return scaled(time, perturbation_.kernel_time);
}

void ChangedCosts::prefetch(const graph::Node& node) const {
  if (!node.is_op()) return;
  if (node.is_nccl && !work_.exchange_of.empty()) __builtin_prefetch(&work_.exchange_of[node.op]);
  if (node.on_link) __builtin_prefetch(&trace_.ops[node.op]);
  gpu_.prefetch(node.op);
}

Nanoseconds ChangedCosts::turnaround(Index node) const {
  const double kept = trace_.recorder.is_traced ? std::max(0.0, 1 - perturbation_.profiler_cost) : 1;
  return scaled(graph_.nodes()[node].turnaround, kept);
}

// Nearly all edges need no more than the profiler's cost taken off.
Nanoseconds ChangedCosts::lag(const graph::Edge& edge) const {
  if (!has_plain_lags_ || edge.stalled || edge.cause == graph::Cause::host_copy || edge.to_link)
    return lag_in_general(edge);
  const Nanoseconds lag = edge.lag - scaled(edge.profiler_cost(), perturbation_.profiler_cost);
  return std::max(graph::is_host_work(edge.cause) ? scaled(lag, perturbation_.host_time) : lag,
                  std::min(edge.lag, Nanoseconds(0)));
}

Nanoseconds ChangedCosts::lag_in_general(const graph::Edge& edge) const {
  Nanoseconds lag = edge.lag - graph_.profiler_stall(edge) - scaled(edge.profiler_cost(), perturbation_.profiler_cost);
  if (kernels_.delays_host() && edge.cause == graph::Cause::host_order) {
    const Nanoseconds resumed = graph_.nodes()[edge.to].recorded.start;
    lag += rounded(kernels_.host_delay({resumed - edge.lag, resumed}));
  }
  if (refill_shares_) lag -= scaled(lag, (*refill_shares_)[&edge - graph_.edges().data()] * perturbation_.cache_refill);
  if (graph::is_host_work(edge.cause)) lag = scaled(lag, perturbation_.host_time);
  // Such an edge leads a thousand launches ahead, to a node that is not in the CPU's cache.
  if (edge.cause == graph::Cause::queue_full) return std::max(lag, std::min(edge.lag, Nanoseconds(0)));
  const graph::Node& to = graph_.nodes()[edge.to];
  if (edge.cause == graph::Cause::host_copy)
    return copies_.spares_staging(trace_.ops[to.op]) ? Nanoseconds(0) : scaled(lag, share_left(to.op));
  if (to.on_link) lag = lag_before_copy(edge, to, lag);
  lag = std::max(lag, std::min(edge.lag, Nanoseconds(0)));
  const bool may_be_late = delayed_rank_ != none && to.kind == graph::Node::Kind::arrival;
  return may_be_late && trace_.streams[trace_.ops[to.op].stream].rank == delayed_rank_ ? lag + delay_ : lag;
}

bool ChangedCosts::lifts(const graph::Edge& edge) const {
  if (edge.cause != graph::Cause::staging) return cache_ != nullptr && cache_->skips(edge);
  return changes_method_ && !what_if::keeps_host_busy(copies_.method_of(trace_.ops[graph_.nodes()[edge.to].op]));
}

engine::Task ChangedCosts::host_copy(Index node, double factor) const {
  const Index op = graph_.nodes()[node].op;
  if (copies_.method_of(trace_.ops[op]) == models::Method::pageable) factor *= perturbation_.pageable_time;
  const auto merged = work_.merged.find(op);
  if (merged == work_.merged.end()) return copies_.host_copy(trace_.ops[op], work_.usual_time(graph_, node), factor);
  traces::Op whole = trace_.ops[op];
  whole.bytes = merged->second.bytes;
  return copies_.host_copy(whole, merged->second.time, factor);
}

Nanoseconds ChangedCosts::lag_before_copy(const graph::Edge& edge, const graph::Node& to, Nanoseconds lag) const {
  const traces::Op& copy = trace_.ops[to.op];
  // A pageable copy's record leaves out the staging of its first buffer and the emptying of its last.
  const bool stages =
      edge.cause == graph::Cause::launch && copy.memory == traces::HostMemory::pageable && copy.call != none;
  if (to.is_op() && !stages) return lag;
  const Duration call = std::min(lag, trace_.calls[copy.call].time.length());
  return lag + rounded(copies_.call_time(copy, call) * share_left(to.op) - call);
}

}  // namespace linkcast::replay
