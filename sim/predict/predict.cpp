#include "sim/predict/predict.hpp"

#include <fmt/core.h>

#include "models/base/errors.hpp"
#include "models/base/parallel_tasks.hpp"
#include "models/base/text.hpp"
#include "sim/predict/data_findings.hpp"
#include "sim/predict/gpu_findings.hpp"
#include "sim/predict/gradient_findings.hpp"
#include "sim/predict/machine_findings.hpp"
#include "sim/predict/notes.hpp"
#include "sim/predict/predictor.hpp"
#include "sim/predict/rank_findings.hpp"
#include "sim/program/summary.hpp"
#include "sim/replay/route_limit.hpp"
#include "sim/what_if/host.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::predict {
namespace {

// Whether staging takes most of the bytes, and enough time. Copies that take under 5% of the run could not tell links
// apart by more than a prediction's error, even if pinned.
bool staging_matters(double share_of_bytes, Duration time, Nanoseconds run) {
  constexpr double least_share_of_run = 0.05;
  return share_of_bytes > 0.5 && time >= least_share_of_run * Duration(run);
}

double inferred_share(const graph::WorkGraph& graph) {
  const std::span<const graph::Edge> edges = graph.edges();
  const auto ordering = std::ranges::count_if(edges, [](const graph::Edge& edge) {
    return edge.cause != graph::Cause::host_order && edge.cause != graph::Cause::call_cost &&
           edge.cause != graph::Cause::window_end;
  });
  const auto inferred = std::ranges::count_if(edges, [](const graph::Edge& edge) { return edge.inferred; });
  return ordering == 0 ? 0 : static_cast<double>(inferred) / static_cast<double>(ordering);
}

// What all predictions for one recording have in common.
Prediction describe_recording(const replay::Replayer& replayer) {
  const program::Program& program = replayer.recording().program;
  const replay::RecordingSystem& source = replayer.recording().source;
  program::Summary summary;
  Nanoseconds replayed{};
  Nanoseconds baseline{};
  in_parallel("replaying the recording",
              {[&] { replayed = replayer.control(); }, [&] { baseline = replayer.run(source.system, {}); },
               [&] { summary = program::summarize(program.trace, program.window); }});
  Prediction common{.measured = summary.span,
                    .replayed = replayed,
                    .baseline = baseline,
                    .source = source.system,
                    .source_stated = source.stated,
                    .inferred_edge_share = inferred_share(replayer.built().graph),
                    .warnings = summary.warnings,
                    .warning_details = summary.warning_details};
  auto moved = static_cast<double>(std::max<std::uint64_t>(summary.bytes.h2d + summary.bytes.d2h, 1));
  for (const auto& [op, kernel] : replayer.recording().host_use.kernels) {
    for (const traces::HostAccess& access : kernel.accesses) moved += static_cast<double>(access.bytes);
  }
  const auto gpus = static_cast<double>(std::max<std::size_t>(replayer.recording().job.devices.size(), 1));
  for (const models::Direction direction : models::directions) {
    common.pageable_share[direction] = static_cast<double>(summary.pageable_bytes[direction]) / moved;
    const Bandwidth staging_rate = source.system.host.pageable[direction].bandwidth.value;
    common.staging_time[direction] =
        staging_rate.time_for(static_cast<double>(summary.pageable_bytes[direction]) / gpus);
  }
  double by_library = 0;
  for (const Index op : program.launched) {
    if (replayer.recording().staged[op]) by_library += static_cast<double>(program.trace.ops[op].bytes);
  }
  common.library_share = by_library / moved;
  common.library_staging_time = source.system.host.pageable.h2d.bandwidth.value.time_for(by_library / gpus);
  traces::count_warning(common.warnings, traces::warning::unresolved_waits, replayer.built().unresolved_waits);
  const program::HostUse& use = replayer.recording().host_use;
  const bool has_copies = summary.link_busy.h2d + summary.link_busy.d2h > Nanoseconds(0);
  traces::count_warning(common.warnings, traces::warning::no_link_traffic,
                        has_copies || !use.kernels.empty() || !use.unseen_share.empty() ? 0 : 1);
  use.amend(common.warnings);
  traces::count_warning(common.warnings, traces::warning::control_off,
                        replay::is_control_off(common.replayed, common.measured) ? 1 : 0);
  return common;
}

// The rate that the what-if gives large uploads, and whether the host link still sets it.
void describe_uploads(const replay::Replayer& replayer, const replay::Retiming& change, Prediction& prediction) {
  const what_if::WhatIf& what_if = prediction.what_if;
  constexpr models::Direction up = models::Direction::h2d;
  const bool copies = replayer.recording().job.copies[up];
  const bool follows_method = copies || change.kernels.uploads_by_method();
  const models::Method method =
      follows_method ? what_if.method_for(up).value_or(models::Method::pinned) : models::Method::pinned;
  const bool by_kernels = !copies && !replayer.recording().host_use.kernels.empty();
  const replay::Route route =
      by_kernels ? change.target.route_to_memory(method, 0, up) : change.target.route_by(method, 0, up);
  const models::Figure<Bandwidth>& rate = route.path->curve.bandwidth;
  const bool is_capped = route.share.bytes_per_second < rate.value.bytes_per_second;
  // A method whose own figure exceeds its link's is capped too, without sharing anything.
  const bool is_shared = is_capped && route.share.bytes_per_second < route.path->capacity.bytes_per_second;
  const bool is_scaled = route.changed_link_is_narrowest && what_if.bandwidth_scale != 1;
  prediction.upload_rate = is_capped ? route.share : rate.value;
  // A link behind the host link that is taken to be as fast does not make the host link's figure an assumed one.
  const models::Figure<Bandwidth>& of_host_link = prediction.target.host_link.pinned.h2d.bandwidth;
  const bool is_host_links = prediction.upload_rate.bytes_per_second == of_host_link.value.bytes_per_second;
  prediction.upload_rate_basis = is_shared   ? "shared"
                                 : is_scaled ? "scaled"
                                             : replay::origin_in_words(is_host_links ? of_host_link : rate);

  if (what_if.link != models::host_link_key || what_if.spares_links_behind) return;
  const std::optional<replay::RouteLimit> limit = replay::limit_behind_host_link(change.target, up);
  if (!limit || limit->share.bytes_per_second >= of_host_link.value.bytes_per_second) return;
  prediction.upload_limit = limit->cause;
  const bool widened_in_vain = what_if.bandwidth_scale > 1 && what_if.applies_to(up) && (is_shared || !is_scaled);
  // For example, a system file that speeds up the host link and leaves the switch's uplink as it was.
  const bool wide_in_vain = what_if.to && what_if.data_on.empty() && prediction.target.data_on.empty() &&
                            route.path->capacity.bytes_per_second < of_host_link.value.bytes_per_second;
  if (!widened_in_vain && !wide_in_vain) return;
  traces::count_warning(prediction.warnings, traces::warning::another_link_limits, 1);
  prediction.warning_details.emplace(traces::warning::another_link_limits, limit->cause);
}

// Describes the what-if, and warns of the parts of it that cannot be re-timed.
void describe_change(const replay::Replayer& replayer, Prediction& prediction) {
  const what_if::WhatIf& what_if = prediction.what_if;
  const replay::Retiming change(replayer.recording(), prediction.target, what_if);
  prediction.change = describe(what_if);
  describe_uploads(replayer, change, prediction);
  describe_gpu(replayer.recording(), prediction);

  if (change.target.follows_topology() && replayer.recording().job.reaches_peers()) {
    prediction.warnings.erase(std::string(traces::warning::no_link_traffic));
  }
  const bool changes_link =
      what_if.bandwidth_scale != 1 || what_if.latency_scale != 1 || what_if.extra_latency > Duration(0);
  if (changes_link && !change.target.link_loads().contains(what_if.link)) {
    prediction.warnings.emplace(traces::warning::no_link_traffic, 1);
  }
  const bool by_library = what_if.to && prediction.stays_staged_by_library(what_if);
  const bool is_hidden_by_staging = by_library || (what_if.to && what_if::needs_staging(prediction.target) &&
                                                   prediction.stays_mostly_pageable(what_if));
  if (by_library) {
    prediction.warning_details.emplace(traces::warning::mostly_pageable,
                                       "a library copies them to its own pinned buffer, on NVLink-C2C too");
  }
  traces::count_warning(prediction.warnings, traces::warning::mostly_pageable, is_hidden_by_staging ? 1 : 0);
  traces::count_warning(prediction.warnings, traces::warning::unpriced_accesses, change.kernels.unpriced_accesses());
  list_machine_assumptions(replayer, change, prediction);
  list_rank_assumptions(replayer, change, prediction);
  describe_gradient_exchange(replayer, prediction);
}

// The unchanged machine with as much data as the what-if has.
what_if::WhatIf with_data_of(const what_if::WhatIf& what_if) {
  return {.data = {.scale = what_if.data.scale, .range = what_if.data.range}};
}

void add_same_data_range(const replay::Replayer& replayer, Prediction& prediction) {
  Prediction compared = prediction.on_same_data();
  RangeFinder().find(replayer, std::array{RangeRequest{&compared}}, {.baseline = with_data_of(prediction.what_if)});
  prediction.same_data = {compared.baseline, compared.speedup_low, compared.speedup_high};
}

}  // namespace

