#pragma once

#include "sim/fabric/fabric.hpp"

namespace linkcast::fabric {

enum class Operation : std::uint8_t { h2d, d2h, p2p };
inline constexpr std::array operations{Operation::h2d, Operation::d2h, Operation::p2p};
std::string_view to_string(Operation operation);

// The question that `linkcast cost` asks about transfers that start together. See docs/reference/output.md.
struct CostQuery {
  Operation operation = Operation::h2d;
  std::uint64_t bytes = 0;  // of each transfer
  std::size_t gpus = 1;     // how many take part; for p2p, including the receivers
  std::size_t first_gpu = 0;
  std::optional<std::size_t> peer;  // receives every p2p transfer; without it the GPUs form pairs
  bool both_ways = false;           // equal transfers run in the opposite direction throughout
  models::Method method = models::Method::pinned;
  std::string data_on;                       // empty for each GPU's nearest host memory
  std::optional<std::uint64_t> access_size;  // set if a kernel makes random accesses of this size
};

struct PricedTransfer {
  std::size_t gpu = 0;
  Path path;
  Nanoseconds time{};
  Bandwidth rate;
  Bandwidth opposite_rate;  // zero without `both_ways`
};

// One of a system's figures that a computed time depends on.
struct UsedFigure {
  std::string link;  // the link's key; empty for a figure of the host
  std::string name;  // such as "pinned h2d bandwidth"
  models::Figure<std::string> figure;
  double effect = 0;  // the share by which the time grows if the figure is 10% worse
  std::string label;  // the link and the name for a reader, such as "NVLink send bandwidth, each of 18 lanes"

  std::string owner() const { return link.empty() ? "host" : link; }
};

struct Cost {
  std::string system;
  CostQuery query;
  std::vector<PricedTransfer> transfers;
  std::size_t slowest = 0;  // an index into `transfers`
  Nanoseconds low{};        // with every figure at the better end of its spread
  Nanoseconds high{};
  std::vector<UsedFigure> figures;                  // the bottleneck first
  std::size_t sharers = 1;                          // how many transfers share the bottleneck with the slowest one
  models::Origin origin = models::Origin::assumed;  // the weakest among the figures and assumptions
  std::vector<std::string> assumptions;

  Nanoseconds time() const { return transfers[slowest].time; }
  Bandwidth total_rate() const;
  Bandwidth total_opposite_rate() const;
};

// Simulates the transfers. Fabric::path() explains `more_overlap`. Throws UnanswerableError if the system cannot do
// them, or has no figures for them.
std::vector<PricedTransfer> run_transfers(const models::System& system, const CostQuery& query,
                                          double more_overlap = 0);

// run_transfers(), plus the range of the time and the figures that it depends on.
Cost price_transfers(const models::System& system, const CostQuery& query);

}  // namespace linkcast::fabric
