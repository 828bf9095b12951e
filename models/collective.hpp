#pragma once

#include "models/base/collective_operation.hpp"
#include "models/system.hpp"

// How long NCCL takes for one operation of a group of GPUs. The equations are in docs/model.md.

namespace linkcast::models {

// The operations that nccl-tests measures.
inline constexpr std::array collective_operations{CollectiveOperation::all_reduce,     CollectiveOperation::all_gather,
                                                  CollectiveOperation::reduce_scatter, CollectiveOperation::broadcast,
                                                  CollectiveOperation::reduce,         CollectiveOperation::all_to_all,
                                                  CollectiveOperation::send_recv};
// Finds an operation by name, ignoring letter case and underscores: "AllReduce" gives all_reduce.
std::optional<CollectiveOperation> find_collective(std::string_view name);

// The communication pattern of an algorithm: which rank sends to which.
enum class Pattern : std::uint8_t { ring, tree, in_switch, all_pairs, neighbours, one_pair };
inline constexpr std::size_t pattern_count = 6;
// The algorithm: "ring", "tree", "in_switch", or "direct" for the others.
std::string_view to_string(Pattern pattern);

// NCCL's protocols. They differ in how a receiver learns that data has arrived: by a flag in every 8 bytes (LL), in
// every 128 bytes (LL128), or after a memory fence (Simple).
enum class Protocol : std::uint8_t { ll, ll128, simple };
inline constexpr std::array protocols{Protocol::ll, Protocol::ll128, Protocol::simple};
std::string_view to_string(Protocol protocol);

// The properties of a group of GPUs and its routes that the equations use. fabric::CollectiveModel computes them.
struct GroupShape {
  // The time per byte of a pattern on its busiest link, for each class of link.
  struct Pace {
    Duration nvlink{};
    Duration host{};  // PCIe, host memory and the link between sockets
    Duration cards{};
  };

  std::size_t ranks = 1;
  std::size_t nodes = 1;
  std::size_t most_on_a_node = 1;
  bool by_nvlink = true;    // every ring step within a node uses NVLink
  bool on_nvswitch = true;  // every GPU is attached to an NVSwitch
  Duration network_latency{};
  std::array<Pace, pattern_count> paces{};

  const Pace& pace(Pattern pattern) const { return paces[static_cast<std::size_t>(pattern)]; }
};

// The algorithms that a regime times. Within a node, a tree uses the regimes of a ring.
enum class RegimeFamily : std::uint8_t { ring, tree, in_switch, direct };

// The name and default value of one entry in a system's `collectives`, such as nvlink.ll128.
struct RegimeKind {
  std::string_view medium;  // "nvlink" or "pcie" within a node, and "network" for what several nodes add
  std::string_view name;
  RegimeFamily family = RegimeFamily::ring;
  Regime usual;

  std::string key() const { return std::string(medium) + "." + std::string(name); }
  bool is_network() const { return medium == "network"; }
};
inline constexpr std::size_t regime_count = 19;
const std::array<RegimeKind, regime_count>& regime_kinds();
// The index of nvlink.in_switch (NVLS). Not every NVSwitch can reduce, so it applies only if the system lists it.
inline constexpr std::size_t in_switch_regime = 3;

// The spread of the default regimes. Within a node, they match 90% of the sizes of the published sweeps to within 22%
// to 67%, depending on the machine.
inline constexpr double usual_regime_spread = 0.5;

// The range that a system file accepts. An efficiency above 1 means that a fit found the links faster than their
// figures.
inline constexpr double least_efficiency = 0.001;
inline constexpr double greatest_efficiency = 10;
inline constexpr double greatest_fill = 3;
inline constexpr double greatest_growth = 3;

// One line for display.
std::string to_string(const Regime& regime);
// The figures after `drain` that are not zero, as the keys and values of a system file.
std::vector<std::pair<std::string_view, std::string>> further_terms(const Regime& regime);

// The system's regime, or else the default, marked as assumed. A system that lists a ring's regime on the network and
// not the tree's uses it for both. `kind` is an index into regime_kinds().
Figure<Regime> regime_of(const System& system, std::size_t kind);

bool has_network_regimes(const System& system);
// Replaces the system's regimes of the network with those of `donor`.
void copy_network_regimes(const System& donor, System& system);

struct Regimes {
  Regimes() = default;
  explicit Regimes(const System& system);

  std::array<Regime, regime_count> figures{};  // parallel to regime_kinds()
  bool switch_reduces = false;
};

struct CollectiveTime {
  Duration time{};     // from when all ranks have arrived, with nothing else on the links
  Duration latency{};  // the part of it that does not grow with the size
  Pattern pattern = Pattern::ring;
  Protocol protocol = Protocol::ll;
  double pattern_bytes = 0;  // for a ring, what each rank sends to the next; otherwise the size
  std::size_t regime = 0;    // within a node; an index into regime_kinds()
  std::optional<std::size_t> network_regime;
  bool limited_by_channels = false;  // the thread blocks that serve one peer set the rate, and no link does
};

// The time with the fastest algorithm and protocol. A group of one rank takes no time. The regimes of the network come
// from `network`, and the others from `node`.
CollectiveTime time_collective(const Regimes& node, const Regimes& network, const GroupShape& group,
                               CollectiveOperation operation, std::uint64_t bytes);
inline CollectiveTime time_collective(const Regimes& regimes, const GroupShape& group, CollectiveOperation operation,
                                      std::uint64_t bytes) {
  return time_collective(regimes, regimes, group, operation, bytes);
}

// The factor in nccl-tests' bus bandwidth = factor * size / time.
double bus_factor(CollectiveOperation operation, std::size_t ranks);

}  // namespace linkcast::models