Prediction Prediction::on_same_data() const {
  Prediction shown = *this;
  if (!same_data) return shown;
  shown.baseline = same_data->baseline;
  shown.speedup_low = same_data->speedup_low;
  shown.speedup_high = same_data->speedup_high;
  return shown;
}

double Prediction::speedup() const {
  return predicted == baseline ? 1 : Duration(baseline) / Duration(std::max(predicted, Nanoseconds(1)));
}

bool Prediction::stays_mostly_pageable(const what_if::WhatIf& under) const {
  double share = 0;
  Duration time{};
  for (const models::Direction direction : models::directions) {
    if (under.method_for(direction).value_or(models::Method::pageable) != models::Method::pageable) continue;
    share += pageable_share[direction];
    time += staging_time[direction];
  }
  return staging_matters(share, time, baseline) && !under.gpudirect.value_or(false);
}

bool Prediction::stays_staged_by_library(const what_if::WhatIf& under) const {
  return staging_matters(library_share, library_staging_time, baseline) && !under.method_for(models::Direction::h2d) &&
         !under.gpudirect.value_or(false);
}

traces::WarningDetails warning_details_of(std::span<const Prediction> predictions) {
  traces::WarningDetails details;
  for (const Prediction& one : predictions) details.insert(one.warning_details.begin(), one.warning_details.end());
  return details;
}

