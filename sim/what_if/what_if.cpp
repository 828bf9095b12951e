#include "sim/what_if/what_if.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/text.hpp"
#include "models/link_scaling.hpp"
#include "models/topology.hpp"
#include "models/yaml/catalog.hpp"
#include "sim/fabric/cluster_node.hpp"
#include "sim/what_if/host.hpp"
#include "sim/what_if/host_route.hpp"
#include "sim/what_if/seating.hpp"

namespace linkcast::what_if {

std::optional<models::Method> WhatIf::method_for(models::Direction candidate) const {
  if (!applies_to(candidate)) return std::nullopt;
  return method || !pinned ? method : models::Method::pinned;
}

WhatIf with_endless_host_route(WhatIf what_if) {
  what_if.link = models::host_link_key;
  what_if.bandwidth_scale = endless_scale;
  what_if.spares_links_behind = true;
  return what_if;
}

const models::System& dgx_with_nvlink(int generation) {
  static const std::array donors{yaml::load_system("dgx1-v100"), yaml::load_system("dgx-a100"),
                                 yaml::load_system("dgx-h100"), yaml::load_system("dgx-b200")};
  return donors.at(generation - oldest_nvlink);
}

void fit_nvlink(models::System& system, int generation) {
  const models::System& donor = dgx_with_nvlink(generation);
  const std::vector<std::string> gpus = models::Topology(system).nodes(models::NodeKind::gpu);
  const auto is_present = [&](const std::string& node) {
    return models::node_kind(node) != models::NodeKind::gpu || std::ranges::count(gpus, node) > 0;
  };
  std::erase_if(system.topology, models::is_nvlink);
  for (const models::Connection& connection : donor.topology) {
    if (!models::is_nvlink(connection) || !is_present(connection.from) || !is_present(connection.to)) continue;
    system.topology.push_back(connection);
    system.links[connection.link] = donor.links.at(connection.link);
  }
  // NCCL's efficiencies are shares of the rate that they were fitted with, and only some switches can add.
  const auto is_over_nvlink = [](const auto& regime) { return regime.first.starts_with("nvlink."); };
  std::erase_if(system.collectives, is_over_nvlink);
  std::ranges::copy_if(donor.collectives, std::inserter(system.collectives, system.collectives.end()), is_over_nvlink);
  // Without peer access before, it stays off over PCIe.
  system.direct.peers_over_pcie &= std::exchange(system.direct.peers, true);
}

models::System target_system(const models::System& source, const WhatIf& what_if, std::size_t world_size) {
  const RankChange& change = what_if.ranks;
  if (world_size == 0 && (change.moves_ranks() || change.gpudirect_rdma || change.delay > Duration(0))) {
    throw UnanswerableError(
        "this what-if is about ranks, and the trace has no NCCL kernel; add --ranks for data-parallel training, or "
        "use --replicas for independent jobs");
  }
  models::System target =
      what_if.to ? keep_recorded_host(source, *what_if.to, what_if.method == models::Method::migration) : source;
  // A job's ranks use the system's network to reach each other.
  if (!what_if.data_on.empty() || world_size > 0) target.data_on.clear();
  if (what_if.needs_topology() && target.topology.empty()) {
    throw UnanswerableError(
        fmt::format("of {} only the host link is known, and this what-if needs a topology; give a system that has "
                    "one as --to or --from",
                    what_if.to ? target.name : "the recording machine"));
  }
  if (change.nvlink.value_or(0) > 0) fit_nvlink(target, *change.nvlink);
  if (!target.topology.empty()) {
    const std::size_t gpus = world_size == 0 ? 1 : std::ranges::max(place_ranks(target, world_size, what_if)) + 1;
    target = fabric::cluster_node(std::move(target), gpus, {.nvlink = change.nvlink != 0});
  }
  models::Link* link = models::find_link(target, what_if.link);
  if (link == nullptr) {
    throw UnanswerableError(fmt::format("{} has no link {}; {}", target.name, quote(what_if.link),
                                        suggest(what_if.link, models::link_keys(target))));
  }
  for (const models::Direction direction : models::directions) {
    if (!what_if.applies_to(direction)) continue;
    models::scale_bandwidth(*link, direction, what_if.bandwidth_scale);
    models::scale_latency(*link, direction, what_if.latency_scale);
    if (what_if.spares_links_behind) spare_links_behind(target, what_if.data_on, direction);
  }
  if (what_if.gpudirect) target.direct.storage = target.direct.network = *what_if.gpudirect;
  target.direct.network = change.gpudirect_rdma.value_or(target.direct.network);
  if (what_if.peer_access) target.direct.peers = target.direct.peers_over_pcie = *what_if.peer_access;
  target.copy_engines = what_if.copy_engines.value_or(target.copy_engines);
  return target;
}

void check_has_timeline(const WhatIf& what_if) {
  if (!what_if.data.is_set()) return;
  throw UnanswerableError("a larger or cached data set has a predicted time but no timeline; use predict or sweep");
}

}  // namespace linkcast::what_if
