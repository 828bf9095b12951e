#pragma once

#include <map>
#include <set>

#include "sim/analysis/fabric.hpp"
#include "sim/analysis/seating.hpp"
#include "sim/graph/program.hpp"

namespace linkcast {

// The GPUs that a program uses, numbered from 0 without gaps, and what passes between them.
struct Job {
  using Pair = std::pair<Index, Index>;
  // Exchanges that are alike to the model.
  struct Collective {
    NcclOp operation = NcclOp::unknown;
    bool whole = false;
    Index group = 0;
    std::uint64_t bytes = 0;
    Duration quickest{};  // of their times from the last arrival to the first end
  };

  explicit Job(const Program& program);

  Index gpu_of(const Op& op) const { return gpu_of_stream[op.stream]; }
  // Nothing unless `op` is a peer copy whose other end the trace names.
  std::optional<Pair> ends_of(const Op& op) const;
  bool reaches_peers() const { return !peers.empty() || !collectives.empty(); }

  std::vector<std::uint32_t> devices;  // by GPU, as the trace numbers them
  std::vector<Index> gpu_of_stream;
  std::set<Pair> peers;
  PerDirection<bool> copies;  // to or from the host

  std::uint32_t world_size = 0;            // 0 without NCCL kernels
  std::vector<std::uint32_t> rank_of_gpu;  // or none
  std::span<const std::vector<std::uint32_t>> groups;
  std::vector<Collective> collectives;
  std::vector<Index> collective_of_exchange;  // none outside the window
};

// A path, with what the what-if adds to it.
struct Way {
  Path path;  // of the slowest replica; its engine's route holds the others' too
  Duration extra_latency{};
  bool changed_link_is_narrowest = false;
  Bandwidth share;  // what the replicas leave of its links

  Duration time(std::uint64_t bytes) const { return path.curve.time(bytes) + extra_latency; }
};

// A job placed on a system: the ways that its data takes, and the machine that the engine runs it on.
//
// Twins run in step, so a transfer and its twins are one flow that crosses the links of them all, and a shared link
// as many times as they do. That flow is as fast as the slowest of them.
class Routes {
 public:
  // It keeps references to `job` and `what_if`. Fabric::path() explains `more_overlap`.
  Routes(System system, const Job& job, const WhatIf& what_if, double more_overlap = 0);
  Routes(const Routes&) = delete;

  const System& system() const { return system_; }
  const Machine& machine() const { return machine_; }
  const Fabric& fabric() const { return fabric_; }
  const Seating& seating() const { return seating_; }
  // Otherwise each GPU has a host link of its own, and no GPU has a way to another.
  bool follows_topology() const { return !system_.topology.empty(); }

  // Of pinned copies.
  const Way& host_way(Index gpu, Direction direction) const { return host_ways_[gpu][direction]; }
  Way way_by(Method method, Index gpu, Direction direction) const;
  // Kernels and page faults reach only memory, so for them data on a drive or a remote node stays in the host's.
  Way way_to_memory(Method method, Index gpu, Direction direction) const;
  bool has_curve(Method method, Direction direction) const;

  static Index host_engine(Index gpu, Direction direction, bool pageable) {
    return 4 * gpu + (direction == Direction::h2d ? 0 : 2) + (pageable ? 1 : 0);
  }

  struct Peer {
    Way way;
    Index engine = 0;
  };
  // Null unless `op` is a peer copy that has a way here.
  const Peer* peer_of(const Op& op) const;

  // A limit of the fabric as a position in the machine, which has them all for each simulated node.
  std::uint32_t limit_on(std::uint32_t node, std::uint32_t limit) const {
    return node * static_cast<std::uint32_t>(fabric_.limits().size()) + limit;
  }
  // `most` is the highest rate that it can have.
  Index add_collective_engine(CopyEngine engine, Bandwidth most);
  bool collectives_cross_host_link() const;

  // The kinds of link on the job's ways, each with the most of its capacity that the job could ask for, as a share.
  std::map<std::string, double> link_loads() const;
  // Data on one of those ways stops in host memory.
  bool has_staged_way() const;

 private:
  static System fitting(System system, const Job& job, const WhatIf& what_if);
  const std::string& link_at(std::uint32_t limit) const;
  Transfer host_transfer(Method method, Direction direction) const;
  std::vector<Path> paths_of_twins(Index gpu, Transfer transfer, std::optional<Index> peer = {}) const;
  Way way_along(Path path) const;
  Way find_way(Index gpu, const Transfer& transfer, std::optional<Index> peer = {}) const;
  void add_host_engines(Index gpu);
  void weigh_host_engines();

  const Job& job_;
  const WhatIf& what_if_;
  double more_overlap_;
  System system_;
  Seating seating_;
  Fabric fabric_;
  Machine machine_;
  mutable std::map<Transfer, Path> paths_;  // all nodes of a job have the same
  std::vector<PerDirection<Way>> host_ways_;
  std::map<Job::Pair, Peer> peers_;
  std::map<std::uint32_t, double> collective_rates_;  // by limit, the most that one collective can put on it
};

}  // namespace linkcast
