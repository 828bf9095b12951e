#include "sim/sweep/links.hpp"

#include "models/cluster.hpp"

namespace linkcast::sweep {

std::string MachineLink::name() const {
  if (role == Role::other) return "the link " + key;
  return role == Role::host ? "the host link" : role == Role::nvlink ? "NVLink" : "the network";
}

std::optional<MachineLink> describe_link(const models::System& machine, std::string_view key) {
  if (key == models::host_link_key) return MachineLink();
  if (models::find_link(machine, key) == nullptr) return std::nullopt;
  const std::string first_gpu = models::gpu_name(0);
  int nvlinks = 0;
  int cards = 0;
  for (const models::Connection& connection : machine.topology) {
    if (connection.link != key) continue;
    if (models::is_nvlink(connection) && !models::is_peer_limit(connection)) {
      if (connection.from == first_gpu || connection.to == first_gpu) nvlinks += connection.lanes;
    } else if (models::node_kind(connection.from) == models::NodeKind::remote ||
               models::node_kind(connection.to) == models::NodeKind::remote) {
      cards += connection.lanes;
    }
  }
  using Role = MachineLink::Role;
  return MachineLink{std::string(key),
                     nvlinks > 0 ? Role::nvlink
                     : cards > 0 ? Role::network
                                 : Role::other,
                     std::max({nvlinks, cards, 1})};
}

bool keeps_its_links(const what_if::WhatIf& what_if) {
  return what_if.bandwidth_scale == 1 && what_if.latency_scale == 1 && what_if.extra_latency == Duration(0) &&
         !what_if.direction;
}

std::vector<MachineLink> links_between_gpus(const predict::Predictor& predictor, const what_if::WhatIf& what_if) {
  const std::shared_ptr<const replay::Replayer> replayer = predictor.replayer().under(what_if);
  if (!replayer->recording().job.reaches_peers()) return {};
  const models::System machine = replayer->target_of(predictor.source().system, what_if);
  const replay::Retiming retiming(replayer->recording(), machine, what_if);
  std::vector<MachineLink> links;
  for (const auto& [key, load] : retiming.target.link_loads()) {
    const std::optional<MachineLink> link = describe_link(machine, key);
    if (link && (link->role == MachineLink::Role::nvlink || link->role == MachineLink::Role::network)) {
      links.push_back(*link);
    }
  }
  std::ranges::stable_sort(links, {}, &MachineLink::role);
  return links;
}

}  // namespace linkcast::sweep
