#include "sim/replay/replay_shortcuts.hpp"

#include "sim/replay/cache_refills.hpp"

namespace linkcast::replay {
namespace {

using engine::Variability;

// A replay holds a time interval and a counter for each node. Condensing holds an index for each, and makes a graph
// with two or three edges for each node that it keeps.
constexpr std::size_t replay_bytes_per_node = 20;
constexpr std::size_t condensing_bytes_per_node = 4;
constexpr std::size_t condensed_bytes_per_node = 100;

// A range varies kernels, host code, the profiler's cost and the GPU in both directions, for one or two GPUs. Fewer
// condensed graphs stay if together they would have over half as many nodes as the whole one.
constexpr std::size_t most_condensed_graphs = 16;
// A table of what-ifs usually has rows that pin the buffers, and rows for a machine that needs no staging.
constexpr std::size_t most_refill_tables = 2;

// This must cover all that ChangedCosts takes from the links and the copies' methods.
std::vector<Variability> find_variability(const Recording& recording, const graph::WorkGraph& graph,
                                          const RecordedWork& work) {
  const traces::Trace& trace = recording.program.trace;
  std::vector<bool> task_varies(trace.ops.size());
  for (Index op = 0; op < trace.ops.size(); ++op) {
    task_varies[op] =
        work.tasks[op].kind != engine::Task::Kind::delay || (!work.exchange_of.empty() && work.exchange_of[op] != none);
  }
  for (const auto& [op, use] : recording.host_use.kernels) task_varies[op] = true;

  std::vector<Variability> nodes(graph.nodes().size(), Variability::fixed);
  for (Index index = 0; index < nodes.size(); ++index) {
    const graph::Node& node = graph.nodes()[index];
    if (node.is_op() && task_varies[node.op]) nodes[index] = Variability::task;
    if (node.on_link || (work.has_peer_copies && node.is_op() && trace.ops[node.op].copy == traces::CopyKind::peer)) {
      nodes[index] = Variability::task_and_in;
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

const ReplayShortcuts::Plan& ReplayShortcuts::plan() const {
  std::call_once(planned_, [this] {
    std::vector<Variability> nodes = find_variability(recording_, graph_, work_);
    if (!engine::plan_condensing(graph_, nodes)) return;
    const std::size_t kept = nodes.size() - std::ranges::count(nodes, Variability::fixed);
    plan_ = {std::move(nodes), std::max<std::size_t>(kept, 1)};
  });
  return plan_;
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

Nanoseconds ReplayShortcuts::length(const ChangedCosts& costs, const engine::Machine& machine) const {
  const std::optional<ChangedCosts::FixedInputs> inputs = costs.fixed_inputs();
  if (inputs && credit_ >= 0 && !plan().nodes.empty()) {
    const std::size_t most_kept =
        std::clamp<std::size_t>(plan_.nodes.size() / (2 * plan_.kept), 2, most_condensed_graphs);
    const auto condensed =
        condensed_.get(*inputs, most_kept, [&] { return engine::CondensedGraph(graph_, plan_.nodes, costs); });
    const std::optional<Nanoseconds> length = condensed->length(costs, machine);
    credit_ += length && 2 * condensed->graph().edges().size() < graph_.edges().size() ? 1 : -1;
    if (length) return *length;
  }
  return engine::simulate(graph_, costs, machine).back().end;
}

std::size_t ReplayShortcuts::replay_bytes() const {
  const std::size_t nodes = graph_.nodes().size();
  if (plan().nodes.empty() || credit_ < 0) return replay_bytes_per_node * nodes;
  return condensing_bytes_per_node * nodes + condensed_bytes_per_node * plan_.kept;
}

}  // namespace linkcast::replay
