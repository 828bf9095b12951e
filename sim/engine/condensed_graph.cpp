#include "sim/engine/condensed_graph.hpp"

#include <array>
#include <utility>

#include "models/base/large_tables.hpp"
#include "models/base/progress.hpp"
#include "models/base/rounding.hpp"

namespace linkcast::engine {
namespace {

// How many nodes ahead the CPU is asked to load a task, which hides a miss of its cache.
constexpr Index prefetched_nodes = 16;
// An edge with less slack could still decide the order of events, as where skewed clocks make later lags negative.
// Those are tens of microseconds, while a queue's thousand launches take milliseconds.
constexpr Nanoseconds least_queue_slack = std::chrono::milliseconds(1);
constexpr Index nodes_between_checkpoints = 1 << 16;

// Null for an edge that is a sum of fixed times.
const graph::Edge* original_of(const graph::WorkGraph& whole, const graph::Edge& edge) {
  return edge.inferred ? &whole.edges()[edge.lag.count()] : nullptr;
}

}  // namespace

// The originals lie far apart in memory. They are all looked up in one sweep, in which the CPU can load many at once.
class CondensedGraph::LookedUpCosts final : public Costs {
 public:
  LookedUpCosts(const CondensedGraph& condensed, const Sums& sums, const Costs& costs)
      : whole_(condensed.whole_),
        originals_(condensed.plan_.originals),
        edges_(condensed.graph().edges()),
        costs_(costs),
        tasks_(table_to_fill<Task>(originals_.size())),
        turnarounds_(table_to_fill<Nanoseconds>(originals_.size())),
        lags_(table_to_fill<Nanoseconds>(edges_.size())) {
    const graph::WorkGraph& graph = condensed.graph();
    for (Index node = 0; node < originals_.size(); ++node) {
      if (const Index ahead = node + prefetched_nodes; ahead < originals_.size()) prefetch_originals(graph, ahead);
      const Task& task = tasks_.emplace_back(graph.nodes()[node].is_op() ? costs.task(originals_[node]) : Task());
      turnarounds_.push_back(task.kind == Task::Kind::transfer ? costs.turnaround(originals_[node]) : Nanoseconds(0));
      for (const graph::Edge& edge : graph.edges_from(node)) {
        const graph::Edge* original = original_of(whole_, edge);
        lags_.push_back(original == nullptr ? sums.lags[edge.lag.count()] : costs.lag(*original));
      }
    }
  }

  Task task(Index node) const override { return tasks_[node]; }
  Nanoseconds turnaround(Index node) const override { return turnarounds_[node]; }
  Nanoseconds lag(const graph::Edge& edge) const override { return lags_[&edge - edges_.data()]; }
  bool lifts_any() const override { return costs_.lifts_any(); }
  bool lifts(const graph::Edge& edge) const override {
    const graph::Edge* original = original_of(whole_, edge);
    return original != nullptr && costs_.lifts(*original);
  }

 private:
  void prefetch_originals(const graph::WorkGraph& graph, Index node) const {
    __builtin_prefetch(&whole_.nodes()[originals_[node]]);
    costs_.prefetch(graph.nodes()[node]);
    for (const graph::Edge& edge : graph.edges_from(node)) {
      const graph::Edge* original = original_of(whole_, edge);
      if (original == nullptr) continue;
      __builtin_prefetch(original);
      __builtin_prefetch(&whole_.nodes()[originals_[edge.to]]);
    }
  }

  const graph::WorkGraph& whole_;
  std::span<const Index> originals_;
  std::span<const graph::Edge> edges_;
  const Costs& costs_;
  std::vector<Task> tasks_;
  std::vector<Nanoseconds> turnarounds_;
  std::vector<Nanoseconds> lags_;
};

CondensedGraph::Sums CondensedGraph::add_up(const Costs& costs) const {
  using Lengths = std::array<Nanoseconds, CondensingPlan::lanes>;
  constexpr Nanoseconds no_path = -longest_time;
  std::vector<Lengths> slots(plan_.slots, {no_path, no_path, no_path, no_path});
  const auto take = [&](Index slot, Index lane) {
    return std::min(std::exchange(slots[slot][lane], no_path), longest_time);
  };
  Sums sums;
  sums.lags.reserve(plan_.graph.edges().size());
  sums.gaps.reserve(plan_.conditions.size());
  const std::span<const graph::Node> nodes = whole_.nodes();
  const CondensingPlan::Move* move = plan_.moves.data();
  std::size_t checked = 0;
  for (Index node = 0; node < nodes.size(); ++node) {
    if (node % nodes_between_checkpoints == 0) checkpoint();
    if (const Index ahead = node + prefetched_nodes; ahead < nodes.size() && nodes[ahead].is_op())
      costs.prefetch(nodes[ahead]);
    const CondensingPlan::Visit visit = plan_.visits[node];
    Index paths = visit.paths;
    Lengths lengths{};
    for (Index lane = 0; lane < paths; ++lane) lengths[lane] = take(visit.slot, lane);

    for (const std::size_t end = checked + visit.checks; checked < end; ++checked) {
      // A queue's slot was written a thousand launches ago.
      __builtin_prefetch(&slots[plan_.checks[std::min(checked + prefetched_nodes, plan_.checks.size() - 1)].slot]);
      const CondensingPlan::Check check = plan_.checks[checked];
      const Nanoseconds gap = take(check.slot, check.lane) + least_queue_slack - lengths[check.own_lane];
      Nanoseconds& known = check.back == 0 ? sums.gaps.emplace_back(gap) : sums.gaps[sums.gaps.size() - check.back];
      known = std::max(known, gap);
    }

    Nanoseconds duration{};
    if (visit.is_kept) {
      for (Index lane = 0; lane < paths; ++lane) sums.lags.push_back(std::exchange(lengths[lane], {}));
      paths = 1;
    } else if (nodes[node].is_op()) {
      duration = costs.delay(node);
    }

    for (const graph::Edge& edge : whole_.edges_from(node)) {
      const CondensingPlan::Move to = *move++;
      if (to.slot == CondensingPlan::stays) continue;
      const Nanoseconds added = later(duration, costs.lag(edge));
      for (Index lane = 0; lane < paths; ++lane) {
        if (to.slot == CondensingPlan::spills) {
          sums.lags.push_back(later(lengths[lane], added));
        } else {
          Nanoseconds& longest = slots[to.slot][to.to_lanes >> 2 * lane & 3U];
          longest = Nanoseconds(std::max(longest.count(), (lengths[lane] + added).count()));
        }
      }
    }
  }
  return sums;
}

std::optional<Nanoseconds> CondensedGraph::length(const Sums& sums, const Costs& costs, const Machine& machine) const {
  const std::vector<Nanoseconds> ends = end_times(plan_.graph, LookedUpCosts(*this, sums, costs), machine);
  for (std::size_t index = 0; index < sums.gaps.size(); ++index) {
    const CondensingPlan::Condition& condition = plan_.conditions[index];
    if (ends[condition.earlier] + sums.gaps[index] > ends[condition.later]) return std::nullopt;
  }
  return ends.back();
}

}  // namespace linkcast::engine
