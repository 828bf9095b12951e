#include "sim/advise/candidates.hpp"

#include <fmt/core.h>

#include "models/base/rounding.hpp"
#include "models/base/statistics.hpp"
#include "models/link_scaling.hpp"
#include "models/yaml/catalog.hpp"
#include "sim/advise/rewrites.hpp"
#include "sim/infer/batch_handover.hpp"
#include "sim/predict/noise.hpp"
#include "sim/program/allocations.hpp"
#include "sim/program/summary.hpp"
#include "sim/what_if/host.hpp"

namespace linkcast::advise {
namespace {

// For each remedy, this many of the slowest places are tried one by one, and this many all together.
constexpr std::size_t most_alone = 3;
constexpr std::size_t most_together = 16;
constexpr double same_rate = predict::widest_run_to_run_spread;  // rates that are closer cannot be told apart

bool uploads(const Site* site) { return site->place.direction == models::Direction::h2d; }

const char* copies_word(const Candidate& candidate) {
  if (std::ranges::all_of(candidate.sites, uploads)) return "uploads";
  return std::ranges::none_of(candidate.sites, uploads) ? "downloads" : "copies";
}

// Only a wait that serves no purpose in the trace can simply go. The others need something in their place.
std::string title_of_waits(const Candidate& candidate, bool reads_values) {
  const auto any = [&](bool Site::*fact) {
    return std::ranges::any_of(candidate.sites, [&](const Site* site) { return site->*fact; });
  };
  const char* these = candidate.sites.size() == 1 ? "this sync" : "these syncs";
  if (reads_values) return "Keep these values on the GPU, or read them later, so that the host need not wait";
  if (any(&Site::orders_streams)) return fmt::format("Order the streams with events in place of {}", these);
  return any(&Site::is_copy) ? "Make these copies asynchronous" : fmt::format("Drop {}", these);
}

class Finder {
 public:
  explicit Finder(const predict::Predictor& predictor)
      : predictor_(predictor),
        program_(predictor.program()),
        source_(predictor.source().system),
        loader_(predictor.recording().loader) {}

  std::vector<Candidate> find(const Sites& sites, Nanoseconds least_gain) && {
    // A DataLoader makes each batch anew, so only the loader can pin it, and an upload overlaps only once it is pinned.
    const std::vector<const Site*> batches = find_pageable_batches(sites.copies);
    const auto is_own = [&](const Site& site) { return std::ranges::find(batches, &site) == batches.end(); };
    const auto is_pageable = [&](const Site& site) { return site.pageable && is_own(site); };
    const auto takes_long = [&](const Site& site) {
      return site.copy_time >= least_gain && site.steps.size() > 1 && is_own(site);
    };
    const auto any = [](const Site& /*site*/) { return true; };
    try_at(sites.copies, is_pageable, &Finder::pin);
    try_at(sites.copies, takes_long, &Finder::overlap);
    try_at(sites.copies, any, &Finder::merge);
    try_at(sites.waits, any, &Finder::drop_sync);
    try_at(sites.allocations, any, &Finder::reuse_buffers);
    add_loader_changes(batches);
    add_near_numa();
    add_faster_links();
    add_faster_peer_links();
    return std::move(candidates_);
  }

 private:
  void keep(Candidate candidate) {
    for (const Site* site : candidate.sites) candidate.suggestion.places.push_back(site->place);
    candidates_.push_back(std::move(candidate));
  }

  // `fill` returns whether its remedy applies.
  template <class Accept>
  void try_at(const std::vector<Site>& sites, Accept accept, bool (Finder::*fill)(Candidate&) const) {
    const auto add = [&](std::vector<const Site*> chosen) {
      Candidate candidate{.sites = std::move(chosen)};
      if (!(this->*fill)(candidate)) return false;
      keep(std::move(candidate));
      return true;
    };
    std::vector<const Site*> all;
    std::size_t alone = 0;
    for (const Site& site : sites) {
      if (!accept(site) || all.size() == most_together) continue;
      all.push_back(&site);
      if (alone < most_alone && add({&site})) ++alone;
    }
    if (all.size() > 1) add(all);
  }

