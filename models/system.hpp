#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/collective_operation.hpp"
#include "models/base/units.hpp"

namespace linkcast::models {

enum class Direction : std::uint8_t { h2d, d2h };
inline constexpr std::array directions{Direction::h2d, Direction::d2h};
std::string_view to_string(Direction direction);

template <class T>
struct PerDirection {
  T h2d{};
  T d2h{};

  T& operator[](Direction direction) { return direction == Direction::h2d ? h2d : d2h; }
  const T& operator[](Direction direction) const { return direction == Direction::h2d ? h2d : d2h; }
};

// Where a number comes from, from the most trusted to the least.
enum class Origin : std::uint8_t { measured, published, assumed };
std::string_view to_string(Origin origin);

// A number about hardware, with where it comes from and how uncertain it is.
template <class T>
struct Figure {
  T value{};
  Origin origin = Origin::assumed;
  std::string source;
  double spread = 0;  // relative: the true value is expected within value * (1 +- spread)
};

// The spread to use for a figure. An assumed one that states none gets 10%, which is about how much measured hosts with
// the same kind of link differ.
template <class T>
double spread_of(const Figure<T>& figure) {
  return figure.spread == 0 && figure.origin == Origin::assumed ? 0.1 : figure.spread;
}

// Copy time against size, for one copy in a queue of copies: time(n) = (latency + n / bandwidth) * correction(n). The
// correction makes the line pass through the measurements. It is a factor, so editing the bandwidth still moves the
// whole curve.
struct Curve {
  struct Point {
    std::uint64_t bytes = 0;
    double correction = 1;  // linear in log(bytes) between points, constant beyond them
    double spread = 0;      // of the measurements at this size
  };

  Figure<Bandwidth> bandwidth;
  Figure<Duration> latency;
  std::vector<Point> points;  // sorted by size; empty for a straight line
  // Of the host link's and the host's curves: whether a shipped system gave that figure, also through `extends`.
  bool has_shipped_bandwidth = false;
  bool has_shipped_latency = false;

  Duration time(std::uint64_t bytes) const;
  // latency + n / bandwidth, without the correction.
  Duration line_time(std::uint64_t bytes) const {
    return latency.value + bandwidth.value.time_for(static_cast<double>(bytes));
  }
};

// The methods by which host data reaches a kernel, and results return.
enum class Method : std::uint8_t {
  pageable,        // cudaMemcpy of pageable memory, which the driver stages
  staged,          // several threads of the program copy the data through pinned buffers
  pin_on_the_fly,  // cudaHostRegister, copy, cudaHostUnregister
  pinned,
  prefetch,   // cudaMemPrefetchAsync of unified memory
  migration,  // unified memory, moved by page faults
  zero_copy,  // a kernel reads (h2d) or writes (d2h) pinned memory, in sequence
  coherent,   // the same with pageable memory
};
inline constexpr std::array methods{Method::pageable, Method::staged,    Method::pin_on_the_fly, Method::pinned,
                                    Method::prefetch, Method::migration, Method::zero_copy,      Method::coherent};
std::string_view to_string(Method method);

// Whether the kernel itself accesses host memory. The other methods use a copy engine.
constexpr bool is_by_kernel(Method method) { return method == Method::zero_copy || method == Method::coherent; }

// The bytes that a GPU's link counters see besides the data, for each byte of it.
struct ProtocolOverhead {
  Figure<double> along;    // in the data's own direction: packet headers
  Figure<double> against;  // in the other direction: read requests
};

// A kind of link, such as PCIe 4.0 x16. The h2d figures apply to data that a GPU reads, and the d2h figures to data
// that a GPU writes. That also holds for a link between two GPUs.
struct Link {
  std::string name;                        // for display
  PerDirection<Curve> pinned;              // copies of pinned memory, by a copy engine
  PerDirection<Figure<double>> both_ways;  // share of its one-way rate that a direction keeps while the other is busy

