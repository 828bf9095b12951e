#include "sim/engine/link_levels.hpp"

#include <algorithm>
#include <cmath>

namespace linkcast::engine {

LinkLevels::LinkLevels(std::span<const double> capacities, double tolerance)
    : tolerance_(tolerance), links_(capacities.size()) {
  for (std::size_t at = 0; at < capacities.size(); ++at) links_[at].capacity = capacities[at];
}

// The rate per unit of weight, up to `most`, that the flow's links allow.
inline double LinkLevels::lowest_level(const Flow& flow, double most) const {
  if (full_links_ == 0) return most;
  for (const std::uint32_t link : flow.route) most = std::min(most, links_[link].level);
  return most;
}

inline bool LinkLevels::needs_levelling(const Link& link) const {
  return link.level != no_level || link.used > link.capacity * (1 + tolerance_);
}

inline void LinkLevels::set_rate(Flow& flow, double rate) {
  const double change = rate - flow.rate;
  flow.rate = rate;
  for (std::size_t at = 0; at < flow.route.size(); ++at) {
    Link& link = links_[flow.route[at]];
    link.used += change * flow.load(at);
    if (link.is_queued || !needs_levelling(link)) continue;
    link.is_queued = true;
    queue_.push_back(flow.route[at]);
  }
}

inline void LinkLevels::set_level(Link& link, double tolerance) {
  full_links_ -= link.level == no_level ? 0 : 1;
  link.level = no_level;
  double wanted = 0;
  double weight = 0;
  double lowest = no_level;
  for (Crossing& crossing : link.crossings) {
    crossing.ceiling = lowest_level(flows_[crossing.flow], crossing.most);
    wanted += crossing.ceiling * crossing.weight;
    weight += crossing.weight;
    lowest = std::min(lowest, crossing.ceiling);
  }
  double level = wanted > link.capacity * (1 + tolerance_) ? link.capacity / weight : no_level;
  // Flows that are held below the level leave more for the others, which raises it.
  while (lowest < level && level != no_level) {
    double room = link.capacity;
    weight = 0;
    lowest = no_level;
    for (const Crossing& crossing : link.crossings) {
      if (crossing.ceiling < level) {
        room -= crossing.ceiling * crossing.weight;
      } else {
        weight += crossing.weight;
        lowest = std::min(lowest, crossing.ceiling);
      }
    }
    level = weight > 0 ? std::max(level, room / weight) : no_level;
  }
  link.level = level;
  full_links_ += level == no_level ? 0 : 1;
  for (const Crossing& crossing : link.crossings) {
    Flow& flow = flows_[crossing.flow];
    const double rate = std::min(level, crossing.ceiling) * flow.weight;
    if (std::abs(rate - flow.rate) <= tolerance * rate) continue;
    set_rate(flow, rate * (1 + tolerance) < flow.demand ? rate : flow.demand);
  }
}

inline void LinkLevels::settle() {
  // It takes a few visits to each link. In case rounding makes two links push a rate to and fro, the tolerance doubles
  // after every so many.
  constexpr std::size_t patient_visits = 64;
  std::size_t patience = patient_visits * links_.size();
  double tolerance = tolerance_;
  for (std::size_t next = 0; next < queue_.size(); ++next) {
    Link& link = links_[queue_[next]];
    if (needs_levelling(link)) set_level(link, tolerance);
    link.is_queued = false;
    if (next < patience) continue;
    patience += patient_visits * links_.size();
    tolerance *= 2;
  }
  queue_.clear();
}

void LinkLevels::add(const Flow& flow) {
  const auto position = static_cast<std::uint32_t>(flows_.size());
  Flow& added = flows_.emplace_back(flow);
  added.rate = 0;
  for (std::size_t at = 0; at < flow.route.size(); ++at) {
    const double capacity = links_[flow.route[at]].capacity;
    if (added.demand * flow.load(at) > capacity) added.demand = capacity / flow.load(at);
  }
  const double most = added.demand / added.weight;
  for (std::size_t at = 0; at < flow.route.size(); ++at) {
    Link& link = links_[flow.route[at]];
    // Resetting an idle link keeps rounding errors from accumulating.
    if (link.crossings.empty()) link.used = 0;
    Crossing& crossing = link.crossings.emplace_back();
    crossing.flow = position;
    crossing.weight = flow.weight * flow.load(at);
    crossing.most = most;
  }
  const double level = lowest_level(added, most);
  set_rate(added, level < most ? level * added.weight : added.demand);
  settle();
}

void LinkLevels::remove(std::size_t position) {
  const auto crossing_of = [this](std::size_t flow, std::uint32_t link) {
    Crossing* crossing = links_[link].crossings.data();
    while (crossing->flow != flow) ++crossing;
    return crossing;
  };
  set_rate(flows_[position], 0);
  for (const std::uint32_t link : flows_[position].route) {
    *crossing_of(position, link) = links_[link].crossings.back();
    links_[link].crossings.pop_back();
  }
  if (const std::size_t last = flows_.size() - 1; position != last) {
    for (const std::uint32_t link : flows_[last].route) {
      crossing_of(last, link)->flow = static_cast<std::uint32_t>(position);
    }
    flows_[position] = flows_[last];
  }
  flows_.pop_back();
  settle();
}

}  // namespace linkcast::engine
