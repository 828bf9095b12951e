#include "sim/analysis/uncertainty.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>

#include "sim/analysis/summary.hpp"
#include "sim/graph/rounding.hpp"
#include "sim/graph/statistics.hpp"

namespace linkcast {
namespace {

// An assumed figure is named if its spread moves the result by this share.
constexpr double noticeable = 0.005;
// Copies that take under this share of the run are not worth varying.
constexpr double negligible = 0.0002;
// For an assumed figure that states none: measured hosts with one kind of link differ by about this much.
constexpr double unstated_spread = 0.1;
// A figure's spread also covers other machines. Two runs on one shared host have been seen to differ by this much.
constexpr double widest_run_to_run_spread = 0.1;

// Lengths of like things, each in the order of the run.
using Alike = std::map<std::array<std::uint64_t, 4>, std::vector<Nanoseconds>>;

// How much their speed wandered during the recording, relative to their time. What differs from one to the next
// averages out over a run; what differs from one part of a run to another also differs between runs.
double wander(const Alike& alike) {
  constexpr std::size_t parts = 4;
  constexpr std::size_t fewest_per_part = 4;
  // Things that look alike can still do different work, which the lower quartile mostly looks past.
  std::array<Duration, parts> totals{};
  for (const auto& [kind, times] : alike) {
    const std::size_t each = times.size() / parts;
    for (std::size_t part = 0; part < parts && each >= fewest_per_part; ++part) {
      const std::span of_part = std::span(times).subspan(part * each, each);
      totals[part] += Duration(quantile(std::vector(of_part.begin(), of_part.end()), 0.25)) * each;
    }
  }
  const auto [least, most] = std::ranges::minmax(totals);
  return most > Duration(0) ? 2 * (most - least) / (most + least) : 0;
}

template <class Select>
double wander(const Program& program, Select select) {
  Alike alike;
  for (const Index index : program.by_end) {
    const Op& op = program.trace.ops[index];
    if (select(op)) {
      alike[{op.name, static_cast<std::uint64_t>(op.copy), op.bytes, op.shape.blocks}].push_back(op.time.length());
    }
  }
  return wander(alike);
}

// Stretches of host work, and a producer's items, are alike if they lead to the same op and are of one magnitude.
double host_noise(const Trace& trace, const WorkGraph& graph) {
  Alike alike;
  for (const Edge& edge : graph.edges()) {
    const Nanoseconds time = edge.lag - edge.profiler_cost - graph.profiler_stall(edge);
    if (!is_host_work(edge.cause) || time <= Nanoseconds(0)) continue;
    const Index op = graph.nodes()[edge.to].op;
    const auto magnitude = static_cast<std::uint64_t>(std::log10(time.count()));
    alike[{op == none ? none : trace.ops[op].name, static_cast<std::uint64_t>(edge.cause), magnitude}].push_back(time);
  }
  return wander(alike);
}

// The larger of what the recording shows and what calibration found for the kinds of copy in it.
double copy_noise(const Program& program, const System& source) {
  Duration spread{};
  Duration total{};
  for (const Index index : program.by_end) {
    const Op& op = program.trace.ops[index];
    if (!op.crosses_host_link()) continue;
    const auto& curves = op.memory == HostMemory::pageable ? source.host.pageable : source.host_link.pinned;
    const Figure<Bandwidth>& bandwidth = curves[direction_of(op)].bandwidth;
    spread += Duration(op.time.length()) * std::min(bandwidth.spread, widest_run_to_run_spread);
    total += op.time.length();
  }
  return std::max(total > Duration(0) ? spread / total : 0,
                  wander(program, [](const Op& op) { return op.crosses_host_link(); }));
}

void add(Prediction& prediction, Uncertainty uncertainty, std::initializer_list<Nanoseconds> outcomes) {
  uncertainty.below = std::max(Nanoseconds(0), prediction.predicted - std::min(outcomes));
  uncertainty.above = std::max(Nanoseconds(0), std::max(outcomes) - prediction.predicted);
  if (uncertainty.below + uncertainty.above > Nanoseconds(0))
    prediction.uncertainties.push_back(std::move(uncertainty));
}

class RangeFinder {
 public:
  RangeFinder(const Replayer& replayer, const WhatIf& what_if, Prediction& prediction)
      : replayer_(replayer), what_if_(what_if), prediction_(prediction) {}

  void vary_leeway(Uncertainty uncertainty, double Leeway::*factor, double spread) {
    if (spread == 0) return;
    Leeway less;
    Leeway more;
    less.*factor = std::max(0.0, 1 - spread);
    more.*factor = 1 + spread;
    add(prediction_, std::move(uncertainty),
        {replayer_.run(prediction_.target, what_if_, less), replayer_.run(prediction_.target, what_if_, more)});
  }

