#include "sim/engine/condensing.hpp"

#include <array>
#include <optional>
#include <utility>

#include "models/base/large_tables.hpp"
#include "models/base/progress.hpp"

namespace linkcast::engine {
namespace {

// With more of its nodes left, a condensed graph saves too little time for the memory that it takes.
constexpr double largest_kept_share = 1.0 / 3;
constexpr Index planned_between_checkpoints = 1 << 16;
constexpr Index slot_mask = (Index{1} << CondensingPlan::slot_bits) - 1;

// A node with more paths than a slot has lanes is kept too, so the work is linear.
class Planner {
 public:
  Planner(const graph::WorkGraph& whole, std::span<const Variability> variability)
      : whole_(whole),
        variability_(variability),
        visits_(make_table<CondensingPlan::Visit>(variability.size())),
        moves_(make_table<CondensingPlan::Move>(whole.edges().size())),
        slots_(CondensingPlan::spills + 1) {
    reserve_table(checks_, variability.size());
  }

  CondensingPlan plan() && {
    const std::span<const graph::Node> nodes = whole_.nodes();
    for (Index node = 0; node < nodes.size(); ++node) {
      if (node % planned_between_checkpoints == 0) checkpoint();
      CondensingPlan::Visit& visit = visits_[node];
      Paths paths = take_paths(visit);
      // A thread passes its paths on to all that it launches.
      const bool would_spread = paths.count > 2 && !nodes[node].is_on_gpu();
      if (visit.is_kept || paths.count == 0 || would_spread || variability_[node] != Variability::fixed ||
          node + 1 == nodes.size()) {
        visit.is_kept = 1;
        add_edges(paths, node);
        paths = {.from = {static_cast<Index>(originals_.size())}, .count = 1};
        originals_.push_back(node);
      }
      for (const graph::Edge& edge : whole_.edges_from(node))
        moves_[&edge - whole_.edges().data()] = pass_on(paths, edge);
    }
    return std::move(*this).finish();
  }

 private:
  struct Paths {
    std::array<Index, CondensingPlan::lanes> from{};  // kept nodes, by their new numbers
    std::uint8_t count = 0;
    bool is_queue = false;  // they end with a launch queue's edge, which is expected to have slack
    Index queue = 0;        // the slot of the node's paths that do, if these do not
  };

  Paths take_paths(CondensingPlan::Visit& visit) {
    if (visit.slot == 0) return {};
    const Paths paths = slots_[visit.slot];
    unused_.push_back(visit.slot);
    visit.paths = paths.count & 7U;
    if (paths.queue == 0) return paths;
    const Paths& queued = slots_[paths.queue];
    unused_.push_back(paths.queue);
    visit.checks = queued.count & 7U;
    const auto own =
        static_cast<Index>(std::max_element(paths.from.begin(), paths.from.begin() + paths.count) - paths.from.begin());
    for (Index lane = 0; lane < queued.count; ++lane) {
      checks_.push_back(
          {paths.queue & slot_mask, lane & 3U, own & 3U, add_condition({queued.from[lane], paths.from[own]}) & 7U});
    }
    return paths;
  }

  // Launches in a row have the same ends, so only the latest few conditions are searched. Returns Check::back.
  Index add_condition(CondensingPlan::Condition added) {
    constexpr Index searched = 7;
    for (Index back = 1; back <= searched && back <= conditions_.size(); ++back) {
      const CondensingPlan::Condition& known = conditions_[conditions_.size() - back];
      if (known.earlier == added.earlier && known.later == added.later) return back;
    }
    conditions_.push_back(added);
    return 0;
  }

  CondensingPlan::Move pass_on(const Paths& paths, const graph::Edge& edge) {
    if (variability_[edge.to] == Variability::task_and_in) {
      sources_.push_back(paths.from[0]);
      edges_.push_back({.lag = Nanoseconds(&edge - whole_.edges().data()),
                        .to = edge.to,
                        .cause = edge.cause,
                        .inferred = true,
                        .continues = edge.continues});
      return {CondensingPlan::stays};
    }
    CondensingPlan::Visit& target = visits_[edge.to];
    const bool had_room = edge.cause == graph::Cause::queue_full && !edge.inferred;
    const bool is_first_of_kind =
        target.slot == 0 ||
        (had_room ? !slots_[target.slot].is_queue && slots_[target.slot].queue == 0 : slots_[target.slot].is_queue);
    const std::optional<CondensingPlan::Move> move =
        is_first_of_kind ? open_slot(paths, had_room, target) : merge(paths, target.slot);
    if (move) return *move;
    target.is_kept = 1;
    add_edges(paths, edge.to);
    return {CondensingPlan::spills};
  }

