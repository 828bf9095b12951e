#include "sim/replay/routes.hpp"

#include <algorithm>

#include "models/link_scaling.hpp"
#include "sim/fabric/cluster_node.hpp"

namespace linkcast::replay {

Routes::Routes(models::System system, const program::Job& job, const what_if::WhatIf& what_if, double more_overlap)
    : job_(job),
      what_if_(what_if),
      more_overlap_(more_overlap),
      system_(fitting(std::move(system), job, what_if)),
      seating_(system_, job, what_if),
      fabric_(system_, seating_.gpus_needed),
      machine_{.gpus = static_cast<Index>(job.devices.size())} {
  for (std::size_t node = 0; node < seating_.nodes.size(); ++node) {
    std::ranges::copy(fabric_.machine().link_bytes_per_second, std::back_inserter(machine_.link_bytes_per_second));
  }
  for (Index gpu = 0; gpu < machine_.gpus; ++gpu) add_host_engines(gpu);
  if (!follows_topology()) return;
  weigh_host_engines();
  for (const program::Job::Pair& ends : job.peers) {
    const what_if::Seating::Seat& from = seating_.seats[ends.first];
    const what_if::Seating::Seat& to = seating_.seats[ends.second];
    if (from.node != to.node || from.gpus.front() == to.gpus.front()) continue;
    const Peer peer{find_route(ends.first, {.direction = models::Direction::d2h}, ends.second),
                    static_cast<Index>(machine_.engines.size())};
    machine_.engines.push_back(peer.route.engine);
    peers_.emplace(ends, peer);
  }
}

// Drops the topology if the job has more GPUs than the system, so that the system's kind of host link can still be
// asked about. A job with ranks keeps it, and spreads over more nodes.
models::System Routes::fitting(models::System system, const program::Job& job, const what_if::WhatIf& what_if) {
  const bool is_too_large =
      job.world_size == 0 && job.devices.size() > 1 && models::Topology(system).gpus() < job.devices.size();
  if (is_too_large && !what_if.needs_topology()) system.topology.clear();
  if (job.gpus_per_rank == 1 || system.topology.empty()) return system;
  const std::vector<std::size_t> places = what_if::place_ranks(system, job.world_size, what_if, job.gpus_per_rank);
  return fabric::cluster_node(std::move(system), std::ranges::max(places) + 1);
}

std::vector<Routes::SharedPath> Routes::paths_of_twins(Index gpu, fabric::Transfer transfer,
                                                       std::optional<Index> peer) const {
  const std::vector<std::size_t>& own = seating_.seats[gpu].gpus;
  const std::vector<std::size_t>& other = seating_.seats[peer.value_or(gpu)].gpus;
  std::vector<SharedPath> paths;
  for (std::size_t twin = 0; twin < std::min(own.size(), other.size()); ++twin) {
    transfer.gpu = own[twin];
    if (peer) transfer.place = models::gpu_name(other[twin]);
    SharedPath& known = paths_[transfer];
    if (!known) known = std::make_shared<const fabric::Path>(fabric_.path(transfer, more_overlap_));
    paths.push_back(known);
  }
  return paths;
}

Route Routes::route_along(SharedPath path) const {
  Route route{std::move(path)};
  for (const fabric::Path::Part& part : route.path->parts) {
    const bool is_changed = fabric_.topology().connections()[part.hop.connection].link == what_if_.link;
    if (!is_changed || !what_if_.applies_to(part.hop.figures)) continue;
    if (part.adds_latency) route.extra_latency += what_if_.extra_latency;
    // The pageable curve belongs to the host, so scaling the link's latency has not changed it. Add the difference
    // here.
    if (part.method == models::Method::pageable) {
      const Duration scaled = fabric_.topology().link_of(part.hop.connection).pinned[part.hop.figures].latency.value;
      route.extra_latency += models::added_latency(part.curve, scaled / what_if_.latency_scale, what_if_.latency_scale);
    }
    route.changed_link_is_narrowest |= &part == &route.path->parts[route.path->narrowest];
  }
  return route;
}

Route Routes::find_route(Index gpu, const fabric::Transfer& transfer, std::optional<Index> peer) const {
  std::vector<Route> routes;
  std::vector<std::uint32_t> limits;
  for (SharedPath& path : paths_of_twins(gpu, transfer, peer)) {
    limits.insert(limits.end(), path->engine.route.begin(), path->engine.route.end());
    routes.push_back(route_along(std::move(path)));
  }
  // Take the slowest twin, as timed for 1 GiB: the rate decides, and the latency breaks ties.
  Route route = std::move(*std::ranges::max_element(routes, {}, [](const Route& each) { return each.time(1 << 30); }));
  route.share = fabric_.capacity_of(limits);
  for (std::uint32_t& limit : limits) limit = limit_on(seating_.seats[gpu].node, limit);
  route.engine = route.path->engine;
  route.engine.route = std::move(limits);
  return route;
}

fabric::Transfer Routes::host_transfer(models::Method method, models::Direction direction) const {
  if (direction == models::Direction::h2d && follows_topology() && !system_.data_on.empty()) {
    return {.direction = direction, .place = system_.data_on, .method = method};
  }
  return {.direction = direction, .place = what_if_.applies_to(direction) ? what_if_.data_on : "", .method = method};
}

Route Routes::route_by(models::Method method, Index gpu, models::Direction direction) const {
  return find_route(gpu, host_transfer(method, direction));
}

Route Routes::route_to_memory(models::Method method, Index gpu, models::Direction direction) const {
  const std::string place = host_transfer(method, direction).place;
  if (place.empty() || fabric::is_memory(models::node_kind(place))) return route_by(method, gpu, direction);
  return find_route(gpu, {.direction = direction, .method = method});
}

bool Routes::has_curve(models::Method method, models::Direction direction) const {
  const auto curves = system_.host_link.methods.find(method);
  return curves != system_.host_link.methods.end() && curves->second[direction];
}

// Adds the engines in the order of host_engine(). Pageable copies pass through an engine in slices, so they queue only
// behind each other.
void Routes::add_host_engines(Index gpu) {
  models::PerDirection<Route>& routes = host_routes_.emplace_back();
  for (const models::Direction direction : models::directions) {
    routes[direction] = route_by(models::Method::pinned, gpu, direction);
    for (const bool pageable : {false, true}) {
      engine::CopyEngine& engine = machine_.engines.emplace_back(routes[direction].engine);
      engine.at_once = std::max(1, system_.copy_engines / 2);
      if (system_.copy_engines == 1) engine.queue = host_engine(gpu, models::Direction::h2d, pageable);
    }
  }
}

// Weights the host engines so that the two directions split the job's most contended link as its figures say.
void Routes::weigh_host_engines() {
  std::vector<const fabric::Path*> paths;
  std::vector<std::size_t> own_paths;  // by GPU and direction
  for (Index gpu = 0; gpu < machine_.gpus; ++gpu) {
    for (const models::Direction direction : models::directions) {
      own_paths.push_back(paths.size());
      for (const SharedPath& path : paths_of_twins(gpu, host_transfer(models::Method::pinned, direction)))
        paths.push_back(path.get());
    }
  }
  const std::vector<double> weights = fabric_.weights_together(paths);
  for (std::size_t engine = 0; engine < machine_.engines.size(); ++engine) {
    machine_.engines[engine].weight = weights[own_paths[engine / 2]];
  }
}

Index Routes::add_collective_engine(engine::CopyEngine engine, Bandwidth most) {
  std::map<std::uint32_t, double> rates;  // by the fabric's limit
  const auto limits = static_cast<std::uint32_t>(fabric_.limits().size());
  for (std::size_t at = 0; at < engine.route.size(); ++at) {
    rates[engine.route[at] % limits] += engine.loads[at] * most.bytes_per_second;
  }
  for (const auto& [limit, rate] : rates) collective_rates_[limit] = std::max(collective_rates_[limit], rate);
  machine_.engines.push_back(std::move(engine));
  return static_cast<Index>(machine_.engines.size() - 1);
}

const std::string& Routes::link_at(std::uint32_t limit) const {
  return fabric_.topology().connections()[fabric_.limits()[limit % fabric_.limits().size()].connection].link;
}

bool Routes::collectives_cross_host_link() const {
  return std::ranges::any_of(collective_rates_,
                             [this](const auto& rate) { return link_at(rate.first) == models::host_link_key; });
}

const Routes::Peer* Routes::peer_of(const traces::Op& op) const {
  const std::optional<program::Job::Pair> ends = job_.ends_of(op);
  const auto found = ends ? peers_.find(*ends) : peers_.end();
  return found == peers_.end() ? nullptr : &found->second;
}

std::map<std::string, double> Routes::link_loads() const {
  std::map<std::uint32_t, double> asked = collective_rates_;  // by limit
  const auto add = [&](const Route& route) {
    for (const std::uint32_t limit : route.engine.route) asked[limit] += route.path->capacity.bytes_per_second;
  };
  for (const models::PerDirection<Route>& routes : host_routes_) {
    for (const models::Direction direction : models::directions) add(routes[direction]);
  }
  for (const auto& [ends, peer] : peers_) add(peer.route);

  std::map<std::string, double> loads;
  for (const auto& [limit, rate] : asked) {
    double& load = loads[link_at(limit)];
    load = std::max(load, rate / machine_.link_bytes_per_second[limit]);
  }
  return loads;
}

bool Routes::has_staged_route() const {
  const auto to_host = [](const models::PerDirection<Route>& routes) {
    return routes.h2d.path->staged() || routes.d2h.path->staged();
  };
  return std::ranges::any_of(host_routes_, to_host) ||
         std::ranges::any_of(peers_, [](const auto& entry) { return entry.second.route.path->staged(); });
}

}  // namespace linkcast::replay
