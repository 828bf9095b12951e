#include "sim/predict/other_graphs.hpp"

#include "sim/graph/other_hypotheses.hpp"
#include "sim/predict/fingerprint.hpp"

namespace linkcast::predict {

bool graphs_fit(const replay::Recording& recording, std::size_t count, std::size_t memory) {
  // The peak while a graph is built, measured on a job of 128 ranks. A step or an op has about one node.
  constexpr std::size_t bytes_per_node = 120;
  return count * bytes_per_node * (recording.program.steps.size() + recording.program.by_end.size()) <= memory;
}

void OtherGraphs::build_ahead(const replay::Recording& recording) {
  const infer::HypothesisSet alike =
      graph::hypotheses_inferring_alike(recording.program, recording.loaders, infer::HypothesisSet().set());
  const auto* const first = std::ranges::find_if(infer::hypotheses, [&](infer::Hypothesis hypothesis) {
    return hypothesis != infer::Hypothesis::likely && !alike[index_of(hypothesis)];
  });
  const std::lock_guard lock(mutex_);
  inferring_alike_ = alike;
  if (first == infer::hypotheses.end()) return;
  ahead_.emplace(Built{*first, graph::build_work_graph(recording.program, recording.loaders, *first)});
}

// No thread waits for another's long work, since a wait could not be cancelled.
void OtherGraphs::compare_with(const replay::Replayer& likely, const std::function<void()>& release) {
  const replay::Recording& recording = likely.recording();
  std::unique_lock lock(mutex_);
  const bool is_done = same_as_likely_.has_value();
  const std::optional<infer::HypothesisSet> known = inferring_alike_;
  lock.unlock();
  const infer::HypothesisSet candidates = ~likely.built().decided_otherwise;
  const std::uint64_t print = is_done ? 0 : fingerprint(likely.built());
  if (release) release();
  if (is_done) return;
  infer::HypothesisSet same =
      known ? *known & candidates : graph::hypotheses_inferring_alike(recording.program, recording.loaders, candidates);
  same.set(index_of(infer::Hypothesis::likely));
  lock.lock();
  same_as_likely_ = same;
  likely_fingerprint_ = print;
}

std::optional<replay::Replayer> OtherGraphs::build(const replay::Recording& recording, infer::Hypothesis hypothesis) {
  std::unique_lock lock(mutex_);
  if (same_as_likely_.value()[index_of(hypothesis)]) return std::nullopt;
  std::optional<graph::BuiltGraph> built;
  if (ahead_ && ahead_->hypothesis == hypothesis) {
    built.emplace(std::move(ahead_->graph));
    ahead_.reset();
  }
  lock.unlock();
  if (!built) built.emplace(graph::build_work_graph(recording.program, recording.loaders, hypothesis));
  const std::uint64_t print = fingerprint(*built);
  lock.lock();
  if (print == likely_fingerprint_) {
    same_as_likely_.value().set(index_of(hypothesis));
    return std::nullopt;
  }
  lock.unlock();
  return std::make_optional<replay::Replayer>(recording, hypothesis, std::move(*built));
}

}  // namespace linkcast::predict
