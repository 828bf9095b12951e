#include "sim/predict/range_finder.hpp"

#include <deque>

#include "models/base/errors.hpp"
#include "models/base/progress.hpp"
#include "models/base/rounding.hpp"
#include "models/base/units.hpp"
#include "sim/predict/noise.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::predict {
namespace {

// What building graphs in parallel may add to the memory in use.
constexpr std::size_t memory_for_a_range = 64 * mebibyte;
constexpr std::size_t memory_for_advice = 256 * mebibyte;

// A screen stands for its parts if its effect is under this share of the range's upper side. In quadrature, such an
// effect is half a percent of that side.
constexpr double minor_share_of_range = 0.1;

void build_in_parallel(std::size_t memory, const replay::Recording& recording, std::size_t count, std::size_t threads,
                       const std::function<void(std::size_t)>& work) {
  if (graphs_fit(recording, std::min(count, threads), memory)) return parallel_for(count, threads, {}, work);
  for (std::size_t index = 0; index < count; ++index) work(index);
}

// Whether the likely graph and one other may be worked on at once.
bool has_room_for_two(const replay::Recording& recording, std::size_t threads) {
  return threads > 1 && graphs_fit(recording, 2, memory_for_a_range);
}

Outcome replay_alternative(const replay::Replayer& replayer, const Prediction& run, const Alternative& alternative) {
  try {
    what_if::WhatIf what_if = run.what_if;
    if (alternative.change_what_if) alternative.change_what_if(what_if);
    replay::Perturbation perturbation = alternative.perturbation.value_or(replay::Perturbation());
    models::System target = run.target;
    std::optional<models::System> source;
    if (alternative.change_source) {
      perturbation.source = &source.emplace(run.source);
      alternative.change_source(*source);
      target = replayer.target_of(*source, what_if);
    }
    if (alternative.change_target) alternative.change_target(target);
    return {replayer.run(target, what_if, perturbation)};
  } catch (const UnanswerableError& error) {
    return {.refusal = error.what()};
  }
}

// One variation of one run, which is a prediction or the baseline.
struct Trial {
  Trial(const Prediction& of_run, const Variation& under)
      : run(&of_run), variation(&under), outcomes(under.alternatives.size(), {of_run.predicted}) {}

  bool needs(infer::Hypothesis hypothesis) const {
    if (hypothesis == infer::Hypothesis::likely && has_run) return false;
    return std::ranges::any_of(variation->alternatives, [=](const Alternative& alternative) {
      return alternative.hypothesis == hypothesis && alternative.needs_replay();
    });
  }

  // A run is as long as its longest path, so it gains no more from a faster input than it loses from one that is
  // equally slower. Where the two together could not be noticed, the gain is taken to equal that bound. So it is for
  // a screen, whose parts replace it if it matters.
  std::optional<Outcome> estimate_opposite() const {
    if (!variation->opposite_ratio || !outcomes.front().refusal.empty()) return std::nullopt;
    const Nanoseconds loss = outcomes.front().time - run->predicted;
    const Nanoseconds gain = scaled(loss, *variation->opposite_ratio);
    const bool is_noticeable = abs(loss + gain) > noticeable_share * Duration(run->predicted);
    if (is_noticeable && variation->parts.empty()) return std::nullopt;
    return Outcome{run->predicted - gain};
  }

  void replay_on(const replay::Replayer& replayer, infer::Hypothesis hypothesis) {
    for (std::size_t index = 0; index < outcomes.size(); ++index) {
      const Alternative& alternative = variation->alternatives[index];
      if (alternative.hypothesis != hypothesis || !alternative.needs_replay()) continue;
      const std::optional<Outcome> estimate = index == 1 ? estimate_opposite() : std::nullopt;
      Outcome& outcome = hypothesis == infer::Hypothesis::likely ? outcomes[index] : of_other_graphs[index];
      outcome = estimate ? *estimate : replay_alternative(replayer, *run, alternative);
    }
  }

  const Prediction* run;
  const Variation* variation;
  bool has_run = false;           // on the likely graph
  std::vector<Outcome> outcomes;  // the run's own time until they are replayed
  // By alternative. They join `outcomes` at the end, so that no screen depends on which graph was replayed first.
  std::map<std::size_t, Outcome> of_other_graphs;
};

bool is_baseline(const RangeRequest& request) {
  const what_if::WhatIf& what_if = request.prediction->what_if;
  return !request.rewrite && !what_if.to && !what_if.copy_repeats &&
         std::ranges::none_of(what_if::knobs(), [&](const what_if::Knob& knob) { return knob.is_set(what_if); });
}

}  // namespace

