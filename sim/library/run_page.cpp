#include "sim/report/page/run_page.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/parallel.hpp"
#include "models/yaml/catalog.hpp"
#include "models/yaml/gpu_catalog.hpp"
#include "sim/library/pages.hpp"
#include "sim/library/settings.hpp"
#include "sim/library/systems.hpp"
#include "sim/predict/data_findings.hpp"
#include "sim/report/page/limits_section.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::library {
namespace {

// For a job on one GPU or on independent ones, and for a job whose GPUs exchange data.
const std::vector<std::string> common_links{"pcie4-x16", "pcie5-x16", "gh200"};
const std::vector<std::string> common_servers{"pcie5-8gpu", "dgx-a100", "dgx-h100", "dgx-b200"};

// `base` on each of the systems that can run the job.
std::vector<what_if::WhatIf> on_systems(const predict::Predictor& predictor, what_if::WhatIf base,
                                        const std::vector<std::string>& systems) {
  std::vector<what_if::WhatIf> what_ifs;
  base.name.clear();
  for (const std::string& name : systems) {
    base.to = open_system(name);
    try {
      predictor.time(base);
      what_ifs.push_back(base);
    } catch (const UnanswerableError&) {
      continue;  // as when it has too few GPUs
    }
  }
  return what_ifs;
}

void add_default_machines(const Run& run, const predict::Predictor& predictor, std::vector<what_if::WhatIf>& what_ifs) {
  if (what_ifs.size() > 1 || (!what_ifs.empty() && what_ifs.front().to)) return;
  const what_if::WhatIf base = what_ifs.empty() ? what_if::WhatIf() : what_ifs.front();
  std::vector<std::string> priced;
  std::vector<std::string> priced_links;
  for (const models::System& system : yaml::shipped_systems()) {
    // A machine is sold with its own GPU, so --gpu rules out those that have another.
    const bool has_gpu = base.gpu == nullptr || system.gpu.empty() || yaml::find_gpu(system.gpu) == base.gpu;
    if (!has_gpu || run.prices() == nullptr || run.prices()->find(system.name) == nullptr) continue;
    const bool lends_gpu = system.gpu.empty() && predictor.source().gpu != nullptr;
    (lends_gpu ? priced_links : priced).push_back(system.name);
  }
  // Beside machines that pay for their GPUs, a bare link would get the recording's for nothing.
  if (priced.empty()) priced = std::move(priced_links);
  if (std::vector<what_if::WhatIf> on_priced = on_systems(predictor, base, priced); !on_priced.empty()) {
    what_ifs = std::move(on_priced);
    return;
  }
  // The page of a run with pageable copies says to add --pinned to compare links, so that alone gets them too.
  const bool is_pinned_alone = describe(base) == what_if::describe({.pinned = true});
  const bool sets_ranks = base.ranks.size(1) > 1 && base.gpu == nullptr;
  if (!what_ifs.empty() && !is_pinned_alone && !sets_ranks) return;
  const bool exchanges = sets_ranks || predictor.recording().job.reaches_peers();
  std::ranges::move(on_systems(predictor, base, exchanges ? common_servers : common_links),
                    std::back_inserter(what_ifs));
  if (what_ifs.empty()) what_ifs.push_back(base);
}

// Whether the recording has pageable copies and every what-if pins them.
bool all_pin_buffers(const predict::Prediction& recording, std::span<const what_if::WhatIf> what_ifs) {
  const auto pins = [](const what_if::WhatIf& what_if) {
    return what_if.method_for(models::Direction::h2d) == models::Method::pinned &&
           what_if.method_for(models::Direction::d2h) == models::Method::pinned;
  };
  return recording.pageable_share.h2d + recording.pageable_share.d2h > 0 && std::ranges::all_of(what_ifs, pins);
}

// The changes of the job, and not of the machine's links, that all what-ifs make. The user asks what a link gives after
// them, so the curves and the infinitely fast link have them too.
what_if::WhatIf shared_changes(const predict::Predictor& predictor, std::span<const what_if::WhatIf> what_ifs) {
  what_if::WhatIf shared{.pinned = all_pin_buffers(predictor.common(), what_ifs)};
  const auto take_if_shared = [&](auto part) {
    const auto in_words = [&](const what_if::WhatIf& whole) {
      what_if::WhatIf alone;
      alone.*part = whole.*part;
      return describe(alone);
    };
    if (std::ranges::count(what_ifs, in_words(what_ifs.front()), in_words) == std::ssize(what_ifs))
      shared.*part = what_ifs.front().*part;
  };
  take_if_shared(&what_if::WhatIf::data);
  take_if_shared(&what_if::WhatIf::loader);
  take_if_shared(&what_if::WhatIf::gpu);
  take_if_shared(&what_if::WhatIf::kernel_speed);
  if (shared.pinned || std::ranges::any_of(what_ifs, [](const auto& one) { return one.direction.has_value(); }))
    return shared;
  take_if_shared(&what_if::WhatIf::method);
  try {
    if (shared.method) predictor.time(shared);
  } catch (const UnanswerableError&) {
    shared.method.reset();  // the recording machine has no figures for it
  }
  return shared;
}

// The share of the run that host code twice as fast would save.
double gain_from_faster_cpu(const predict::Predictor& predictor, const predict::Prediction& prediction) {
  const Nanoseconds faster = predictor.replayer().run(prediction.target, prediction.what_if, {.host_time = 0.5});
  return 1 - Duration(faster) / std::max(prediction.predicted, Nanoseconds(1));
}

// On each reference system that is not among the `predictions` already.
std::vector<predict::Prediction> predict_references(const predict::Predictor& predictor, what_if::WhatIf what_if,
                                                    std::span<const predict::Prediction> predictions) {
  std::vector<predict::Prediction> references;
  for (const char* name : reference_systems) {
    what_if.to = open_system(name);
    if (std::ranges::count(predictions, describe(what_if), &predict::Prediction::change) > 0) continue;
    try {
      references.push_back(predictor.without_range(what_if));
    } catch (const UnanswerableError&) {
      continue;  // the system cannot run this job, as when it has too few GPUs
    }
  }
  return references;
}

// Points in equal ratios, from a little below the slowest of `rates` to a little above the fastest.
// All are of the link's lanes together.
std::vector<sweep::BandwidthCurve::Point> sample_curve(const sweep::BandwidthCurve& curve,
                                                       const std::vector<Bandwidth>& rates, std::size_t threads) {
  constexpr int steps = 24;
  constexpr double margin = 1.25;
  constexpr double giga = 1e9;  // the plot's axis is in GB/s
  const auto [slowest, fastest] = std::ranges::minmax(rates, {}, &Bandwidth::bytes_per_second);
  const double least = slowest.bytes_per_second / giga / margin;
  const double most = fastest.bytes_per_second / giga * margin;
  const sweep::MachineLink& link = curve.link();
  std::vector<sweep::BandwidthCurve::Point> points(steps + 1);
  parallel_for(points.size(), threads, {}, [&](std::size_t step) {
    const Bandwidth bandwidth{giga * least * std::pow(most / least, static_cast<double>(step) / steps)};
    points[step] = {bandwidth, curve.at({bandwidth.bytes_per_second / link.lanes}).time};
  });
  points.push_back({link.total(curve.start().bandwidth), curve.start().time});
  std::ranges::sort(points, {}, [](const auto& point) { return point.bandwidth.bytes_per_second; });
  return points;
}

// This takes dozens of replays, all with the `shared` what-if, on the link that it names. The curve spans that link's
// rates in the `predictions`.
report::BandwidthStudy study_bandwidth(const predict::Predictor& predictor, const what_if::WhatIf& shared,
                                       std::span<const predict::Prediction> predictions,
                                       const std::optional<Nanoseconds>& target, bool is_only_link) {
  const sweep::BandwidthCurve curve(predictor, shared);
  const sweep::MachineLink& link = curve.link();
  what_if::WhatIf as_it_is = shared;
  as_it_is.link = models::host_link_key;
  report::BandwidthStudy study{.link = link,
                               .is_only_link = is_only_link,
                               .own_link = predictor.without_range(as_it_is),
                               .own_rate = link.total(curve.start().bandwidth),
                               .floor = curve.floor(),
                               .limit = curve.limit(),
                               .faster_link_helps = curve.start().time > sweep::near_floor(curve.floor()),
                               .target = target};
  // For GPUs that exchange data, another system differs in more than this link.
  if (is_only_link) study.references = predict_references(predictor, shared, predictions);
  if (const auto least = study.faster_link_helps ? curve.knee() : curve.least_near_floor()) {
    study.enough = link.total(least->bandwidth);
  }
  if (const auto least = target ? curve.least_for(*target) : std::nullopt)
    study.for_target = link.total(least->bandwidth);

  std::vector<Bandwidth> rates{study.own_rate};
  for (const std::span<const predict::Prediction> marked : {std::span(std::as_const(study.references)), predictions}) {
    for (const predict::Prediction& prediction : marked) {
      if (const auto rate = report::rate_to_plot(study, prediction)) rates.push_back(rate->first);
    }
  }
  if (study.enough) rates.push_back(*study.enough);
  study.curve = sample_curve(curve, rates, predictor.replayer().replays_that_fit());
  return study;
}

// A what-if for each link between GPUs. If only the `candidates` make the GPUs exchange data, as --ranks does, the
// first of those lends its NVLink and network.
std::vector<what_if::WhatIf> links_between_gpus(const predict::Predictor& predictor, const what_if::WhatIf& shared,
                                                std::span<const what_if::WhatIf> candidates) {
  std::vector<what_if::WhatIf> studied;
  const auto add_links_of = [&](what_if::WhatIf machine) {
    for (const sweep::MachineLink& link : sweep::links_between_gpus(predictor, machine)) {
      machine.link = link.key;
      studied.push_back(machine);
    }
  };
  add_links_of(shared);
  for (const what_if::WhatIf& what_if : candidates) {
    if (studied.empty() && what_if.ranks.moves_ranks() && sweep::keeps_its_links(what_if)) add_links_of(what_if);
  }
  return studied;
}

Page page_of_phase(const Run& run, std::string_view name, std::vector<what_if::WhatIf> what_ifs,
                   const std::optional<choice::Target>& target, const std::optional<report::WholeRun>& whole_run) {
  const std::shared_ptr<const predict::Predictor> held = run.predictor();
  const predict::Predictor& predictor = *held;
  const program::Job& job = predictor.recording().job;
  add_default_machines(run, predictor, what_ifs);
  const what_if::WhatIf shared = shared_changes(predictor, what_ifs);
  const auto is_shared = [&](const what_if::WhatIf& what_if) { return describe(what_if) == describe(shared); };
  if (shared.pinned && std::ranges::none_of(what_ifs, is_shared)) what_ifs.insert(what_ifs.begin(), shared);
  // A what-if that cannot be answered throws here, before the long work starts.
  std::vector<predict::Prediction> quick;
  for (const what_if::WhatIf& what_if : what_ifs) quick.push_back(predictor.without_range(what_if));
  const std::optional<Nanoseconds> longest_run = target ? std::optional(run.time_allowed_by(*target)) : std::nullopt;

  const analysis::Analyzer analyzer(predictor.replayer());
  std::vector<what_if::WhatIf> drawable = what_ifs;
  std::erase_if(drawable, [](const what_if::WhatIf& what_if) { return what_if.data.is_set(); });
  report::RunResults results{.recorded = analyzer.recorded(),
                             .recorded_gpus = job.world_size * job.gpus_per_rank,
                             .exchanges = job.reaches_peers(),
                             .whole_run = whole_run};
  report::RunTimelines timelines(run.trace(), what_ifs.size(), drawable.size());
  const auto draw_timelines = [&] {
    timelines.add(results.recorded);
    for (const what_if::WhatIf& what_if : std::span(drawable).first(timelines.predicted_runs())) {
      timelines.add(analyzer.predicted(what_if));
    }
  };
  // The longest come first. The tasks' own parallel loops take the cores that become idle.
  std::vector<what_if::WhatIf> rows = run.with_own_gpus(what_ifs);
  rows.emplace_back();
  std::vector<std::function<void()>> tasks{[&] { results.predictions = run.predict(rows); },
                                           [&] { results.advice = advise::advise(predictor); }};
  const bool has_one_link = !results.exchanges && links_between_gpus(predictor, shared, what_ifs).empty();
  results.bandwidth.resize(1);
  tasks.emplace_back(
      [&] { results.bandwidth.front() = study_bandwidth(predictor, shared, quick, longest_run, has_one_link); });
  tasks.emplace_back(draw_timelines);
  parallel_for("making the report", tasks.size(), usable_cores(), [&](std::size_t index) { tasks[index](); });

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
    results.once_changed = {changes, analyzer.predicted(with_timeline).verdict};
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
