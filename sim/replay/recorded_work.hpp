#pragma once

#include <map>
#include <vector>

#include "sim/engine/machine.hpp"
#include "sim/graph/build.hpp"
#include "sim/replay/recording.hpp"

namespace linkcast::replay {

// One copy that replaces several, in a rewritten program.
struct MergedCopy {
  std::uint64_t bytes = 0;
  Nanoseconds time{};  // alone, on the recording machine
};

// The task of each op on the recording machine, with the time that it lost to contention removed. It serves the graph
// that it was made from, and edited copies of that.
class RecordedWork {
 public:
  RecordedWork(const Recording& recording, const graph::BuiltGraph& built);

  // These take op nodes.
  engine::Task task(const graph::WorkGraph& graph, Index node) const {
    engine::Task task = tasks_[of_node_[node].task];
    task.alone += graph.nodes()[node].recorded.length();
    return task;
  }
  bool is_kernel(Index node) const { return of_node_[node].is_kernel; }
  bool is_peer_copy(Index node) const { return of_node_[node].is_peer_copy; }
  // A copy's time when alone, capped if it is an outlier.
  Nanoseconds usual_time(const graph::WorkGraph& graph, Index node) const {
    const auto outlier = outliers_.find(graph.nodes()[node].op);
    return outlier == outliers_.end() ? task(graph, node).alone : outlier->second;
  }

  engine::Machine machine;
  std::map<Index, MergedCopy> merged;  // by op
  std::vector<Index> exchange_of;      // by op: the exchange whose data it moves; empty without NCCL
  bool has_peer_copies = false;

 private:
  struct OfNode {
    Index task : 30 = 0;
    Index is_kernel : 1 = 0;
    Index is_peer_copy : 1 = 0;
  };

  std::vector<engine::Task> find_tasks(const Recording& recording, const graph::BuiltGraph& built);
  void store(const traces::Trace& trace, std::span<const graph::Node> nodes, std::span<const engine::Task> tasks);

  // Each `alone` is less the node's recorded length. That leaves zero wherever an op met no contention, so that most
  // ops share a task with many others.
  std::vector<engine::Task> tasks_;
  std::vector<OfNode> of_node_;
  std::map<Index, Nanoseconds> outliers_;  // by op: the capped time of a copy far slower than others of its size
};

}  // namespace linkcast::replay
