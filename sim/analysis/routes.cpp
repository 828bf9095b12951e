#include "sim/analysis/routes.hpp"

#include <algorithm>
#include <cmath>

#include "models/link_scaling.hpp"
#include "sim/analysis/summary.hpp"

namespace linkcast {
namespace {

Index position_in(const std::vector<std::uint32_t>& devices, std::uint32_t device) {
  return static_cast<Index>(std::ranges::lower_bound(devices, device) - devices.begin());
}

void find_collectives(const Program& program, Job& job) {
  const Trace& trace = program.trace;
  job.rank_of_gpu.assign(job.devices.size(), none);
  for (const Rank& rank : trace.ranks) {
    if (!std::ranges::binary_search(job.devices, rank.device)) continue;
    job.rank_of_gpu[position_in(job.devices, rank.device)] = rank.number;
  }
  std::map<std::tuple<NcclOp, bool, Index, std::uint64_t, long>, Index> kinds;
  for (const Exchange& exchange : trace.exchanges) {
    Interval moving{Nanoseconds::min(), Nanoseconds::max()};
    bool is_in_window = false;
    for (const Index index : exchange.ops) {
      const Op& op = trace.ops[index];
      moving = {std::max(moving.start, op.time.start), std::min(moving.end, op.time.end)};
      is_in_window |= contains(program.window, trace, op);
    }
    for (const Index partner : exchange.partners) moving.start = std::max(moving.start, trace.ops[partner].time.start);
    job.collective_of_exchange.push_back(none);
    if (!is_in_window) continue;
    // Without a size, those are alike whose times are within a tenth of each other.
    const Duration time = std::max(moving.length(), Nanoseconds(1));
    const long band = exchange.bytes > 0 ? 0 : std::lround(10 * std::log(time.count()));
    const auto [kind, is_new] =
        kinds.try_emplace({exchange.operation, exchange.whole, exchange.group, exchange.bytes, band}, kinds.size());
    if (is_new) job.collectives.push_back({exchange.operation, exchange.whole, exchange.group, exchange.bytes, time});
    Duration& quickest = job.collectives[job.collective_of_exchange.back() = kind->second].quickest;
    quickest = std::min(quickest, time);
  }
}

}  // namespace

Job::Job(const Program& program) : world_size(program.trace.world_size), groups(program.trace.groups) {
  const Trace& trace = program.trace;
  std::vector<bool> in_use(trace.streams.size());
  std::set<Pair> device_pairs;
  for (const std::vector<Index>* ops : {&program.by_end, &program.faults}) {
    for (const Index index : *ops) {
      const Op& op = trace.ops[index];
      in_use[op.stream] = true;
      if (op.crosses_host_link() && op.migration == Migration::none) copies[direction_of(op)] = true;
      if (op.copy == CopyKind::peer) device_pairs.emplace(trace.streams[op.stream].device, op.peer_device);
    }
  }
  std::erase_if(device_pairs, [](Pair ends) { return ends.first == ends.second || ends.second == Op::no_peer; });

  std::set<std::uint32_t> used;
  for (Index stream = 0; stream < in_use.size(); ++stream) {
    if (in_use[stream]) used.insert(trace.streams[stream].device);
  }
  for (const auto& [from, to] : device_pairs) used.insert(to);
  devices.assign(used.begin(), used.end());
  if (devices.empty()) devices.push_back(0);

  for (const Stream& stream : trace.streams) gpu_of_stream.push_back(position_in(devices, stream.device));
  for (const auto& [from, to] : device_pairs) peers.emplace(position_in(devices, from), position_in(devices, to));
  find_collectives(program, *this);
}

std::optional<Job::Pair> Job::ends_of(const Op& op) const {
  if (op.copy != CopyKind::peer || op.peer_device == Op::no_peer) return std::nullopt;
  return Pair(gpu_of(op), position_in(devices, op.peer_device));
}

Routes::Routes(System system, const Job& job, const WhatIf& what_if, double more_overlap)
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
  for (const Job::Pair& ends : job.peers) {
    const Seating::Seat& from = seating_.seats[ends.first];
    const Seating::Seat& to = seating_.seats[ends.second];
    if (from.node != to.node || from.gpus.front() == to.gpus.front()) continue;
    const Peer peer{find_way(ends.first, {.direction = Direction::d2h}, ends.second),
                    static_cast<Index>(machine_.engines.size())};
    machine_.engines.push_back(peer.way.path.engine);
    peers_.emplace(ends, peer);
  }
}

// Unless it has ranks, which go on further nodes, a job with more GPUs than the system can still be asked about its
// kind of host link.
System Routes::fitting(System system, const Job& job, const WhatIf& what_if) {
  const bool is_too_large =
      job.world_size == 0 && job.devices.size() > 1 && Topology(system).gpus() < job.devices.size();
  if (is_too_large && !what_if.needs_topology()) system.topology.clear();
  return system;
}

std::vector<Path> Routes::paths_of_twins(Index gpu, Transfer transfer, std::optional<Index> peer) const {
  const std::vector<std::size_t>& own = seating_.seats[gpu].gpus;
  const std::vector<std::size_t>& other = seating_.seats[peer.value_or(gpu)].gpus;
  std::vector<Path> paths;
  for (std::size_t twin = 0; twin < std::min(own.size(), other.size()); ++twin) {
    transfer.gpu = own[twin];
    if (peer) transfer.place = gpu_name(other[twin]);
    auto known = paths_.find(transfer);
    if (known == paths_.end()) known = paths_.emplace(transfer, fabric_.path(transfer, more_overlap_)).first;
    paths.push_back(known->second);
  }
  return paths;
}

