#include <functional>

#include "models/base/rounding.hpp"
#include "sim/library/comparisons.hpp"
#include "sim/library/convert.hpp"
#include "sim/library/installed/boundary.hpp"
#include "sim/library/settings.hpp"
#include "sim/library/systems.hpp"
#include "sim/report/advice.hpp"
#include "sim/report/analysis.hpp"
#include "sim/report/comparison.hpp"
#include "sim/report/phases.hpp"

namespace linkcast::installed {
namespace {

std::vector<what_if::WhatIf> to_what_ifs(const std::vector<Changes>& list) {
  std::vector<what_if::WhatIf> what_ifs;
  for (const Changes& changes : list) {
    std::ranges::move(what_if::what_ifs_for(library::what_if_request(changes)), std::back_inserter(what_ifs));
  }
  return what_ifs;
}

what_if::WhatIf to_one_what_if(const Changes& changes) {
  std::vector<what_if::WhatIf> what_ifs = what_if::what_ifs_for(library::what_if_request(changes));
  if (what_ifs.size() > 1) throw InputError("the file has several scenarios; name one as pick, or call predict_each");
  return std::move(what_ifs.front());
}

PredictedRun to_predicted_run(const predict::Prediction& result, const program::RecordingName& recording) {
  const std::optional<predict::Price>& price = result.price;
  return {
      .measured = result.measured,
      .replayed = result.replayed,
      .baseline = result.baseline,
      .predicted = result.predicted,
      .low = result.low,
      .high = result.high,
      .speedup = result.speedup(),
      .assumptions = result.assumptions,
      .warnings = to_public(result.warnings),
      .json = report::to_json_text(program::ByPhase<std::vector<predict::Prediction>>{{result}, {}, recording}),
      .speedup_low = result.speedup_low,
      .speedup_high = result.speedup_high,
      .step = result.step,
      .price_per_run = price ? std::optional(price->of(result.predicted)) : std::nullopt,
      .price_per_1000_steps = price && result.step ? std::optional(price->of_1000_steps(*result.step)) : std::nullopt};
}

AnalyzedRun to_analyzed_run(const program::ByPhase<library::AnalysisResult>& phases) {
  const library::AnalysisResult& result = phases.whole;
  const program::Summary& summary = result.analysis.summary;
  const analysis::RunVerdict& verdict = result.analysis.verdict;
  return {.span = summary.span,
          .compute = summary.compute,
          .exposed_transfer = summary.exposed_transfer,
          .idle = summary.idle,
          .h2d_bytes = summary.bytes.h2d,
          .d2h_bytes = summary.bytes.d2h,
          .bound_by = std::string(to_string(verdict.bound_by)),
          .verdict = verdict.sentence(),
          .infinite_link = verdict.with_endless_link,
          .prediction =
              result.prediction ? std::optional(to_predicted_run(*result.prediction, phases.recording)) : std::nullopt,
          .warnings = to_public(summary.warnings),
          .json = report::to_json_text(phases)};
}

AdvisedRun to_advised_run(const program::ByPhase<advise::Advice>& phases) {
  const advise::Advice& advice = phases.whole;
  AdvisedRun result{.untried = advice.untried,
                    .ceiling = to_predicted_run(advice.ceiling, phases.recording),
                    .noise = advice.noise,
                    .warnings = to_public(advice.ceiling.warnings),
                    .json = report::to_json_text(phases)};
  for (const advise::Suggestion& given : advice.suggestions) {
    AdvisedRun::Suggestion suggestion{.remedy = std::string(to_string(given.remedy)),
                                      .title = given.title,
                                      .caveat = given.caveat,
                                      .prediction = to_predicted_run(given.prediction, phases.recording)};
    for (const advise::ProgramPlace& place : given.places) suggestion.places.push_back(describe(place));
    result.suggestions.push_back(std::move(suggestion));
  }
  return result;
}

ComparedRuns to_compared_runs(const compare::Comparison& comparison) {
  ComparedRuns result{.passed = comparison.passed(),
                      .text = report::to_text(comparison),
                      .json = report::to_json_text(comparison),
                      .csv = report::to_csv(comparison),
                      .svg = report::to_svg(comparison),
                      .html = report::comparison_page(comparison)};
  for (const compare::RunFigures& figures : comparison.runs) {
    const compare::Slowdown slowdown =
        result.runs.empty() ? compare::Slowdown() : comparison.changes[result.runs.size() - 1].slowdown;
    ComparedRuns::Run run{.name = figures.name,
                          .time = rounded(figures.whole.measured.time),
                          .gpu_idle = figures.usage.gpu_idle,
                          .slowdown = slowdown.value,
                          .slowdown_low = slowdown.low,
                          .slowdown_high = slowdown.high,
                          .warnings = to_public(figures.warnings)};
    if (figures.steps) run.step = rounded(figures.steps->each.measured.time);
    for (const compare::Gain& gain : figures.gains)
      run.speedups.push_back(gain.prediction ? std::optional(gain.prediction->on_same_data().speedup()) : std::nullopt);
    result.runs.push_back(std::move(run));
  }
  return result;
}

}  // namespace
}  // namespace linkcast::installed

