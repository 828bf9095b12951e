#pragma once

#include "sim/engine/engine.hpp"
#include "sim/replay/gpu_cache.hpp"
#include "sim/replay/recorded_work.hpp"
#include "sim/replay/retiming.hpp"

namespace linkcast::replay {

// What each node and edge of a recording's graph costs under a what-if, without the profiler. It serves one replay, and
// keeps references to its arguments.
class ChangedCosts final : public engine::Costs {
 public:
  // What a replay takes from its Replayer.
  struct Subject {
    const Recording& recording;
    const graph::WorkGraph& graph;
    const RecordedWork& work;
    bool spares_exchanges = false;
    std::shared_ptr<const std::vector<float>> refill_shares;  // by edge; null if there are none
  };

  // All that the costs of host code and of kernels depend on, where those use no link.
  struct FixedInputs {
    double kernel_speed;
    const models::Gpu* gpu;
    GpuPerturbation gpu_perturbation;
    double kernel_time;
    double host_time;
    double profiler_cost;
    Nanoseconds delay;
    Index delayed_rank;
    bool spares_exchanges;
    std::optional<std::pair<CopyModel::MethodChoice, double>> refills;

    bool operator==(const FixedInputs&) const = default;
  };

  ChangedCosts(Subject subject, const Retiming& retiming, const what_if::WhatIf& what_if,
               const Perturbation& perturbation);

  void use(const GpuCache& cache) { cache_ = &cache; }
  // Nothing if any host code or kernel may depend on the links.
  std::optional<FixedInputs> fixed_inputs() const;

  engine::Task task(Index index) const override;
  void prefetch(const graph::Node& node) const override;
  Nanoseconds turnaround(Index node) const override;
  Nanoseconds lag(const graph::Edge& edge) const override;
  bool lifts_any() const override { return changes_method_ || cache_ != nullptr; }
  bool lifts(const graph::Edge& edge) const override;

 private:
  double share_left(Index copy) const { return cache_ == nullptr ? 1 : cache_->share_left(copy); }
  engine::Task host_copy(Index node, double factor) const;
  Nanoseconds lag_in_general(const graph::Edge& edge) const;
  Nanoseconds lag_before_copy(const graph::Edge& edge, const graph::Node& to, Nanoseconds lag) const;

  const what_if::WhatIf& what_if_;
  const RecordedWork& work_;
  const traces::Trace& trace_;
  const graph::WorkGraph& graph_;
  const CopyModel& copies_;
  const GpuModel& gpu_;
  const KernelModel& kernels_;
  const NcclModel& collectives_;
  Nanoseconds delay_;
  Index delayed_rank_;
  Perturbation perturbation_;
  bool changes_method_;
  bool changes_device_work_;
  bool spares_exchanges_;
  bool has_plain_lags_;
  std::shared_ptr<const std::vector<float>> refill_shares_;
  const GpuCache* cache_ = nullptr;
};

}  // namespace linkcast::replay