Way Routes::way_along(Path path) const {
  Way way{std::move(path)};
  for (const Path::Part& part : way.path.parts) {
    const bool is_changed = fabric_.topology().connections()[part.hop.connection].link == what_if_.link;
    if (!is_changed || !what_if_.applies_to(part.hop.figures)) continue;
    if (part.adds_latency) way.extra_latency += what_if_.extra_latency;
    // The pageable curve is the host's, so the scaling of the link has not reached it.
    if (part.method == Method::pageable) {
      const Duration scaled = fabric_.topology().link_of(part.hop.connection).pinned[part.hop.figures].latency.value;
      way.extra_latency += added_latency(part.curve, scaled / what_if_.latency_scale, what_if_.latency_scale);
    }
    way.changed_link_is_narrowest |= &part == &way.path.parts[way.path.narrowest];
  }
  return way;
}

Way Routes::find_way(Index gpu, const Transfer& transfer, std::optional<Index> peer) const {
  std::vector<Way> ways;
  std::vector<std::uint32_t> route;
  for (Path& path : paths_of_twins(gpu, transfer, peer)) {
    route.insert(route.end(), path.engine.route.begin(), path.engine.route.end());
    ways.push_back(way_along(std::move(path)));
  }
  // For a large copy the rate decides, and between equal rates the latency.
  Way way = std::move(*std::ranges::max_element(ways, {}, [](const Way& each) { return each.time(1 << 30); }));
  way.share = fabric_.capacity_of(route);
  for (std::uint32_t& limit : route) limit = limit_on(seating_.seats[gpu].node, limit);
  way.path.engine.route = std::move(route);
  return way;
}

Transfer Routes::host_transfer(Method method, Direction direction) const {
  return {.direction = direction, .place = what_if_.applies_to(direction) ? what_if_.data_on : "", .method = method};
}

Way Routes::way_by(Method method, Index gpu, Direction direction) const {
  return find_way(gpu, host_transfer(method, direction));
}

Way Routes::way_to_memory(Method method, Index gpu, Direction direction) const {
  if (what_if_.data_on.empty() || is_memory(node_kind(what_if_.data_on))) return way_by(method, gpu, direction);
  return find_way(gpu, {.direction = direction, .method = method});
}

bool Routes::has_curve(Method method, Direction direction) const {
  const auto curves = system_.host_link.methods.find(method);
  return curves != system_.host_link.methods.end() && curves->second[direction];
}

// In the order of host_engine(). Pageable copies pass through an engine in slices, so they queue only among themselves.
void Routes::add_host_engines(Index gpu) {
  PerDirection<Way>& ways = host_ways_.emplace_back();
  for (const Direction direction : directions) {
    ways[direction] = way_by(Method::pinned, gpu, direction);
    for (const bool pageable : {false, true}) {
      CopyEngine& engine = machine_.engines.emplace_back(ways[direction].path.engine);
      engine.at_once = std::max(1, system_.copy_engines / 2);
      if (system_.copy_engines == 1) engine.queue = host_engine(gpu, Direction::h2d, pageable);
    }
  }
}

// The directions split the link that the whole job crowds most as that link's figures say.
void Routes::weigh_host_engines() {
  std::vector<Path> paths;
  std::vector<std::size_t> own_paths;  // by GPU and direction
  for (Index gpu = 0; gpu < machine_.gpus; ++gpu) {
    for (const Direction direction : directions) {
      own_paths.push_back(paths.size());
      std::ranges::move(paths_of_twins(gpu, host_transfer(Method::pinned, direction)), std::back_inserter(paths));
    }
  }
  fabric_.weigh_together(paths);
  for (std::size_t engine = 0; engine < machine_.engines.size(); ++engine) {
    machine_.engines[engine].weight = paths[own_paths[engine / 2]].engine.weight;
  }
}

Index Routes::add_collective_engine(CopyEngine engine, Bandwidth most) {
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
                             [this](const auto& rate) { return link_at(rate.first) == host_link_key; });
}

const Routes::Peer* Routes::peer_of(const Op& op) const {
  const std::optional<Job::Pair> ends = job_.ends_of(op);
  const auto found = ends ? peers_.find(*ends) : peers_.end();
  return found == peers_.end() ? nullptr : &found->second;
}

std::map<std::string, double> Routes::link_loads() const {
  std::map<std::uint32_t, double> asked = collective_rates_;  // by limit
  const auto add = [&](const Way& way) {
    for (const std::uint32_t limit : way.path.engine.route) asked[limit] += way.path.capacity.bytes_per_second;
  };
  for (const PerDirection<Way>& ways : host_ways_) {
    for (const Direction direction : directions) add(ways[direction]);
  }
  for (const auto& [ends, peer] : peers_) add(peer.way);

  std::map<std::string, double> loads;
  for (const auto& [limit, rate] : asked) {
    double& load = loads[link_at(limit)];
    load = std::max(load, rate / machine_.link_bytes_per_second[limit]);
  }
  return loads;
}

bool Routes::has_staged_way() const {
  const auto to_host = [](const PerDirection<Way>& ways) { return ways.h2d.path.staged() || ways.d2h.path.staged(); };
  return std::ranges::any_of(host_ways_, to_host) ||
         std::ranges::any_of(peers_, [](const auto& entry) { return entry.second.way.path.staged(); });
}

}  // namespace linkcast
