#include "sim/replay/recording_system.hpp"

#include <fmt/core.h>

#include <cmath>

#include "models/base/statistics.hpp"
#include "models/link_scaling.hpp"
#include "models/yaml/gpu_catalog.hpp"
#include "sim/fabric/cluster_node.hpp"
#include "sim/replay/link_guess.hpp"
#include "sim/replay/nccl_model.hpp"
#include "sim/what_if/host.hpp"
#include "traces/ranks/nccl_kernels.hpp"

namespace linkcast::replay {
namespace {

constexpr int nvlink_of_unknown_gpu = 3;

void fit_bandwidth(models::Curve& curve, const CopySamples& samples, double both_ways) {
  if (samples.empty()) return;
  // The latency is held fixed, so one division is not exact. A few rounds converge.
  for (int round = 0; round < 4; ++round) {
    curve.bandwidth.value.bytes_per_second /= median_excess(curve, samples, both_ways);
  }
  curve.bandwidth.origin = models::Origin::measured;
  curve.bandwidth.source = from_trace;
}

// Pageable copies that the link held back do not show the host's rate, which is then taken to be a usual one.
void fit_staging(models::System& system, models::Direction direction, const CopySamples& samples) {
  models::Curve& staging = system.host.pageable[direction];
  double& rate = staging.bandwidth.value.bytes_per_second;
  const double usual = rate;
  fit_bandwidth(staging, samples, 1);
  if (!what_if::needs_staging(system)) return;
  const double link_rate = system.host_link.pinned[direction].bandwidth.value.bytes_per_second;
  rate = std::lerp(rate, std::max(rate, usual), link_set_pace(rate / link_rate));
}

// Fits the host link to the `fast` copies. If they are not the most of `all`, those may show its rate instead.
void fit_host_link(const models::PerDirection<CopySamples>& all, const models::PerDirection<CopySamples>& fast,
                   RecordingSystem& recording) {
  models::Link& link = recording.system.host_link;
  models::PerDirection<double> narrowed{1, 1};
  models::PerDirection<double> by_all{1, 1};
  for (const models::Direction direction : models::directions) {
    models::Curve& curve = link.pinned[direction];
    const Bandwidth lent = curve.bandwidth.value;
    const double both_ways = recording.both_ways[direction];
    fit_bandwidth(curve, fast[direction], both_ways);
    models::follow_bandwidth(link, direction, lent);
    narrowed[direction] = curve.bandwidth.value.bytes_per_second / lent.bytes_per_second;
    by_all[direction] = 1 / median_excess(curve, all[direction], both_ways);
  }
  // A link with fewer lanes than its stand-in has them in the direction without copies too. They halve.
  for (const models::Direction direction : models::directions) {
    const double halvings = std::round(std::log2(std::min(narrowed.h2d, narrowed.d2h)));
    if (fast[direction].empty()) models::scale_bandwidth(link, direction, std::exp2(halvings));
  }
  if (std::min(by_all.h2d, by_all.d2h) < 1 / busiest_host) recording.other_rates.push_back(by_all);
}

// How badly a system explains the recorded collectives. Much can slow a collective and nothing speeds it up, so only
// the one that is fastest relative to the model counts.
double misfit_of_fabric(const program::Job& job, const models::System& system) {
  const what_if::WhatIf as_it_is;
  const std::vector<Duration> times = model_times(job, Routes(system, job, as_it_is));
  std::optional<double> least;
  for (std::size_t kind = 0; kind < times.size(); ++kind) {
    const program::Job::Collective& collective = job.collectives[kind];
    const bool shows_rate = collective.bytes >= smallest_sample_bytes && traces::holds_all_ranks(collective.operation);
    if (!shows_rate || times[kind] == Duration(0)) continue;
    least = std::min(collective.quickest / times[kind], least.value_or(collective.quickest / times[kind]));
  }
  return std::abs(std::log(least.value_or(1)));
}

// Chooses between NVLink, if the GPU has it, and PCIe for a job with ranks. Each GPU keeps a host link of its own, so
// that the guess does not affect host copies.
void guess_fabric(const program::Program& program, RecordingSystem& recording) {
  const program::Job job(program);
  const models::System link_alone = recording.system;
  models::System node = link_alone;
  const std::size_t gpus = models::gpus_on_a_node(node, models::most_ranks);
  node.topology = models::Topology(node, gpus).connections();
  node.direct.network = true;
  recording.system = fabric::cluster_node(node, job.world_size);
  recording.guessed_fabric = gpus > 1 ? "by PCIe only" : "by a network only";
  const int generation = recording.gpu != nullptr ? recording.gpu->nvlink : nvlink_of_unknown_gpu;
  if (generation == 0) return;

  // Superchips, which are otherwise a node each, share one if NVLink joins them.
  if (gpus == 1) node.topology = models::Topology(link_alone, models::System().gpus_per_node).connections();
  // Servers with NVLink have a network card for each GPU or two, as their generation's DGX does.
  node.network = what_if::dgx_with_nvlink(generation).network;
  models::System nvlink = fabric::cluster_node(std::move(node), job.world_size);
  what_if::fit_nvlink(nvlink, generation);
  if (misfit_of_fabric(job, nvlink) > misfit_of_fabric(job, recording.system)) return;
  recording.system = std::move(nvlink);
  recording.guessed_fabric = fmt::format("by NVLink {}", generation);
}

bool uses_several_gpus(const traces::Trace& trace) {
  return std::ranges::any_of(trace.streams, [&](const auto& one) { return one.device != trace.streams[0].device; });
}

void observe_shares(const models::PerDirection<CopySamples>& pinned, RecordingSystem& recording) {
  models::Link& link = recording.system.host_link;
  for (const models::Direction direction : models::directions) {
    models::Figure<double>& share = link.both_ways[direction];
    const std::optional<double> observed = observe_both_ways(link.pinned[direction], pinned[direction]);
    recording.both_ways[direction] = observed.value_or(share.value);
    if (observed && !recording.stated) {
      share = {*observed, models::Origin::measured, std::string(from_trace), share.spread};
    }
  }
}

// Small copies can lag for reasons of their own. They may have run on the GPU's `usual` link if they lag by no more
// than that.
bool only_small_copies_lag(const models::Link& usual, const models::PerDirection<CopySamples>& pinned) {
  // Measured: nvJPEG's pinned copies of 330 KiB took 12 us longer than an H100's link needs.
  constexpr Duration longest_overhead = std::chrono::microseconds(15);
  return std::ranges::all_of(models::directions, [&](models::Direction direction) {
    std::vector<Duration> lags;
    for (const CopySample& copy : pinned[direction]) {
      if (copy.bytes >= mebibyte) return false;
      lags.push_back(copy.alone + copy.opposed - usual.pinned[direction].time(copy.bytes));
    }
    const Duration lag = quantile(std::move(lags), 0.5, Duration(0));
    return lag >= Duration(0) && lag < longest_overhead;
  });
}

// Whether the copies take the time that this link needs, and pageable ones do not show that it is faster.
bool explains_copies(const models::Link& link, const models::PerDirection<CopySamples>& pinned,
                     const models::PerDirection<CopySamples>& pageable) {
  return std::ranges::all_of(models::directions, [&](models::Direction direction) {
    const double excess = median_excess(link.pinned[direction], pinned[direction]);
    return std::max(excess, 1 / excess) <= host_to_host &&
           median_excess(link.pinned[direction], pageable[direction]) * host_to_host >= 1;
  });
}

void guess_host_link(const program::Program& program, const models::PerDirection<CopySamples>& pinned,
                     RecordingSystem& recording) {
  const auto pageable = sample_copies(program, traces::HostMemory::pageable);
  models::PerDirection<CopySamples> fast = pinned;
  LinkGuess guess = guess_link(program.trace, recording.gpu, fast, pageable);
  if (recording.gpu != nullptr && program.trace.copy_repeats <= 1) {
    LinkGuess usual = guess_link(program.trace, recording.gpu, {}, pageable);
    const auto rate = [](const LinkGuess& one) {
      return one.stand_in.host_link.pinned.h2d.bandwidth.value.bytes_per_second;
    };
    if (only_small_copies_lag(usual.stand_in.host_link, pinned)) {
      if (!explains_copies(guess.stand_in.host_link, pinned, pageable)) {
        fast = {};
        guess = std::move(usual);
      } else if (const double faster = rate(usual) / rate(guess); faster > host_to_host) {
        recording.other_rates.push_back({faster, faster});
      }
    }
  }
  // Several GPUs may have slowed each other's copies. A target's topology does that again, so it must not carry over.
  if (!uses_several_gpus(program.trace)) {
    for (const models::Direction direction : models::directions) {
      fast[direction] = fast_copies(guess.stand_in.host_link.pinned[direction], fast[direction]);
    }
    guess = guess_link(program.trace, recording.gpu, fast, pageable);
  }
  recording.system = std::move(guess.stand_in);
  for (const double factor : guess.other_rates) recording.other_rates.push_back({factor, factor});
  observe_shares(pinned, recording);
  fit_host_link(pinned, fast, recording);
  for (const models::Direction direction : models::directions) {
    fit_staging(recording.system, direction, pageable[direction]);
  }
}

}  // namespace

RecordingSystem identify_recording_system(const program::Program& program,
                                          const std::optional<models::System>& stated) {
  const auto pinned = sample_copies(program, traces::HostMemory::pinned);
  RecordingSystem recording{.stated = stated.has_value(), .gpu = identify_gpu(program.trace)};
  if (stated) {
    recording.system = *stated;
    recording.system.data_on.clear();  // the recorded copies were from host memory
    if (recording.gpu == nullptr) recording.gpu = yaml::find_gpu(stated->gpu);
    observe_shares(pinned, recording);
  } else {
    guess_host_link(program, pinned, recording);
  }
  if (const std::uint32_t ranks = program.trace.world_size; ranks > 0 && !recording.system.topology.empty()) {
    recording.system = fabric::cluster_node(std::move(recording.system), ranks);
  } else if (ranks > 0) {
    guess_fabric(program, recording);
  }
  return recording;
}

}  // namespace linkcast::replay
