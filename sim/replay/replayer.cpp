#include "sim/replay/replayer.hpp"

#include <array>
#include <optional>

#include "models/base/units.hpp"
#include "sim/replay/job_target.hpp"
#include "sim/replay/replay_shortcuts.hpp"

namespace linkcast::replay {
namespace {

class RecordedCosts final : public engine::Costs {
 public:
  RecordedCosts(const graph::BuiltGraph& built, const RecordedWork& work) : graph_(built.graph), work_(work) {}

  engine::Task task(Index node) const override { return work_.task(graph_, node); }
  Nanoseconds turnaround(Index node) const override { return graph_.nodes()[node].turnaround; }

 private:
  const graph::WorkGraph& graph_;
  const RecordedWork& work_;
};

// The ranges of several targets use the same few recordings with an exchange. Those are kept while they hold no more
// nodes than this together, which take about 200 MB.
constexpr std::size_t most_kept_nodes = 1'000'000;

// What replays in parallel may add to the memory in use: this much, or half of what a large trace and its graph take.
constexpr std::size_t parallel_memory = 256 * mebibyte;
constexpr std::size_t parallel_bytes_per_node = 100;

}  // namespace

struct Replayer::WithExchange {
  std::unique_ptr<const Recording> recording;
  std::unique_ptr<const Replayer> replayer;
};

Replayer::Replayer(const Recording& recording, infer::Hypothesis hypothesis, std::vector<infer::Batch> batches)
    : Replayer(recording, hypothesis,
               graph::build_work_graph(recording.program, recording.loaders, hypothesis, batches)) {
  batches_ = std::move(batches);
}

Replayer::Replayer(const Recording& recording, infer::Hypothesis hypothesis, graph::BuiltGraph built)
    : recording_(recording),
      hypothesis_(hypothesis),
      built_(std::make_shared<graph::BuiltGraph>(with_exchange_calls(recording, std::move(built)))),
      work_(std::make_shared<RecordedWork>(recording, *built_)),
      shortcuts_(std::make_shared<ReplayShortcuts>(recording_, built_->graph, *work_)) {}

Replayer::Replayer(const Replayer& recorded, Rewrite rewrite)
    : recording_(recorded.recording_),
      hypothesis_(recorded.hypothesis_),
      built_(recorded.built_),
      work_(recorded.work_),
      spares_exchanges_(rewrite.spares_exchanges),
      shortcuts_(recorded.shortcuts_) {
  if (!rewrite.graph && rewrite.merged.empty()) return;
  if (rewrite.graph) {
    built_ = std::make_shared<graph::BuiltGraph>(
        graph::BuiltGraph{std::move(*rewrite.graph), built_->unresolved_waits, built_->node_of_step, built_->nccl});
  }
  if (!rewrite.merged.empty()) {
    auto work = std::make_shared<RecordedWork>(*work_);
    work->merged = std::move(rewrite.merged);
    work_ = std::move(work);
  }
  shortcuts_ = std::make_shared<ReplayShortcuts>(recording_, built_->graph, *work_);
}

ChangedCosts Replayer::costs(const Retiming& retiming, const what_if::WhatIf& what_if,
                             const Perturbation& perturbation) const {
  return {{recording_, built_->graph, *work_, spares_exchanges_, shortcuts_->refill_shares(retiming.copies)},
          retiming,
          what_if,
          perturbation};
}

void Replayer::expect(std::size_t replays) const { shortcuts_->expect(replays); }

std::size_t Replayer::replays_that_fit() const {
  const std::size_t allowed = std::max(parallel_memory, parallel_bytes_per_node * built_->graph.nodes().size());
  return std::max<std::size_t>(2, allowed / shortcuts_->replay_bytes());
}

models::System Replayer::target_of(const models::System& source, const what_if::WhatIf& what_if) const {
  return target_for_job(with_ranks(what_if)->recording_, source, what_if);
}

Nanoseconds Replayer::control() const {
  return engine::end_times(built_->graph, RecordedCosts(*built_, *work_), work_->machine).back();
}

std::shared_ptr<const Replayer> Replayer::with_ranks(const what_if::WhatIf& what_if,
                                                     const Perturbation& perturbation) const {
  const std::optional<ExchangePlan> plan = plan_exchange(recording_, what_if, perturbation.ddp_work);
  if (!plan) return {std::shared_ptr<void>(), this};
  const std::size_t most_kept = std::max<std::size_t>(2, most_kept_nodes / built_->graph.nodes().size());
  const std::shared_ptr<const WithExchange> changed = exchanges_->get(*plan, most_kept, [&] {
    WithExchange made{with_exchange(recording_, *plan)};
    made.replayer = std::make_unique<const Replayer>(*made.recording, hypothesis_);
    return made;
  });
  return {changed, changed->replayer.get()};
}

std::shared_ptr<const Replayer> Replayer::under(const what_if::WhatIf& what_if,
                                                const Perturbation& perturbation) const {
  std::shared_ptr<const Replayer> self = with_ranks(what_if, perturbation);
  if (self.get() != this) {
    // The replayer of another loader refers to the recording that `self` holds.
    const auto both = std::make_shared<std::array<std::shared_ptr<const Replayer>, 2>>(
        std::array{self, self->under(what_if, perturbation)});
    return {both, both->back().get()};
  }
  const what_if::LoaderChange change = loader_change(recording_.loader, what_if);
  if (!change.is_set() && !perturbation.loader.always) return self;
  LoaderPlan plan(recording_.loader, change, hypothesis_, perturbation.loader);
  if ((plan.unchanged && !perturbation.loader.always) || plan.batches == batches_) return self;
  std::unique_lock lock(latest_change_->mutex);
  if (latest_change_->replayer && latest_change_->replayer->batches_ == plan.batches) return latest_change_->replayer;
  lock.unlock();
  auto changed = std::make_shared<Replayer>(recording_, hypothesis_, std::move(plan.batches));
  changed->spares_exchanges_ = spares_exchanges_;
  lock.lock();
  return latest_change_->replayer = changed;
}

Nanoseconds Replayer::run(const models::System& target, const what_if::WhatIf& what_if,
                          const Perturbation& perturbation) const {
  return under(what_if, perturbation)->run_own_graph(target, what_if, perturbation);
}

Nanoseconds Replayer::run_own_graph(const models::System& target, const what_if::WhatIf& what_if,
                                    const Perturbation& perturbation) const {
  if (!what_if.data.is_set()) return length(target, what_if, perturbation);
  const program::ChunkLoops chunks =
      program::find_chunk_loops(recording_.program, recording_.host_use, what_if.data.range);
  const Retiming retiming(recording_, target, what_if, perturbation);
  const traces::Trace& trace = recording_.program.trace;
  what_if::DataChange data = what_if.data;
  const std::uint64_t memory = most_gpu_memory(gpu_under(recording_, what_if)) * recording_.job.devices.size();
  data.gpu_cache = std::min(data.gpu_cache.value_or(0),
                            share_that_fits(trace, chunks, data.scale, memory, perturbation.data.loops_share_data));
  Perturbation grown = perturbation;
  if (perturbation.data.kernels_slow_down) grown.kernel_time *= kernel_slowdown(data.scale);
  return time_with_data(built_->graph, chunks, data, perturbation.data, [&](double share) {
    std::optional<GpuCache> cache;
    ChangedCosts changed = costs(retiming, what_if, grown);
    if (share > 0) {
      changed.use(cache.emplace(trace, built_->graph, chunks, share, perturbation.data.cache_order));
      if (perturbation.data.caches_all) cache->cache_other_uploads(trace, chunks, share);
    }
    return engine::simulate(built_->graph, changed, retiming.target.machine());
  });
}

Nanoseconds Replayer::length(const models::System& target, const what_if::WhatIf& what_if,
                             const Perturbation& perturbation) const {
  const Retiming retiming(recording_, target, what_if, perturbation);
  return shortcuts_->length(costs(retiming, what_if, perturbation), retiming.target.machine());
}

engine::Timeline Replayer::timeline(const models::System& target, const what_if::WhatIf& what_if,
                                    const Perturbation& perturbation) const {
  const Retiming retiming(recording_, target, what_if, perturbation);
  return engine::simulate(built_->graph, costs(retiming, what_if, perturbation), retiming.target.machine());
}

engine::ExplainedTimeline Replayer::explain_control() const {
  return engine::explain(built_->graph, RecordedCosts(*built_, *work_), work_->machine);
}

engine::ExplainedTimeline Replayer::explain(const models::System& target, const what_if::WhatIf& what_if) const {
  const Retiming retiming(recording_, target, what_if);
  return engine::explain(built_->graph, costs(retiming, what_if, {}), retiming.target.machine());
}

KernelTimes Replayer::split_recorded_kernels() const { return split_kernels(recording_.source.system, {}, true); }

KernelTimes Replayer::split_kernels(const models::System& target, const what_if::WhatIf& what_if) const {
  return split_kernels(target, what_if, false);
}

KernelTimes Replayer::split_kernels(const models::System& target, const what_if::WhatIf& what_if, bool traced) const {
  if (recording_.host_use.kernels.empty()) return {};
  const Retiming retiming(recording_, target, what_if);
  // A kernel launched before the window has no task, so its recorded time is used.
  std::map<Index, Duration> own_times;
  for (const auto& [op, use] : recording_.host_use.kernels)
    own_times[op] = recording_.program.trace.ops[op].time.length();
  const graph::WorkGraph& graph = built_->graph;
  for (Index node = 0; node < graph.nodes().size(); ++node) {
    const auto known = graph.nodes()[node].is_op() ? own_times.find(graph.nodes()[node].op) : own_times.end();
    if (known != own_times.end() && work_->task(graph, node).alone > Nanoseconds(0))
      known->second = work_->task(graph, node).alone;
  }
  KernelTimes times;
  for (const auto& [op, own] : own_times) {
    const Duration tracing = retiming.kernels.profiler_cost(op, own, 1);
    KernelTime& time = times[op] = retiming.kernels.split(op, own - tracing);
    if (traced) time.fault_handling += tracing;
  }
  return times;
}

}  // namespace linkcast::replay