  // Returns whether any of these steps' copies was pageable.
  bool pin_copies(std::span<const Index> steps, what_if::WhatIf& what_if) const {
    for (const Index index : steps) {
      const traces::Op* copy = host_copy_of(program_, program_.steps[index]);
      if (copy == nullptr) continue;
      const bool is_staged = predictor_.recording().staged[program_.ops_of(program_.steps[index]).front()];
      if (!is_staged && copy->memory != traces::HostMemory::pageable) continue;
      what_if.pinned = true;
      what_if.only_calls.resize(program_.trace.calls.size());
      what_if.only_calls[copy->call] = true;
    }
    return what_if.pinned;
  }

  bool pin(Candidate& candidate) const {
    candidate.suggestion = {
        .remedy = Remedy::pin,
        .title = fmt::format("Pin the host buffers of these {}", copies_word(candidate)),
        .caveat = "Pin the buffers once and reuse them. The time to pin and to fill them is not counted."};
    return pin_copies(candidate.steps(), candidate.what_if);
  }

  bool overlap(Candidate& candidate) const {
    const bool pins = pin_copies(candidate.steps(), candidate.what_if);
    const bool up = std::ranges::any_of(candidate.sites, uploads);
    const bool down = !std::ranges::all_of(candidate.sites, uploads);
    candidate.suggestion = {
        .remedy = Remedy::overlap,
        .title = fmt::format("{} these {} with compute", pins ? "Pin and overlap" : "Overlap", copies_word(candidate)),
        .caveat =
            fmt::format("Needs a second buffer and a stream for the copies. Works only if {}{}{}.",
                        up ? "each iteration's input is ready one iteration early" : "", up && down ? ", and " : "",
                        down ? "the host can read each result one iteration late" : ""),
        .assumes_independence = true};
    return true;
  }

  bool merge(Candidate& candidate) const {
    const std::vector<std::vector<Index>> runs = find_mergeable_runs(program_, candidate.steps());
    std::size_t copies = 0;
    for (const std::vector<Index>& run : runs) copies += run.size();
    candidate.suggestion = {
        .remedy = Remedy::merge,
        .title = fmt::format("Merge {} small {} into {}", copies, copies_word(candidate), runs.size()),
        .caveat =
            "Works only if the pieces can be contiguous on the host and on the GPU, and none is needed before the "
            "last. The time to gather them is not counted.",
        .assumes_independence = true};
    // The merged copy's time comes from this machine's curves, which makes their spread part of the range.
    candidate.what_if.to = source_;
    return !runs.empty();
  }

  bool drop_sync(Candidate& candidate) const {
    std::vector<Index> reads;
    for (const Site* site : candidate.sites) {
      if (site->place.after != "download") continue;
      for (const Index step : site->steps) {
        const Index copy = program_.steps[step].op_count > 0 ? step : program_.steps[step].previous;
        if (copy != none) reads.push_back(copy);
      }
    }
    // The downloads are pinned too, since one to pageable memory would block just as the sync did.
    pin_copies(reads, candidate.what_if);
    candidate.suggestion = {
        .remedy = Remedy::drop_sync,
        .title = title_of_waits(candidate, !reads.empty()),
        .caveat = reads.empty()
                      ? "Works only if the host neither reads nor reuses the buffers of the work that it waits for."
                      : "The host reads a few values here, as with .item(). Works only if they can stay on the GPU or "
                        "be read later.",
        .assumes_independence = true};
    return true;
  }

  bool reuse_buffers(Candidate& candidate) const {
    const std::string& function = candidate.sites.front()->place.call;
    const bool pinned = std::ranges::all_of(
        candidate.sites, [](const Site* site) { return program::is_for_pinned_memory(site->place.call); });
    candidate.suggestion = {
        .remedy = Remedy::reuse_buffers,
        .title =
            fmt::format("Allocate {} once and reuse it: {} is slow", pinned ? "pinned memory" : "memory", function),
        .caveat = "Works only if later iterations can reuse the first one's buffers, or take theirs from a pool.",
        .assumes_independence = true};
    return true;
  }

  // The places where most of the time goes to pageable uploads of a DataLoader's batches.
  std::vector<const Site*> find_pageable_batches(const std::vector<Site>& copies) const {
    std::vector<bool> uploads_batch(loader_.handovers.empty() ? 0 : program_.steps.size());
    for (const infer::RecordedLoader::Handover& handover : loader_.handovers) {
      for (const Index step : handover.uploads) uploads_batch[step] = true;
    }
    std::vector<const Site*> batches;
    if (uploads_batch.empty()) return batches;
    for (const Site& site : copies) {
      Nanoseconds time{};
      for (const Index step : site.steps) {
        const traces::Op* copy = host_copy_of(program_, program_.steps[step]);
        if (uploads_batch[step] && copy != nullptr && copy->memory == traces::HostMemory::pageable)
          time = later(time, copy->time.length());
      }
      if (time > site.copy_time / 2 && batches.size() < most_together) batches.push_back(&site);
    }
    return batches;
  }

