#pragma once

#include <memory>

#include "sim/fabric/fabric.hpp"
#include "sim/placement/task_graph.hpp"

namespace linkcast::placement {

// Every pair of memories gets a route, and every task is tried on every processor.
inline constexpr int most_placed_gpus = 256;
inline constexpr int most_processors = 4096;

// Which part of a system a task graph may use.
struct PlatformChoice {
  std::optional<std::size_t> gpus;  // use only this many, from gpu0; by default all
  std::size_t cores = 1;            // CPU cores per NUMA node
  bool uses_gpus = true;
  bool uses_cpus = true;
  std::optional<std::uint64_t> gpu_memory;
  std::string data_on = "numa";  // where inputs and results live: a node, or a kind of node for the nearest one
  Duration added_to_copies{};    // a task runtime's overhead per copy
};

// The processors of a system, the memories in which they keep data, and the routes between those memories.
class Platform {
 public:
  struct Processor {
    std::string name;
    Index store = 0;
    bool is_gpu = false;
  };
  // A place that holds data: a GPU's memory, a NUMA node, CXL memory, a drive or a remote node. The GPUs' stores come
  // first, in order.
  struct Store {
    std::string node;
    Index host = none;  // for a GPU: the store that it evicts data to
    Index home = none;  // for a processor's store: the store that holds its inputs and results
  };
  struct StoreRoute {
    Index engine = none;
    Index curve = 0;              // an index into curves()
    double capacity = 0;          // in bytes per second, for one copy
    double link_ns_per_byte = 0;  // summed over the limits that it crosses
    bool is_staged = false;
  };

  // Throws UnanswerableError if the system lacks what `choice` asks for.
  Platform(const models::System& system, const PlatformChoice& choice);

  // The GPUs come first, so GPU n is both processor n and store n.
  const std::vector<Processor>& processors() const { return processors_; }
  const std::vector<Store>& stores() const { return stores_; }
  Index gpus() const { return machine_.gpus; }
  // The cores follow the GPUs, memory by memory.
  Index cores_at_a_memory() const { return cores_at_a_memory_; }
  const std::optional<std::uint64_t>& gpu_memory() const { return gpu_memory_; }
  const engine::Machine& machine() const { return machine_; }
  const std::string& link_key(const models::Hop& hop) const {
    return fabric_->topology().connections()[hop.connection].link;
  }

  // The route between two processors' stores, or between such a store and its home. No other pair has one.
  const StoreRoute& store_route(Index from, Index to) const { return store_routes_[from * stores_.size() + to]; }
  // All that is known about that route. It is worked out on each call, because 256 GPUs have too many to keep.
  fabric::Path path(Index from, Index to) const;
  // The routes' different curves of copy time. The first stands for no copy at all.
  const std::vector<models::Curve>& curves() const { return curves_; }
  // The time of a copy when nothing else runs.
  Duration curve_time(Index curve, std::uint64_t bytes) const;
  Duration copy_time(Index from, Index to, std::uint64_t bytes) const {
    return curve_time(store_route(from, to).curve, bytes);
  }

 private:
  Index store_called(const std::string& node);
  void choose_processors(const models::Topology& topology, const PlatformChoice& choice);
  void add_store_routes(Index working);
  void share_host_engines(int copy_engines);

  std::shared_ptr<const models::System> system_;
  std::shared_ptr<const fabric::Fabric> fabric_;
  std::vector<models::Curve> curves_;
  std::vector<Processor> processors_;
  std::vector<Store> stores_;
  std::vector<StoreRoute> store_routes_;
  std::optional<std::uint64_t> gpu_memory_;
  Index cores_at_a_memory_;
  Duration added_to_copies_;
  engine::Machine machine_;
};

// A task graph and a platform, with each task's times precomputed for the searches. It keeps references to both.
struct PlacementProblem {
  // Throws UnanswerableError if some task can run on no processor.
  PlacementProblem(const TaskGraph& tasks, const Platform& machine);

  std::optional<Nanoseconds> time(Index task, Index processor) const {
    return platform.processors()[processor].is_gpu ? gpu_times[task] : cpu_times[task];
  }
  Index store_of(Index processor) const { return platform.processors()[processor].store; }
  bool prefers_gpu(Index task) const {
    return gpu_times[task] && (!cpu_times[task] || gpu_times[task] <= cpu_times[task]);
  }
  Nanoseconds least_time(Index task) const { return prefers_gpu(task) ? *gpu_times[task] : *cpu_times[task]; }
  // Platform::copy_time() for a datum.
  Duration copy_time(Index datum, Index from, Index to) const {
    const Index curve = platform.store_route(from, to).curve;
    if (copy_times.empty()) return platform.curve_time(curve, graph.data[datum].bytes);
    return copy_times[first_copy_time[datum] + curve];
  }

  const TaskGraph& graph;
  const Platform& platform;
  std::vector<std::optional<Nanoseconds>> cpu_times;  // nothing where the task cannot run
  std::vector<std::optional<Nanoseconds>> gpu_times;
  std::vector<Duration> copy_times;    // by size and curve; empty if there are too many
  std::vector<Index> first_copy_time;  // by datum
  std::size_t size = 0;                // the number of tasks and edges
};

// The processor of each task.
using Mapping = std::vector<Index>;

struct Schedule {
  Mapping mapping;
  std::vector<Index> order;  // all tasks in a topological order, which each processor follows
};

}  // namespace linkcast::placement
