#include "sim/replay/replay_shortcuts.hpp"

#include "sim/replay/cache_refills.hpp"

namespace linkcast::replay {
namespace {

using engine::Variability;

// A replay holds a time and a counter for each node. A condensed one also holds each node's task and turnaround, and
// two times for each of its two or three edges.
constexpr std::size_t replay_bytes_per_node = 12;
constexpr std::size_t condensed_bytes_per_node = 108;

// Planning takes as long as a replay, and adding up over half as long. So fewer replays would not make up for them.
constexpr std::size_t fewest_condensed = 4;
// A range varies kernels, host code, the profiler's cost and the GPU in both directions, for one or two GPUs. Fewer
// sums stay if together they would have more edges than the whole graph.
constexpr std::size_t most_sums = 16;
// A table of what-ifs usually has rows that pin the buffers, and rows for a machine that needs no staging.
constexpr std::size_t most_refill_tables = 2;

// This must cover all that ChangedCosts takes from the links and the copies' methods.
std::vector<Variability> find_variability(const Recording& recording, const graph::WorkGraph& graph,
                                          const RecordedWork& work) {
  std::vector<Variability> nodes(graph.nodes().size(), Variability::fixed);
  for (Index index = 0; index < nodes.size(); ++index) {
    const graph::Node& node = graph.nodes()[index];
    if (node.on_link || (node.is_op() && work.is_peer_copy(index))) {
      nodes[index] = Variability::task_and_in;
    } else if (node.is_op() &&
               (work.task(graph, index).kind != engine::Task::Kind::delay ||
                (node.is_nccl && work.exchange_of[node.op] != none) || recording.host_use.kernels.contains(node.op))) {
      nodes[index] = Variability::task;
    }
  }
  for (const graph::Edge& edge : graph.edges()) {
    if (edge.continues || edge.cause == graph::Cause::staging || edge.cause == graph::Cause::host_copy) {
      nodes[edge.to] = Variability::task_and_in;
    }
  }
  return nodes;
}

}  // namespace

const engine::CondensedGraph* ReplayShortcuts::condensed() const {
  std::call_once(planned_, [this] {
    std::vector<Variability> nodes = find_variability(recording_, graph_, work_);
    if (!engine::mark_kept_nodes(graph_, nodes)) return;
    if (2 * condensed_.emplace(graph_, nodes).graph().edges().size() >= graph_.edges().size()) condensed_.reset();
  });
  return condensed_ && credit_ >= 0 ? &*condensed_ : nullptr;
}

std::shared_ptr<const std::vector<float>> ReplayShortcuts::refill_shares(const CopyModel& copies) const {
  if (!copies.changes_method()) return nullptr;
  const auto shares = refill_shares_.get(copies.method_choice(), most_refill_tables, [&] {
    std::vector<float> all = spared_refill_shares(graph_, recording_.program.trace, copies);
    if (std::ranges::all_of(all, [](float share) { return share == 0; })) return std::vector<float>();
    return all;
  });
  return shares->empty() ? nullptr : shares;
}

void ReplayShortcuts::expect(std::size_t replays) const {
  if (replays >= fewest_condensed) replays_ += replays;
}

Nanoseconds ReplayShortcuts::length(const ChangedCosts& costs, const engine::Machine& machine) const {
  const std::optional<ChangedCosts::FixedInputs> inputs = costs.fixed_inputs();
  if (const engine::CondensedGraph* graph = ++replays_ >= fewest_condensed && inputs ? condensed() : nullptr) {
    const std::size_t most_kept = std::min(graph_.edges().size() / (graph->graph().edges().size() + 1) + 1, most_sums);
    const auto sums = sums_.get(*inputs, most_kept, [&] { return graph->add_up(costs); });
    const std::optional<Nanoseconds> length = graph->length(*sums, costs, machine);
    credit_ += length ? 1 : -1;
    if (length) return *length;
  }
  return engine::end_times(graph_, costs, machine).back();
}

std::size_t ReplayShortcuts::replay_bytes() const {
  const engine::CondensedGraph* graph = condensed();
  return graph == nullptr ? replay_bytes_per_node * graph_.nodes().size()
                          : condensed_bytes_per_node * graph->graph().nodes().size();
}

}  // namespace linkcast::replay
