#include "sim/engine/condensed_graph.hpp"

#include <utility>

#include "models/base/progress.hpp"
#include "models/base/rounding.hpp"

namespace linkcast::engine {
namespace {

// With more of its nodes left, a condensed graph saves too little time for the memory that it takes.
constexpr double largest_kept_share = 1.0 / 3;
// How many nodes ahead the CPU is asked to load a task, which hides a miss of its cache.
constexpr Index prefetched_nodes = 16;
// An edge with less slack could still decide the order of events, as where skewed clocks make later lags negative.
// Those are tens of microseconds, while a queue's thousand launches take milliseconds.
constexpr Nanoseconds least_queue_slack = std::chrono::milliseconds(1);
constexpr Index nodes_between_checkpoints = 1 << 16;

// An edge of a condensed graph that is one of the whole graph's has that one's index in place of its lag.
graph::Edge standing_for(const graph::WorkGraph& whole, const graph::Edge& edge) {
  return {.lag = Nanoseconds(&edge - whole.edges().data()),
          .to = edge.to,
          .cause = edge.cause,
          .inferred = true,
          .continues = edge.continues};
}

// Null for an edge that is a sum of fixed times.
const graph::Edge* original_of(const graph::WorkGraph& whole, const graph::Edge& edge) {
  return edge.inferred ? &whole.edges()[edge.lag.count()] : nullptr;
}

}  // namespace

// Goes through the nodes in order. For each node that an edge has reached, it knows the kept nodes from which paths of
// fixed length lead there. A node with too many of them is kept too, so the work is linear.
class CondensedGraph::Condenser {
 public:
  Condenser(const graph::WorkGraph& whole, std::span<const Variability> variability, const Costs& costs)
      : whole_(whole), variability_(variability), costs_(costs), entry_of_(variability.size(), none) {}

  void condense_into(CondensedGraph& condensed) && {
    const std::span<const graph::Node> nodes = whole_.nodes();
    std::vector<graph::Node> kept;
    for (Index node = 0; node < nodes.size(); ++node) {
      if (node % nodes_between_checkpoints == 0) checkpoint();
      // Reading an edge to prefetch its target is the first touch of it.
      if (node + 4 * prefetched_nodes < nodes.size()) {
        __builtin_prefetch(whole_.edges_from(node + 4 * prefetched_nodes).data());
      }
      if (node + prefetched_nodes < nodes.size()) prefetch(node + prefetched_nodes);
      Paths paths = take_paths_to(node);
      // A thread passes its paths on to all that it launches.
      const bool would_spread = paths.count > 2 && !nodes[node].is_on_gpu();
      if (paths.count == 0 || paths.must_keep || would_spread || variability_[node] != Variability::fixed ||
          node + 1 == nodes.size()) {
        for (const Path& path : paths.all()) add_edge(path, node);
        entry_of_[node] = static_cast<Index>(kept.size());
        paths = {.each = {{{entry_of_[node]}}}, .count = 1};
        kept.push_back(nodes[node]);
        condensed.originals_.push_back(node);
        go_on_from(node, paths, {});
      } else {
        go_on_from(node, paths, nodes[node].is_op() ? costs_.task(node).alone : Nanoseconds(0));
      }
    }
    for (graph::Edge& edge : edges_) edge.to = entry_of_[edge.to];
    entry_of_ = std::vector<Index>();
    condensed.conditions_ = std::move(conditions_);
    condensed.graph_.emplace(std::move(kept), std::move(sources_), std::move(edges_));
  }

 private:
  struct Path {
    Index from = 0;  // a kept node, by its new number
    Nanoseconds length{};
  };
  struct Paths {
    // A kernel usually follows its stream's latest exchange, its thread's latest sync and a copy.
    std::array<Path, 4> each{};
    std::uint32_t count = 0;
    bool must_keep = false;  // more paths lead to the node, and are edges already