namespace linkcast::inline v1 {

using namespace installed;

struct RecordedRun::State : library::Run {
  using Run::Run;
};

RecordedRun::RecordedRun(const std::vector<std::string>& traces, const RunOptions& options)
    : state_(with_public_errors([&] {
        library::RunRequest request{traces, if_given(options.range), if_given(options.counters)};
        request.prices = {options.prices, options.regions, options.spot};
        if (!options.from.empty()) request.from = library::open_system(options.from);
        return std::make_shared<const State>(std::move(request));
      })) {}

PredictedRun RecordedRun::predict(const Changes& changes) const {
  return with_public_errors([&] { return to_predicted_run(state_->predict(to_one_what_if(changes)), state_->name()); });
}

PredictedRun RecordedRun::predict_quickly(const Changes& changes) const {
  return with_public_errors([&] {
    return to_predicted_run(state_->predict(to_one_what_if(changes), library::Ranges::left_out), state_->name());
  });
}

std::vector<PredictedRun> RecordedRun::predict_each(const std::vector<Changes>& what_ifs) const {
  return with_public_errors([&] {
    std::vector<PredictedRun> results;
    for (const predict::Prediction& one : state_->predict(to_what_ifs(what_ifs)))
      results.push_back(to_predicted_run(one, state_->name()));
    return results;
  });
}

AnalyzedRun RecordedRun::analyze(const Changes& changes) const {
  return with_public_errors([&] {
    const auto what_if = changes.empty() ? std::nullopt : std::optional(to_one_what_if(changes));
    return to_analyzed_run(state_->by_phase([&](const library::Run& run) { return run.analyze(what_if); }));
  });
}

AdvisedRun RecordedRun::advise() const {
  return with_public_errors([&] { return to_advised_run(state_->by_phase(std::mem_fn(&library::Run::advise))); });
}

SweptGrid RecordedRun::sweep(const std::vector<std::string>& vary, const GridOptions& options) const {
  return with_public_errors([&] {
    const library::SweepPlan plan(to_request(vary, options), library::what_if_request(options.fixed));
    return to_public(plan.run_by_phase(*state_, to_callback(options.progress)));
  });
}

WebPage RecordedRun::report(const std::vector<Changes>& what_ifs) const { return report(what_ifs, {}); }

WebPage RecordedRun::report(const std::vector<Changes>& what_ifs, const std::string& target) const {
  return with_public_errors([&] {
    return to_public(
        library::run_page(*state_, library::name_of_run(state_->request()), to_what_ifs(what_ifs), if_given(target)));
  });
}

WarningCounts RecordedRun::write_timeline(const std::string& output, const std::vector<Changes>& what_ifs) const {
  return with_public_errors([&] { return to_public(library::write_timeline(*state_, to_what_ifs(what_ifs), output)); });
}

ComparedRuns compare_runs(const std::vector<RecordedRun>& runs, const ComparisonOptions& options) {
  std::vector<const library::Run*> opened;
  opened.reserve(runs.size());
  for (const RecordedRun& run : runs) opened.push_back(run.state_.get());
  return with_public_errors([&] {
    return to_compared_runs(
        library::compare_runs(opened, {.names = options.names,
                                       .batch_sizes = options.batch_sizes,
                                       .per = if_given(options.per),
                                       .max_slowdown = if_given(options.max_slowdown),
                                       .what_ifs = to_what_ifs(options.what_ifs),
                                       .ranges = options.quick ? library::Ranges::left_out : library::Ranges::found}));
  });
}

WarningCounts convert_traces(const std::vector<std::string>& traces, const std::string& output) {
  return with_public_errors([&] { return to_public(library::convert_to_lct(traces, output)); });
}

WebPage report_validations(const std::vector<std::string>& files) {
  return with_public_errors([&] { return to_public(library::validation_page(files)); });
}

}  // namespace linkcast::inline v1