Predictor::Predictor(const traces::Trace& trace, const program::Window& window,
                     const std::optional<models::System>& from, const Meanwhile& meanwhile)
    : recording_(trace, window, from) {
  const auto work_ahead = [&] {
    if (meanwhile.other_work) meanwhile.other_work();
    if (meanwhile.prepares_ranges) ranges_.work_ahead(recording_);
  };
  in_parallel({[this] { common_ = describe_recording(replayer_.emplace(recording_)); }, work_ahead});
}

Nanoseconds Predictor::time(const what_if::WhatIf& what_if) const {
  return replayer_->run(replayer_->target_of(recording_.source.system, what_if), what_if);
}

Prediction Predictor::without_range(const what_if::WhatIf& what_if, const StepTimer& time_step) const {
  Prediction prediction = common_;
  prediction.what_if = what_if;
  try {
    prediction.target = replayer_->target_of(recording_.source.system, what_if);
    const std::shared_ptr<const replay::Replayer> job = replayer_->with_ranks(what_if);
    describe_change(*job, prediction);
    list_data_assumptions(job->recording().program, *job, prediction);
  } catch (const UnanswerableError& error) {
    if (what_if.name.empty()) throw;
    throw UnanswerableError(fmt::format("scenario {}: {}", quote(what_if.name), error.what()));
  }
  if (time_step && !what_if.data.is_set()) {
    const std::shared_ptr<const replay::Replayer> changed = replayer_->under(what_if);
    const engine::Timeline timeline = changed->timeline(prediction.target, what_if);
    prediction.predicted = timeline.back().end;
    time_step(*changed, timeline, prediction);
  } else {
    prediction.predicted = replayer_->run(prediction.target, what_if);
  }
  if (what_if.data.scale != 1) {
    prediction.same_data = SameData{replayer_->run(prediction.source, with_data_of(what_if))};
    prediction.notes.push_back(
        fmt::format("With {:g} times the data, the recording machine would take {}. Speed-ups are against that.",
                    what_if.data.scale, format_duration(prediction.same_data->baseline)));
  }
  return prediction;
}

