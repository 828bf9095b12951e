#include "sim/engine/max_min.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace linkcast {

std::vector<double> max_min_rates(std::span<const double> capacities, std::span<const Flow> flows, double tolerance) {
  std::vector<double> rates(flows.size());
  std::vector<double> room(capacities.begin(), capacities.end());
  std::vector<std::size_t> rising(flows.size());
  std::iota(rising.begin(), rising.end(), 0);

  while (!rising.empty()) {
    std::vector<double> weight_on(capacities.size());
    for (const std::size_t flow : rising) {
      for (const std::uint32_t link : flows[flow].route) weight_on[link] += flows[flow].weight;
    }
    // The rate per unit of weight at which each flow would have to stop.
    std::vector<double> limit(flows.size());
    double level = std::numeric_limits<double>::infinity();
    for (const std::size_t flow : rising) {
      limit[flow] = flows[flow].demand / flows[flow].weight;
      for (const std::uint32_t link : flows[flow].route) {
        limit[flow] = std::min(limit[flow], room[link] / weight_on[link]);
      }
      level = std::min(level, limit[flow]);
    }
    std::erase_if(rising, [&](std::size_t flow) {
      if (limit[flow] > level * (1 + tolerance)) return false;
      rates[flow] = std::min(flows[flow].demand, limit[flow] * flows[flow].weight);
      for (const std::uint32_t link : flows[flow].route) room[link] = std::max(0.0, room[link] - rates[flow]);
      return true;
    });
  }
  return rates;
}

}  // namespace linkcast
