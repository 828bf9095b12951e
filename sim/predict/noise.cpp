#include "sim/predict/noise.hpp"

#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "models/base/busy_time.hpp"
#include "sim/program/occupancy.hpp"
#include "sim/program/summary.hpp"
#include "sim/replay/copy_model.hpp"
#include "sim/replay/page_faults.hpp"

namespace linkcast::predict {
namespace {

constexpr double greatest_drift = widest_run_to_run_spread / deviations_in_range;
constexpr std::size_t drift_parts = 4;
constexpr std::size_t fewest_per_part = 4;  // for a variance within it

// The times of a recording's work, grouped by features that repeats of one piece of work have in common.
class RepeatedWork {
 public:
  using Features = std::array<std::uint64_t, 3>;

  void add(const Features& features, Nanoseconds time) {
    const auto [entry, is_new] = positions_.try_emplace(features, groups_.size());
    if (is_new) groups_.emplace_back();
    groups_[entry->second].push_back(time);
  }

  // The groups' drifts, weighted by their time.
  double drift() const {
    Duration drifting{};
    Duration total{};
    for (const std::vector<Nanoseconds>& times : groups_) {
      const std::optional<double> drift = drift_of(times);
      if (!drift) continue;
      const Duration time = std::accumulate(times.begin(), times.end(), Duration());
      drifting += *drift * time;
      total += time;
    }
    return total > Duration(0) ? drifting / total : 0;
  }

 private:
  std::unordered_map<Features, std::size_t, boost::hash<Features>> positions_;
  std::vector<std::vector<Nanoseconds>> groups_;
};

// A stretch of host work is known by the ops before and after it.
double host_drift(const traces::Trace& trace, const graph::WorkGraph& graph) {
  const auto name_at = [&](Index node) {
    const Index op = graph.nodes()[node].op;
    return op == none ? none : trace.ops[op].name;
  };
  // With a thread for each request, the times at which those start would pass for work that grows longer and longer.
  const auto starts_launcher = [&](const graph::Edge& edge) {
    return graph::is_host_work(edge.cause) && name_at(edge.to) != none;
  };
  const bool has_many_launchers =
      std::ranges::count_if(graph.edges_from(0), starts_launcher) >= std::ptrdiff_t{drift_parts * fewest_per_part};
  RepeatedWork work;
  for (Index node = has_many_launchers ? 1 : 0; node < graph.nodes().size(); ++node) {
    for (const graph::Edge& edge : graph.edges_from(node)) {
      if (!graph::is_host_work(edge.cause)) continue;
      const Nanoseconds time = edge.lag - edge.profiler_cost() - graph.profiler_stall(edge);
      work.add({name_at(node), name_at(edge.to), static_cast<std::uint64_t>(edge.cause)},
               std::max(time, Nanoseconds(0)));
    }
  }
  return work.drift();
}

// Compares the large copies with the calibration of the recording machine, as far as that was measured.
void compare_with_calibration(const replay::Replayer& replayer, Noise& noise) {
  const replay::Recording& recording = replayer.recording();
  const traces::Trace& trace = recording.program.trace;
  const models::System& source = recording.source.system;
  const replay::Retiming as_recorded(recording);
  Duration taken{};
  Duration expected{};
  const Interval run = recording.program.span;
  std::vector<Interval> samples;
  const graph::WorkGraph& graph = replayer.built().graph;
  for (Index node = 0; node < graph.nodes().size(); ++node) {
    if (!graph.nodes()[node].is_transfer()) continue;
    const traces::Op& op = trace.ops[graph.nodes()[node].op];
    const bool is_pageable = op.memory == traces::HostMemory::pageable;
    // A pageable copy of up to one staging buffer does not show the host's rate.
    const std::uint64_t smallest = is_pageable ? program::staging_buffer_bytes + 1 : replay::smallest_sample_bytes;
    if (op.bytes < smallest || op.migration != traces::Migration::none) continue;
    if (replay::is_known_to_fault(trace, op)) continue;
    const models::Direction direction = program::direction_of(op);
    const models::Curve& curve = (is_pageable ? source.host.pageable : source.host_link.pinned)[direction];
    if (curve.bandwidth.origin != models::Origin::measured) continue;
    const int repeats = op.call == none ? 1 : std::max<int>(1, trace.calls[op.call].repeats);
    const Duration on_route = as_recorded.source.host_route(recording.job.gpu_of(op), direction).time(op.bytes);
    taken += replayer.work().usual_time(graph, node);
    expected += std::max(on_route, curve.time(op.bytes)) * repeats;
    samples.push_back(op.time);
  }
  const Duration sampled = BusyTime(std::move(samples)).during(run);
  if (sampled == Duration(0)) return;
  noise.link_slowdown = std::clamp(taken / expected, 1.0, replay::busiest_host);
  noise.link_sampled_share = sampled / run.length();
}

}  // namespace

std::optional<double> drift_of(std::span<const Nanoseconds> times) {
  constexpr std::size_t parts = drift_parts;
  const std::size_t each = times.size() / parts;
  if (each < fewest_per_part) return std::nullopt;

  const auto count = static_cast<double>(each);
  std::array<double, parts> means{};
  double within = 0;
  for (std::size_t part = 0; part < parts; ++part) {
    const std::span own = times.subspan(part * each, each);
    means[part] = std::accumulate(own.begin(), own.end(), Duration()).count() / count;
    for (const Duration time : own) within += std::pow(time.count() - means[part], 2) / (parts * (count - 1));
  }
  const double mean = std::reduce(means.begin(), means.end()) / parts;
  double between = 0;
  for (const double of_part : means) between += std::pow(of_part - mean, 2) / (parts - 1);
  return mean > 0 ? std::min(std::sqrt(std::max(0.0, between - within / count)) / mean, greatest_drift) : 0;
}

Noise measure_noise(const replay::Replayer& replayer) {
  const program::Program& program = replayer.recording().program;
  Noise noise{.host = host_drift(program.trace, replayer.built().graph)};
  RepeatedWork copies;
  RepeatedWork kernels;
  for (const Index index : program.by_end) {
    const traces::Op& op = program.trace.ops[index];
    if (op.crosses_host_link()) {
      copies.add({static_cast<std::uint64_t>(op.copy), static_cast<std::uint64_t>(op.memory), op.bytes},
                 op.time.length());
    } else if (op.kind == traces::OpKind::kernel && !op.is_nccl) {
      kernels.add({op.name, op.shape.blocks}, op.time.length());
    }
  }
  noise.copies = copies.drift();
  noise.kernels = kernels.drift();
  if (replayer.recording().source.stated) compare_with_calibration(replayer, noise);
  return noise;
}

}  // namespace linkcast::predict
