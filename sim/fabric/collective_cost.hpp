#pragma once

#include "models/collective.hpp"
#include "sim/fabric/cluster_node.hpp"
#include "sim/fabric/cost.hpp"

namespace linkcast::fabric {

// The question that `linkcast cost` asks about one collective. See docs/model.md.
struct CollectiveQuery {
  CollectiveOperation operation = CollectiveOperation::all_reduce;
  std::uint64_t bytes = 0;
  std::vector<std::size_t> gpus;  // in order of rank; two or more
  ClusterOptions cluster;
};

struct CollectiveCost {
  std::string system;
  CollectiveQuery query;
  std::size_t nodes = 1;
  models::CollectiveTime time;
  Duration low{};  // with every figure at the better end of its spread
  Duration high{};
  std::string limited_by;                    // the key of the link that matters most, "latency" or "channels"
  std::map<std::string, double> link_bytes;  // by link key: the payload on all links of that kind, in both directions
  std::vector<UsedFigure> figures;
  models::Origin origin = models::Origin::assumed;  // the weakest among the figures and assumptions
  std::vector<std::string> assumptions;

  Bandwidth rate() const {
    return {static_cast<double>(query.bytes) / std::chrono::duration<double>(time.time).count()};
  }
  Bandwidth bus_rate() const {
    return {rate().bytes_per_second * models::bus_factor(query.operation, query.gpus.size())};
  }
};

// The time of one collective, with its range and the figures that it depends on. Throws UnanswerableError if the system
// cannot run it.
CollectiveCost price_collective(const models::System& system, const CollectiveQuery& query);

}  // namespace linkcast::fabric
