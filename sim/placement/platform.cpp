#include "sim/placement/platform.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "models/base/errors.hpp"
#include "models/base/parallel.hpp"
#include "models/base/text.hpp"
#include "models/base/units.hpp"
#include "models/yaml/gpu_catalog.hpp"

namespace linkcast::placement {
namespace {

// The limit on the table of copy times: 32 MiB.
constexpr std::size_t most_copy_times = 1 << 22;

// The numbers that decide a curve's times.
std::vector<double> figures_of(const models::Curve& curve) {
  std::vector<double> figures{curve.bandwidth.value.bytes_per_second, curve.latency.value.count()};
  for (const models::Curve::Point& point : curve.points) {
    figures.insert(figures.end(), {static_cast<double>(point.bytes), point.correction});
  }
  return figures;
}

void tabulate_copy_times(PlacementProblem& problem) {
  const std::size_t curves = problem.platform.curves().size();
  std::unordered_map<std::uint64_t, Index> rows;  // by size
  for (const TaskGraph::Datum& datum : problem.graph.data) {
    problem.first_copy_time.push_back(rows.try_emplace(datum.bytes, rows.size() * curves).first->second);
    if (rows.size() * curves > most_copy_times) return;
  }
  problem.copy_times.resize(rows.size() * curves);
  for (const auto& [bytes, row] : rows) {
    for (Index curve = 0; curve < curves; ++curve) {
      problem.copy_times[row + curve] = problem.platform.curve_time(curve, bytes);
    }
  }
}

std::optional<std::uint64_t> memory_of(const models::System& system) {
  const models::Gpu* gpu = yaml::find_gpu(system.gpu);
  return gpu == nullptr ? std::nullopt : std::optional(gpu->memory_bytes);
}

std::string home_near(const models::System& system, const models::Topology& topology, const std::string& data_on,
                      const std::string& node) {
  if (data_on.find_first_of("0123456789") != std::string::npos) return data_on;
  if (const std::optional<std::string> nearest = topology.nearest(models::node_kind(data_on + "0"), node)) {
    return *nearest;
  }
  throw UnanswerableError(
      fmt::format("{} has no {}; leave out --data-on, or use another system", system.name, data_on));
}

}  // namespace

Platform::Platform(const models::System& system, const PlatformChoice& choice)
    : system_(std::make_shared<const models::System>(system)),
      fabric_(std::make_shared<const fabric::Fabric>(*system_, choice.gpus.value_or(1))),
      curves_(1),
      gpu_memory_(choice.gpu_memory ? choice.gpu_memory : memory_of(system)),
      cores_at_a_memory_(static_cast<Index>(choice.cores)),
      added_to_copies_(choice.added_to_copies) {
  const fabric::Fabric& fabric = *fabric_;
  machine_ = fabric.machine();
  choose_processors(fabric.topology(), choice);
  const auto working = static_cast<Index>(stores_.size());
  for (Index store = 0; store < working; ++store) {
    const Index home = store_called(home_near(system, fabric.topology(), choice.data_on, stores_[store].node));
    stores_[store].home = home;
  }
  add_store_routes(working);
  share_host_engines(system.copy_engines);
}

Index Platform::store_called(const std::string& node) {
  const auto store = static_cast<Index>(std::ranges::find(stores_, node, &Store::node) - stores_.begin());
  if (store == stores_.size()) stores_.push_back({node});
  return store;
}

void Platform::choose_processors(const models::Topology& topology, const PlatformChoice& choice) {
  machine_.gpus = static_cast<Index>(choice.uses_gpus ? choice.gpus.value_or(topology.gpus()) : 0);
  for (Index gpu = 0; gpu < gpus(); ++gpu) {
    processors_.push_back({models::gpu_name(gpu), store_called(models::gpu_name(gpu)), true});
  }
  for (const std::string& host : topology.nodes(models::NodeKind::numa)) {
    const Index store = store_called(host);
    for (std::size_t core = 0; choice.uses_cpus && core < choice.cores; ++core) {
      processors_.push_back({fmt::format("core{}", processors_.size() - gpus()), store});
    }
  }
  for (Index gpu = 0; gpu < gpus(); ++gpu) stores_[gpu].host = store_called(topology.nearest_memory(stores_[gpu].node));
  if (processors_.empty()) throw UnanswerableError("no processor is left; allow a GPU or a core");
  if (processors_.size() > most_processors) {
    throw UnanswerableError(fmt::format("{} processors are over the limit of {}; give fewer --cores, --gpus or --nodes",
                                        processors_.size(), most_processors));
  }
}

// A copy between GPUs is a write by the sender, as when it is issued on the sender's stream.
fabric::Path Platform::path(Index from, Index to) const {
  if (from < gpus()) return fabric_->path({from, models::Direction::d2h, stores_[to].node});
  if (to < gpus()) return fabric_->path({to, models::Direction::h2d, stores_[from].node});
  return fabric_->path_between_homes(stores_[from].node, stores_[to].node);
}

// The first `working` stores are those of processors, and the others only their homes.
void Platform::add_store_routes(Index working) {
  struct Found {
    Index at = 0;  // in `store_routes_`
    engine::CopyEngine engine;
    Index curve = 0;  // among those of its row
  };
  struct Row {
    std::vector<Found> routes;
    std::vector<models::Curve> curves;
  };
  store_routes_.resize(stores_.size() * stores_.size());
  std::vector<Row> rows(working);
  parallel_for(working, usable_cores(), {}, [&](std::size_t index) {
    Row& row = rows[index];
    std::map<std::vector<double>, Index> known;
    const auto add = [&](Index from, Index to) {
      fabric::Path found = path(from, to);
      const auto at = static_cast<Index>(from * stores_.size() + to);
      store_routes_[at] = {.capacity = found.capacity.bytes_per_second, .is_staged = found.staged()};
      const auto [entry, is_new] = known.try_emplace(figures_of(found.curve), row.curves.size());
      if (is_new) row.curves.push_back(std::move(found.curve));
      row.routes.push_back({at, std::move(found.engine), entry->second});
    };
    const auto store = static_cast<Index>(index);
    for (Index to = 0; to < working; ++to) {
      if (to != store) add(store, to);
    }
    if (stores_[store].home < working) return;
    add(store, stores_[store].home);
    add(stores_[store].home, store);
  });

  std::map<std::vector<double>, Index> known;
  for (Row& row : rows) {
    std::vector<Index> curves;
    for (const models::Curve& curve : row.curves) {
      const auto [entry, is_new] = known.try_emplace(figures_of(curve), curves_.size());
      if (is_new) curves_.push_back(curve);
      curves.push_back(entry->second);
    }
    for (Found& found : row.routes) {
      StoreRoute& route = store_routes_[found.at];
      route.curve = curves[found.curve];
      route.engine = static_cast<Index>(machine_.engines.size());
      for (const std::uint32_t limit : found.engine.route) {
        route.link_ns_per_byte += 1e9 / machine_.link_bytes_per_second[limit];
      }
      machine_.engines.push_back(std::move(found.engine));
    }
  }
}

// As in the replay of a trace, a GPU has an engine for each peer, and one for each direction of all other copies.
void Platform::share_host_engines(int copy_engines) {
  for (Index gpu = 0; gpu < gpus(); ++gpu) {
    const Index uploads = store_route(stores_[gpu].host, gpu).engine;
    const Index downloads = copy_engines == 1 ? uploads : store_route(gpu, stores_[gpu].host).engine;
    for (Index store = gpus(); store < stores_.size(); ++store) {
      if (const Index engine = store_route(store, gpu).engine; engine != none) machine_.engines[engine].queue = uploads;
      if (const Index engine = store_route(gpu, store).engine; engine != none) {
        machine_.engines[engine].queue = downloads;
      }
    }
  }
}

Duration Platform::curve_time(Index curve, std::uint64_t bytes) const {
  return curve == 0 || bytes == 0 ? Duration(0) : curves_[curve].time(bytes) + added_to_copies_;
}

PlacementProblem::PlacementProblem(const TaskGraph& tasks, const Platform& machine) : graph(tasks), platform(machine) {
  tabulate_copy_times(*this);
  for (const TaskGraph::Vertex& task : graph.tasks) {
    size += 1 + task.reads.size();
    std::uint64_t needed = task.scratch_bytes;
    for (const Index datum : task.reads) needed += graph.data[datum].bytes;
    for (const Index datum : task.writes) needed += graph.data[datum].bytes;
    const bool has_gpu = task.gpu && platform.gpus() > 0;
    const bool fits = needed <= platform.gpu_memory().value_or(needed);
    cpu_times.push_back(platform.processors().back().is_gpu ? std::nullopt : task.cpu);
    gpu_times.push_back(has_gpu && fits ? task.gpu : std::nullopt);
    if (cpu_times.back() || gpu_times.back()) continue;
    if (has_gpu) {
      throw UnanswerableError(fmt::format("{}: the task {} needs {} and a GPU has {}; split it, or let it run on a CPU",
                                          graph.name, quote(task.name), format_bytes(needed),
                                          format_bytes(*platform.gpu_memory())));
    }
    throw UnanswerableError(fmt::format("{}: the task {} runs only on a {}, and none is in use; allow one", graph.name,
                                        quote(task.name), task.gpu ? "GPU" : "CPU"));
  }
}

}  // namespace linkcast::placement
