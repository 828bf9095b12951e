#include "sim/replay/route_limit.hpp"

#include <fmt/core.h>

#include "models/base/text.hpp"
#include "models/base/units.hpp"

namespace linkcast::replay {

std::optional<RouteLimit> limit_behind_host_link(const Routes& routes, models::Direction direction) {
  std::map<std::uint32_t, int> flows;  // by the machine's limit
  for (Index gpu = 0; gpu < routes.machine().gpus; ++gpu) {
    for (const std::uint32_t limit : routes.host_route(gpu, direction).engine.route) ++flows[limit];
  }
  const std::vector<fabric::Fabric::Limit>& limits = routes.fabric().limits();
  const models::Topology& topology = routes.fabric().topology();
  std::optional<RouteLimit> narrowest;
  for (const auto& [index, count] : flows) {
    const fabric::Fabric::Limit& limit = limits[index % limits.size()];
    const std::string& key = topology.connections()[limit.connection].link;
    const Bandwidth rate{routes.machine().link_bytes_per_second[index]};
    const Bandwidth share{rate.bytes_per_second / count};
    if (key == models::host_link_key || !limit.figures) continue;
    if (narrowest && narrowest->share.bytes_per_second <= share.bytes_per_second) continue;
    const models::Origin origin = topology.link_of(limit.connection).pinned[*limit.figures].bandwidth.origin;
    narrowest = RouteLimit{
        key, share,
        fmt::format("the {} link of {} carries {} {} {}{}", quote(key), routes.system().name,
                    origin == models::Origin::assumed ? "an" : "a", to_string(origin), format_bandwidth(rate),
                    count > 1 ? fmt::format(" for {} transfers at once", count) : "")};
  }
  return narrowest;
}

}  // namespace linkcast::replay
