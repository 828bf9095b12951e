#include "sim/predict/range_finder.hpp"

#include <deque>

#include "models/base/errors.hpp"
#include "models/base/progress.hpp"
#include "models/base/rounding.hpp"
#include "models/base/units.hpp"
#include "sim/graph/other_hypotheses.hpp"
#include "sim/predict/fingerprint.hpp"
#include "sim/predict/noise.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::predict {
namespace {

// What building graphs in parallel may add to the memory in use. The peak for each node was measured on a job of 128
// ranks, with its trace.
constexpr std::size_t memory_for_a_range = 64 * mebibyte;
constexpr std::size_t memory_for_advice = 256 * mebibyte;
constexpr std::size_t build_bytes_per_node = 120;

// A screen stands for its parts if its effect is under this share of the range's upper side. In quadrature, such an
// effect is half a percent of that side.
constexpr double minor_share_of_range = 0.1;

void build_in_parallel(std::size_t memory, std::size_t nodes, std::size_t count, std::size_t threads,
                       const std::function<void(std::size_t)>& work) {
  if (memory / (nodes * build_bytes_per_node) >= std::min(count, threads))
    return parallel_for(count, threads, {}, work);
  for (std::size_t index = 0; index < count; ++index) work(index);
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
      outcomes[index] = estimate ? *estimate : replay_alternative(replayer, *run, alternative);
    }
  }

  const Prediction* run;
  const Variation* variation;
  bool has_run = false;           // on the likely graph
  std::vector<Outcome> outcomes;  // the run's own time until they are replayed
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
  Search(const replay::Replayer& likely, std::span<const RangeRequest> requests, const Options& options, Memory memory)
      : recording_(likely.recording()),
        nodes_(likely.built().graph.nodes().size()),
        threads_(options.threads),
        replay_threads_(std::min(threads_, likely.replays_that_fit())),
        requests_(requests),
        memory_(std::move(memory)),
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
  }

  void replay_likely(const replay::Replayer& likely) {
    for (bool has_more = true; has_more;) {
      replay_all(likely, infer::Hypothesis::likely);
      for (Trial& trial : trials_) trial.has_run = true;
      has_more = false;
      for (std::size_t index = 0; index < requests_.size(); ++index) has_more |= open_screens(index);
    }
    if (memory_.same_as_likely || !needs_other_graphs()) return;
    memory_.same_as_likely = graph::hypotheses_alike(recording_.program, recording_.loaders, likely.built());
    if (memory_.same_as_likely->size() < infer::hypotheses.size())
      memory_.likely_fingerprint = fingerprint(likely.built());
  }

  // A hypothesis that gives the likely graph again needs no replay, and is not built a second time.
  void replay_other_hypotheses() {
    if (!needs_other_graphs()) return;
    std::vector<infer::Hypothesis> others;
    std::ranges::copy_if(infer::hypotheses, std::back_inserter(others), [this](infer::Hypothesis hypothesis) {
      return is_needed(hypothesis) && !memory_.same_as_likely->contains(hypothesis);
    });
    std::mutex noting;
    build_in_parallel(memory_for_a_range, nodes_, others.size(), threads_, [&](std::size_t index) {
      graph::BuiltGraph built = graph::build_work_graph(recording_.program, recording_.loaders, others[index]);
      if (fingerprint(built) != memory_.likely_fingerprint) {
        return replay_all(replay::Replayer(recording_, others[index], std::move(built)), others[index]);
      }
      const std::lock_guard lock(noting);
      memory_.same_as_likely->insert(others[index]);
    });
  }

  Memory finish() && {
    for (std::size_t index = 0; index < requests_.size(); ++index) {
      set_ranges(results_[index], *requests_[index].prediction);
    }
    for (auto& [key, trial] : baseline_trials_) memory_.baseline_outcomes.emplace(key, std::move(trial->outcomes));
    return std::move(memory_);
  }

 private:
  // The trials that run on one program: the recorded one, or a rewritten one.
  struct ProgramTrials {
    const RangeRequest* rewritten_by = nullptr;
    std::vector<Trial*> trials;
  };

  bool is_needed(infer::Hypothesis hypothesis) const {
    return std::ranges::any_of(trials_, [=](const Trial& trial) { return trial.needs(hypothesis); });
  }
  bool needs_other_graphs() const { return is_needed(infer::Hypothesis::loose) || is_needed(infer::Hypothesis::tight); }

  Trial& add_trial(std::size_t program, const Prediction& run, const Variation& variation) {
    Trial& trial = trials_.emplace_back(run, variation);
    for (const infer::Hypothesis hypothesis : infer::hypotheses) progress_.add_work(trial.needs(hypothesis) ? 1 : 0);
    return *programs_[program].trials.emplace_back(&trial);
  }

  std::span<const Outcome> baseline_under(const Variation& variation) {
    const bool changes_source = !variation.alternatives.empty() && variation.alternatives.front().change_source;
    const VariationKey key{variation.name, variation.cause, changes_source};
    if (const auto known = memory_.baseline_outcomes.find(key); known != memory_.baseline_outcomes.end()) {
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
    parallel_for(due.size(), replay_threads_, {}, [&](std::size_t index) {
      due[index]->replay_on(rewritten ? *rewritten : recorded, hypothesis);
      advance_stage(1);
    });
  }

  void replay_all(const replay::Replayer& recorded, infer::Hypothesis hypothesis) const {
    replay_program(programs_.front(), recorded, hypothesis);
    build_in_parallel(memory_for_a_range, nodes_, programs_.size() - 1, threads_,
                      [&](std::size_t index) { replay_program(programs_[index + 1], recorded, hypothesis); });
  }

  ProgressStage progress_{"finding the range", 0};
  const replay::Recording& recording_;
  std::size_t nodes_;
  std::size_t threads_;
  std::size_t replay_threads_;
  std::span<const RangeRequest> requests_;
  Memory memory_;
  Prediction baseline_;
  std::vector<Variations> variations_;                 // by request
  std::vector<std::vector<VariationResult>> results_;  // by request; they point at the trials' outcomes
  std::deque<Trial> trials_;
  std::map<VariationKey, Trial*> baseline_trials_;
  std::vector<ProgramTrials> programs_;  // the recorded one first
  std::vector<std::size_t> program_of_;  // by request
};

void for_each_graph(const replay::Replayer& replayer, std::size_t count, std::size_t threads,
                    const std::function<void(std::size_t)>& work) {
  build_in_parallel(memory_for_advice, replayer.built().graph.nodes().size(), count, threads, work);
}

const Noise& RangeFinder::noise(const replay::Replayer& likely) const {
  std::call_once(noise_measured_, [&] { noise_ = measure_noise(likely); });
  return noise_;
}

void RangeFinder::find(const replay::Replayer& likely, std::span<const RangeRequest> requests,
                       const Options& options) const {
  if (requests.empty()) return;
  for (const RangeRequest& request : requests) request.prediction->noise = noise(likely);
  std::unique_lock lock(memory_mutex_);
  Memory known = memory_;
  lock.unlock();

  Search search(likely, requests, options, std::move(known));
  search.replay_likely(likely);
  if (options.release) options.release();
  search.replay_other_hypotheses();
  Memory learnt = std::move(search).finish();

  lock.lock();
  memory_.baseline_outcomes.merge(learnt.baseline_outcomes);
  if (!learnt.same_as_likely) return;
  memory_.same_as_likely = std::move(learnt.same_as_likely);
  memory_.likely_fingerprint = learnt.likely_fingerprint;
}

}  // namespace linkcast::predict