// The work of one call of find().
class RangeFinder::Search {
 public:
  Search(const replay::Replayer& likely, std::span<const RangeRequest> requests, const Options& options,
         BaselineOutcomes known)
      : recording_(likely.recording()),
        threads_(options.threads),
        replay_threads_(std::min(threads_, likely.replays_that_fit())),
        requests_(requests),
        known_(std::move(known)),
        variations_(requests.size()),
        results_(requests.size()),
        programs_(1) {
    const Prediction& any = *requests.front().prediction;
    baseline_ = {.baseline = any.baseline,
                 .predicted = any.baseline,
                 .what_if = options.baseline,
                 .source = any.source,
                 .target = any.source};
    parallel_for(requests.size(), replay_threads_, {},
                 [&](std::size_t index) { variations_[index] = options.list(likely, *requests[index].prediction); });
    for (std::size_t index = 0; index < requests.size(); ++index) {
      if (requests[index].rewrite) programs_.push_back({&requests[index]});
      program_of_.push_back(requests[index].rewrite ? programs_.size() - 1 : 0);
      plan(index, variations_[index]);
    }
    first_programs_ = programs_;
  }

  void replay_likely(const replay::Replayer& likely) {
    for (bool has_more = true; has_more;) {
      replay_all(programs_, likely, infer::Hypothesis::likely);
      for (Trial& trial : trials_) trial.has_run = true;
      has_more = false;
      for (std::size_t index = 0; index < requests_.size(); ++index) has_more |= open_screens(index);
    }
  }

  bool is_needed(infer::Hypothesis hypothesis) const {
    return std::ranges::any_of(first_programs_, [=](const ProgramTrials& program) {
      return std::ranges::any_of(program.trials, [=](const Trial* trial) { return trial->needs(hypothesis); });
    });
  }

  // It may run beside replay_likely().
  void replay_other_hypotheses(OtherGraphs& others) const {
    for (const infer::Hypothesis hypothesis : infer::hypotheses) {
      if (hypothesis == infer::Hypothesis::likely || !is_needed(hypothesis)) continue;
      if (const auto other = others.build(recording_, hypothesis)) replay_all(first_programs_, *other, hypothesis);
    }
  }

  BaselineOutcomes finish() && {
    for (Trial& trial : trials_) {
      for (auto& [index, outcome] : trial.of_other_graphs) trial.outcomes[index] = std::move(outcome);
    }
    for (std::size_t index = 0; index < requests_.size(); ++index) {
      set_ranges(results_[index], *requests_[index].prediction);
    }
    for (auto& [key, trial] : baseline_trials_) known_.emplace(key, std::move(trial->outcomes));
    return std::move(known_);
  }

 private:
  // The trials that run on one program: the recorded one, or a rewritten one.
  struct ProgramTrials {
    const RangeRequest* rewritten_by = nullptr;
    std::vector<Trial*> trials;
  };

  Trial& add_trial(std::size_t program, const Prediction& run, const Variation& variation) {
    Trial& trial = trials_.emplace_back(run, variation);
    for (const infer::Hypothesis hypothesis : infer::hypotheses) progress_.add_work(trial.needs(hypothesis) ? 1 : 0);
    return *programs_[program].trials.emplace_back(&trial);
  }

  std::span<const Outcome> baseline_under(const Variation& variation) {
    const bool changes_source = !variation.alternatives.empty() && variation.alternatives.front().change_source;
    const VariationKey key{variation.name, variation.cause, changes_source};
    if (const auto known = known_.find(key); known != known_.end()) {
      return known->second;
    }
    Trial*& trial = baseline_trials_[key];
    if (trial == nullptr) trial = &add_trial(0, baseline_, variation);
    return trial->outcomes;
  }

  void plan(std::size_t index, const Variations& variations) {
    const RangeRequest& request = requests_[index];
    const bool changes_nothing = is_baseline(request);
    for (const Variation& variation : variations) {
      VariationResult& result = results_[index].emplace_back(VariationResult{&variation});
      if (variation.is_shared) result.baseline = baseline_under(variation);
      result.predicted = variation.is_shared && changes_nothing
                             ? result.baseline
                             : add_trial(program_of_[index], *request.prediction, variation).outcomes;
    }
  }

