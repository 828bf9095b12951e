#pragma once

#include "models/topology.hpp"
#include "sim/engine/machine.hpp"

namespace linkcast::fabric {

// The uncertainty of Path::overlap, up or down.
inline constexpr double leg_overlap_doubt = 0.25;

// Whether the node is host or CXL memory. Every method reaches those, while drives and remote nodes take only copies.
constexpr bool is_memory(models::NodeKind kind) {
  return kind == models::NodeKind::numa || kind == models::NodeKind::cxl;
}

// Data that moves between a GPU and another node.
struct Transfer {
  std::size_t gpu = 0;
  models::Direction direction = models::Direction::h2d;  // h2d: the GPU reads it; d2h: the GPU writes it
  std::string place;  // the other node, such as numa1, drive0 or gpu3; empty for the GPU's nearest host memory
  models::Method method = models::Method::pinned;

  auto operator<=>(const Transfer&) const = default;
};

// The route of a transfer through a machine, and its speed when nothing else runs. A staged transfer stops in host
// memory, and so has two legs.
struct Path {
  // One hop of the route, with the figures that apply to it.
  struct Part {
    models::Hop hop;
    models::Method method = models::Method::pinned;  // the transfer's, if this link has a curve for it
    models::Curve curve;                             // with the bandwidth of all lanes
    bool adds_latency = true;                        // each kind of link adds its latency only once per leg
    std::optional<models::Curve> random_access;
  };

  std::vector<std::string> nodes;        // from the source to the destination
  std::vector<Part> parts;               // one between each two consecutive nodes
  std::size_t first_leg = 0;             // the number of parts before the stop in host memory; 0 if not staged
  double overlap = 0;                    // if staged: the share of the shorter leg that overlaps the longer
  std::size_t narrowest = 0;             // the bottleneck, as an index into `parts`
  models::Curve curve;                   // end to end; each figure has the weakest origin of its inputs
  std::optional<Duration> load_latency;  // of one dependent read, if the GPU's own link has that figure
  engine::CopyEngine engine;             // for Machine::engines
  Bandwidth capacity;                    // the highest rate that one flow can get on this route

  bool staged() const { return first_leg > 0; }
  // The rate at which `bytes` load the links if they take the time `alone`. It becomes Task::demand.
  Bandwidth load(std::uint64_t bytes, Duration alone) const;
  // The time per random access of `bytes`, with many in flight. Nothing if the GPU's link has no figures for that.
  std::optional<Duration> time_per_access(std::uint64_t bytes) const;
};

// The rate in bytes per second of one direction of a connection, or of both together if `figures` is unset.
double limit_rate(const models::Link& link, int lanes, std::optional<models::Direction> figures);

// Turns a system's topology into the engine's Machine, and finds the Path of each transfer. It keeps a reference to the
// system.
//
// Each connection becomes several bandwidth limits: one per direction, and one on the sum of both, which leaves each
// direction its `both_ways` share under load. Host memory's bandwidth limits all GPUs together, because all their
// routes cross its connection.
class Fabric {
 public:
  // One bandwidth limit: the meaning of an entry of Machine::link_bytes_per_second.
  struct Limit {
    std::size_t connection = 0;
    std::optional<models::Direction> figures;  // unset for the limit on the sum of both directions
  };

  // For a job on the first `gpus` GPUs. Throws UnanswerableError if the topology has fewer. Without a topology, each
  // GPU gets a host link of its own.
  Fabric(const models::System& system, std::size_t gpus);

  const models::System& system() const { return system_; }
  const models::Topology& topology() const { return topology_; }
  // The machine has no copy engines yet. Copy it, and add the `engine` of each path that you use.
  const engine::Machine& machine() const { return machine_; }
  const std::vector<Limit>& limits() const { return limits_; }
  // Appends the limits that data on this hop counts against.
  void add_limits(const models::Hop& hop, std::vector<std::uint32_t>& route) const;
  // The highest rate of a single flow that crosses these limits. A limit that is listed twice is crossed twice.
  Bandwidth capacity_of(std::span<const std::uint32_t> route) const;
  // A direction's rate while the other direction is busy, in bytes per second.
  double opposed_rate(std::size_t connection, models::Direction figures) const;

  // The path of a transfer. Without direct access, the data is staged in the GPU's nearest host memory, and the two
  // legs partly overlap. `more_overlap` is added to the usual overlap, for finding a range. Throws UnanswerableError if
  // the transfer's method cannot reach its place, or the system has no figures for that method.
  Path path(const Transfer& transfer, double more_overlap = 0) const;
  // The path of a copy that involves no GPU, such as one from a drive to host memory.
  Path path_between_homes(const std::string& from, const std::string& to) const;
  // The engines' weights for paths that are busy at the same time in both directions. An engine has only one
  // weight, which by default comes from its narrowest link; this takes it from its most contended link.
  std::vector<double> weights_together(std::span<const Path* const> paths) const;

 private:
  // One connection's limits, as indices into Machine::link_bytes_per_second.
  struct Capacities {
    std::uint32_t both = 0;
    models::PerDirection<std::vector<std::uint32_t>> forward;  // by the figures that apply
    models::PerDirection<std::vector<std::uint32_t>> backward;
  };

  void add_capacities(std::size_t connection);
  bool is_direct(models::NodeKind place, const std::vector<models::Hop>& hops) const;
  void find_route(const Transfer& transfer, const std::string& place, Path& path) const;
  void choose_curves(const Transfer& transfer, models::NodeKind place, Path& path) const;
  void choose_access_figures(std::size_t at_gpu, Path& path) const;
  void choose_engine(Path& path) const;
  double weight_on(const models::Hop& hop) const;

  const models::System& system_;
  models::Topology topology_;
  engine::Machine machine_;
  std::vector<Limit> limits_;
  std::vector<Capacities> capacities_;  // by connection
};

}  // namespace linkcast::fabric
