#include "sim/advise/advice.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/progress.hpp"
#include "models/base/rounding.hpp"
#include "models/base/text.hpp"
#include "sim/advise/candidates.hpp"
#include "sim/advise/rewrites.hpp"
#include "sim/analysis/ceiling.hpp"
#include "sim/analysis/critical_path.hpp"
#include "sim/predict/noise.hpp"

namespace linkcast::advise {
namespace {

// Each suggestion costs dozens of replays for its range.
constexpr std::size_t most_suggestions = 8;
// On a quiet H100 host, one run of a program lay 0.7% from the median of seven on average.
constexpr double least_noise = 0.01;
// A slow CUDA function is named if it takes this share of the critical path, which is more than runs ever differ by.
constexpr double least_named_share = predict::widest_run_to_run_spread;

// How far the drift of copies, kernels and host code in the recording moves the unchanged run, at its 90% limit.
Nanoseconds run_to_run_noise(const predict::Predictor& predictor) {
  const Nanoseconds baseline = predictor.common().baseline;
  const auto moved = [&](double replay::Perturbation::*factor, double drift) {
    if (drift == 0) return 0.0;
    replay::Perturbation slower;
    slower.*factor += predict::deviations_in_range * drift;
    return Duration(predictor.replayer().run(predictor.source().system, {}, slower) - baseline).count();
  };
  const predict::Noise& noise = predictor.noise();
  const Duration all(std::hypot(moved(&replay::Perturbation::copy_time, noise.copies),
                                moved(&replay::Perturbation::kernel_time, noise.kernels),
                                moved(&replay::Perturbation::host_time, noise.host)));
  return rounded(
      std::clamp(all, least_noise * Duration(baseline), predict::widest_run_to_run_spread * Duration(baseline)));
}

// How the candidate changes the program. Empty if it changes only the machine or the kind of memory.
std::function<replay::Rewrite(const replay::Replayer&)> rewrite_of(const Candidate& candidate) {
  const Remedy remedy = candidate.suggestion.remedy;
  if (candidate.suggestion.prediction.spares_exchanges) return analysis::without_exchanges;
  if (remedy == Remedy::reuse_buffers) {
    return [calls = candidate.spared_calls()](const replay::Replayer& recorded) {
      return spare_calls(recorded.recording().program, recorded.built(), calls);
    };
  }
  if (remedy != Remedy::overlap && remedy != Remedy::merge && remedy != Remedy::drop_sync) return {};
  return [remedy, steps = candidate.steps()](const replay::Replayer& recorded) {
    const replay::Recording& recording = recorded.recording();
    if (remedy == Remedy::overlap) return overlap_copies(recording.program, recorded.built(), steps);
    if (remedy == Remedy::drop_sync) return drop_waits(recording.program, recorded.built(), steps);
    return merge_copies(recording.program, recorded.built(), steps, recording.source.system);
  };
}

void predict_time(const predict::Predictor& predictor, Candidate& candidate) {
  const replay::Replayer& recorded = predictor.replayer();
  predict::Prediction& prediction = candidate.suggestion.prediction = predictor.common();
  prediction.what_if = candidate.what_if;
  prediction.target = recorded.target_of(prediction.source, candidate.what_if);
  const auto rewrite = rewrite_of(candidate);
  prediction.predicted = rewrite
                             ? replay::Replayer(recorded, rewrite(recorded)).run(prediction.target, candidate.what_if)
                             : recorded.run(prediction.target, candidate.what_if);
}

// Whether `larger` includes the change that `smaller` makes. Links and worker counts are listed in rising order, so a
// later one includes an earlier one.
bool builds_on(const Candidate& larger, const Candidate& smaller) {
  const Remedy remedy = larger.suggestion.remedy;
  const Remedy other = smaller.suggestion.remedy;
  const bool may_pin = remedy == Remedy::overlap || remedy == Remedy::add_workers;
  return (remedy == other || (may_pin && other == Remedy::pin)) &&
         std::ranges::all_of(smaller.sites,
                             [&](const Site* site) { return std::ranges::count(larger.sites, site) > 0; });
}

// Keeps a candidate if it beats the unchanged run, and every kept candidate that it includes, by more than the noise.
std::vector<Candidate> worth_making(const predict::Predictor& predictor, std::vector<Candidate> candidates,
                                    Nanoseconds noise) {
  ProgressStage progress("trying changes", candidates.size());
  predict::for_each_graph(predictor.replayer(), candidates.size(), usable_cores(), [&](std::size_t index) {
    try {
      predict_time(predictor, candidates[index]);
    } catch (const UnanswerableError&) {
      // The machine cannot run this job. The time stays the baseline, so it is not suggested.
      candidates[index].suggestion.prediction.predicted = predictor.common().baseline;
    }
    progress.advance();
  });
  std::vector<Candidate> kept;
  for (Candidate& candidate : candidates) {
    const predict::Prediction& prediction = candidate.suggestion.prediction;
    Nanoseconds to_beat = prediction.baseline;
    for (const Candidate& simpler : kept) {
      if (builds_on(candidate, simpler)) to_beat = std::min(to_beat, simpler.suggestion.prediction.predicted);
    }
    const double share = Duration(noise) / Duration(std::max(prediction.baseline, Nanoseconds(1)));
    if (prediction.predicted < scaled(to_beat, 1 - share)) kept.push_back(std::move(candidate));
  }
  std::ranges::stable_sort(kept, std::greater(), [](const Candidate& c) { return c.suggestion.gain(); });
  kept.resize(std::min(kept.size(), most_suggestions));
  return kept;
}

void add_ranges(const predict::Predictor& predictor, std::vector<Candidate>& candidates) {
  std::vector<predict::RangeRequest> requests;
  for (Candidate& candidate : candidates) {
    candidate.suggestion.prediction.change = candidate.suggestion.title;
    requests.push_back({&candidate.suggestion.prediction, rewrite_of(candidate)});
  }
  predictor.add_ranges(requests);
}

Candidate ceiling_of(const predict::Predictor& predictor, const what_if::WhatIf& job) {
  const what_if::WhatIf endless = analysis::endless_link(predictor.recording(), job);
  Candidate ceiling{{.remedy = Remedy::faster_link,
                     .title = "an infinitely fast link",
                     .prediction = predictor.without_range(endless)},
                    endless};
  if (predictor.recording().job.reaches_peers()) {
    ceiling.suggestion.prediction.spares_exchanges = true;
    const replay::Replayer instant(predictor.replayer(), analysis::without_exchanges(predictor.replayer()));
    ceiling.suggestion.prediction.predicted = instant.run(ceiling.suggestion.prediction.target, endless);
  }
  return ceiling;
}

// Names the large parts of the critical path that no candidate addresses. Otherwise the advice would suggest that they
// cannot be improved.
std::vector<std::string> find_untried(const predict::Predictor& predictor, const Advice& advice) {
  const replay::Replayer& replayer = predictor.replayer();
  const models::System& source = predictor.source().system;
  const what_if::WhatIf as_it_is;
  const replay::Retiming change(replayer.recording(), source, as_it_is);
  const analysis::PathFinder paths(predictor.program(), replayer.built());
  const analysis::CriticalPath critical =
      paths.simulated(replayer.explain(source, as_it_is), change.copies, replayer.split_kernels(source, as_it_is));
  const analysis::TimeByCause& path = critical.by_cause;
  const auto share = [&](analysis::PathCause cause) { return format_share(Duration(path[cause]) / path.total()); };

  std::vector<std::string> sentences;
  const std::optional<std::string_view> reason = why_no_workers_are_tried(replayer.recording().loader);
  if (reason && path[analysis::PathCause::loader] > advice.noise) {
    sentences.push_back(fmt::format("A loader takes {} of the critical path. More workers were not tried: {}.",
                                    share(analysis::PathCause::loader), *reason));
  }
  Nanoseconds allocating{};
  for (const auto& [function, time] : critical.allocations) {
    allocating += time;
    const auto spares_most = [&, name = function, whole = time](const Suggestion& suggestion) {
      return std::ranges::count(suggestion.places, name, &ProgramPlace::call) > 0 && suggestion.gain() > whole / 2;
    };
    if (time < least_named_share * Duration(path.total()) || std::ranges::any_of(advice.suggestions, spares_most))
      continue;
    sentences.push_back(fmt::format(
        "{} takes {} of the critical path. {}", printable(function), format_share(Duration(time) / path.total()),
        program::is_for_pinned_memory(function)
            ? "Pinning is slow: pin less, or pin a small buffer once and copy through it."
            : "A process's first call also starts CUDA; for later ones, use a memory pool."));
  }
  const Nanoseconds mended = advice.suggestions.empty() ? Nanoseconds(0) : advice.suggestions.front().gain();
  if (path[analysis::PathCause::host] - std::max(mended, allocating) > path.total() / 2) {
    sentences.push_back(
        fmt::format("The host's code and calls take {} of the critical path. Faster ones were not tried: that needs a "
                    "CPU profiler.",
                    share(analysis::PathCause::host)));
  }
  return sentences;
}

}  // namespace

std::string_view to_string(Remedy remedy) {
  constexpr std::array names{"pin",         "overlap",   "merge",       "drop_sync",
                             "add_workers", "near_numa", "faster_link", "reuse_buffers"};
  return names[static_cast<std::size_t>(remedy)];
}

predict::Prediction predict_ceiling(const predict::Predictor& predictor, const what_if::WhatIf& job) {
  if (!predictor.recording().job.reaches_peers())
    return predictor.with_ranges(std::array{analysis::endless_link(predictor.recording(), job)}).front();
  std::vector<Candidate> ceiling{ceiling_of(predictor, job)};
  add_ranges(predictor, ceiling);
  return std::move(ceiling.front().suggestion.prediction);
}

Advice advise(const predict::Predictor& predictor) {
  Advice advice{.noise = run_to_run_noise(predictor)};
  const Sites sites = find_sites(predictor.recording());
  std::vector<Candidate> candidates = find_candidates(predictor, sites, advice.noise);
  advice.tried = candidates.size();
  candidates = worth_making(predictor, std::move(candidates), advice.noise);

  candidates.push_back(ceiling_of(predictor, {}));
  add_ranges(predictor, candidates);
  advice.ceiling = std::move(candidates.back().suggestion.prediction);
  candidates.pop_back();
  for (Candidate& candidate : candidates) advice.suggestions.push_back(std::move(candidate.suggestion));
  advice.untried = find_untried(predictor, advice);
  return advice;
}

Advice advise(const traces::Trace& trace, const program::Window& window, const std::optional<models::System>& from) {
  return advise(predict::Predictor(trace, window, from));
}

}  // namespace linkcast::advise
