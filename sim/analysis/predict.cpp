#include "sim/analysis/predict.hpp"

#include "sim/analysis/summary.hpp"
#include "sim/analysis/uncertainty.hpp"

namespace linkcast {
namespace {

constexpr double control_tolerance = 0.02;

double inferred_share(const WorkGraph& graph) {
  const std::span<const Edge> edges = graph.edges();
  const auto ordering = std::ranges::count_if(edges, [](const Edge& edge) {
    return edge.cause != Cause::host_order && edge.cause != Cause::call_cost && edge.cause != Cause::window_end;
  });
  return ordering == 0
             ? 0
             : static_cast<double>(std::ranges::count_if(edges, &Edge::inferred)) / static_cast<double>(ordering);
}

}  // namespace

double Prediction::speedup() const {
  return predicted == baseline ? 1 : Duration(baseline) / Duration(std::max(predicted, Nanoseconds(1)));
}

Prediction predict(const Trace& trace, const Window& window, const std::optional<System>& from, const WhatIf& what_if) {
  const Summary summary = summarize(trace, window);
  const Program program(trace, window);
  const RecordingSystem source = identify_recording_system(program, from);
  const Replayer replayer(program, source);

  Prediction prediction{.measured = summary.span,
                        .replayed = replayer.control(),
                        .baseline = replayer.run(source.system, {}),
                        .change = describe(what_if),
                        .source = source.system,
                        .source_stated = source.stated,
                        .target = target_system(source.system, what_if),
                        .scaled = what_if.bandwidth_scale != 1,
                        .inferred_edge_share = inferred_share(replayer.built().graph),
                        .warnings = summary.warnings};
  prediction.predicted = replayer.run(prediction.target, what_if);
  estimate_range(program, source, replayer, what_if, prediction);

  const auto warn = [&](std::string_view name, std::uint64_t count) {
    if (count > 0) prediction.warnings.emplace(name, count);
  };
  warn(warning::unresolved_waits, replayer.built().unresolved_waits);
  warn(warning::assumed_figures, prediction.assumptions.size());
  warn(warning::no_link_traffic, summary.link_busy.h2d + summary.link_busy.d2h == Nanoseconds(0) ? 1 : 0);
  warn(warning::control_off,
       abs(prediction.replayed - prediction.measured) > control_tolerance * Duration(prediction.measured) ? 1 : 0);
  return prediction;
}

}  // namespace linkcast
