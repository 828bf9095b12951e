#include "sim/sweep/sweep.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "models/base/errors.hpp"
#include "models/base/progress.hpp"
#include "models/base/units.hpp"
#include "models/yaml/system_file.hpp"
#include "sim/analysis/ceiling.hpp"
#include "sim/analysis/steps.hpp"
#include "sim/choice/pricing.hpp"
#include "sim/predict/data_findings.hpp"
#include "sim/predict/gpu_findings.hpp"

namespace linkcast::sweep {
namespace {

// Identifies a sweep, so that mismatched shards are refused. It includes one replay on a slower link, which catches
// other differences, such as counter files or another release's model.
std::string study_checksum(const predict::Predictor& predictor, const Grid& grid, const SweepSettings& settings) {
  const predict::Prediction& recording = predictor.common();
  const std::string text =
      fmt::format("{} {} {} {} {} {}\n{}{}", recording.measured.count(), recording.baseline.count(),
                  predictor.time({.bandwidth_scale = 0.5}).count(), settings.target ? settings.target->count() : -1,
                  settings.all_ranges, recording.source_stated, yaml::to_yaml(recording.source), grid.definition()) +
      (settings.prices != nullptr ? settings.prices->definition() : "");
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

std::vector<what_if::WhatIf> what_ifs_with_curves(const Grid& grid) {
  const std::vector<Factor>& factors = grid.factors();
  const auto bandwidth = std::ranges::find_if(factors, &Factor::sets_bandwidth);
  if (bandwidth == factors.end() || grid.size() / bandwidth->values.size() > most_curves) return {grid.fixed()};
  std::vector<what_if::WhatIf> what_ifs;
  for (std::size_t point = 0; point < grid.size(); ++point) {
    if (levels_at(factors, point)[bandwidth - factors.begin()] == 0) what_ifs.push_back(grid.without_bandwidth(point));
  }
  return what_ifs;
}

// A what-if that cannot be simulated by itself keeps its own words, and its points carry the error.
std::string describe_fixed(const predict::Predictor& predictor, const what_if::WhatIf& what_if) {
  try {
    return predict::describe_as_simulated(predictor.recording(), what_if);
  } catch (const UnanswerableError&) {
    return describe(what_if);
  }
}

// The tasks of a sweep, which any threads may run at once. They add their warnings and assumptions to it.
class SweepTasks {
 public:
  SweepTasks(const predict::Predictor& predictor, const Grid& grid, const SweepSettings& settings, Sweep& sweep)
      : predictor_(predictor), grid_(grid), settings_(settings), sweep_(sweep) {
    const program::Program& program = predictor.program();
    if (settings.prices != nullptr) loop_ = program::find_main_loop(program.trace, program.window);
  }

  void simulate_points(std::span<SweepPoint> points) {
    RangeRequests ranges;
    for (SweepPoint& point : points) {
      try {
        predict::Prediction prediction = predictor_.without_range(grid_.what_if_at(point.index, predictor_));
        point.time = prediction.predicted;
        point.upload_rate = prediction.upload_rate;
        point.upload_origin = prediction.upload_rate_basis;
        point.cached_share = prediction.cached_share;
        if (prediction.same_data) point.same_data_baseline = prediction.same_data->baseline;
        if (settings_.prices != nullptr) point.price = price_point(prediction);
        add_gpu(prediction, point);
        note_doubts(prediction);
        note_shared_link(prediction);
        if (settings_.all_ranges || point.index == 0 || point.index + 1 == grid_.size()) {
          ranges.add(std::move(prediction.what_if), point.range.emplace());
        }
      } catch (const UnanswerableError& error) {
        point.error = error.what();
      }
    }
    find_ranges(ranges);
  }

  std::optional<LinkNeeds> find_needs(const what_if::WhatIf& what_if) {
    std::optional<BandwidthCurve> curve;
    try {
      curve.emplace(predictor_, what_if);
    } catch (const UnanswerableError&) {
      return std::nullopt;  // this machine cannot answer the what-if, and its points carry the error
    }
    LinkNeeds needs = needs_along(*curve, describe_fixed(predictor_, what_if), curve->on_shipped_systems());
    // The results list the shipped systems, whose times deserve a warning if the copies stay pageable.
    if (predictor_.common().stays_mostly_pageable(what_if) || predictor_.common().stays_staged_by_library(what_if)) {
      note_doubts({.warnings = {{std::string(traces::warning::mostly_pageable), 1}}});
    }
    // A grid that varies the link has a curve for each already.
    if (keeps_its_links(what_if) && std::ranges::count(grid_.factors(), "link", &Factor::name) == 0) {
      add_other_links(what_if, needs);
    }
    return needs;
  }

 private:
  std::optional<PointPrice> price_point(const predict::Prediction& prediction) const {
    const std::optional<predict::Price> price = choice::price_of(*settings_.prices, predictor_.recording(), prediction);
    if (!price) return std::nullopt;
    const what_if::WhatIf as_sold = predict::with_own_gpus({&prediction.what_if, 1}, prediction.recorded_gpu).back();
    const bool is_same = as_sold.gpu == prediction.what_if.gpu;
    if (is_same && loop_.steps.empty()) return PointPrice{price->per_hour, prediction.predicted};
    const predict::Prediction sold = predictor_.without_range(as_sold, analysis::step_timer(loop_));
    return PointPrice{price->per_hour, sold.predicted, sold.step};
  }

  LinkNeeds needs_along(const BandwidthCurve& curve, std::string change,
                        std::vector<BandwidthCurve::OnSystem> systems) {
    LinkNeeds needs{.change = std::move(change),
                    .start = curve.start(),
                    .floor = curve.floor(),
                    .systems = std::move(systems),
                    .link = curve.link(),
                    .limit = curve.limit()};
    if (needs.floor < needs.start.time) needs.knee = {.goal = curve.knee_goal(), .least = curve.knee()};
    if (const auto target = settings_.target) needs.target = {.goal = *target, .least = curve.least_for(*target)};
    if (const auto least = needs.knee_matters() ? std::nullopt : curve.least_near_floor()) {
      needs.near_best = {.goal = near_floor(needs.floor), .least = least};
    }
    RangeRequests ranges;
    for (std::optional<LinkNeeds::Need>* need : {&needs.knee, &needs.near_best, &needs.target}) {
      if (*need && (*need)->least) ranges.add(curve.what_if_at((*need)->least->bandwidth), (*need)->range);
    }
    find_ranges(ranges);
    return needs;
  }

  void add_other_links(what_if::WhatIf what_if, LinkNeeds& needs) {
    const std::shared_ptr<const replay::Replayer> replayer = predictor_.replayer().under(what_if);
    if (!replayer->recording().job.reaches_peers()) return;
    std::vector<MachineLink> links = links_between_gpus(predictor_, what_if);
    links.emplace(links.begin());
    for (const MachineLink& link : links) {
      if (link.key == needs.link.key) continue;
      what_if.link = link.key;
      const BandwidthCurve curve(predictor_, what_if);
      needs.other_links.push_back(needs_along(curve, needs.change, curve.on_systems_of(needs.systems)));
    }
    if (what_if.data.is_set()) return;  // its time is extrapolated
    what_if = what_if::with_endless_host_route(std::move(what_if));
    needs.floor_of_all_links = replay::Replayer(*replayer, analysis::without_exchanges(*replayer))
                                   .run(replayer->target_of(predictor_.source().system, what_if), what_if);
  }

  // Machines are compared with their own GPUs too. Where all points share one machine, a note says so, which saves
  // a replay for each point.
  void add_gpu(const predict::Prediction& prediction, SweepPoint& point) {
    const replay::Recording& recording = predictor_.recording();
    if (point.price) point.price->work = choice::work_of(recording, prediction.what_if);
    if (prediction.gpu == prediction.recorded_gpu && !predict::lacks_own_gpu(prediction)) return;
    predict::Prediction shown{.what_if = prediction.what_if};
    const auto sets_machine = [](const Factor& factor) { return factor.name == "to" || factor.name == "scenario"; };
    if (point.price || std::ranges::any_of(grid_.factors(), sets_machine)) {
      shown.what_if = predict::with_own_gpus({&prediction.what_if, 1}, prediction.recorded_gpu).back();
    }
    if (shown.what_if.gpu != prediction.what_if.gpu) {
      point.own_gpu = {shown.what_if.gpu->name, point.price ? point.price->time : predictor_.time(shown.what_if)};
    }
    predict::describe_gpu(recording, shown);
    if (point.price) point.price->fits = shown.fits_gpu.value_or(true);
    if (const std::optional<std::string> note = predict::note_on_kept_gpu(shown)) shown.notes.push_back(*note);
    const std::lock_guard lock(doubts_);
    sweep_.notes.insert(shown.notes.begin(), shown.notes.end());
  }

  struct RangeRequests {
    std::vector<what_if::WhatIf> what_ifs;
    std::vector<TimeRange*> answers;

    void add(what_if::WhatIf what_if, TimeRange& answer) {
      what_ifs.push_back(std::move(what_if));
      answers.push_back(&answer);
    }
  };

  void find_ranges(const RangeRequests& requests) {
    if (requests.what_ifs.empty()) return;
    const std::vector<predict::Prediction> predictions = predictor_.with_ranges(requests.what_ifs);
    for (std::size_t index = 0; index < predictions.size(); ++index) {
      *requests.answers[index] = {predictions[index].low, predictions[index].high};
      note_doubts(predictions[index]);
    }
  }

  void note_doubts(const predict::Prediction& prediction) {
    const std::lock_guard lock(doubts_);
    sweep_.add_doubts(prediction.warnings, {prediction.assumptions.begin(), prediction.assumptions.end()});
    sweep_.add_details(prediction.warning_details);
  }

  // The table says only "shared".
  void note_shared_link(const predict::Prediction& prediction) {
    if (prediction.upload_rate_basis != "shared" || prediction.upload_limit.empty()) return;
    const std::lock_guard lock(doubts_);
    sweep_.notes.insert(
        fmt::format("Uploads get {} where {}.", format_bandwidth(prediction.upload_rate), prediction.upload_limit));
  }

  const predict::Predictor& predictor_;
  const Grid& grid_;
  const SweepSettings& settings_;
  Sweep& sweep_;
  program::MainLoop loop_;  // only with prices
  std::mutex doubts_;
};

// Batching points lets their ranges share the two extra graphs, but each thread should still get several tasks.
std::size_t points_per_task(std::size_t points, const SweepSettings& settings) {
  constexpr std::size_t most = 16;
  return settings.all_ranges ? std::clamp<std::size_t>(points / (4 * settings.threads), 1, most) : 1;
}

}  // namespace

std::vector<std::size_t> Shard::points(std::size_t grid_size) const {
  std::vector<std::size_t> indices;
  for (std::size_t index = number - 1; index < grid_size; index += count) indices.push_back(index);
  return indices;
}

std::vector<BandwidthCurve::OnSystem> LinkNeeds::distinct_systems(Nanoseconds goal) const {
  constexpr double alike = 0.03;  // closer marks would overlap in a plot
  const auto rate_of = [](const BandwidthCurve::OnSystem& system) { return system.rate.value.bytes_per_second; };
  std::vector<BandwidthCurve::OnSystem> distinct;
  for (const BandwidthCurve::OnSystem& system : systems) {
    const auto is_alike = [&](const BandwidthCurve::OnSystem& other) {
      return std::abs(rate_of(other) - rate_of(system)) <= alike * rate_of(system) &&
             abs(other.time - system.time) <= alike * Duration(system.time);
    };
    if (system.time <= goal && std::ranges::none_of(distinct, is_alike)) distinct.push_back(system);
  }
  std::ranges::stable_sort(distinct, {}, rate_of);
  return distinct;
}

void Sweep::add_doubts(const traces::Warnings& more_warnings, const std::set<std::string>& more_assumptions) {
  for (const auto& [name, count] : more_warnings) warnings[name] = std::max(warnings[name], count);
  assumptions.insert(more_assumptions.begin(), more_assumptions.end());
  if (const auto counted = warnings.find(traces::warning::assumed_figures); counted != warnings.end()) {
    counted->second = assumptions.size();
  }
}

void Sweep::add_details(const traces::WarningDetails& more) {
  for (const auto& [name, detail] : more) {
    std::string& kept = warning_details.try_emplace(name, detail).first->second;
    kept = std::min(kept, detail);
  }
}

Sweep sweep_grid(const predict::Predictor& predictor, const Grid& grid, const SweepSettings& settings) {
  const predict::Prediction& recording = predictor.common();
  Sweep sweep{.study = study_checksum(predictor, grid, settings),
              .shard = settings.shard,
              .measured = recording.measured,
              .replayed = recording.replayed,
              .baseline = recording.baseline,
              .source = recording.source.name,
              .source_stated = recording.source_stated,
              .fixed = describe_fixed(predictor, grid.fixed()),
              .target = settings.target,
              .factors = grid.factors()};
  if (settings.prices != nullptr) sweep.currency = settings.prices->currency();
  sweep.warning_details = recording.warning_details;
  for (const std::size_t index : settings.shard.points(grid.size())) sweep.points.push_back({.index = index});

  const std::vector<what_if::WhatIf> curves =
      settings.shard.number == 1 ? what_ifs_with_curves(grid) : std::vector<what_if::WhatIf>();
  std::vector<std::optional<LinkNeeds>> needs(curves.size());
  const std::size_t batch = points_per_task(sweep.points.size(), settings);
  SweepTasks tasks(predictor, grid, settings, sweep);
  // The searches are the longest tasks, so they start first.
  const std::size_t count = curves.size() + (sweep.points.size() + batch - 1) / batch;
  ProgressStage stage("sweeping", count);
  parallel_for(count, settings.threads, settings.progress, [&](std::size_t task) {
    if (task < curves.size()) {
      needs[task] = tasks.find_needs(curves[task]);
    } else {
      const std::span rest = std::span(sweep.points).subspan((task - curves.size()) * batch);
      tasks.simulate_points(rest.first(std::min(batch, rest.size())));
    }
    stage.advance();
  });
  for (std::optional<LinkNeeds>& found : needs) {
    if (found) sweep.needs.push_back(std::move(*found));
  }
  return sweep;
}

}  // namespace linkcast::sweep
