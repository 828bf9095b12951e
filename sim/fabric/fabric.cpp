#include "sim/fabric/fabric.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "models/base/errors.hpp"
#include "models/base/units.hpp"

namespace linkcast::fabric {
namespace {

double rate_of(const models::Curve& curve) { return curve.bandwidth.value.bytes_per_second; }

std::optional<models::Curve> method_curve(const models::Link& link, models::Method method, models::Direction figures) {
  if (method == models::Method::pinned) return link.pinned[figures];
  const auto found = link.methods.find(method);
  return found == link.methods.end() ? std::nullopt : found->second[figures];
}

models::Curve with_lanes(models::Curve curve, int lanes) {
  curve.bandwidth.value.bytes_per_second *= lanes;
  return curve;
}

// Adds a latency to a sum. The relative spreads are averaged, weighted by the latencies.
void add_latency(models::Figure<Duration>& sum, const models::Figure<Duration>& more) {
  if (more.value == Duration(0)) return;
  if (sum.value == Duration(0)) {
    sum = more;
    return;
  }
  sum.spread = (sum.value * sum.spread + more.value * more.spread) / (sum.value + more.value);
  sum.value += more.value;
  if (more.origin > sum.origin) std::tie(sum.origin, sum.source) = std::tie(more.origin, more.source);
}

// The end-to-end curve of links in series. They form a pipeline: latencies add, and at each size the slowest link sets
// the rest of the time. The result is never faster than `floor`.
models::Curve curve_in_series(const Path& path, const std::optional<models::Curve>& floor) {
  const models::Curve& narrowest = path.parts[path.narrowest].curve;
  models::Curve whole{.bandwidth = narrowest.bandwidth, .latency = {.origin = narrowest.latency.origin}};
  if (floor && rate_of(*floor) < rate_of(whole)) whole.bandwidth = floor->bandwidth;
  std::vector<const models::Curve*> contenders;  // a wider straight line is never the slowest
  std::map<std::uint64_t, double> spreads;
  for (const Path::Part& part : path.parts) {
    if (part.adds_latency) add_latency(whole.latency, part.curve.latency);
    if (&part.curve == &narrowest || !part.curve.points.empty()) contenders.push_back(&part.curve);
    for (const models::Curve::Point& point : part.curve.points) {
      spreads[point.bytes] = std::max(spreads[point.bytes], point.spread);
    }
  }
  if (contenders.size() == 1 && !floor && whole.latency.value == narrowest.latency.value) return narrowest;

  const models::Curve line = whole;
  for (const auto& [bytes, spread] : spreads) {
    Duration time = floor ? floor->time(bytes) : Duration(0);
    for (const models::Curve* curve : contenders) {
      time = std::max(time, line.latency.value + curve->time(bytes) - curve->latency.value);
    }
    whole.points.push_back({bytes, time / line.time(bytes), spread});
  }
  return whole;
}

// The share of a staged transfer's shorter leg that overlaps the longer. With n pieces in flight, about 1/n is assumed
// to be exposed. n = 2 fits Pearson's AC922, whose copies without peer access reach 45 GB/s on links of 70.5. A drive
// needs several requests at once to reach its rate, and that of nvme-gds had four.
double usual_overlap(models::NodeKind place) { return 1 - 1.0 / (place == models::NodeKind::drive ? 4 : 2); }

void slow_for_staging(Path& path, double overlap) {
  const auto time_per_byte = [](std::span<const Path::Part> leg) {
    return 1 / rate_of(std::ranges::min(leg, {}, [](const Path::Part& part) { return rate_of(part.curve); }).curve);
  };
  const double shorter = std::min(time_per_byte(std::span(path.parts).first(path.first_leg)),
                                  time_per_byte(std::span(path.parts).subspan(path.first_leg)));
  path.overlap = overlap;
  models::Figure<Bandwidth>& figure = path.curve.bandwidth;
  const double rate = 1 / (1 / figure.value.bytes_per_second + (1 - overlap) * shorter);
  // A route that crosses a limit twice, as into host memory and out again, gets half of it.
  figure.value = {std::min(rate, path.capacity.bytes_per_second)};
  figure.spread = std::min(std::hypot(figure.spread, leg_overlap_doubt * shorter * rate), (1 + figure.spread) / 2);
  figure.origin = models::Origin::assumed;
  figure.source = fmt::format("Staged through host memory, with {} of the shorter leg hidden", format_share(overlap));
}

}  // namespace

Bandwidth Path::load(std::uint64_t bytes, Duration alone) const {
  if (bytes == 0) return {};
  return {std::min(capacity.bytes_per_second, 1e9 * static_cast<double>(bytes) / alone.count())};
}

std::optional<Duration> Path::time_per_access(std::uint64_t bytes) const {
  std::optional<Duration> time;
  const Duration in_sequence = curve.bandwidth.value.time_for(static_cast<double>(bytes));
  for (const Part& part : parts) {
    if (part.random_access) time = std::max(time.value_or(in_sequence), part.random_access->time(bytes));
  }
  return time;
}

double limit_rate(const models::Link& link, int lanes, std::optional<models::Direction> figures) {
  if (figures) return rate_of(link.pinned[*figures]) * lanes;
  double opposed = 0;
  double widest = 0;
  for (const models::Direction direction : models::directions) {
    const double peak = rate_of(link.pinned[direction]) * lanes;
    opposed += peak * link.both_ways[direction].value;
    widest = std::max(widest, peak);
  }
  // The limit on both directions must not hold back one direction alone, whatever the figures say.
  return std::max(opposed, widest);
}

Fabric::Fabric(const models::System& system, std::size_t gpus)
    : system_(system), topology_(system, std::max<std::size_t>(gpus, 1)) {
  if (const std::size_t present = topology_.gpus(); gpus > present) {
    throw UnanswerableError(fmt::format("{} has {} GPU{}, and {} are needed; use fewer, or a larger system",
                                        system.name, present, present == 1 ? "" : "s", gpus));
  }
  machine_.gpus = static_cast<Index>(gpus);
  for (std::size_t connection = 0; connection < topology_.connections().size(); ++connection) {
    add_capacities(connection);
  }
}

double Fabric::opposed_rate(std::size_t connection, models::Direction figures) const {
  return topology_.width({connection, true, figures}).bytes_per_second *
         topology_.link_of(connection).both_ways[figures].value;
}

void Fabric::add_capacities(std::size_t connection) {
  const auto add = [&](std::optional<models::Direction> figures) {
    machine_.link_bytes_per_second.push_back(
        limit_rate(topology_.link_of(connection), topology_.connections()[connection].lanes, figures));
    limits_.push_back({connection, figures});
    return static_cast<std::uint32_t>(limits_.size() - 1);
  };
  const auto peak = [&](models::Direction figures) {
    return topology_.width({connection, true, figures}).bytes_per_second;
  };
  const models::Direction wider =
      peak(models::Direction::h2d) >= peak(models::Direction::d2h) ? models::Direction::h2d : models::Direction::d2h;
  const models::Direction narrower = wider == models::Direction::h2d ? models::Direction::d2h : models::Direction::h2d;

  Capacities& capacities = capacities_.emplace_back();
  capacities.both = add(std::nullopt);
  if (!topology_.is_level(connection)) {
    capacities.forward.h2d = {add(models::Direction::h2d)};
    capacities.backward.d2h = {add(models::Direction::d2h)};
    return;
  }
  // Between equals, reads and writes can cross in the same direction, and then share the wider one's rate.
  for (models::PerDirection<std::vector<std::uint32_t>>* one_direction : {&capacities.forward, &capacities.backward}) {
    one_direction->h2d = one_direction->d2h = {add(wider)};
    if (peak(narrower) < peak(wider)) (*one_direction)[narrower].push_back(add(narrower));
  }
}

Path Fabric::path(const Transfer& transfer, double more_overlap) const {
  const std::string place =
      transfer.place.empty() ? topology_.nearest_memory(models::gpu_name(transfer.gpu)) : transfer.place;
  Path path;
  find_route(transfer, place, path);
  choose_curves(transfer, models::node_kind(place), path);
  choose_engine(path);
  if (path.staged()) slow_for_staging(path, usual_overlap(models::node_kind(place)) + more_overlap);
  return path;
}

Path Fabric::path_between_homes(const std::string& from, const std::string& to) const {
  Path path{.nodes = {from}};
  for (const models::Hop& hop : topology_.route(from, to, models::Direction::h2d)) {
    path.nodes.push_back(topology_.end_of(hop));
    path.parts.push_back({hop});
  }
  choose_curves({}, models::NodeKind::numa, path);
  choose_engine(path);
  return path;
}

bool Fabric::is_direct(models::NodeKind place, const std::vector<models::Hop>& hops) const {
  const models::DirectAccess& direct = system_.direct;
  if (place == models::NodeKind::drive) return direct.storage;
  if (place == models::NodeKind::remote) return direct.network;
  const auto meets = [&](models::NodeKind kind) {
    return std::ranges::any_of(
        hops, [&](const models::Hop& hop) { return models::node_kind(topology_.end_of(hop)) == kind; });
  };
  if (place == models::NodeKind::gpu && meets(models::NodeKind::nic)) return direct.network;
  const bool over_pcie = meets(models::NodeKind::cpu) || meets(models::NodeKind::pcie_switch);
  return place != models::NodeKind::gpu ||
         (direct.peers && !meets(models::NodeKind::numa) && (direct.peers_over_pcie || !over_pcie));
}

void Fabric::find_route(const Transfer& transfer, const std::string& place, Path& path) const {
  const std::string gpu = models::gpu_name(transfer.gpu);
  const std::string& from = transfer.direction == models::Direction::h2d ? place : gpu;
  const std::string& to = transfer.direction == models::Direction::h2d ? gpu : place;
  std::vector<models::Hop> hops = topology_.route(from, to, transfer.direction);
  const models::NodeKind kind = models::node_kind(place);
  if (hops.empty() || (kind != models::NodeKind::gpu && !models::is_home(kind))) {
    throw UnanswerableError(
        fmt::format("{} cannot exchange data with {}; name another GPU, or a numa, cxl, drive or "
                    "remote node",
                    gpu, place));
  }

  if (!is_direct(kind, hops)) {
    const std::string memory = topology_.nearest_memory(gpu);
    hops = topology_.route(from, memory, kind == models::NodeKind::gpu ? models::Direction::d2h : transfer.direction);
    path.first_leg = hops.size();
    const std::vector<models::Hop> second =
        topology_.route(memory, to, kind == models::NodeKind::gpu ? models::Direction::h2d : transfer.direction);
    hops.insert(hops.end(), second.begin(), second.end());
  }
  path.nodes = {from};
  for (const models::Hop& hop : hops) {
    path.nodes.push_back(topology_.end_of(hop));
    path.parts.push_back({hop});
  }
  // The limit adds no node, and goes in the middle because the first and the last part are the GPUs' own links.
  if (const auto limit = topology_.peer_limit(from, to, transfer.direction); limit && !path.staged()) {
    path.parts.insert(path.parts.begin() + 1, {*limit});
  }
}

void Fabric::choose_curves(const Transfer& transfer, models::NodeKind place, Path& path) const {
  const models::Method method = transfer.method;
  const bool in_peer = place == models::NodeKind::gpu && !path.staged() && method != models::Method::pageable;
  if (method != models::Method::pinned && !is_memory(place) && !in_peer) {
    const std::string& other = transfer.direction == models::Direction::h2d ? path.nodes.front() : path.nodes.back();
    throw UnanswerableError(
        fmt::format("the method {} does not reach {} on {}; use pinned", to_string(method), other, system_.name));
  }

  std::set<std::pair<bool, std::string>> kinds_met;  // the kinds of link seen so far on each leg
  std::optional<models::Curve> floor;
  const std::size_t at_gpu = transfer.direction == models::Direction::h2d ? path.parts.size() - 1 : 0;
  for (std::size_t at = 0; at < path.parts.size(); ++at) {
    Path::Part& part = path.parts[at];
    const models::Connection& connection = topology_.connections()[part.hop.connection];
    const models::Link& link = topology_.link_of(part.hop.connection);
    const models::Curve pinned = with_lanes(link.pinned[part.hop.figures], connection.lanes);
    std::optional<models::Curve> own = method_curve(link, method, part.hop.figures);
    if (own) {
      own = with_lanes(*own, models::is_by_kernel(method) || method == models::Method::pinned ? connection.lanes : 1);
    }
    if (at == at_gpu) {
      if (method == models::Method::pageable) own = system_.host.pageable[transfer.direction];
      if (!own) {
        throw UnanswerableError(fmt::format(
            "{} has no {} figures for {} over {}; measure them with `linkcast calibrate --full`, or give them under "
            "`methods` in a file that extends it",
            system_.name, to_string(transfer.direction), to_string(method), connection.link));
      }
      // These methods end in a copy over the link, so they cannot beat a pinned copy.
      if (method != models::Method::pinned && !models::is_by_kernel(method)) floor = pinned;
    }
    part.method = own ? method : models::Method::pinned;
    part.curve = own.value_or(pinned);
    part.adds_latency = kinds_met.emplace(at < path.first_leg, connection.link).second;
    if (rate_of(part.curve) < rate_of(path.parts[path.narrowest].curve)) path.narrowest = at;
  }
  path.curve = curve_in_series(path, floor);
  choose_access_figures(at_gpu, path);
}

void Fabric::choose_access_figures(std::size_t at_gpu, Path& path) const {
  Duration latency{};
  Duration unpriced{};  // the part of `latency` on links without a curve for random access
  for (Path::Part& part : path.parts) {
    const models::Link& link = topology_.link_of(part.hop.connection);
    const int lanes = topology_.connections()[part.hop.connection].lanes;
    if (const std::optional<models::Curve>& access = link.random_access[part.hop.figures]) {
      part.random_access = with_lanes(*access, lanes);
      part.random_access->latency.value /= lanes;
    }
    if (!part.adds_latency) continue;
    const Duration own = link.load_latency.value_or(link.pinned[part.hop.figures].latency).value;
    latency += own;
    if (!part.random_access) unpriced += own;
  }
  const std::optional<models::Figure<Duration>>& near =
      topology_.link_of(path.parts[at_gpu].hop.connection).load_latency;
  if (near) path.load_latency = latency;

  std::optional<models::Curve>& access = path.parts[at_gpu].random_access;
  if (!access) {
    // The GPU's own link has no figures for random access, and those of a link further on cannot replace them.
    for (Path::Part& part : path.parts) part.random_access.reset();
  } else if (near && near->value > Duration(0)) {
    // The number of accesses in flight is fixed, so the time per access grows with the latency (Little's law).
    const double longer = 1 + unpriced / near->value;
    access->latency.value *= longer;
    access->bandwidth.value.bytes_per_second /= longer;
  }
}

Bandwidth Fabric::capacity_of(std::span<const std::uint32_t> route) const {
  double least = machine_.link_bytes_per_second[route.front()];
  for (const std::uint32_t limit : route) {
    least =
        std::min(least, machine_.link_bytes_per_second[limit] / static_cast<double>(std::ranges::count(route, limit)));
  }
  return {least};
}

void Fabric::add_limits(const models::Hop& hop, std::vector<std::uint32_t>& route) const {
  const Capacities& capacities = capacities_[hop.connection];
  const auto& one_way = (hop.forward ? capacities.forward : capacities.backward)[hop.figures];
  route.insert(route.end(), one_way.begin(), one_way.end());
  route.push_back(capacities.both);
}

void Fabric::choose_engine(Path& path) const {
  std::vector<std::uint32_t>& route = path.engine.route;
  for (const Path::Part& part : path.parts) add_limits(part.hop, route);
  path.capacity = capacity_of(route);
  path.engine.weight = weight_on(path.parts[path.narrowest].hop);
}

// A flow's max-min weight. It makes two directions split a saturated link in their measured ratio. Flows in the same
// direction get equal weights.
double Fabric::weight_on(const models::Hop& hop) const {
  return 2 * opposed_rate(hop.connection, hop.figures) /
         (opposed_rate(hop.connection, models::Direction::h2d) + opposed_rate(hop.connection, models::Direction::d2h));
}

std::vector<double> Fabric::weights_together(std::span<const Path* const> paths) const {
  std::vector<double> flows(capacities_.size());  // by connection
  for (const Path* path : paths) {
    for (const Path::Part& part : path->parts) ++flows[part.hop.connection];
  }
  const auto room_per_flow = [&](const Path::Part& part) {
    return machine_.link_bytes_per_second[capacities_[part.hop.connection].both] / flows[part.hop.connection];
  };
  std::vector<double> weights;
  weights.reserve(paths.size());
  for (const Path* path : paths)
    weights.push_back(weight_on(std::ranges::min_element(path->parts, {}, room_per_flow)->hop));
  return weights;
}

}  // namespace linkcast::fabric