  // `figure` picks the figure out of a system, and `number` the number out of its value.
  template <class Pick, class Number>
  void vary_figure(const std::string& what, Pick figure, Number number) {
    System varied = prediction_.target;
    auto original = figure(varied);
    if (original.spread == 0 && original.origin == Origin::assumed) original.spread = unstated_spread;
    if (original.spread == 0) return;
    const auto outcome = [&](double factor) {
      figure(varied).value = number(original.value, factor);
      return replayer_.run(varied, what_if_);
    };
    // No real figure is zero, whatever its spread.
    const Nanoseconds less = outcome(std::max(0.1, 1 - original.spread));
    const Nanoseconds more = outcome(1 + original.spread);
    const std::string name = fmt::format("{} of {}", what, varied.name);
    add(prediction_,
        {"link_figure", fmt::format("the {} {}", to_string(original.origin), name),
         original.origin == Origin::measured ? "calibrate again while the host is quiet"
                                             : "run linkcast calibrate on such a machine"},
        {less, more});
    if (original.origin == Origin::assumed && abs(more - less) > noticeable * Duration(prediction_.predicted)) {
      prediction_.assumptions.push_back(name);
    }
  }

  void vary_figures(Direction direction, bool has_pageable_copies) {
    const auto scale_bandwidth = [](Bandwidth value, double factor) {
      return Bandwidth{value.bytes_per_second * factor};
    };
    const auto named = [&](std::string_view what) { return fmt::format("{} {}", to_string(direction), what); };
    vary_figure(
        named("bandwidth"), [&](System & s) -> auto& { return s.host_link.pinned[direction].bandwidth; },
        scale_bandwidth);
    vary_figure(
        named("latency"), [&](System & s) -> auto& { return s.host_link.pinned[direction].latency; },
        std::multiplies());
    if (!has_pageable_copies) return;
    vary_figure(
        named("pageable bandwidth"), [&](System & s) -> auto& { return s.host.pageable[direction].bandwidth; },
        scale_bandwidth);
  }

  // It differs between runs as well as between hosts, so it is uncertain on the recording machine too.
  void vary_both_ways(Direction direction) {
    vary_figure(
        fmt::format("{} both-ways share", to_string(direction)),
        [&](System & s) -> auto& { return s.host_link.both_ways[direction]; }, std::multiplies());
  }

 private:
  const Replayer& replayer_;
  const WhatIf& what_if_;
  Prediction& prediction_;
};

}  // namespace

Noise measure_noise(const Program& program, const System& source, const WorkGraph& graph) {
  return {.copies = copy_noise(program, source),
          .kernels = wander(program, [](const Op& op) { return op.kind == OpKind::kernel; }),
          .host = host_noise(program.trace, graph)};
}

void vary_inputs(const Program& program, const Noise& noise, const Replayer& replayer, const WhatIf& what_if,
                 Prediction& prediction) {
  RangeFinder finder(replayer, what_if, prediction);
  finder.vary_leeway({"copy_noise", "how the link's rate varies from run to run",
                      "calibrate and record on a quiet host, and give --from"},
                     &Leeway::copy_time, noise.copies);
  finder.vary_leeway({"kernel_noise", "how the kernels' speed varies", "record with the GPU warm and to itself"},
                     &Leeway::kernel_time, noise.kernels);
  finder.vary_leeway({"host_noise", "how the host's speed varies", "record with the CPU cores to itself"},
                     &Leeway::host_time, noise.host);
  finder.vary_leeway({"profiler_cost", "the profiler's own cost", "record a longer window with linkcast capture"},
                     &Leeway::profiler_cost, 1);
  add(prediction, {"control", "the error of the control", "try a window with fewer threads and streams"},
      {prediction.predicted + (prediction.measured - prediction.replayed)});

  // Each figure costs two replays, and cannot move the result by more than its copies take.
  PerDirection<Duration> on_link;
  PerDirection<Duration> staging;
  for (const Index index : program.by_end) {
    const Op& op = program.trace.ops[index];
    if (!op.crosses_host_link()) continue;
    const Direction direction = direction_of(op);
    const Duration recorded = op.time.length();
    on_link[direction] += std::max(recorded, prediction.target.host_link.pinned[direction].time(op.bytes));
    if (op.memory != HostMemory::pageable) continue;
    staging[direction] += std::max(recorded, prediction.target.host.pageable[direction].time(op.bytes));
  }
  const auto matters = [&](Duration time) { return time > negligible * Duration(prediction.predicted); };
  for (const Direction direction : directions) {
    // Otherwise one system is both ends of the ratio, and the errors of its figures cancel.
    if (matters(on_link[direction] + staging[direction]) && (what_if.to || what_if.pinned)) {
      finder.vary_figures(direction, matters(staging[direction]));
    }
    if (matters(std::min(on_link.h2d, on_link.d2h))) finder.vary_both_ways(direction);
  }
}

void close_range(Profiler profiler, Nanoseconds loose, Nanoseconds tight, Prediction& prediction) {
  add(prediction,
      {"unknown_waits", "waits and host gaps that the trace does not explain",
       profiler == Profiler::linkcast ? "check the result with linkcast validate" : "record with linkcast capture"},
      {loose, tight});

  std::ranges::stable_sort(prediction.uncertainties, std::greater(),
                           [](const Uncertainty& u) { return u.below + u.above; });
  double below = 0;
  double above = 0;
  for (const Uncertainty& uncertainty : prediction.uncertainties) {
    below = std::hypot(below, static_cast<double>(uncertainty.below.count()));
    above = std::hypot(above, static_cast<double>(uncertainty.above.count()));
  }
  prediction.low = std::max(Nanoseconds(0), prediction.predicted - rounded(Duration(below)));
  prediction.high = prediction.predicted + rounded(Duration(above));
}

}  // namespace linkcast
