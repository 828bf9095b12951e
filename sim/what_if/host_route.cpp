#include "sim/what_if/host_route.hpp"

#include <set>

#include "models/base/errors.hpp"
#include "models/link_scaling.hpp"
#include "models/topology.hpp"

namespace linkcast::what_if {
namespace {

// A link's key, and which of its figures apply. An upload that stops in host memory is also written there.
using LinkUse = std::pair<std::string, models::Direction>;

// The links between each GPU and its data, whether that goes directly or stops in host memory.
std::set<LinkUse> links_to_data(const models::System& system, const std::string& data_on, models::Direction direction) {
  const models::Topology topology(system);
  std::set<LinkUse> uses;
  const auto add_route = [&](const std::string& far, const std::string& near) {
    const bool is_upload = direction == models::Direction::h2d;
    for (const models::Hop& hop : topology.route(is_upload ? far : near, is_upload ? near : far, direction)) {
      uses.emplace(topology.connections()[hop.connection].link, hop.figures);
    }
  };
  const std::string& place = data_on.empty() ? system.data_on : data_on;
  for (const std::string& gpu : topology.nodes(models::NodeKind::gpu)) {
    const std::string memory = topology.nearest_memory(gpu);
    add_route(memory, gpu);
    if (place.empty()) continue;
    try {
      add_route(place, gpu);
      add_route(place, memory);
    } catch (const InputError&) {
      continue;  // this GPU cannot reach the data; the replay refuses a job that needs it to
    }
  }
  return uses;
}

}  // namespace

void spare_links_behind(models::System& system, const std::string& data_on, models::Direction direction) {
  if (system.topology.empty()) return;
  for (const auto& [key, figures] : links_to_data(system, data_on, direction)) {
    if (key == models::host_link_key) continue;
    models::scale_bandwidth(system.links.at(key), figures, endless_scale);
    models::scale_latency(system.links.at(key), figures, 0);
  }
}

}  // namespace linkcast::what_if
