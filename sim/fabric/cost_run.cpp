#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "sim/engine/engine.hpp"
#include "sim/fabric/cost.hpp"

namespace linkcast::fabric {
namespace {

class ListedCosts final : public engine::Costs {
 public:
  explicit ListedCosts(std::span<const engine::Task> tasks) : tasks_(tasks) {}

  engine::Task task(Index node) const override { return tasks_[node]; }
  Nanoseconds turnaround(Index) const override { return {}; }

 private:
  std::span<const engine::Task> tasks_;
};

void check_query(const CostQuery& query) {
  const bool between_peers = query.operation == Operation::p2p;
  if (query.peer && !between_peers) throw UnanswerableError("--peer is for --op p2p; remove it, or change --op");
  if (!query.data_on.empty() && between_peers) {
    throw UnanswerableError("--data-on is for --op h2d and d2h; name the other GPU with --peer");
  }
  if (!query.data_on.empty() && !models::is_home(models::node_kind(query.data_on))) {
    throw UnanswerableError(
        fmt::format("--data-on {} is no home of data; name a numa, cxl, drive or remote node", query.data_on));
  }
  if (query.peer == query.first_gpu && query.gpus <= 2) {
    throw UnanswerableError(fmt::format("gpu{} would write to itself; give another --gpu or --peer", query.first_gpu));
  }
  if (between_peers && !query.peer && query.gpus > 1 && query.gpus % 2 == 1) {
    throw UnanswerableError(
        fmt::format("{} GPUs do not form pairs; give an even --gpus, or one --peer for all of them", query.gpus));
  }
  if (query.access_size && !models::is_by_kernel(query.method)) {
    throw UnanswerableError(
        fmt::format("--access-size is for a kernel's accesses, and {} moves whole buffers; use "
                    "--method zero_copy",
                    to_string(query.method)));
  }
  if (query.access_size && (*query.access_size == 0 || *query.access_size > query.bytes)) {
    throw UnanswerableError("--access-size is out of range; give at least 1 byte, and at most --bytes");
  }
}

// The GPUs are taken in order from `first_gpu`, wrapping round to gpu0.
std::vector<Transfer> plan_transfers(const CostQuery& query, std::size_t present) {
  const auto nth = [&](std::size_t offset) { return (query.first_gpu + offset) % present; };
  std::vector<Transfer> transfers;
  if (query.operation != Operation::p2p) {
    const models::Direction direction =
        query.operation == Operation::h2d ? models::Direction::h2d : models::Direction::d2h;
    for (std::size_t n = 0; n < query.gpus; ++n) transfers.push_back({nth(n), direction, query.data_on, query.method});
    return transfers;
  }
  const std::size_t gpus = std::max<std::size_t>(query.gpus, 2);
  for (std::size_t n = 0; transfers.size() < (query.peer ? gpus - 1 : gpus / 2); n += query.peer ? 1 : 2) {
    if (nth(n) == query.peer) continue;
    transfers.push_back(
        {nth(n), models::Direction::d2h, models::gpu_name(query.peer.value_or(nth(n + 1))), query.method});
  }
  return transfers;
}

// Between peers, each writes to the other.
Transfer opposite_of(Transfer transfer, Operation operation, const models::Topology& topology) {
  if (operation == Operation::p2p) {
    const std::vector<std::string> gpus = topology.nodes(models::NodeKind::gpu);
    const std::size_t peer = std::ranges::find(gpus, transfer.place) - gpus.begin();
    transfer.place = gpus[std::exchange(transfer.gpu, peer)];
  } else {
    transfer.direction = transfer.direction == models::Direction::h2d ? models::Direction::d2h : models::Direction::h2d;
  }
  return transfer;
}

Duration time_alone(const models::System& system, const CostQuery& query, const Transfer& transfer, const Path& path) {
  if (!query.access_size) return path.curve.time(query.bytes);
  const std::optional<Duration> each = path.time_per_access(*query.access_size);
  if (!each) {
    throw UnanswerableError(
        fmt::format("{} has no {} figures for random access from {} to {}; measure them with "
                    "`linkcast calibrate --full`, or give `random_access` in a file that extends it",
                    system.name, to_string(transfer.direction), path.nodes.front(), path.nodes.back()));
  }
  const double accesses = std::ceil(static_cast<double>(query.bytes) / static_cast<double>(*query.access_size));
  return path.curve.latency.value + *each * accesses;
}

// Memory that keeps switching between reads and writes can give both directions together less than it gives one. Fabric
// leaves that out, because it cannot know when a link is busy in both directions. Here that is known.
void apply_turnaround(const Fabric& fabric, std::span<const Path> paths, engine::Machine& machine) {
  std::set<std::pair<std::size_t, bool>> crossings;
  for (const Path& path : paths) {
    for (const Path::Part& part : path.parts) crossings.emplace(part.hop.connection, part.hop.forward);
  }
  for (std::size_t at = 0; at < fabric.limits().size(); ++at) {
    const auto& [connection, figures] = fabric.limits()[at];
    if (figures || !crossings.contains({connection, true}) || !crossings.contains({connection, false})) continue;
    machine.link_bytes_per_second[at] = fabric.opposed_rate(connection, models::Direction::h2d) +
                                        fabric.opposed_rate(connection, models::Direction::d2h);
  }
}

}  // namespace

std::string_view to_string(Operation operation) {
  constexpr std::array<std::string_view, operations.size()> names{"h2d", "d2h", "p2p"};
  return names[static_cast<std::size_t>(operation)];
}

std::vector<PricedTransfer> run_transfers(const models::System& system, const CostQuery& query, double more_overlap) {
  check_query(query);
  const std::size_t taking_part = std::max<std::size_t>(query.gpus, query.operation == Operation::p2p ? 2 : 1);
  const Fabric fabric(system, std::max({taking_part, query.first_gpu + 1, query.peer.value_or(0) + 1}));
  std::vector<Transfer> transfers = plan_transfers(query, fabric.topology().gpus());

  // The opposite transfers come first, since an edge of a work graph leads to a later node.
  const auto asked = static_cast<Index>(transfers.size());
  const Index opposite = query.both_ways ? asked : 0;
  transfers.resize(opposite + asked);
  for (Index n = 0; n < opposite; ++n) {
    transfers[opposite + n] = transfers[n];
    transfers[n] = opposite_of(transfers[n], query.operation, fabric.topology());
  }
  const bool take_turns =
      system.copy_engines == 1 && query.operation != Operation::p2p && !models::is_by_kernel(query.method);

  engine::Machine machine = fabric.machine();
  std::vector<Path> paths;
  std::vector<engine::Task> tasks;
  std::vector<double> rates_alone;
  for (const Transfer& transfer : transfers) {
    const Path& path = paths.emplace_back(fabric.path(transfer, more_overlap));
    const Duration alone = std::max(time_alone(system, query, transfer, path), Duration(1));
    const auto node = static_cast<Index>(tasks.size());
    tasks.push_back({.kind = engine::Task::Kind::transfer,
                     .resource = node,
                     .alone = node < opposite && !take_turns ? longest_time : rounded(alone),
                     .demand = path.load(query.bytes, alone).bytes_per_second});
    rates_alone.push_back(1e9 * static_cast<double>(query.bytes) / alone.count());
  }
  if (query.both_ways && !take_turns) {
    std::vector<const Path*> busy(paths.size());
    std::ranges::transform(paths, busy.begin(), [](const Path& path) { return &path; });
    const std::vector<double> weights = fabric.weights_together(busy);
    for (std::size_t index = 0; index < paths.size(); ++index) paths[index].engine.weight = weights[index];
    apply_turnaround(fabric, paths, machine);
  }
  for (const Path& path : paths) machine.engines.push_back(path.engine);

  std::vector<Index> sources;
  std::vector<graph::Edge> edges;
  for (Index n = 0; take_turns && n < opposite; ++n) {
    sources.push_back(n);
    edges.push_back({.to = opposite + n, .cause = graph::Cause::stream_order});
  }
  const graph::WorkGraph graph(std::vector(tasks.size(), graph::Node{.kind = graph::Node::Kind::op}),
                               std::move(sources), std::move(edges));
  std::vector<double> first_speeds(tasks.size());  // while all transfers run
  const engine::Timeline timeline =
      engine::simulate(graph, ListedCosts(tasks), machine, [&](Index node, Interval time, double speed) {
        if (time.start == Nanoseconds(0)) first_speeds[node] = speed;
      });

  std::vector<PricedTransfer> priced;
  for (Index n = 0; n < asked; ++n) {
    const Nanoseconds time = timeline[opposite + n].end;
    if (time >= longest_time) throw UnanswerableError("the transfer would take decades; give fewer --bytes");
    const Bandwidth rate{1e9 * static_cast<double>(query.bytes) / Duration(time).count()};
    priced.push_back({transfers[opposite + n].gpu, std::move(paths[opposite + n]), time, rate});
    if (query.both_ways) priced.back().opposite_rate = take_turns ? rate : Bandwidth{rates_alone[n] * first_speeds[n]};
  }
  return priced;
}

}  // namespace linkcast::fabric