  // The rest is optional: only some links have been measured in this detail.
  std::map<Method, PerDirection<std::optional<Curve>>> methods;  // other than pinned and pageable
  PerDirection<std::optional<Curve>> random_access;  // time per access against its size, with many in flight
  std::optional<Figure<Duration>> load_latency;      // of one dependent read by a kernel
  std::map<Method, PerDirection<std::optional<ProtocolOverhead>>> overhead;  // of pinned copies, and of zero_copy
};

// Costs that depend on the host's CPU and driver, and not on the link.
struct Host {
  PerDirection<Curve> pageable;     // bound by the host's memcpy: a slower link can slow it, a faster one helps little
  Figure<Duration> launch_latency;  // one kernel launch call, without a profiler
  Figure<Duration> sync_latency;    // what synchronizing with an empty kernel adds to its launch
  std::optional<int> cores;         // physical cores of all sockets, if known
};

// One physical link of the machine, between two nodes such as cpu0 and gpu3. NodeKind lists the kinds of node.
struct Connection {
  std::string link;  // a key of System::links, or host_link_key
  std::string from;  // the end nearer to host memory or storage; h2d runs from here
  std::string to;
  int lanes = 1;  // multiplies the link's bandwidths
};
inline constexpr std::string_view host_link_key = "host_link";

// Whether the connection is no wire, but a limit on direct copies between two GPUs that meet over PCIe. Some hosts pass
// such copies on far more slowly than their links allow. Its link's key starts with peer_limit_key.
inline constexpr std::string_view peer_limit_key = "peer_limit";
inline bool is_peer_limit(const Connection& connection) { return connection.link.starts_with(peer_limit_key); }

// Which devices can reach a GPU's memory directly, without staging in host memory.
struct DirectAccess {
  bool peers = true;
  bool storage = false;            // GPUDirect Storage
  bool network = false;            // GPUDirect RDMA
  bool peers_over_pcie = true;     // false: peer access works only on routes that cross no CPU and no PCIe switch
  bool peers_across_cpus = false;  // NCCL uses peer access even through a CPU, as with NCCL_P2P_LEVEL=SYS
};

// The cost parameters of one NCCL algorithm and protocol on one kind of link, such as a ring with LL128 on NVLink. The
// equation is in docs/model.md.
struct Regime {
  Duration start{};
  Duration step{};
  double efficiency = 1;  // the share of a link's rate that carries payload
  double drain = 0;       // how long the links idle while a rank stores its last chunk, in chunk times
  double overlap = 0;     // the share of the shorter of steps and data that hides behind the longer
  double fill = 0;        // how long a pipeline takes to fill, as a share of an ideal one's time for that

  // Only between nodes:
  Duration message{};   // the least time from one message of a rank to its next
  double growth = 0;    // the share by which steps and messages slow down each time that the nodes double
  Bandwidth channel{};  // the most that one of NCCL's channels carries to a peer; zero for no limit

  bool operator==(const Regime& other) const;
};

// Times that nccl-tests measured on the first `gpus` GPUs of a system or of a cluster of it.
struct TimedCollective {
  CollectiveOperation operation = CollectiveOperation::all_reduce;
  std::size_t gpus = 2;
  std::map<std::uint64_t, Duration> times;  // by size
};

// The network between several machines of one system. It applies if the topology has no remote node.
struct Network {
  Link link;      // of one network card
  int cards = 1;  // in each machine, spread evenly over its GPUs
  bool gpudirect_rdma = true;
};

// A machine, as a system file describes it (docs/reference/files.md).
struct System {
  std::string name;
  std::string description;
  std::string gpu;  // the driver's name for it; empty if the file describes only a link
  Link host_link;   // between a GPU and its nearest host memory, with nothing else running
  Host host;

  std::map<std::string, Link> links;  // the other kinds of link
  std::vector<Connection> topology;   // empty: each GPU has a host link of its own, and nothing is shared
  std::string data_on;    // the node that uploads come from, such as drive0; empty for each GPU's nearest memory
  int gpus_per_node = 8;  // without a topology: how many such GPUs one machine is taken to hold
  DirectAccess direct;
  int copy_engines = 2;  // per GPU, for host copies. One serves both directions; more are split between them

  std::optional<Network> network;
  std::map<std::string, Figure<Regime>> collectives;  // by RegimeKind::key(); missing ones take their defaults
  std::vector<TimedCollective> timed_collectives;     // what `collectives` was fitted to
};

}  // namespace linkcast::models