  // Replaces each screen that matters by its parts, and returns whether there was one.
  bool open_screens(std::size_t index) {
    const Nanoseconds predicted = requests_[index].prediction->predicted;
    Prediction so_far{.baseline = baseline_.predicted, .predicted = predicted};
    set_ranges(results_[index], so_far);
    std::vector<const Variation*> opened;
    std::erase_if(results_[index], [&](const VariationResult& result) {
      if (result.variation->parts.empty()) return false;
      const Outcome& slowed = result.predicted.front();
      const bool matters = !slowed.refusal.empty() ||
                           abs(slowed.time - predicted) > minor_share_of_range * Duration(so_far.high - predicted) ||
                           std::ranges::count(so_far.assumptions, result.variation->assumption) > 0;
      if (matters) opened.push_back(result.variation);
      return matters;
    });
    for (const Variation* screen : opened) plan(index, screen->parts);
    return !opened.empty();
  }

  void replay_program(const ProgramTrials& program, const replay::Replayer& recorded,
                      infer::Hypothesis hypothesis) const {
    std::vector<Trial*> due = program.trials;
    std::erase_if(due, [=](const Trial* trial) { return !trial->needs(hypothesis); });
    if (due.empty()) return;
    // A variation's replays of the baseline and of a prediction share a condensed graph. Side by side, one would wait
    // for the other to make it.
    std::stable_partition(due.begin(), due.end(), [this](const Trial* trial) { return trial->run != &baseline_; });
    std::optional<replay::Replayer> rewritten;
    if (program.rewritten_by != nullptr) rewritten.emplace(recorded, program.rewritten_by->rewrite(recorded));
    (rewritten ? *rewritten : recorded).expect(due.size());
    parallel_for(due.size(), replay_threads_, {}, [&](std::size_t index) {
      due[index]->replay_on(rewritten ? *rewritten : recorded, hypothesis);
      advance_stage(1);
    });
  }

  void replay_all(const std::vector<ProgramTrials>& programs, const replay::Replayer& recorded,
                  infer::Hypothesis hypothesis) const {
    replay_program(programs.front(), recorded, hypothesis);
    build_in_parallel(memory_for_a_range, recording_, programs.size() - 1, threads_,
                      [&](std::size_t index) { replay_program(programs[index + 1], recorded, hypothesis); });
  }

  ProgressStage progress_{"finding the range", 0};
  const replay::Recording& recording_;
  std::size_t threads_;
  std::size_t replay_threads_;
  std::span<const RangeRequest> requests_;
  BaselineOutcomes known_;
  Prediction baseline_;
  std::vector<Variations> variations_;                 // by request
  std::vector<std::vector<VariationResult>> results_;  // by request; they point at the trials' outcomes
  std::deque<Trial> trials_;
  std::map<VariationKey, Trial*> baseline_trials_;
  std::vector<ProgramTrials> programs_;        // the recorded one first
  std::vector<ProgramTrials> first_programs_;  // before any screen was opened
  std::vector<std::size_t> program_of_;        // by request
};

void for_each_graph(const replay::Replayer& replayer, std::size_t count, std::size_t threads,
                    const std::function<void(std::size_t)>& work) {
  build_in_parallel(memory_for_advice, replayer.recording(), count, threads, work);
}

void RangeFinder::work_ahead(const replay::Recording& recording) const {
  if (has_room_for_two(recording, usable_cores())) others_.build_ahead(recording);
}

const Noise& RangeFinder::noise(const replay::Replayer& likely) const {
  std::call_once(noise_measured_, [&] { noise_ = measure_noise(likely); });
  return noise_;
}

void RangeFinder::find(const replay::Replayer& likely, std::span<const RangeRequest> requests,
                       const Options& options) const {
  if (requests.empty()) return;
  for (const RangeRequest& request : requests) request.prediction->noise = noise(likely);
  std::unique_lock lock(outcomes_mutex_);
  BaselineOutcomes known = baseline_outcomes_;
  lock.unlock();

  Search search(likely, requests, options, std::move(known));
  const bool needs_others = search.is_needed(infer::Hypothesis::loose) || search.is_needed(infer::Hypothesis::tight);
  if (needs_others && has_room_for_two(likely.recording(), options.threads)) {
    parallel_for(2, options.threads, {}, [&](std::size_t task) {
      if (task == 0) return search.replay_likely(likely);
      others_.compare_with(likely);
      search.replay_other_hypotheses(others_);
    });
  } else {
    // Ranks are compared one at a time, which takes little memory.
    const bool compares_meanwhile = needs_others && likely.recording().program.trace.ranks.size() > options.threads;
    parallel_for(compares_meanwhile ? 2 : 1, options.threads, {},
                 [&](std::size_t task) { task == 0 ? search.replay_likely(likely) : others_.compare_with(likely); });
    if (needs_others) others_.compare_with(likely, options.release);
    search.replay_other_hypotheses(others_);
  }
  BaselineOutcomes learnt = std::move(search).finish();

  lock.lock();
  baseline_outcomes_.merge(learnt);
}

}  // namespace linkcast::predict
