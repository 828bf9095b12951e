#include "sim/engine/max_min.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "tests/sim/support/dice.hpp"

namespace linkcast::engine {
namespace {

using Numbers = std::vector<double>;

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr std::array<std::uint32_t, 1> first{0};
constexpr std::array<std::uint32_t, 1> second{1};
constexpr std::array<std::uint32_t, 2> both{0, 1};

// The textbook's method, for comparison: all rates rise in proportion to their weights, and each stops at its demand or
// when a link on its route is full.
void fill_progressively(std::span<const double> capacities, std::span<Flow> flows, double tolerance) {
  std::vector<double> room(capacities.begin(), capacities.end());
  std::vector<double> weight_on(capacities.size());
  std::vector<Flow*> rising(flows.size());
  std::ranges::transform(flows, rising.begin(), [](Flow& flow) { return &flow; });

  while (!rising.empty()) {
    for (const Flow* flow : rising) {
      for (std::size_t at = 0; at < flow->route.size(); ++at) {
        weight_on[flow->route[at]] += flow->weight * flow->load(at);
      }
    }
    // While a flow is still rising, `rate` temporarily holds the rate per unit of weight at which it would have to
    // stop.
    double level = unlimited;
    for (Flow* flow : rising) {
      flow->rate = flow->demand / flow->weight;
      for (const std::uint32_t link : flow->route) flow->rate = std::min(flow->rate, room[link] / weight_on[link]);
      level = std::min(level, flow->rate);
    }
    std::erase_if(rising, [&](Flow* flow) {
      const bool rises_on = flow->rate > level * (1 + tolerance);
      flow->rate = rises_on ? 0 : std::min(flow->demand, flow->rate * flow->weight);
      for (std::size_t at = 0; at < flow->route.size(); ++at) {
        const std::uint32_t link = flow->route[at];
        room[link] = std::max(0.0, room[link] - flow->rate * flow->load(at));
        weight_on[link] = 0;
      }
      return !rises_on;
    });
  }
}

// Every case divides evenly, so rates can be compared exactly.
Numbers rates(const Numbers& capacities, const std::vector<Flow>& flows) {
  FairRates fair(capacities, 1e-9);
  for (const Flow& flow : flows) fair.add(flow);
  Numbers found(flows.size());
  std::ranges::transform(fair.flows(), found.begin(), &Flow::rate);
  return found;
}

TEST_CASE("flows split a full link by weight") {
  CHECK(rates({12}, {{first, unlimited}, {first, unlimited}}) == Numbers{6, 6});
  CHECK(rates({12}, {{first, unlimited, 1}, {first, unlimited, 3}}) == Numbers{3, 9});
}

TEST_CASE("no flow gets more than it asks for, and the others split the rest") {
  CHECK(rates({12}, {{first, 2}, {first, 3}}) == Numbers{2, 3});
  CHECK(rates({12}, {{first, 2}, {first, unlimited}, {first, unlimited}}) == Numbers{2, 5, 5});
  // By weight the second is due 9, but it stops at 4.
  CHECK(rates({12}, {{first, unlimited, 1}, {first, 4, 3}}) == Numbers{8, 4});
}

TEST_CASE("a flow held back on one link leaves room on another") {
  // The second link fills at 2 each, which leaves 10 - 2 of the first.
  CHECK(rates({10, 4}, {{both, unlimited}, {first, unlimited}, {second, unlimited}}) == Numbers{2, 8, 2});
}

TEST_CASE("a dead link stops only the flows that cross it") {
  CHECK(rates({10, 0}, {{both, unlimited}, {first, unlimited}}) == Numbers{0, 10});
}

TEST_CASE("flows may be absent, idle or cross no link") {
  CHECK(rates({10}, {}).empty());
  CHECK(rates({10}, {{first, 0}, {first, unlimited}}) == Numbers{0, 10});
  CHECK(rates({10}, {{{}, 25}}) == Numbers{25});
}

TEST_CASE("rates kept as flows come and go are those of progressive filling") {
  constexpr std::array<double, 4> loads{1, 0.5, 2, 1};
  Dice dice(1);
  for (const std::uint32_t links : {2, 5, 20}) {
    // Few different figures give many ties, and a route may cross a link twice.
    Numbers capacities;
    while (capacities.size() < links) capacities.push_back(6.0 * dice.between(1, 3));
    std::vector<std::vector<std::uint32_t>> routes(3 * capacities.size());
    for (std::vector<std::uint32_t>& route : routes) {
      for (auto hops = dice.below(5); hops > 0; --hops) route.push_back(dice.below(links));
    }
    FairRates kept(capacities, 1e-9);
    std::vector<Flow> afresh;
    for (int change = 0; change < 1500; ++change) {
      if (dice.below(std::size_t{4} * links) < afresh.size()) {
        const std::size_t position = dice.below(afresh.size());
        kept.remove(position);
        afresh[position] = afresh.back();
        afresh.pop_back();
      } else {
        kept.add(afresh.emplace_back(Flow{routes[dice.below(routes.size())], 1.0 * dice.below(12),
                                          0.1 * dice.between(1, 3), 0, dice.one_in(4) ? loads.data() : nullptr}));
      }
      fill_progressively(capacities, afresh, 1e-9);
      double worst = 0;
      for (std::size_t flow = 0; flow < afresh.size(); ++flow) {
        worst = std::max(worst, std::abs(kept.flows()[flow].rate - afresh[flow].rate));
      }
      REQUIRE(worst < 1e-6);
    }
  }
}

}  // namespace
}  // namespace linkcast::engine
