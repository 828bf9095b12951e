#include "sim/analysis/predict.hpp"

#include <fmt/core.h>

#include "models/text.hpp"
#include "sim/analysis/data_findings.hpp"
#include "sim/analysis/knobs.hpp"
#include "sim/analysis/machine_findings.hpp"
#include "sim/analysis/predictor.hpp"
#include "sim/analysis/rank_findings.hpp"
#include "sim/analysis/summary.hpp"
#include "sim/analysis/uncertainty.hpp"

namespace linkcast {
namespace {

double inferred_share(const WorkGraph& graph) {
  const std::span<const Edge> edges = graph.edges();
  const auto ordering = std::ranges::count_if(edges, [](const Edge& edge) {
    return edge.cause != Cause::host_order && edge.cause != Cause::call_cost && edge.cause != Cause::window_end;
  });
  const auto inferred = std::ranges::count_if(edges, [](const Edge& edge) { return edge.inferred; });
  return ordering == 0 ? 0 : static_cast<double>(inferred) / static_cast<double>(ordering);
}

// What all predictions for one recording have in common.
Prediction describe_recording(const Program& program, const RecordingSystem& source, const Replayer& replayer) {
  const Summary summary = summarize(program.trace, program.window);
  Prediction common{.measured = summary.span,
                    .replayed = replayer.control(),
                    .baseline = replayer.run(source.system, {}),
                    .source = source.system,
                    .source_stated = source.stated,
                    .inferred_edge_share = inferred_share(replayer.built().graph),
                    .warnings = summary.warnings,
                    .warning_details = summary.warning_details};
  const auto copied = static_cast<double>(std::max<std::uint64_t>(summary.bytes.h2d + summary.bytes.d2h, 1));
  for (const Direction direction : directions) {
    common.pageable_share[direction] = static_cast<double>(summary.pageable_bytes[direction]) / copied;
  }
  count_warning(common.warnings, warning::unresolved_waits, replayer.built().unresolved_waits);
  const HostUse& use = replayer.host_use();
  const bool has_copies = summary.link_busy.h2d + summary.link_busy.d2h > Nanoseconds(0);
  count_warning(common.warnings, warning::no_link_traffic, has_copies || !use.kernels.empty() ? 0 : 1);
  count_warning(common.warnings, warning::bad_annotations, use.bad_annotations);
  if (use.all_kernels_described) common.warnings.erase(std::string(warning::host_memory_mapped));
  count_warning(common.warnings, warning::control_off, is_control_off(common.replayed, common.measured) ? 1 : 0);
  return common;
}

// The rate that the what-if gives large uploads, and whether the host link still sets it.
void describe_uploads(const Replayer& replayer, const Replayer::Change& change, Prediction& prediction) {
  const WhatIf& what_if = prediction.what_if;
  constexpr Direction up = Direction::h2d;
  const bool copies = replayer.job().copies[up];
  const bool follows_method = copies || change.kernels.uploads_by_method();
  const Method method = follows_method ? what_if.method_for(up).value_or(Method::pinned) : Method::pinned;
  const bool by_kernels = !copies && !replayer.host_use().kernels.empty();
  const Way way = by_kernels ? change.target.way_to_memory(method, 0, up) : change.target.way_by(method, 0, up);
  const Figure<Bandwidth>& rate = way.path.curve.bandwidth;
  const bool is_shared = way.share.bytes_per_second < rate.value.bytes_per_second;
  const bool is_scaled = way.changed_link_is_narrowest && what_if.bandwidth_scale != 1;
  prediction.upload_rate = is_shared ? way.share : rate.value;
  prediction.upload_rate_basis = is_shared ? "shared" : is_scaled ? "scaled" : to_string(rate.origin);

  if (what_if.link != host_link_key) return;
  const bool widened_in_vain = what_if.bandwidth_scale > 1 && what_if.applies_to(up) && (is_shared || !is_scaled);
  // As when a file gives a system a faster host link, and leaves the switch's uplink as it was.
  const bool wide_in_vain =
      what_if.to && what_if.data_on.empty() &&
      way.path.capacity.bytes_per_second < prediction.target.host_link.pinned.h2d.bandwidth.value.bytes_per_second;
  count_warning(prediction.warnings, warning::another_link_limits, widened_in_vain || wide_in_vain ? 1 : 0);
}

// What the what-if can and cannot re-time.
void describe_change(const Replayer& replayer, Prediction& prediction) {
  const WhatIf& what_if = prediction.what_if;
  const Replayer::Change change(replayer, prediction.target, what_if);
  prediction.change = describe(what_if);
  describe_uploads(replayer, change, prediction);

  if (change.target.follows_topology() && replayer.job().reaches_peers()) {
    prediction.warnings.erase(std::string(warning::no_link_traffic));
  }
  const bool changes_link =
      what_if.bandwidth_scale != 1 || what_if.latency_scale != 1 || what_if.extra_latency > Duration(0);
  if (changes_link && !change.target.link_loads().contains(what_if.link)) {
    prediction.warnings.emplace(warning::no_link_traffic, 1);
  }
  count_warning(prediction.warnings, warning::mostly_pageable,
                what_if.to && prediction.stays_mostly_pageable(what_if) ? 1 : 0);
  count_warning(prediction.warnings, warning::unpriced_accesses, change.kernels.unpriced_accesses());
  list_machine_assumptions(replayer, change, prediction);
  list_rank_assumptions(replayer, change, prediction);
}

}  // namespace

double Prediction::speedup() const {
  return predicted == baseline ? 1 : Duration(baseline) / Duration(std::max(predicted, Nanoseconds(1)));
}

bool Prediction::stays_mostly_pageable(const WhatIf& under) const {
  double share = 0;
  for (const Direction direction : directions) {
    if (under.method_for(direction).value_or(Method::pageable) == Method::pageable) share += pageable_share[direction];
  }
  return share > 0.5 && !under.gpudirect.value_or(false);
}

void Prediction::add(Uncertainty uncertainty, std::initializer_list<Nanoseconds> outcomes) {
  uncertainty.below = std::max(Nanoseconds(0), predicted - std::min(outcomes));
  uncertainty.above = std::max(Nanoseconds(0), std::max(outcomes) - predicted);
  if (uncertainty.below + uncertainty.above > Nanoseconds(0)) uncertainties.push_back(std::move(uncertainty));
}

Predictor::Predictor(const Trace& trace, const Window& window, const std::optional<System>& from)
    : program_(trace, window),
      source_(identify_recording_system(program_, from)),
      replayer_(std::in_place, program_, source_),
      recording_(describe_recording(program_, source_, *replayer_)) {}

Nanoseconds Predictor::time(const WhatIf& what_if) const {
  return replayer_->run(replayer_->target_of(source_.system, what_if), what_if);
}

Prediction Predictor::without_range(const WhatIf& what_if) const {
  Prediction prediction = recording_;
  prediction.what_if = what_if;
  try {
    prediction.target = replayer_->target_of(source_.system, what_if);
    describe_change(*replayer_, prediction);
    list_data_assumptions(program_, *replayer_, prediction);
  } catch (const std::runtime_error& error) {
    if (what_if.name.empty()) throw;
    throw std::runtime_error(fmt::format("scenario {}: {}", quote(what_if.name), error.what()));
  }
  prediction.predicted = replayer_->run(prediction.target, what_if);
  return prediction;
}

std::vector<Prediction> Predictor::quickly(std::span<const WhatIf> what_ifs) const {
  std::vector<Prediction> predictions;
  for (const WhatIf& what_if : what_ifs) {
    Prediction& prediction = predictions.emplace_back(without_range(what_if));
    prediction.is_quick = true;
    count_warning(prediction.warnings, warning::assumed_figures, prediction.assumptions.size());
  }
  return predictions;
}

std::vector<Prediction> Predictor::with_ranges(std::span<const WhatIf> what_ifs) const& {
  return close_ranges(with_varied_inputs(what_ifs));
}

std::vector<Prediction> Predictor::with_ranges(std::span<const WhatIf> what_ifs) && {
  std::vector<Prediction> predictions = with_varied_inputs(what_ifs);
  replayer_.reset();
  return close_ranges(std::move(predictions));
}

std::vector<Prediction> Predictor::with_varied_inputs(std::span<const WhatIf> what_ifs) const {
  const Noise noise = measure_noise(program_, source_.system, replayer_->built());
  std::vector<Prediction> predictions;
  for (const WhatIf& what_if : what_ifs) {
    Prediction& prediction = predictions.emplace_back(without_range(what_if));
    vary_inputs(program_, noise, *replayer_, what_if, prediction);
    count_warning(prediction.warnings, warning::assumed_figures, prediction.assumptions.size());
  }
  return predictions;
}

std::vector<Prediction> Predictor::close_ranges(std::vector<Prediction> predictions) const {
  const auto leaning = [&](Stance stance) {
    const Replayer replayer(program_, source_, stance);
    std::vector<Nanoseconds> times(predictions.size());
    std::ranges::transform(predictions, times.begin(),
                           [&](const Prediction& likely) { return replayer.run(likely.target, likely.what_if); });
    return times;
  };
  const std::vector<Nanoseconds> loose = leaning(Stance::loose);
  const std::vector<Nanoseconds> tight = leaning(Stance::tight);
  for (std::size_t index = 0; index < predictions.size(); ++index) {
    close_range(program_.trace.profiler, loose[index], tight[index], predictions[index]);
  }
  return predictions;
}

std::vector<Prediction> predict_each(const Trace& trace, const Window& window, const std::optional<System>& from,
                                     std::span<const WhatIf> what_ifs) {
  return Predictor(trace, window, from).with_ranges(what_ifs);
}

Prediction predict(const Trace& trace, const Window& window, const std::optional<System>& from, const WhatIf& what_if) {
  return predict_each(trace, window, from, {&what_if, 1}).front();
}

}  // namespace linkcast
