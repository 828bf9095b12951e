#include "sim/fabric/cost.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/base/units.hpp"
#include "sim/fabric/varied_system.hpp"

namespace linkcast::fabric {
namespace {

Nanoseconds last_end(const std::vector<PricedTransfer>& transfers) {
  return std::ranges::max_element(transfers, {}, &PricedTransfer::time)->time;
}

std::size_t count_sharers(const Cost& cost, const models::Topology& topology) {
  std::size_t most = 1;
  for (const Path::Part& part : cost.transfers[cost.slowest].path.parts) {
    if (topology.connections()[part.hop.connection].link != cost.figures.front().link) continue;
    const auto is_same = [&](const Path::Part& other) { return other.hop.connection == part.hop.connection; };
    const auto crosses = [&](const PricedTransfer& other) { return std::ranges::any_of(other.path.parts, is_same); };
    most = std::max<std::size_t>(most, std::ranges::count_if(cost.transfers, crosses));
  }
  return most;
}

std::vector<std::string> list_assumptions(const models::System& system, const Cost& cost) {
  const CostQuery& query = cost.query;
  const bool several = cost.transfers.size() > 1;
  std::vector<std::string> assumptions;
  if (system.topology.empty() && (several || query.operation == Operation::p2p || query.first_gpu > 0)) {
    assumptions.emplace_back("the system has no topology, so each GPU has a host link of its own and shares nothing");
  }
  const auto is_staged = [](const PricedTransfer& transfer) { return transfer.path.staged(); };
  if (const auto staged = std::ranges::find_if(cost.transfers, is_staged); staged != cost.transfers.end()) {
    assumptions.push_back(
        fmt::format("data is copied into host memory and out again, and {} of the shorter copy overlaps the longer",
                    format_share(staged->path.overlap)));
  }
  if (query.method != models::Method::pinned && (several || query.both_ways)) {
    assumptions.push_back(
        fmt::format("{} transfers share links as pinned copies do, and nothing else", to_string(query.method)));
  }
  return assumptions;
}

}  // namespace

Bandwidth Cost::total_rate() const {
  return {transfers[slowest].rate.bytes_per_second * static_cast<double>(transfers.size())};
}

Bandwidth Cost::total_opposite_rate() const {
  Bandwidth total;
  for (const PricedTransfer& transfer : transfers) total.bytes_per_second += transfer.opposite_rate.bytes_per_second;
  return total;
}

Cost price_transfers(const models::System& system, const CostQuery& query) {
  Cost cost{.system = system.name, .query = query, .transfers = run_transfers(system, query)};
  cost.slowest = std::ranges::max_element(cost.transfers, {}, &PricedTransfer::time) - cost.transfers.begin();

  const models::Topology topology(system, models::most_nodes);
  std::set<std::string> links;
  for (const PricedTransfer& transfer : cost.transfers) {
    for (const Path::Part& part : transfer.path.parts) links.insert(topology.connections()[part.hop.connection].link);
  }
  const auto time_at = [&](double sign) {
    VariedSystem varied(system, query, links);
    varied.shift_all(sign);
    return last_end(run_transfers(varied.system(), query, -sign * leg_overlap_doubt));
  };
  cost.low = std::min(cost.time(), time_at(-1));
  cost.high = std::max(cost.time(), time_at(1));

  VariedSystem varied(system, query, links);
  cost.figures = varied.find_used(
      [&] { return Duration(last_end(run_transfers(varied.system(), query))) / Duration(cost.time()) - 1; });
  cost.sharers = count_sharers(cost, topology);
  cost.assumptions = list_assumptions(system, cost);
  cost.origin = weakest_origin(cost.figures, cost.assumptions);
  return cost;
}

}  // namespace linkcast::fabric
