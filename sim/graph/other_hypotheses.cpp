#include "sim/graph/other_hypotheses.hpp"

#include <mutex>

#include "sim/infer/host_model.hpp"
#include "sim/infer/wait_inference.hpp"
#include "sim/program/process_traces.hpp"

namespace linkcast::graph {
namespace {

// Keeps those of `candidates` that infer what the likely hypothesis does.
infer::HypothesisSet inferring_alike(const program::Program& program, std::span<const infer::RecordedLoader> loaders,
                                     infer::HypothesisSet candidates) {
  const auto keep_alike = [&](const auto& infer_under) {
    if (candidates.none()) return;
    const auto likely = infer_under(infer::Hypothesis::likely);
    for (const infer::Hypothesis other : infer::hypotheses) {
      if (candidates[index_of(other)]) candidates[index_of(other)] = infer_under(other) == likely;
    }
  };
  keep_alike([&](infer::Hypothesis hypothesis) { return infer::model_host(program, loaders, hypothesis); });
  keep_alike([&](infer::Hypothesis hypothesis) { return infer::infer_waits(program, hypothesis); });
  return candidates;
}

infer::HypothesisSet inferring_alike_in_ranks(const program::Program& program, infer::HypothesisSet candidates) {
  std::mutex mutex;
  const auto narrow_to = [&](infer::HypothesisSet alike) {
    const std::lock_guard lock(mutex);
    return candidates &= alike;
  };
  program::for_each_rank_process(program.trace, program.window, [&](const program::ProcessTrace& process, const Turn&) {
    const infer::HypothesisSet left = narrow_to(infer::HypothesisSet().set());
    if (left.none()) return;
    const program::Program own(process.trace, process.window);
    narrow_to(inferring_alike(own, infer::find_loaders(own), left));
  });
  return candidates;
}

}  // namespace

infer::HypothesisSet hypotheses_inferring_alike(const program::Program& program,
                                                std::span<const infer::RecordedLoader> loaders,
                                                infer::HypothesisSet candidates) {
  if (candidates.reset(index_of(infer::Hypothesis::likely)).none()) return candidates;
  return program.trace.exchanges.empty() ? inferring_alike(program, loaders, candidates)
                                         : inferring_alike_in_ranks(program, candidates);
}

std::set<infer::Hypothesis> hypotheses_alike(const program::Program& program,
                                             std::span<const infer::RecordedLoader> loaders, const BuiltGraph& likely) {
  const infer::HypothesisSet others = hypotheses_inferring_alike(program, loaders, ~likely.decided_otherwise);
  std::set<infer::Hypothesis> alike{infer::Hypothesis::likely};
  for (const infer::Hypothesis other : infer::hypotheses) {
    if (others[index_of(other)]) alike.insert(other);
  }
  return alike;
}

}  // namespace linkcast::graph
