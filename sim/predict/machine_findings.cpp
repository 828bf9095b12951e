#include "sim/predict/machine_findings.hpp"

#include <fmt/core.h>

#include "models/base/rounding.hpp"
#include "models/link_scaling.hpp"
#include "sim/what_if/host.hpp"

namespace linkcast::predict {
namespace {

// A drive, CXL memory or a remote node of the target, if no --data-on puts the data there. Users may expect that it is.
std::optional<std::string> unused_home(const what_if::WhatIf& what_if) {
  if (!what_if.to || !what_if.data_on.empty() || !what_if.to->data_on.empty()) return std::nullopt;
  const models::Topology topology(*what_if.to);
  for (const std::string& node : topology.nodes()) {
    if (models::is_home(models::node_kind(node)) && models::node_kind(node) != models::NodeKind::numa) return node;
  }
  return std::nullopt;
}

// Assumed: a desktop's memcpy is up to twice as fast as that of the servers that the shipped systems describe.
constexpr double fastest_host = 2;

void vary_guessed_link(const replay::RecordingSystem& source, Variations& variations) {
  Variation variation{.name = "recording_link",
                      .cause = "the speed of the recording machine's link, which the trace does not show",
                      .remedy = "run linkcast calibrate there, and give its file as --from",
                      .spread = Spread::readings};
  for (const models::PerDirection<double>& factors : source.other_rates) {
    variation.alternatives.push_back({.change_source = [factors](models::System& system) {
      for (const models::Direction direction : models::directions) {
        models::scale_bandwidth(system.host_link, direction, factors[direction]);
      }
    }});
  }
  if (!variation.alternatives.empty()) variations.push_back(std::move(variation));
}

// Pageable copies at the pace of the recording's link do not show what its host could do on a faster one.
void vary_hidden_host(const Prediction& prediction, Variations& variations) {
  const auto rate = [](const models::Curve& curve) { return curve.bandwidth.value.bytes_per_second; };
  models::PerDirection<double> factors{1, 1};
  for (const models::Direction direction : models::directions) {
    const double link = rate(prediction.source.host_link.pinned[direction]);
    const double host = rate(prediction.source.host.pageable[direction]);
    const bool is_kept = rate(prediction.target.host.pageable[direction]) == host;
    if (!is_kept || prediction.pageable_share[direction] == 0) continue;
    const double most = std::clamp(rate(prediction.target.host_link.pinned[direction]) / link, 1.0, fastest_host);
    factors[direction] = std::lerp(1.0, most, replay::link_set_pace(host / link));
  }
  if (std::max(factors.h2d, factors.d2h) == 1 || !what_if::needs_staging(prediction.source)) return;
  variations.push_back({.name = "host_rate",
                        .cause = "how fast the host copies pageable memory, since the recording's link was the limit",
                        .remedy = "record on a faster link, or pin the buffers",
                        .spread = Spread::readings,
                        .alternatives = {{.change_target = [factors](models::System& system) {
                          for (const models::Direction direction : models::directions) {
                            system.host.pageable[direction].bandwidth.value.bytes_per_second *= factors[direction];
                          }
                        }}}});
}

// The most times that one thread waits for the GPU.
std::size_t count_round_trips(const program::Program& program) {
  using traces::CallKind;
  constexpr std::array waiting{CallKind::copy, CallKind::event_sync, CallKind::stream_sync, CallKind::device_sync};
  std::vector<std::size_t> by_thread(program.drives_gpu.size() + 1);
  for (const program::Step& step : program.steps) by_thread[step.thread] += std::ranges::count(waiting, step.kind);
  return std::ranges::max(by_thread);
}

// After each wait, the news of the GPU's end and the next launch cross the link too. The replay leaves both alone.
void vary_launch_latency(const program::Program& program, const Prediction& prediction, Variations& variations) {
  const what_if::WhatIf& what_if = prediction.what_if;
  if (what_if.link != models::host_link_key) return;
  const Duration one_way = prediction.source.host_link.load_latency.value_or(models::Figure<Duration>()).value / 2;
  const Duration added = what_if.extra_latency + one_way * (what_if.latency_scale - 1);
  if (added <= Duration(0)) return;
  const Nanoseconds total = rounded(2 * added * static_cast<double>(count_round_trips(program)));
  variations.push_back({.name = "launch_latency",
                        .cause = "whether launches and syncs pay the added latency too",
                        .remedy = "record on such a link",
                        .spread = Spread::readings,
                        .alternatives = {{.formula = [total](Nanoseconds time) { return later(time, total); }}}});
}

}  // namespace

bool copies_side_by_side(const program::Job& job, const models::System& system) {
  return system.copy_engines >= 4 && (job.copies.h2d || job.copies.d2h);
}

void list_machine_assumptions(const replay::Replayer& replayer, const replay::Retiming& change,
                              Prediction& prediction) {
  const program::Job& job = replayer.recording().job;
  const what_if::WhatIf& what_if = prediction.what_if;
  const models::System& target = prediction.target;
  const auto assume = [&](std::string text) { prediction.assumptions.push_back(std::move(text)); };

  if (change.kernels.reads_as_copies()) assume("that kernels reach host memory as fast as pinned copies do");
  if (change.kernels.keeps_fault_handling()) {
    assume(fmt::format("that {} handles page faults as fast as the recording machine", target.name));
  }
  if (change.kernels.ignores_method())
    assume("that --method does not change kernels' random and dependent reads of host memory");
  const std::string& place = what_if.data_on.empty() ? target.data_on : what_if.data_on;
  if (!replayer.recording().host_use.kernels.empty() && !place.empty() &&
      !fabric::is_memory(models::node_kind(place))) {
    assume(fmt::format("that what kernels read themselves is in host memory, and not on {}", place));
  }
  if (!target.data_on.empty() && change.target.follows_topology()) {
    prediction.notes.push_back(
        fmt::format("On {} the uploads come from {}; --data-on moves them.", target.name, place));
  }
  if (const replay::RecordingSystem& source = replayer.recording().source; !source.has_host_link()) {
    prediction.notes.push_back(fmt::format(
        "The {} has no host link: it shares the host's memory, and its copies stay within that. {}",
        source.gpu->called.front(),
        what_if.to ? "Another machine is taken to make the same copies, and to keep all else in the GPU's memory."
                   : "A change to the link changes only those copies."));
  }
  if (const std::optional<std::string> home = unused_home(what_if); home && job.world_size == 0) {
    assume(fmt::format("that the data is in the host memory of {} (no --data-on {})", target.name, *home));
  }
  const models::PerDirection<models::Curve>& curves = models::find_link(target, what_if.link)->pinned;
  if (what_if.latency_scale != 1 && curves.h2d.latency.value + curves.d2h.latency.value == Duration(0)) {
    assume(fmt::format("that {} adds no latency to a copy (--extra-latency gives it one)", what_if.link));
  }
  if (what_if.to && job.devices.size() > 1 && (job.copies.h2d || job.copies.d2h) && !change.target.follows_topology()) {
    assume("that on a system without a topology for them all, each GPU has a host link of its own");
  }
  if (copies_side_by_side(job, target)) {
    assume(
        fmt::format("that {} copies in one direction run at once and share the link evenly", target.copy_engines / 2));
  }
}

void vary_machine(const replay::Replayer& replayer, const Prediction& prediction, Variations& variations) {
  const what_if::WhatIf& what_if = prediction.what_if;
  if (what_if.to || what_if.bandwidth_scale != 1 || what_if.pinned || what_if.method || what_if.needs_topology()) {
    vary_guessed_link(replayer.recording().source, variations);
  }
  vary_hidden_host(prediction, variations);
  vary_launch_latency(replayer.recording().program, prediction, variations);
  if (!copies_side_by_side(replayer.recording().job, prediction.target)) return;
  variations.push_back({.name = "copy_engines",
                        .cause = "whether copies in one direction run at once or in turn",
                        .remedy = "record on such a GPU",
                        .spread = Spread::readings,
                        .is_shared = copies_side_by_side(replayer.recording().job, prediction.source),
                        .alternatives = {{.change_target = [](models::System& system) { system.copy_engines = 2; }}}});
}

}  // namespace linkcast::predict