  // Twice and four times the recorded workers, and on from there while the program might still wait for them.
  std::vector<int> worker_counts() const {
    if (why_no_workers_are_tried(loader_)) return {};
    const std::size_t recorded = std::max<std::size_t>(1, loader_.workers.value_or(0));
    const Duration period =
        Duration(loader_.asks.back().taken() - loader_.asks.front().taken()) / (loader_.asks.size() - 1);
    const Duration shortest_step = infer::step_when_pinned(loader_, 1);
    std::vector<int> counts{static_cast<int>(2 * recorded)};
    for (std::size_t workers = 4 * recorded; counts.size() == 1 || workers <= models::most_workers; workers *= 2) {
      if (counts.size() > 1 && shortest_step * counts.back() >= period * recorded) break;
      counts.push_back(static_cast<int>(workers));
    }
    return counts;
  }

  void add_loader_changes(const std::vector<const Site*>& batches) {
    Candidate pinning{.suggestion = {.remedy = Remedy::pin, .title = "Let the loader pin its batches: pin_memory=True"},
                      .sites = batches};
    const bool pins = pin_copies(pinning.steps(), pinning.what_if);
    pinning.what_if.loader.pinning = !batches.empty();
    pinning.suggestion.caveat = "One thread pins all the batches. Its time is counted.";
    if (pins) keep(pinning);

    const char* caveat = "Workers gain nothing once the host's cores or its storage are at their limit.";
    const std::size_t recorded = loader_.workers.value_or(0);
    for (const int workers : worker_counts()) {
      const std::string change =
          fmt::format("{}{} in place of {}", loader_.is_data_loader ? "num_workers=" : "", workers, recorded);
      keep({{.remedy = Remedy::add_workers, .title = "Add loader workers: " + change, .caveat = caveat},
            {.loader = {.workers = workers}}});
      if (!pins) continue;
      Candidate both = pinning;
      both.suggestion = {.remedy = Remedy::add_workers,
                         .title = fmt::format("Add loader workers and pin: {}, and pin_memory=True", change),
                         .caveat = caveat};
      both.what_if.loader.workers = workers;
      keep(std::move(both));
    }
  }

  // The pinned copies' typical size in the direction that carries more, or 0 if none is large enough to show a rate.
  std::pair<models::Direction, std::uint64_t> typical_pinned_copy() const {
    models::PerDirection<std::vector<std::uint64_t>> sizes;
    models::PerDirection<std::uint64_t> bytes;
    for (const Index index : program_.launched) {
      const traces::Op& op = program_.trace.ops[index];
      if (!op.crosses_host_link() || op.memory != traces::HostMemory::pinned ||
          op.bytes < replay::smallest_sample_bytes)
        continue;
      sizes[program::direction_of(op)].push_back(op.bytes);
      bytes[program::direction_of(op)] += op.bytes;
    }
    const models::Direction direction = bytes.h2d >= bytes.d2h ? models::Direction::h2d : models::Direction::d2h;
    return {direction, quantile(std::move(sizes[direction]), 0.5)};
  }

  // A trace does not say where its buffers lay. They are taken to have lain on the node whose rate the copies had.
  void add_near_numa() {
    const program::Job& job = predictor_.replayer().recording().job;
    const auto [direction, bytes] = typical_pinned_copy();
    const models::Topology topology(source_);
    if (source_.topology.empty() || job.devices.size() > 1 || bytes == 0 || program_.trace.copy_repeats > 1) return;

    const what_if::WhatIf unchanged;
    const replay::Routes near(source_, job, unchanged);
    const Duration seen =
        replay::identify_recording_system(program_, {}).system.host_link.pinned[direction].time(bytes);
    if (seen / near.host_route(0, direction).time(bytes) <= 1 + same_rate) return;
    for (const std::string& node : topology.nodes(models::NodeKind::numa)) {
      const what_if::WhatIf elsewhere{.data_on = node};
      const replay::Routes far(source_, job, elsewhere);
      if (std::abs(seen / far.host_route(0, direction).time(bytes) - 1) <= same_rate) return add_move(node, far, near);
    }
  }

