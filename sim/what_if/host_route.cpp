#include "sim/what_if/host_route.hpp"

#include <set>

#include "models/base/errors.hpp"
#include "models/link_scaling.hpp"
#include "models/topology.hpp"

namespace linkcast::what_if {
namespace {

// The keys of the links between each GPU and its data, whether that goes directly or stops in host memory.
std::set<std::string> links_to_data(const models::System& system, const std::string& data_on,
                                    models::Direction direction) {
  const models::Topology topology(system);
  std::set<std::string> keys;
  const auto add_route = [&](const std::string& far, const std::string& near) {
    const bool is_upload = direction == models::Direction::h2d;
    for (const models::Hop& hop : topology.route(is_upload ? far : near, is_upload ? near : far, direction)) {
      keys.insert(topology.connections()[hop.connection].link);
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
  return keys;
}

}  // namespace

void spare_links_behind(models::System& system, const std::string& data_on, models::Direction direction) {
  if (system.topology.empty()) return;
  for (const std::string& key : links_to_data(system, data_on, direction)) {
    if (key == models::host_link_key) continue;
    models::scale_bandwidth(system.links.at(key), direction, endless_scale);
    models::scale_latency(system.links.at(key), direction, 0);
  }
}

}  // namespace linkcast::what_if
