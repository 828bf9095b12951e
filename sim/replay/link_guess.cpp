#include "sim/replay/link_guess.hpp"

#include <fmt/core.h>

#include <cmath>
#include <mutex>

#include "models/borrowing.hpp"
#include "models/link_scaling.hpp"
#include "models/yaml/catalog.hpp"
#include "models/yaml/gpu_catalog.hpp"
#include "sim/program/recording_name.hpp"

namespace linkcast::replay {
namespace {

using HostLink = models::Gpu::HostLink;

// A trace shows a host link's rate, but not its width or the rest of the machine. So there is one candidate for each
// family of links that rates can tell apart, slowest first. Choosing among all shipped systems would let a new one
// change the predictions for an old trace.
const std::vector<HostLink> link_families{
    {"pcie3-x16", 3, 16}, {"pcie4-x16", 4, 16}, {"pcie5-x16", 5, 16}, {"ac922"}, {"gh200"}};
const std::vector<HostLink> links_of_unknown_gpu{{"pcie4-x16", 4, 16}, {"pcie5-x16", 5, 16}};

// A slot of the generation before, or with half the lanes.
constexpr double slower_slot = 0.5;
constexpr int fewest_shipped_lanes = 8;

// Marks all figures as assumed. They describe another machine until the trace confirms them.
void borrow_figures(models::System& system) {
  const auto borrow_curve = [&](models::Curve& curve) {
    models::borrow(curve.bandwidth, system.name);
    models::borrow(curve.latency, system.name);
  };
  models::Link& link = system.host_link;
  for (const models::Direction direction : models::directions) {
    borrow_curve(link.pinned[direction]);
    borrow_curve(system.host.pageable[direction]);
    models::borrow(link.both_ways[direction], system.name);
    for (auto& [method, curves] : link.methods) {
      if (std::optional<models::Curve>& curve = curves[direction]) borrow_curve(*curve);
    }
    if (std::optional<models::Curve>& curve = link.random_access[direction]) borrow_curve(*curve);
  }
  if (link.load_latency) models::borrow(*link.load_latency, system.name);
  models::borrow(system.host.launch_latency, system.name);
  models::borrow(system.host.sync_latency, system.name);
}

void scale_host_link(models::System& system, double factor) {
  for (const models::Direction direction : models::directions) {
    models::scale_bandwidth(system.host_link, direction, factor);
  }
}

models::System load_stand_in(const HostLink& link) {
  const bool is_narrow = link.pcie_generation > 0 && link.lanes < fewest_shipped_lanes;
  // Of PCIe 5 we have measured curves.
  models::System system = yaml::load_system(link.name == "pcie5-x16" ? "h100-pcie5"
                                            : is_narrow              ? fmt::format("pcie{}-x8", link.pcie_generation)
                                                                     : link.name);
  system.links.clear();
  system.topology.clear();
  system.network.reset();
  system.collectives.clear();
  borrow_figures(system);
  if (is_narrow) {
    scale_host_link(system, 1.0 * link.lanes / fewest_shipped_lanes);
    system.name = link.name;
    system.host_link.name = fmt::format("PCIe {}.0 x{}", link.pcie_generation, link.lanes);
  }
  return system;
}

const models::System& stand_in_for(const HostLink& link) {
  static std::mutex mutex;
  static std::map<std::string, models::System> loaded;
  const std::lock_guard lock(mutex);
  const auto known = loaded.find(link.name);
  return known != loaded.end() ? known->second : loaded.emplace(link.name, load_stand_in(link)).first->second;
}

// A copy within one memory reads and writes each byte. A copy engine may get far less than the memory's whole rate.
LinkGuess without_link(const models::Gpu& gpu) {
  constexpr double slow_engine = 0.25;
  LinkGuess guess{stand_in_for(links_of_unknown_gpu.front()), {slow_engine}};
  models::System& system = guess.stand_in;
  scale_host_link(
      system, gpu.memory_bandwidth.bytes_per_second / 2 / system.host_link.pinned.h2d.bandwidth.value.bytes_per_second);
  system.name = "no-host-link";
  system.host_link.name = "no host link";
  system.description = "no host link: the GPU shares the host's memory";
  return guess;
}

LinkGuess guess_from_pinned_rates(const traces::Trace& trace, const models::Gpu* gpu,
                                  const models::PerDirection<CopySamples>& pinned) {
  const std::vector<HostLink> own = gpu != nullptr ? gpu->host_links : std::vector<HostLink>();
  std::vector<HostLink> candidates = own;
  // A card may sit in any slot, but a GPU on NVLink-C2C shares its board with the CPU.
  if (own.empty() || own.front().pcie_generation > 0) {
    candidates.insert(candidates.end(), link_families.begin(), link_families.end());
  }
  const auto distance = [&](const HostLink& link) {
    // Generations are a factor of two apart. Being the GPU's own link is worth half of that step.
    double misfit = std::ranges::count(own, link.name, &HostLink::name) > 0 ? 0 : std::log(2) / 2;
    for (const models::Direction direction : models::directions) {
      const models::Curve& curve = stand_in_for(link).host_link.pinned[direction];
      misfit += std::abs(std::log(median_excess(curve, pinned[direction]) / trace.copy_repeats));
    }
    return misfit;
  };
  LinkGuess guess{stand_in_for(*std::ranges::min_element(candidates, {}, distance))};
  guess.stand_in.description = guess.stand_in.host_link.name + ", guessed from the copy rates";
  return guess;
}

// Pageable copies only show that the link was at least as fast as they were.
LinkGuess guess_from_gpu(const models::Gpu* gpu, const models::PerDirection<CopySamples>& pageable) {
  const auto carries = [&](const HostLink& link, double factor) {
    return std::ranges::all_of(models::directions, [&](models::Direction direction) {
      const models::Curve& curve = stand_in_for(link).host_link.pinned[direction];
      return pageable[direction].empty() ||
             median_excess(curve, fast_copies(curve, pageable[direction])) * factor * host_to_host >= 1;
    });
  };
  std::vector<HostLink> links = gpu != nullptr ? gpu->host_links : links_of_unknown_gpu;
  std::erase_if(links, [&](const HostLink& link) { return !carries(link, 1); });
  const std::string_view basis = links.empty()    ? "guessed from the copy rates"
                                 : gpu != nullptr ? "guessed from the GPU"
                                                  : "a guess for an unknown GPU";
  if (links.empty()) {
    links = {*std::find_if(link_families.begin(), link_families.end() - 1,
                           [&](const HostLink& link) { return carries(link, 1); })};
  }
  const auto rate = [](const HostLink& link) {
    return stand_in_for(link).host_link.pinned.h2d.bandwidth.value.bytes_per_second;
  };
  const HostLink& usual = links.front();
  LinkGuess guess{stand_in_for(usual)};
  guess.stand_in.description = fmt::format("{}, {}", guess.stand_in.host_link.name, basis);
  if (usual.pcie_generation > 0 && carries(usual, slower_slot)) guess.other_rates.push_back(slower_slot);
  for (std::size_t other = 1; other < links.size(); ++other) {
    guess.other_rates.push_back(rate(links[other]) / rate(usual));
  }
  return guess;
}

}  // namespace

const models::Gpu* identify_gpu(const traces::Trace& trace) {
  return trace.gpus.empty() ? nullptr : yaml::find_gpu(program::name_of_used_gpu(trace));
}

void load_link_families() {
  for (const HostLink& link : link_families) stand_in_for(link);
}

LinkGuess guess_link(const traces::Trace& trace, const models::Gpu* gpu,
                     const models::PerDirection<CopySamples>& pinned,
                     const models::PerDirection<CopySamples>& pageable) {
  const bool shows_rate = !pinned.h2d.empty() || !pinned.d2h.empty();
  LinkGuess guess = gpu != nullptr && gpu->host_links.empty() ? without_link(*gpu)
                    : shows_rate                              ? guess_from_pinned_rates(trace, gpu, pinned)
                                                              : guess_from_gpu(gpu, pageable);
  if (shows_rate) guess.other_rates.clear();
  guess.stand_in.gpu = gpu != nullptr ? gpu->called.front() : "";
  return guess;
}

}  // namespace linkcast::replay
