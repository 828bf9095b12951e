#include "sim/library/sweeps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "models/base/rounding.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "sim/library/settings.hpp"
#include "sim/library/shard_file.hpp"
#include "sim/sweep/sweep_merge.hpp"

namespace linkcast::library {
namespace {

constexpr std::size_t most_threads = 1024;

// Zero if the text is not a whole number.
std::size_t whole_number_in(std::string_view text) {
  std::size_t number = 0;
  return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : 0;
}

sweep::Shard shard_from(std::string_view text, std::size_t points) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  const sweep::Shard shard{whole_number_in(text.substr(0, slash)),
                           whole_number_in(text.substr(std::min(slash + 1, text.size())))};
  if (shard.number < 1 || shard.number > shard.count) {
    throw InputError(fmt::format("--shard: {} is no shard; write I/N with I from 1 to N, such as 1/8", quote(text)));
  }
  if (shard.count > points) {
    throw InputError(fmt::format("--shard: {} shards for {} points; take fewer shards", shard.count, points));
  }
  return shard;
}

const std::vector<std::string>& factors_of(const SweepRequest& request) {
  if (request.vary.empty()) throw InputError("nothing varies; add --vary, such as --vary bandwidth=8GB/s..900GB/s:20");
  return request.vary;
}

SweepResult with_ranking(sweep::Sweep swept) {
  SweepResult result{std::move(swept)};
  if (!result.is_whole()) return result;
  const std::vector<sweep::SweepPoint>& points = result.sweep.points;
  const auto failed = [](const sweep::SweepPoint& point) { return !point.error.empty(); };
  if (std::ranges::all_of(points, failed)) throw UnanswerableError(points.front().error);
  result.ranking = sweep::rank_factors(result.sweep.factors, points);
  return result;
}

}  // namespace

sweep::SweepSettings SweepRequest::settings(std::size_t points) const {
  sweep::SweepSettings settings{.all_ranges = all_ranges,
                                .threads = threads ? whole_number_in(*threads) : usable_cores()};
  if (threads && (settings.threads < 1 || settings.threads > most_threads)) {
    throw InputError(fmt::format("--threads: {} is no count in range; give 1 to {}", quote(*threads), most_threads));
  }
  if (shard) settings.shard = shard_from(*shard, points);
  return settings;
}

SweepPlan::SweepPlan(const SweepRequest& request, const what_if::WhatIfRequest& fixed)
    : grid_(factors_of(request), fixed), settings_(request.settings(grid_.size())) {
  if (request.target) target_ = parse_option("--target", *request.target, choice::parse_target);
  const bool scales_data =
      grid_.fixed().data.scale != 1 || std::ranges::count(grid_.factors(), "data_scale", &sweep::Factor::name) > 0;
  if (target_ && target_->is_per_step && scales_data)
    throw InputError("--target: a larger data set has no steps; give the time of the whole run");
}

SweepResult SweepPlan::run_on(const Run& run, const ProgressCallback& progress) const {
  sweep::SweepSettings settings = settings_;
  settings.progress = progress;
  settings.prices = run.prices();
  if (target_) settings.target = run.time_allowed_by(*target_);
  sweep::Sweep swept = sweep::sweep_grid(*run.predictor(), grid_, settings);
  if (target_ && target_->is_per_step) {
    swept.notes.insert(fmt::format("The target of {} a step is {} for all steps together.",
                                   format_duration(target_->time), format_duration(*settings.target)));
  }
  traces::count_warning(swept.warnings, traces::warning::includes_start_up, run.phases() ? 1 : 0);
  return with_ranking(std::move(swept));
}

program::ByPhase<SweepResult> SweepPlan::run_by_phase(const Run& run, const ProgressCallback& progress) const {
  SweepPlan without_target = *this;
  without_target.target_.reset();
  const std::optional<program::Phases> phases = target_ && target_->is_per_step ? run.phases_for_steps() : std::nullopt;
  const bool is_for_steady = phases.has_value();
  // A steady phase that cannot answer is only left out, so a run without steps is refused here.
  if (phases) run.steady_run(*phases).time_allowed_by(*target_);
  return run.by_phase(
      [&](const Run& part) {
        return ((&part == &run) != is_for_steady ? *this : without_target).run_on(part, progress);
      },
      phases);
}

program::ByPhase<SweepResult> merge_shards(const std::vector<std::string>& paths) {
  if (paths.empty()) throw InputError("no shard was given; give the files that --shard wrote");
  std::vector<std::pair<std::string, sweep::Sweep>> whole;
  std::vector<std::pair<std::string, sweep::Sweep>> steady;
  program::Phases phases;
  program::RecordingName recording;
  for (const std::string& path : paths) {
    program::ByPhase<sweep::Sweep> shard = read_shard(path);
    if (whole.empty()) recording = shard.recording;
    whole.emplace_back(path, std::move(shard.whole));
    if (!shard.steady) continue;
    phases = shard.steady->phases;
    steady.emplace_back(path, std::move(shard.steady->answer));
  }
  program::ByPhase<SweepResult> results{.whole = with_ranking(sweep::merge_shards(std::move(whole))),
                                        .recording = recording};
  if (steady.size() < paths.size()) return results;
  try {
    results.steady = {phases, with_ranking(sweep::merge_shards(std::move(steady)))};
  } catch (const UnanswerableError&) {
    // Every point is about something outside the steady phase.
  }
  return results;
}

program::ByPhase<report::RankedSweep> for_report(const program::ByPhase<SweepResult>& results) {
  program::ByPhase<report::RankedSweep> shown{.whole = {&results.whole.sweep, &results.whole.ranking},
                                              .recording = results.recording};
  if (const auto& steady = results.steady)
    shown.steady = {steady->phases, {&steady->answer.sweep, &steady->answer.ranking}};
  return shown;
}

}  // namespace linkcast::library