    std::span<const Path> all() const { return {each.data(), count}; }
  };

  struct Reached {
    Paths paths;
    Paths through_queue;  // those that end with an edge which is expected to have slack
  };

  // A thousand nodes of each stream have only a queue's edge so far. They wait in less room than Reached takes.
  using Parked = std::array<Path, 2>;  // a single path is there twice
  static constexpr Index parked_flag = Index{1} << 31;

  bool is_parked(Index node) const { return entry_of_[node] != none && (entry_of_[node] & parked_flag) != 0; }

  template <class Entry>
  static Index take_entry(std::vector<Entry>& entries, std::vector<Index>& unused) {
    if (unused.empty()) {
      entries.emplace_back();
      return static_cast<Index>(entries.size() - 1);
    }
    const Index entry = unused.back();
    unused.pop_back();
    return entry;
  }

  void prefetch(Index node) const {
    costs_.prefetch(whole_.nodes()[node]);
    if (is_parked(node)) __builtin_prefetch(&parked_[entry_of_[node] & ~parked_flag]);
    const std::span<const graph::Edge> edges = whole_.edges_from(node);
    if (edges.empty()) return;
    __builtin_prefetch(&entry_of_[edges.back().to]);
    __builtin_prefetch(&variability_[edges.back().to]);
  }

  Paths take_paths_to(Index node) {
    if (entry_of_[node] == none) return {};
    const auto& [paths, through_queue] = reach(node);
    unused_.push_back(entry_of_[node]);
    if (paths.count == 0) return through_queue;
    if (through_queue.count == 0) return paths;
    Path latest = paths.each[0];
    for (const Path& path : paths.all()) latest = path.from > latest.from ? path : latest;
    for (const Path& path : through_queue.all()) {
      add_condition({path.from, latest.from, later(path.length, least_queue_slack) - latest.length});
    }
    return paths;
  }

  // Launches in a row have the same ends, so only the latest few conditions are searched.
  void add_condition(const Condition& added) {
    constexpr std::size_t searched = 4;
    for (std::size_t back = 1; back <= searched && back <= conditions_.size(); ++back) {
      Condition& known = conditions_[conditions_.size() - back];
      if (known.earlier != added.earlier || known.later != added.later) continue;
      known.gap = std::max(known.gap, added.gap);
      return;
    }
    conditions_.push_back(added);
  }

  Reached& reach(Index node) {
    const bool was_parked = is_parked(node);
    if (entry_of_[node] != none && !was_parked) return reached_[entry_of_[node]];
    const Index parked = std::exchange(entry_of_[node], take_entry(reached_, unused_)) & ~parked_flag;
    Reached& reached = reached_[entry_of_[node]];
    reached.paths.count = reached.through_queue.count = 0;
    reached.paths.must_keep = false;
    if (was_parked) {
      for (const Path& path : parked_[parked]) merge(path, reached.through_queue, node);
      unparked_.push_back(parked);
    }
    return reached;
  }

  void go_on_from(Index node, const Paths& paths, Nanoseconds duration) {
    for (const graph::Edge& edge : whole_.edges_from(node)) {
      if (variability_[edge.to] == Variability::task_and_in) {
        sources_.push_back(entry_of_[node]);
        edges_.push_back(standing_for(whole_, edge));
        continue;
      }
      const Nanoseconds added = later(duration, costs_.lag(edge));
      const bool had_room = edge.cause == graph::Cause::queue_full && !edge.inferred;
      if (had_room && entry_of_[edge.to] == none && paths.count <= Parked().size()) {
        const auto extended = [&](const Path& path) { return Path{path.from, later(path.length, added)}; };
        const Index entry = take_entry(parked_, unparked_);
        parked_[entry] = {extended(paths.each[0]), extended(paths.each[paths.count - 1])};
        entry_of_[edge.to] = entry | parked_flag;
        continue;
      }
      Reached& reached = reach(edge.to);
      Paths& known = had_room && reached.through_queue.count == 0 ? reached.through_queue : reached.paths;
      for (const Path& path : paths.all()) merge({path.from, later(path.length, added)}, known, edge.to);
    }
  }

