#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/base/errors.hpp"
#include "sim/advise/advice.hpp"
#include "sim/analysis/analysis.hpp"
#include "sim/choice/price_list.hpp"
#include "sim/choice/recommendation.hpp"
#include "sim/program/phases.hpp"
#include "sim/program/selection.hpp"

// The library has a call for each command that needs no GPU. A call returns data and prints nothing. It throws
// InputError for bad input, and UnanswerableError for a question that the recording or the machine cannot answer.

namespace linkcast::library {

struct RunRequest {
  std::vector<std::string> paths;       // files or folders: the processes of one run
  std::optional<std::string> range;     // only the range of this name
  std::optional<std::string> counters;  // a CSV file of Nsight Compute
  std::optional<models::System> from;   // the recording machine; guessed if not given
  std::optional<std::string> window;    // only this time from the trace's start, as in "6.2s..6.7s"
  std::optional<std::string> steps;     // only these steps of the main loop, as in "3..10"
  choice::PriceRequest prices;

  program::Selection selection() const { return {range, window, steps}; }
  // Every file that is read, with folders listed.
  std::vector<std::string> files() const;
};

// Whether a Run keeps its work graph between questions. The answers are the same either way.
enum class GraphLifetime : std::uint8_t {
  kept,          // built once, so that a prediction without a range costs one replay
  per_question,  // for a single question: only what it needs is built, and a range needs less memory
};

// A range takes dozens of replays.
enum class Ranges : std::uint8_t { found, left_out };

using AnalysisResult = analysis::AnalyzedRun;

// A recording, read once. Any number of threads may ask it questions at once.
class Run {
 public:
  explicit Run(RunRequest request, GraphLifetime lifetime = GraphLifetime::kept);
  // For a trace that is already in memory. The request's paths only name it.
  Run(traces::Trace trace, RunRequest request, GraphLifetime lifetime = GraphLifetime::kept);
  // The same run with other prices. The two share their trace and graph.
  Run(const Run& same, choice::PriceRequest prices);
  // The same recording with another part of it, another recording machine or other prices. The two share their trace,
  // so the request's paths and counters must be the same.
  Run(const Run& same, RunRequest request);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;

  const RunRequest& request() const { return request_; }
  const traces::Trace& trace() const { return *trace_; }
  const program::Window& window() const { return window_; }
  program::RecordingName name() const {
    return {request_.paths.empty() ? "" : request_.paths.front(), std::string(program::name_of_used_gpu(*trace_))};
  }
  // Null without a price list.
  const choice::PriceList* prices() const { return prices_.get(); }
  // It refers to this run, and must not outlive it.
  std::shared_ptr<const predict::Predictor> predictor() const;

  std::vector<predict::Prediction> predict(std::span<const what_if::WhatIf> what_ifs,
                                           Ranges ranges = Ranges::found) const;
  predict::Prediction predict(const what_if::WhatIf& what_if, Ranges ranges = Ranges::found) const;
  // The target as a time of this run. A bandwidth's curve has no steps, so they are taken to shrink with the run.
  Nanoseconds time_allowed_by(const choice::Target& target) const;
  // The what-ifs, each followed by itself on its target's own GPU if that is not the recording's.
  std::vector<what_if::WhatIf> with_own_gpus(std::span<const what_if::WhatIf> what_ifs) const;
  // Without a what-if, of the recorded run.
  AnalysisResult analyze(const std::optional<what_if::WhatIf>& what_if = {}) const;
  advise::Advice advise() const;

  // Nothing if the run is steady throughout, or if the request chose a part of it.
  std::optional<program::Phases> phases() const;
  // Those, or else any that set the warm steps apart, also within a chosen part. What is left out then cannot pass for
  // a part of each step.
  std::optional<program::Phases> phases_for_steps() const;
  // The steady phase of either as a run of its own, on the same trace. A run that keeps its graph keeps that one's
  // too.
  Run steady_run(const program::Phases& phases, GraphLifetime lifetime = GraphLifetime::per_question) const;
  // Calls `ask` with this run, and again with the steady phase of `found`, or else of phases(), if there is one.
  template <class Ask>
  auto by_phase(Ask ask, std::optional<program::Phases> found = {}) const {
    program::ByPhase<decltype(ask(*this))> answers{.whole = ask(*this), .recording = name()};
    try {
      if (!found) found = phases();
      if (found) answers.steady = {*found, ask(steady_run(*found))};
    } catch (const UnanswerableError&) {
      // The what-if is about something outside the steady phase.
    }
    return answers;
  }

 private:
  struct Findings;

  static std::shared_ptr<Findings> no_findings();
  Run(const Run& whole, const program::Window& part, GraphLifetime lifetime);
  static std::shared_ptr<const choice::PriceList> read_prices(const choice::PriceRequest& request);
  void prepare(GraphLifetime lifetime);
  const program::MainLoop& main_loop() const;

  RunRequest request_;
  std::shared_ptr<const choice::PriceList> prices_ = read_prices(request_.prices);  // before the slow part
  std::shared_ptr<traces::Trace> trace_;
  program::Window window_;
  std::shared_ptr<const predict::Predictor> kept_;  // null with GraphLifetime::per_question
  std::shared_ptr<Findings> found_ = no_findings();
};

// Adds each warning that `warnings` lacks, with its count in the first prediction that has it.
void add_warnings(std::span<const predict::Prediction> predictions, traces::Warnings& warnings);

}  // namespace linkcast::library