std::vector<Prediction> Predictor::without_ranges(std::span<const what_if::WhatIf> what_ifs,
                                                  const StepTimer& time_step) const {
  std::vector<Prediction> predictions(what_ifs.size());
  // A whole timeline takes too much memory to have many at once.
  parallel_for("predicting", what_ifs.size(), std::min<std::size_t>(usable_cores(), 2),
               [&](std::size_t index) { predictions[index] = without_range(what_ifs[index], time_step); });
  return predictions;
}

std::vector<Prediction> Predictor::quickly(std::span<const what_if::WhatIf> what_ifs,
                                           const StepTimer& time_step) const {
  std::vector<Prediction> predictions = without_ranges(what_ifs, time_step);
  for (Prediction& prediction : predictions) {
    prediction.is_quick = true;
    traces::count_warning(prediction.warnings, traces::warning::assumed_figures, prediction.assumptions.size());
  }
  add_notes(*replayer_, predictions);
  return predictions;
}

std::vector<Prediction> Predictor::with_ranges(std::span<const what_if::WhatIf> what_ifs,
                                               const StepTimer& time_step) const& {
  return predict_with(what_ifs, time_step, {});
}

std::vector<Prediction> Predictor::with_ranges(std::span<const what_if::WhatIf> what_ifs,
                                               const StepTimer& time_step) && {
  return predict_with(what_ifs, time_step, {.release = [this] { replayer_.reset(); }});
}

std::vector<Prediction> Predictor::predict_with(std::span<const what_if::WhatIf> what_ifs, const StepTimer& time_step,
                                                const RangeFinder::Options& options) const {
  std::vector<Prediction> predictions;
  in_parallel({[&] { predictions = without_ranges(what_ifs, time_step); }, [this] { noise(); },
               [this] { replayer_->replays_that_fit(); }});
  std::vector<RangeRequest> requests;
  for (Prediction& prediction : predictions) {
    requests.push_back({&prediction});
    if (prediction.same_data) add_same_data_range(*replayer_, prediction);
  }
  add_notes(*replayer_, predictions);
  ranges_.find(*replayer_, requests, options);
  return predictions;
}

std::vector<Prediction> predict_each(const traces::Trace& trace, const program::Window& window,
                                     const std::optional<models::System>& from,
                                     std::span<const what_if::WhatIf> what_ifs) {
  return Predictor(trace, window, from).with_ranges(what_ifs);
}

Prediction predict(const traces::Trace& trace, const program::Window& window, const std::optional<models::System>& from,
                   const what_if::WhatIf& what_if) {
  return predict_each(trace, window, from, {&what_if, 1}).front();
}

}  // namespace linkcast::predict
