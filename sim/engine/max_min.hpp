#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace linkcast {

struct Flow {
  std::span<const std::uint32_t> route;  // positions in the capacities
  double demand = 0;                     // the most it can use
  double weight = 1;
  double rate = 0;  // the result
};

// Finds weighted max-min fair rates x, in the unit of the capacities:
//
//   for every link l:  sum of x[f] over flows that cross l  <=  capacities[l]
//   for every flow f:  x[f] <= demand[f]
//   no x[f] / weight[f] can grow without shrinking one that is no larger
//
// It fills progressively: all rates rise in proportion to their weights, and each stops at its demand or when a link
// on its route is full. Limits within the relative `tolerance` of each other are reached together.
//
// The rates depend on the flows alone. It is a class to keep its working memory from one solution to the next.
class MaxMinSolver {
 public:
  MaxMinSolver(std::span<const double> capacities, double tolerance);

  void solve(std::span<Flow> flows);

 private:
  struct Link {
    double capacity = 0;
    double room = 0;
    double weight = 0;  // of the flows on it that still rise
  };

  std::vector<Link> links_;
  std::vector<Flow*> rising_;
  double tolerance_;
};

}  // namespace linkcast
