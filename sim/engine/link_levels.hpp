#pragma once

#include <limits>

#include "sim/engine/max_min.hpp"

namespace linkcast::engine {

// The general case of FairRates: max-min fair rates for flows that different links hold back.
//
// Each full link has a level, the rate per unit of weight at which it holds its flows. A link with room has none. So
//
//   x[f] = min(demand[f], weight[f] * level[l] for l on its route)
//
// When a rate changes, each link on its route that was full or is overfull takes the level that just fills it. That may
// change further rates. It settles from the lowest level upwards, and never visits the flows that it does not affect.
// Rates within the relative `tolerance` of each other count as equal.
class LinkLevels {
 public:
  LinkLevels(std::span<const double> capacities, double tolerance);

  void add(const Flow& flow);
  // Removes a flow, and moves the last flow to its position.
  void remove(std::size_t position);
  std::span<const Flow> flows() const { return flows_; }

 private:
  static constexpr double no_level = std::numeric_limits<double>::infinity();

  struct Crossing {
    std::uint32_t flow = 0;
    double weight = 0;   // the flow's, times its load on this link
    double most = 0;     // its demand per unit of weight
    double ceiling = 0;  // while the link is levelled: the level at which something else holds the flow
  };
  struct Link {
    double capacity = 0;
    double used = 0;
    double level = no_level;
    bool is_queued = false;
    std::vector<Crossing> crossings;
  };

  double lowest_level(const Flow& flow, double most) const;
  bool needs_levelling(const Link& link) const;
  void set_rate(Flow& flow, double rate);
  void set_level(Link& link, double tolerance);
  void settle();

  double tolerance_;
  std::vector<Link> links_;
  std::size_t full_links_ = 0;  // those with a level
  std::vector<Flow> flows_;
  std::vector<std::uint32_t> queue_;  // the links to level
};

}  // namespace linkcast::engine