  std::optional<CondensingPlan::Move> open_slot(const Paths& paths, bool is_queue, CondensingPlan::Visit& target) {
    constexpr Index same_lanes = 0b11'10'01'00;
    if (unused_.empty()) {
      if (slots_.size() > slot_mask) return std::nullopt;
      unused_.push_back(static_cast<Index>(slots_.size()));
      slots_.emplace_back();
    }
    const Index slot = unused_.back();
    unused_.pop_back();
    slots_[slot] = {paths.from, paths.count, is_queue, is_queue ? 0 : Index{target.slot}};
    if (is_queue && target.slot != 0) {
      slots_[target.slot].queue = slot;
    } else {
      target.slot = slot & slot_mask;
    }
    return CondensingPlan::Move{slot & slot_mask, same_lanes};
  }

  // Nothing if the lanes do not suffice.
  std::optional<CondensingPlan::Move> merge(const Paths& paths, Index slot) {
    Paths& known = slots_[slot];
    std::uint8_t count = known.count;
    Index to_lanes = 0;
    for (Index lane = 0; lane < paths.count; ++lane) {
      Index to = 0;
      while (to < count && known.from[to] != paths.from[lane]) ++to;
      if (to == CondensingPlan::lanes) return std::nullopt;
      if (to == count) known.from[count++] = paths.from[lane];
      to_lanes |= to << 2 * lane;
    }
    known.count = count;
    // A second queue's edge is an ordinary one, and so its slot becomes.
    known.is_queue = false;
    return CondensingPlan::Move{slot & slot_mask, to_lanes & 0xffU};
  }

  void add_edges(const Paths& paths, Index to) {
    for (Index lane = 0; lane < paths.count; ++lane) {
      sources_.push_back(paths.from[lane]);
      edges_.push_back({.lag = Nanoseconds(sums_++), .to = to});
    }
  }

  CondensingPlan finish() && {
    std::vector<Index> numbers(visits_.size());
    std::vector<graph::Node> kept(originals_.size());
    for (Index node = 0; node < kept.size(); ++node) {
      numbers[originals_[node]] = node;
      kept[node] = whole_.nodes()[originals_[node]];
    }
    for (graph::Edge& edge : edges_) edge.to = numbers[edge.to];
    return {{std::move(kept), std::move(sources_), std::move(edges_)},
            std::move(originals_),
            std::move(conditions_),
            std::move(visits_),
            std::move(moves_),
            std::move(checks_),
            static_cast<Index>(slots_.size())};
  }

  const graph::WorkGraph& whole_;
  std::span<const Variability> variability_;
  std::vector<CondensingPlan::Visit> visits_;  // a node's `slot` and `is_kept` are set as edges reach it
  std::vector<CondensingPlan::Move> moves_;
  std::vector<CondensingPlan::Check> checks_;
  std::vector<CondensingPlan::Condition> conditions_;
  std::vector<Paths> slots_;
  std::vector<Index> unused_;  // slots
  std::vector<Index> originals_;
  std::vector<Index> sources_;
  std::vector<graph::Edge> edges_;  // `to` is a node of the whole graph until the end
  std::int64_t sums_ = 0;
};

}  // namespace

bool mark_kept_nodes(const graph::WorkGraph& graph, std::span<Variability> nodes) {
  std::size_t kept = 0;
  for (Index node = 0; node < nodes.size(); ++node) {
    for (const graph::Edge& edge : graph.edges_from(node)) {
      if (nodes[edge.to] == Variability::task_and_in) nodes[node] = std::max(nodes[node], Variability::task);
    }
    kept += nodes[node] == Variability::fixed ? 0 : 1;
  }
  return static_cast<double>(kept) <= largest_kept_share * static_cast<double>(nodes.size());
}

CondensingPlan plan_condensing(const graph::WorkGraph& whole, std::span<const Variability> nodes) {
  return Planner(whole, nodes).plan();
}

}  // namespace linkcast::engine
