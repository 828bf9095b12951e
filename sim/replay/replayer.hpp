#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "sim/engine/engine.hpp"
#include "sim/graph/build.hpp"
#include "sim/replay/data_parallel.hpp"
#include "sim/replay/recent_results.hpp"
#include "sim/replay/recorded_work.hpp"
#include "sim/replay/retiming.hpp"

namespace linkcast::replay {

// A program with a suggested change applied. Its graph has the same nodes as the recorded one, and different edges.
struct Rewrite {
  std::optional<graph::WorkGraph> graph;  // nothing if it stays as it is
  std::map<Index, MergedCopy> merged;     // by op: copies that replace several recorded ones
  bool spares_exchanges = false;          // NCCL's kernels and peer copies take no time
};

// Whether the replay of the unchanged recording misses the measured time. If so, its predictions are unreliable too.
inline bool is_control_off(Nanoseconds replayed, Nanoseconds measured) {
  constexpr double tolerance = 0.02;
  return abs(replayed - measured) > tolerance * Duration(measured);
}

class ChangedCosts;
class ReplayShortcuts;

// Runs one work graph of a recording on any number of machines. It keeps a reference to the recording.
class Replayer {
 public:
  // `batches` take the place of the recorded loader's, unless they are empty.
  explicit Replayer(const Recording& recording, infer::Hypothesis hypothesis = infer::Hypothesis::likely,
                    std::vector<infer::Batch> batches = {});
  // `built` is the recording's graph under that hypothesis.
  Replayer(const Recording& recording, infer::Hypothesis hypothesis, graph::BuiltGraph built);
  // Its control() means nothing, since that program was never recorded.
  Replayer(const Replayer& recorded, Rewrite rewrite);

  // A what-if that adds ranks to one GPU changes the recording. This is the replayer of that recording, or else this
  // one. Its trace has other indices.
  std::shared_ptr<const Replayer> with_ranks(const what_if::WhatIf& what_if,
                                             const Perturbation& perturbation = {}) const;
  // The same, and a what-if that changes the loader changes the graph. run() asks for it by itself; use it for the
  // timelines, whose nodes are those of their replayer's graph and whose ops are those of its recording.
  std::shared_ptr<const Replayer> under(const what_if::WhatIf& what_if, const Perturbation& perturbation = {}) const;

  // As target_system() for this job.
  models::System target_of(const models::System& source, const what_if::WhatIf& what_if) const;

  // The length of the control run: a replay of the unchanged recording, profiler overhead included. It should match the
  // measured time.
  Nanoseconds control() const;
  // The length of the run on `target`, without profiler overhead. `target` is target_of() or a perturbed copy of it.
  Nanoseconds run(const models::System& target, const what_if::WhatIf& what_if,
                  const Perturbation& perturbation = {}) const;
  // This and the functions below replay this replayer's own graph and the recorded data set, whatever `what_if` says of
  // those. length() is where timeline() ends, and is often many times as quick.
  Nanoseconds length(const models::System& target, const what_if::WhatIf& what_if,
                     const Perturbation& perturbation = {}) const;
  engine::Timeline timeline(const models::System& target, const what_if::WhatIf& what_if,
                            const Perturbation& perturbation = {}) const;
  // The control run and the run on `target`, with what each node waited for.
  engine::ExplainedTimeline explain_control() const;
  engine::ExplainedTimeline explain(const models::System& target, const what_if::WhatIf& what_if) const;
  // How the kernels that use host memory spend their time, in those two runs.
  KernelTimes split_recorded_kernels() const;
  KernelTimes split_kernels(const models::System& target, const what_if::WhatIf& what_if) const;

  // Says that run() is about to be called this often, which only makes that quicker.
  void expect(std::size_t replays) const;
  // How many calls of run() may be under way at once for the memory that they take, and at least two.
  std::size_t replays_that_fit() const;

  const graph::BuiltGraph& built() const { return *built_; }
  const RecordedWork& work() const { return *work_; }
  const Recording& recording() const { return recording_; }

 private:
  ChangedCosts costs(const Retiming& retiming, const what_if::WhatIf& what_if, const Perturbation& perturbation) const;
  KernelTimes split_kernels(const models::System& target, const what_if::WhatIf& what_if, bool traced) const;

  // The replays for one prediction's range nearly all have the same loader.
  struct LatestChange {
    std::mutex mutex;
    std::shared_ptr<const Replayer> replayer;
  };

  // A recording with a gradient exchange, and its replayer.
  struct WithExchange;
  using RecentExchanges = RecentResults<ExchangePlan, WithExchange>;

  Nanoseconds run_own_graph(const models::System& target, const what_if::WhatIf& what_if,
                            const Perturbation& perturbation) const;

  const Recording& recording_;
  infer::Hypothesis hypothesis_;
  std::vector<infer::Batch> batches_;
  std::unique_ptr<LatestChange> latest_change_ = std::make_unique<LatestChange>();
  std::unique_ptr<RecentExchanges> exchanges_ = std::make_unique<RecentExchanges>();
  std::shared_ptr<const graph::BuiltGraph> built_;
  std::shared_ptr<const RecordedWork> work_;
  bool spares_exchanges_ = false;
  std::shared_ptr<const ReplayShortcuts> shortcuts_;
};

}  // namespace linkcast::replay
