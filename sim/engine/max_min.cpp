#include "sim/engine/max_min.hpp"

#include <algorithm>
#include <limits>

#include "sim/engine/link_levels.hpp"

namespace linkcast::engine {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// With more flows, visiting only those that a change affects is quicker than visiting all.
constexpr std::size_t most_direct_flows = 32;

}  // namespace

FairRates::FairRates(std::span<const double> capacities, double tolerance)
    : capacities_(capacities), tolerance_(tolerance), links_(capacities.size()) {}

FairRates::FairRates(FairRates&&) noexcept = default;
FairRates::~FairRates() = default;

void FairRates::add(const Flow& flow) {
  if (uses_levels_) {
    levels_->add(flow);
    current_ = levels_->flows();
    return;
  }
  for (std::size_t at = 0; at < flow.route.size(); ++at) {
    const std::uint32_t index = flow.route[at];
    Link& link = links_[index];
    // Resetting an idle link's weight keeps rounding errors from accumulating.
    link.weight = (link.flows++ == 0 ? 0 : link.weight) + flow.weight * flow.load(at);
    link.share = capacities_[index] / link.weight;
  }
  flows_.push_back(flow);
  update();
}

void FairRates::remove(std::size_t position) {
  if (uses_levels_) {
    levels_->remove(position);
    current_ = levels_->flows();
    uses_levels_ = !current_.empty();
    return;
  }
  const Flow& flow = flows_[position];
  for (std::size_t at = 0; at < flow.route.size(); ++at) {
    const std::uint32_t index = flow.route[at];
    Link& link = links_[index];
    --link.flows;
    link.weight -= flow.weight * flow.load(at);
    link.share = capacities_[index] / link.weight;
  }
  flows_[position] = flows_.back();
  flows_.pop_back();
  update();
}

void FairRates::update() {
  double lowest = infinity;  // rate per unit of weight
  double highest_held_back = 0;
  for (Flow& flow : flows_) {
    double share = infinity;
    for (const std::uint32_t link : flow.route) share = std::min(share, links_[link].share);
    flow.rate = std::min(flow.demand, share * flow.weight);
    lowest = std::min(lowest, flow.rate / flow.weight);
    highest_held_back = std::max(highest_held_back, flow.rate < flow.demand ? share : 0);
  }
  current_ = flows_;
  if (highest_held_back <= lowest * (1 + tolerance_) && flows_.size() <= most_direct_flows) return;

  if (!levels_) levels_ = std::make_unique<LinkLevels>(capacities_, tolerance_);
  for (const Flow& flow : flows_) {
    levels_->add(flow);
    for (const std::uint32_t link : flow.route) links_[link].flows = 0;
  }
  flows_.clear();
  current_ = levels_->flows();
  uses_levels_ = true;
}

}  // namespace linkcast::engine
