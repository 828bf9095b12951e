#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace linkcast {

struct Flow {
  std::span<const std::uint32_t> route;  // positions in `capacities`
  double demand = 0;                     // the most it can use
  double weight = 1;
};

// Weighted max-min fair rates x, in the unit of the capacities:
//
//   for every link l:  sum of x[f] over flows that cross l  <=  capacities[l]
//   for every flow f:  x[f] <= demand[f]
//   no x[f] / weight[f] can grow without shrinking one that is no larger
//
// Found by progressive filling: all rates rise in proportion to their weights, and each stops at its demand or when a
// link on its route is full. Limits within the relative `tolerance` of each other are reached together.
std::vector<double> max_min_rates(std::span<const double> capacities, std::span<const Flow> flows, double tolerance);

}  // namespace linkcast
