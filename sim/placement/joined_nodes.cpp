#include "sim/placement/joined_nodes.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "models/base/errors.hpp"
#include "models/link_scaling.hpp"
#include "models/topology.hpp"
#include "sim/fabric/cluster_node.hpp"

namespace linkcast::placement {
namespace {

bool touches(const models::Connection& connection, models::NodeKind kind) {
  return models::node_kind(connection.from) == kind || models::node_kind(connection.to) == kind;
}

void set_rate(models::Link& link, Bandwidth rate) {
  for (const models::Direction direction : models::directions) {
    const Bandwidth before =
        std::exchange(link.pinned[direction].bandwidth, {rate, models::Origin::assumed, "As given"}).value;
    models::follow_bandwidth(link, direction, before);
  }
}

// Returns whether there is such a link.
bool set_rates_at(models::System& system, models::NodeKind kind, Bandwidth rate) {
  bool is_found = false;
  for (const models::Connection& connection : system.topology) {
    if (!touches(connection, kind)) continue;
    set_rate(*models::find_link(system, connection.link), rate);
    is_found = true;
  }
  return is_found;
}

}  // namespace

models::System join_nodes(models::System node, std::size_t count) {
  if (node.topology.empty()) node.topology = models::Topology(node).connections();
  node = fabric::cluster_node(node, 2 * models::Topology(node).gpus());
  const models::Topology topology(node);
  const auto name_on = [&](std::size_t copy, const std::string& name) {
    const std::vector<std::string> alike = topology.nodes(models::node_kind(name));
    const std::size_t place = std::ranges::find(alike, name) - alike.begin();
    return name.substr(0, name.find_first_of("0123456789")) + std::to_string(copy * alike.size() + place);
  };
  const std::string network_switch = "nic" + std::to_string(count * topology.nodes(models::NodeKind::nic).size());

  models::System cluster = node;
  cluster.name = "a cluster of " + std::to_string(count) + " " + node.name;
  cluster.topology.clear();
  std::optional<models::Connection> server;
  std::set<std::string> on_network;
  for (std::size_t copy = 0; copy < count; ++copy) {
    for (auto [link, from, to, lanes] : topology.connections()) {
      if (models::node_kind(to) == models::NodeKind::remote) std::swap(from, to);
      if (models::node_kind(from) != models::NodeKind::remote) {
        cluster.topology.push_back({link, name_on(copy, from), name_on(copy, to), lanes});
      } else if (on_network.insert(name_on(copy, to)).second) {
        cluster.topology.push_back({link, network_switch, name_on(copy, to), lanes});
        server = {link, "remote0", network_switch, lanes};
      }
    }
  }
  cluster.topology.push_back(server.value());
  return cluster;
}

void set_network_rate(models::System& system, Bandwidth rate) {
  if (set_rates_at(system, models::NodeKind::remote, rate)) return;
  throw UnanswerableError(system.name + " has no network; add --nodes, or leave out --network-bandwidth");
}

void set_storage_rate(models::System& system, Bandwidth rate) {
  bool is_found = set_rates_at(system, models::NodeKind::drive, rate);
  for (models::Connection& connection : system.topology) {
    if (!touches(connection, models::NodeKind::remote)) continue;
    is_found = true;
    models::Link server = *models::find_link(system, connection.link);
    const Bandwidth each{rate.bytes_per_second / connection.lanes};
    if (each.bytes_per_second >= server.pinned.h2d.bandwidth.value.bytes_per_second) continue;
    set_rate(server, each);
    system.links[connection.link = "file_server"] = std::move(server);
  }
  if (!is_found) throw UnanswerableError(system.name + " has no drive; add --nodes, or leave out --storage-bandwidth");
}

}  // namespace linkcast::placement
