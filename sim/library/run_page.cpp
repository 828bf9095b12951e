#include "sim/report/page/run_page.hpp"

#include <algorithm>
#include <utility>

#include "models/base/parallel_tasks.hpp"
#include "sim/library/bandwidth_study.hpp"
#include "sim/library/page_machines.hpp"
#include "sim/library/pages.hpp"
#include "sim/library/settings.hpp"
#include "sim/predict/data_findings.hpp"
#include "sim/report/page/limits_section.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::library {
namespace {

// The share of the run that host code twice as fast would save.
double gain_from_faster_cpu(const predict::Predictor& predictor, const predict::Prediction& prediction) {
  const Nanoseconds faster = predictor.replayer().run(prediction.target, prediction.what_if, {.host_time = 0.5});
  return 1 - Duration(faster) / std::max(prediction.predicted, Nanoseconds(1));
}

Page page_of_phase(const Run& run, std::string_view name, std::vector<what_if::WhatIf> what_ifs,
                   const std::optional<choice::Target>& target, const std::optional<report::WholeRun>& whole_run) {
  const std::shared_ptr<const predict::Predictor> held = run.predictor();
  const predict::Predictor& predictor = *held;
  const program::Job& job = predictor.recording().job;
  constexpr std::size_t fewest_replays = 25;  // those of one bandwidth curve
  predictor.replayer().expect(fewest_replays);
  add_default_machines(run, predictor, what_ifs);
  const what_if::WhatIf shared = shared_changes(predictor, what_ifs);
  const auto is_shared = [&](const what_if::WhatIf& what_if) { return describe(what_if) == describe(shared); };
  if (shared.pinned && std::ranges::none_of(what_ifs, is_shared)) what_ifs.insert(what_ifs.begin(), shared);
  // A what-if that cannot be answered throws here, before the long work starts.
  std::vector<predict::Prediction> quick;
  for (const what_if::WhatIf& what_if : what_ifs) quick.push_back(predictor.without_range(what_if));
  const std::optional<Nanoseconds> longest_run = target ? std::optional(run.time_allowed_by(*target)) : std::nullopt;

  std::optional<analysis::Analyzer> analyzer;
  std::vector<what_if::WhatIf> drawable = what_ifs;
  std::erase_if(drawable, [](const what_if::WhatIf& what_if) { return what_if.data.is_set(); });
  report::RunResults results{
      .recorded_gpus = job.world_size * job.gpus_per_rank, .exchanges = job.reaches_peers(), .whole_run = whole_run};
  report::RunTimelines timelines(run.trace(), what_ifs.size(), drawable.size());
  const auto draw_timelines = [&] {
    results.recorded = analyzer.emplace(predictor.replayer()).recorded();
    timelines.add(results.recorded);
    for (const what_if::WhatIf& what_if : std::span(drawable).first(timelines.predicted_runs())) {
      timelines.add(analyzer->predicted(what_if));
    }
  };
  std::vector<what_if::WhatIf> rows = run.with_own_gpus(what_ifs);
  rows.emplace_back();
  const bool has_one_link = !results.exchanges && links_between_gpus(predictor, shared, what_ifs).empty();
  results.bandwidth.resize(1);
  const auto study_host_link = [&] {
    results.bandwidth.front() = study_bandwidth(predictor, shared, quick, longest_run, has_one_link);
  };
  // The predictions come last, because they can keep all cores busy to the end, which the others cannot.
  in_parallel("making the report", {draw_timelines, [&] { results.advice = advise::advise(predictor); },
                                    study_host_link, [&] { results.predictions = run.predict(rows); }});

  for (predict::Prediction& prediction : results.predictions) prediction = prediction.on_same_data();
  results.unchanged = std::move(results.predictions.back());
  results.predictions.pop_back();
  traces::count_warning(results.predictions.front().warnings, traces::warning::includes_start_up,
                        target && run.phases() ? 1 : 0);
  results.recommendation =
      choice::recommend(results.predictions, results.unchanged, predictor.recording(), run.prices(), target);
  const predict::Prediction& chosen = results.recommendation.options.front().prediction;
  what_ifs.insert(what_ifs.begin(), chosen.what_if);
  const std::vector<what_if::WhatIf> studied = links_between_gpus(predictor, shared, what_ifs);
  results.bandwidth.resize(1 + studied.size());
  parallel_for("making the report", studied.size(), usable_cores(), [&](std::size_t index) {
    results.bandwidth[1 + index] = study_bandwidth(predictor, studied[index], results.predictions, longest_run, false);
  });
  results.gain_from_faster_cpu = gain_from_faster_cpu(predictor, chosen);
  results.shared_changes = predict::changes_as_simulated(results.bandwidth.front().own_link);
  results.ceiling = results.shared_changes.empty() ? results.advice.ceiling
                                                   : advise::predict_ceiling(predictor, shared).on_same_data();
  what_if::WhatIf with_timeline = shared;
  with_timeline.data = {};
  if (const std::string changes = describe_changes(with_timeline); !changes.empty())
    results.once_changed = {changes, analyzer->predicted(with_timeline).verdict};
  return {report::run_page(name, run.trace(), run.window(), results, timelines),
          report::warnings_of(results.predictions), predict::warning_details_of(results.predictions)};
}

}  // namespace

Page run_page(const Run& run, std::string_view name, std::vector<what_if::WhatIf> what_ifs,
              const std::optional<std::string>& target) {
  const auto goal = target ? std::optional(parse_option("--target", *target, choice::parse_target)) : std::nullopt;
  // As in a sweep, a target for the run is for all of it.
  const std::optional<program::Phases> phases = goal && !goal->is_per_step ? std::nullopt : run.phases();
  if (!phases) return page_of_phase(run, name, std::move(what_ifs), goal, std::nullopt);
  return page_of_phase(run.steady_run(*phases, GraphLifetime::kept), name, std::move(what_ifs), goal,
                       report::WholeRun{*phases, run.analyze().analysis.verdict});
}

}  // namespace linkcast::library
