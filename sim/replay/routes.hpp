#pragma once

#include <functional>
#include <map>
#include <memory>

#include "sim/fabric/fabric.hpp"
#include "sim/program/job.hpp"
#include "sim/program/program.hpp"
#include "sim/what_if/seating.hpp"

namespace linkcast::replay {

// A fabric::Path with the what-if's extra latency and the replicas' contention.
struct Route {
  std::shared_ptr<const fabric::Path> path;  // the slowest replica's
  engine::CopyEngine engine;                 // the path's, with the machine's limits of all replicas as its route
  Duration extra_latency{};
  bool changed_link_is_narrowest = false;
  Bandwidth share;  // the bandwidth that is left for this transfer while all replicas run it

  Duration time(std::uint64_t bytes) const { return path->curve.time(bytes) + extra_latency; }
};

// A job placed on a system: the routes that its data takes, and the Machine on which the engine runs it.
//
// Twins (see what_if::Seating) run in lockstep, so a transfer and its twins are simulated as one flow. That flow
// crosses all their links, counts on a shared link once per twin, and is as fast as the slowest of them.
class Routes {
 public:
  // It keeps references to `job` and `what_if`. Fabric::path() explains `more_overlap`.
  Routes(models::System system, const program::Job& job, const what_if::WhatIf& what_if, double more_overlap = 0);
  Routes(const Routes&) = delete;

  const models::System& system() const { return system_; }
  const engine::Machine& machine() const { return machine_; }
  const fabric::Fabric& fabric() const { return fabric_; }
  const what_if::Seating& seating() const { return seating_; }
  // Whether the system has a topology. If not, each GPU has a host link of its own, and no route to another GPU.
  bool follows_topology() const { return !system_.topology.empty(); }

  // The route of a GPU's pinned copies.
  const Route& host_route(Index gpu, models::Direction direction) const { return host_routes_[gpu][direction]; }
  Route route_by(models::Method method, Index gpu, models::Direction direction) const;
  // The route of a kernel's accesses or page faults. Those reach only memory, so if the what-if puts the data on a
  // drive or a remote node, this route still leads to host memory.
  Route route_to_memory(models::Method method, Index gpu, models::Direction direction) const;
  bool has_curve(models::Method method, models::Direction direction) const;

  static Index host_engine(Index gpu, models::Direction direction, bool pageable) {
    return 4 * gpu + (direction == models::Direction::h2d ? 0 : 2) + (pageable ? 1 : 0);
  }

  struct Peer {
    Route route;
    Index engine = 0;
  };
  // The route and engine of a peer copy. Null for any other op, or if this system gives the copy no route.
  const Peer* peer_of(const traces::Op& op) const;

  // The index in the machine of one of the fabric's limits. The machine repeats the limits for each simulated node.
  std::uint32_t limit_on(std::uint32_t node, std::uint32_t limit) const {
    return node * static_cast<std::uint32_t>(fabric_.limits().size()) + limit;
  }
  // Adds an engine for one node's part of a collective, and returns its index. `most` is its highest possible rate.
  Index add_collective_engine(engine::CopyEngine engine, Bandwidth most);
  // Adds Machine::kernel_engines along these routes. A kernel's time alone already holds what its reads and writes cost
  // each other, so they leave out the limits on both directions together.
  void add_kernel_engines(const std::function<const Route&(Index gpu, models::Direction)>& route_of);
  bool collectives_cross_host_link() const;

  // For each kind of link that the job uses: the job's highest possible demand on it, as a share of its capacity.
  std::map<std::string, double> link_loads() const;
  // Whether any host or peer route is staged through host memory.
  bool has_staged_route() const;

 private:
  using SharedPath = std::shared_ptr<const fabric::Path>;

  static models::System fitting(models::System system, const program::Job& job, const what_if::WhatIf& what_if);
  const std::string& link_at(std::uint32_t limit) const;
  fabric::Transfer host_transfer(models::Method method, models::Direction direction) const;
  std::vector<SharedPath> paths_of_twins(Index gpu, fabric::Transfer transfer, std::optional<Index> peer = {}) const;
  Route route_along(SharedPath path) const;
  Route find_route(Index gpu, const fabric::Transfer& transfer, std::optional<Index> peer = {}) const;
  void add_host_engines(Index gpu);
  void weigh_host_engines();

  const program::Job& job_;
  const what_if::WhatIf& what_if_;
  double more_overlap_;
  models::System system_;
  what_if::Seating seating_;
  fabric::Fabric fabric_;
  engine::Machine machine_;
  mutable std::map<fabric::Transfer, SharedPath> paths_;  // a cache, shared by all nodes since they are identical
  std::vector<models::PerDirection<Route>> host_routes_;
  std::map<program::Job::Pair, Peer> peers_;
  std::map<std::uint32_t, double> collective_rates_;  // by limit: the highest rate of any one collective on it
};

}  // namespace linkcast::replay
