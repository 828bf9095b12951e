#include "sim/fabric/collective_cost.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/fabric/collective_model.hpp"
#include "sim/fabric/timed_range.hpp"
#include "sim/fabric/varied_system.hpp"

namespace linkcast::fabric {
namespace {

// A query, routed over one node's system.
struct RoutedCollective {
  RoutedCollective(const models::System& node, const CollectiveQuery& query)
      : fabric(node, models::gpus_on_a_node(node, std::ranges::max(query.gpus) + 1)),
        model(fabric),
        group(model.group(query.gpus)),
        time(group.time(query.operation, query.bytes)) {}

  std::map<std::string, double> link_bytes() const {
    std::map<std::string, double> bytes;
    // Ask for the traffic of one byte, so that a collective of size zero still lists its links.
    models::CollectiveTime unit = time;
    unit.pattern_bytes = 1;
    for (const LinkTraffic& traffic : group.traffic(unit)) {
      const auto& [connection, one_way] = fabric.limits()[traffic.limit];
      if (!one_way) bytes[fabric.topology().connections()[connection].link] += traffic.bytes * time.pattern_bytes;
    }
    return bytes;
  }

  Fabric fabric;
  CollectiveModel model;
  CollectiveGroup group;
  models::CollectiveTime time;
};

// Multiplies a regime's times by `factor`. A factor below 1 does not raise the efficiency past the links' rate.
void slow_down(models::Regime& regime, double factor) {
  regime.start *= factor;
  regime.step *= factor;
  regime.message *= factor;
  regime.channel.bytes_per_second /= factor;
  regime.efficiency = std::min(regime.efficiency / factor, std::max(regime.efficiency, 1.0));
}

Duration time_at_end_of_spreads(const RoutedCollective& routed, const CollectiveQuery& query,
                                const std::set<std::string>& links, double sign) {
  const models::System& node = routed.fabric.system();
  VariedSystem varied(node, {}, links);
  varied.shift_all(sign);
  models::Regimes regimes(node);
  for (std::size_t kind = 0; kind < models::regime_count; ++kind) {
    slow_down(regimes.figures[kind], std::pow(1 + models::regime_of(node, kind).spread, sign));
  }
  return models::time_collective(regimes, routed.group.shape_on(varied.system()), query.operation, query.bytes).time;
}

UsedFigure use_of_regime(const RoutedCollective& routed, const CollectiveQuery& query, std::size_t kind) {
  models::Regimes regimes(routed.fabric.system());
  slow_down(regimes.figures[kind], 1 + trial_worsening);
  const Duration slower = models::time_collective(regimes, routed.group.shape(), query.operation, query.bytes).time;
  const auto [regime, origin, source, spread] = models::regime_of(routed.fabric.system(), kind);
  return {"collectives",
          models::regime_kinds()[kind].key(),
          {to_string(regime), origin, source, spread},
          slower / routed.time.time - 1,
          "NCCL's costs for " + models::regime_kinds()[kind].key()};
}

std::vector<std::string> assumptions_of(const models::System& system, const CollectiveCost& cost) {
  std::vector<std::string> assumptions;
  if (system.topology.empty()) {
    assumptions.push_back(system.gpus_per_node == 1
                              ? "the system has no topology, so each GPU is a node"
                              : fmt::format("the system has no topology, so a node has {} GPUs, each with a host link "
                                            "of its own and no NVLink",
                                            system.gpus_per_node));
  }
  if (cost.nodes == 1) return assumptions;
  if (!models::has_network(system)) {
    assumptions.emplace_back("the system has no network, so a node has one InfiniBand card");
  }
  assumptions.emplace_back("nodes meet through their cards and not by NVLink, on a network without congestion");
  return assumptions;
}

}  // namespace

CollectiveCost price_collective(const models::System& system, const CollectiveQuery& query) {
  const models::System node = cluster_node(system, std::ranges::max(query.gpus) + 1, query.cluster);
  const RoutedCollective routed(node, query);
  const models::CollectiveTime& time = routed.time;
  CollectiveCost cost{system.name, query, routed.group.shape().nodes, time};
  cost.link_bytes = routed.link_bytes();

  std::set<std::string> links;
  for (const auto& [key, bytes] : cost.link_bytes) links.insert(key);
  cost.low = std::min(time.time, time_at_end_of_spreads(routed, query, links, -1));
  cost.high = std::max(time.time, time_at_end_of_spreads(routed, query, links, 1));
  narrow_to_measurement(system, cost);

  VariedSystem varied(node, {}, links);
  const models::Regimes regimes(node);
  cost.figures = varied.find_used([&] {
    const models::GroupShape shape = routed.group.shape_on(varied.system());
    return models::time_collective(regimes, shape, query.operation, query.bytes).time / time.time - 1;
  });
  cost.limited_by = 2 * time.latency >= time.time ? "latency"
                    : time.limited_by_channels    ? "channels"
                                                  : cost.figures.front().link;
  cost.figures.push_back(use_of_regime(routed, query, time.regime));
  if (time.network_regime) cost.figures.push_back(use_of_regime(routed, query, *time.network_regime));
  std::ranges::stable_sort(cost.figures, std::greater(), &UsedFigure::effect);
  std::erase_if(cost.figures,
                [](const UsedFigure& used) { return used.effect < least_effect && used.link != "collectives"; });

  cost.assumptions = assumptions_of(system, cost);
  cost.origin = weakest_origin(cost.figures, cost.assumptions);
  return cost;
}

}  // namespace linkcast::fabric