  void merge(const Path& path, Paths& known, Index to) {
    for (std::uint32_t at = 0; at < known.count; ++at) {
      if (known.each[at].from != path.from) continue;
      known.each[at].length = std::max(known.each[at].length, path.length);
      return;
    }
    if (known.count < known.each.size()) {
      known.each[known.count++] = path;
      return;
    }
    known.must_keep = true;
    add_edge(path, to);
  }

  void add_edge(const Path& path, Index to) {
    sources_.push_back(path.from);
    edges_.push_back({.lag = path.length, .to = to});
  }

  const graph::WorkGraph& whole_;
  std::span<const Variability> variability_;
  const Costs& costs_;
  std::vector<Index>
      entry_of_;  // by node: into reached_ or parked_ until its turn, and then its new number if it is kept
  std::vector<Reached> reached_;
  std::vector<Index> unused_;  // into reached_
  std::vector<Parked> parked_;
  std::vector<Index> unparked_;  // the unused ones
  std::vector<Condition> conditions_;
  std::vector<Index> sources_;
  std::vector<graph::Edge> edges_;  // `to` is a node of the whole graph until the end
};

// The originals lie far apart in memory. They are all looked up in one sweep, in which the CPU can load many at once.
class CondensedGraph::LookedUpCosts final : public Costs {
 public:
  LookedUpCosts(const CondensedGraph& condensed, const Costs& costs)
      : whole_(condensed.whole_),
        originals_(condensed.originals_),
        edges_(condensed.graph().edges()),
        costs_(costs),
        tasks_(originals_.size()),
        lags_(edges_.size()) {
    const graph::WorkGraph& graph = condensed.graph();
    for (Index node = 0; node < tasks_.size(); ++node) {
      if (const Index ahead = node + prefetched_nodes; ahead < tasks_.size()) prefetch_originals(graph, ahead);
      if (graph.nodes()[node].is_op()) tasks_[node] = costs.task(originals_[node]);
      for (const graph::Edge& edge : graph.edges_from(node)) {
        const graph::Edge* original = original_of(whole_, edge);
        lags_[&edge - edges_.data()] = original == nullptr ? edge.lag : costs.lag(*original);
      }
    }
  }

  Task task(Index node) const override { return tasks_[node]; }
  Nanoseconds turnaround(Index node) const override { return costs_.turnaround(originals_[node]); }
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
  std::vector<Nanoseconds> lags_;
};

bool plan_condensing(const graph::WorkGraph& graph, std::span<Variability> nodes) {
  std::size_t kept = 0;
  for (Index node = 0; node < nodes.size(); ++node) {
    for (const graph::Edge& edge : graph.edges_from(node)) {
      if (nodes[edge.to] == Variability::task_and_in) nodes[node] = std::max(nodes[node], Variability::task);
    }
    kept += nodes[node] == Variability::fixed ? 0 : 1;
  }
  return static_cast<double>(kept) <= largest_kept_share * static_cast<double>(nodes.size());
}

CondensedGraph::CondensedGraph(const graph::WorkGraph& whole, std::span<const Variability> nodes, const Costs& costs)
    : whole_(whole) {
  Condenser(whole, nodes, costs).condense_into(*this);
}

std::optional<Nanoseconds> CondensedGraph::length(const Costs& costs, const Machine& machine) const {
  const Timeline timeline = simulate(*graph_, LookedUpCosts(*this, costs), machine);
  const bool holds = std::ranges::all_of(conditions_, [&](const Condition& condition) {
    return timeline[condition.earlier].end + condition.gap <= timeline[condition.later].end;
  });
  return holds ? std::optional(timeline.back().end) : std::nullopt;
}

}  // namespace linkcast::engine
