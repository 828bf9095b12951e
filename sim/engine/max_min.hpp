#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace linkcast::engine {

struct Flow {
  std::span<const std::uint32_t> route;  // indices into the capacities
  double demand = 0;                     // the highest rate that it can use
  double weight = 1;
  double rate = 0;                // the result
  const double* loads = nullptr;  // for each link of the route, load per unit of rate; null if all are 1

  double load(std::size_t at) const { return loads == nullptr ? 1 : loads[at]; }
};

class LinkLevels;

// Keeps weighted max-min fair rates x up to date as flows start and end, in the unit of the capacities:
//
//   for every link l:  sum of x[f] * load[f, l] over flows that cross l  <=  capacities[l]
//   for every flow f:  x[f] <= demand[f]
//   no x[f] / weight[f] can grow without shrinking one that is no larger
//
// A link's fair share is its capacity divided by the total weight of its flows. Usually there are few flows, and each
// is limited by its own demand or by the smallest share of all. The rates then follow directly. Otherwise LinkLevels
// finds them, until the links are idle again. Limits within the relative `tolerance` of each other are reached
// together.
class FairRates {
 public:
  FairRates(std::span<const double> capacities, double tolerance);
  FairRates(FairRates&&) noexcept;
  ~FairRates();

  void add(const Flow& flow);
  // Removes a flow, and moves the last flow to its position.
  void remove(std::size_t position);
  std::span<const Flow> flows() const { return current_; }

 private:
  struct Link {
    std::uint32_t flows = 0;
    double weight = 0;
    double share = 0;
  };

  void update();

  std::span<const double> capacities_;
  double tolerance_;
  std::vector<Link> links_;
  std::vector<Flow> flows_;             // empty while `levels_` has them
  std::unique_ptr<LinkLevels> levels_;  // made when first needed
  bool uses_levels_ = false;
  std::span<const Flow> current_;
};

}  // namespace linkcast::engine
