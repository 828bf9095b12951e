#include "sim/engine/max_min.hpp"

#include <algorithm>
#include <limits>

namespace linkcast {

MaxMinSolver::MaxMinSolver(std::span<const double> capacities, double tolerance) : tolerance_(tolerance) {
  for (const double capacity : capacities) links_.push_back({capacity});
}

void MaxMinSolver::solve(std::span<Flow> flows) {
  rising_.clear();
  for (Flow& flow : flows) {
    rising_.push_back(&flow);
    for (const std::uint32_t link : flow.route) links_[link].room = links_[link].capacity;
  }
  while (!rising_.empty()) {
    for (const Flow* flow : rising_) {
      for (const std::uint32_t link : flow->route) links_[link].weight += flow->weight;
    }
    // Until a flow stops, its rate holds the rate per unit of weight at which it would have to.
    double level = std::numeric_limits<double>::infinity();
    for (Flow* flow : rising_) {
      double limit = flow->demand / flow->weight;
      for (const std::uint32_t link : flow->route) limit = std::min(limit, links_[link].room / links_[link].weight);
      level = std::min(level, flow->rate = limit);
    }
    std::erase_if(rising_, [&](Flow* flow) {
      const bool stops = !(flow->rate > level * (1 + tolerance_));
      flow->rate = stops ? std::min(flow->demand, flow->rate * flow->weight) : 0;
      for (const std::uint32_t link : flow->route) {
        links_[link].room = std::max(0.0, links_[link].room - flow->rate);
        links_[link].weight = 0;
      }
      return stops;
    });
  }
}

}  // namespace linkcast