  // A replay assumes that the data was on the near node. So the move is modelled as a link that is faster by the ratio
  // of the near node's rate to the far node's.
  void add_move(const std::string& from, const replay::Routes& far, const replay::Routes& near) {
    const auto rate = [](const replay::Routes& routes, models::Direction direction) {
      return routes.host_route(0, direction).path->curve.bandwidth.value;
    };
    models::System moved = source_;
    for (const models::Direction direction : models::directions) {
      const double ratio = rate(near, direction).bytes_per_second / rate(far, direction).bytes_per_second;
      models::scale_bandwidth(moved.host_link, direction, ratio);
      for (auto& [key, link] : moved.links) models::scale_bandwidth(link, direction, ratio);
    }
    const std::string& home = near.host_route(0, models::Direction::h2d).path->nodes.front();
    candidates_.push_back(
        {{.remedy = Remedy::near_numa,
          .title = fmt::format("Move the program and its buffers to {}, the GPU's near node", home),
          .caveat = fmt::format("The copies ran at the rate of {}, which uploads {} against {}. A busy host can look "
                                "the same.",
                                from, format_bandwidth(rate(far, models::Direction::h2d)),
                                format_bandwidth(rate(near, models::Direction::h2d)))},
         {.to = std::move(moved)}});
  }

  void add_faster_links() {
    const auto rate = [](const models::System& system) { return system.host_link.pinned.h2d.bandwidth; };
    const program::Job& job = predictor_.replayer().recording().job;
    if (!predictor_.source().has_host_link()) return;
    if (!job.copies.h2d && !job.copies.d2h && predictor_.replayer().recording().host_use.kernels.empty()) return;
    for (const char* name : {"pcie4-x16", "pcie5-x16", "pcie6-x16", "gh200"}) {
      models::System system = yaml::load_system(name);
      // Generations are a factor of two apart, so a rate less than halfway there belongs to the recording's own.
      if (rate(system).value.bytes_per_second < std::sqrt(2) * rate(source_).value.bytes_per_second) continue;
      system = what_if::links_alone(source_, std::move(system));
      candidates_.push_back(
          {{.remedy = Remedy::faster_link,
            .title = fmt::format("Take a faster link: {}, {} {}", name, format_bandwidth(rate(system).value),
                                 to_string(rate(system).origin))},
           {.to = std::move(system)}});
    }
  }

  // NVLink and the network come with the machine, and the host stays.
  void add_faster_peer_links() {
    if (!predictor_.recording().job.reaches_peers()) return;
    for (const char* name : {"dgx-a100", "dgx-h100", "dgx-b200"}) {
      models::System system = what_if::links_alone(source_, yaml::load_system(name));
      candidates_.push_back({{.remedy = Remedy::faster_link,
                              .title = fmt::format("Take faster links between the GPUs: those of {}", name),
                              .caveat = "Its NVLink, network and host link count. The GPUs keep their recorded speed."},
                             {.to = std::move(system)}});
    }
  }

  const predict::Predictor& predictor_;
  const program::Program& program_;
  const models::System& source_;
  const infer::RecordedLoader& loader_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<Index> Candidate::steps() const {
  std::vector<Index> steps;
  for (const Site* site : sites) steps.insert(steps.end(), site->steps.begin(), site->steps.end());
  std::ranges::sort(steps);
  return steps;
}

std::vector<Index> Candidate::spared_calls() const {
  std::vector<Index> calls;
  for (const Site* site : sites) calls.insert(calls.end(), site->spared_calls.begin(), site->spared_calls.end());
  std::ranges::sort(calls);
  return calls;
}

std::optional<std::string_view> why_no_workers_are_tried(const infer::RecordedLoader& loader) {
  if (loader.asks.empty()) return "the trace does not show four or more requests to a loader with workers";
  if (loader.beyond_model != nullptr) return loader.beyond_model;
  if (!loader.workers) {
    return "the trace does not show how many there were; give predict --loader-workers and --recorded-workers";
  }
  return std::nullopt;
}

std::vector<Candidate> find_candidates(const predict::Predictor& predictor, const Sites& sites,
                                       Nanoseconds least_gain) {
  return Finder(predictor).find(sites, least_gain);
}

}  // namespace linkcast::advise
