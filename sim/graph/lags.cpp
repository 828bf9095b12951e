#include "sim/graph/lags.hpp"

#include <array>
#include <map>
#include <queue>

#include "models/base/busy_time.hpp"
#include "models/base/statistics.hpp"
#include "sim/graph/profiler_cost.hpp"
#include "sim/program/occupancy.hpp"

namespace linkcast::graph {
namespace {

using namespace std::chrono_literals;

static_assert(program::reaction_time <= ShortTime::max(), "turnarounds are bounded by it");

// For a kind of lag that the trace never shows. A copy and its sync take 6 to 7 us on H100, over three such lags.
constexpr Nanoseconds usual_lag = 2us;

// For each op that starts as its copy engine or GPU comes free, the unbroken time for which others had held it; for
// other ops an empty hull. Also sets the nodes' `queued` and `turnaround`.
std::vector<Interval> find_resource_waits(Draft& draft) {
  const traces::Trace& trace = draft.program.trace;
  std::vector<Interval> held(trace.ops.size(), empty_hull);
  const auto recorded = [&](Index op) { return draft.nodes[draft.node_of_op[op]].recorded; };
  const auto follow = [&](Index waiter, Index holder) {
    held[waiter] = hull(held[waiter], {held[holder] == empty_hull ? recorded(holder).start : held[holder].start,
                                       std::min(recorded(holder).end, recorded(waiter).start)});
  };
  std::map<program::CopyQueue, Index> last_in_queue;
  std::priority_queue<Nanoseconds, std::vector<Nanoseconds>, std::greater<>> recent_ends;  // of kernels
  std::vector<Index> rivals;  // those kernels, less the ones that have turned out too small to hold another up
  for (Index op = 0; op < trace.ops.size(); ++op) {
    if (draft.node_of_op[op] == none) continue;
    Node& node = draft.nodes[draft.node_of_op[op]];
    if (node.on_link) {
      const auto [last, is_first] = last_in_queue.try_emplace(program::copy_queue(trace, trace.ops[op]), op);
      const Nanoseconds engine_free = recorded(last->second).end;
      node.queued = is_first || engine_free < node.recorded.end;
      if (is_first || !node.queued) continue;
      node.recorded.start = std::max(node.recorded.start, engine_free);
      node.turnaround = std::min(node.recorded.start - engine_free, program::reaction_time);
      if (node.recorded.start - engine_free <= program::reaction_time) follow(op, last->second);
      last->second = op;
    } else if (trace.ops[op].kind == traces::OpKind::kernel) {
      const Nanoseconds since = node.recorded.start - program::reaction_time;
      while (!recent_ends.empty() && recent_ends.top() < since) recent_ends.pop();
      node.queued = std::ssize(recent_ends) < program::most_at_once;
      std::erase_if(rivals, [&](Index other) {
        const traces::Op& rival = trace.ops[other];
        if (recorded(other).end < since) return true;
        if (!node.queued || rival.stream == trace.ops[op].stream) return false;
        if (!program::holds_up(trace, rival, trace.ops[op])) return !program::fills_most_of_gpu(trace, rival);
        if (recorded(other).end < node.recorded.end) follow(op, other);
        return false;
      });
      if (!node.queued) continue;
      recent_ends.push(node.recorded.end);
      rivals.push_back(op);
    }
  }
  return held;
}

class Settler {
 public:
  Settler(Draft& draft, const BusyTime& stalls) : draft_(draft), stalls_(stalls), held_up_(draft.nodes.size()) {}

  void settle() {
    const Nanoseconds typical_turnaround = find_held_up();
    find_typical_lags();
    for_each_node([&](Index node, std::span<Edge> causes) {
      const Edge* last = deciding_edge(causes);
      for (Edge& edge : causes) settle(edge, &edge == last);
      ShortTime& turnaround = draft_.nodes[node].turnaround;
      if (!held_up_[node]) turnaround = std::min<Nanoseconds>(turnaround, typical_turnaround);
    });
  }

 private:
  template <class Visit>
  void for_each_node(Visit visit) const {
    for (std::span<Edge> rest = draft_.edges; !rest.empty();) {
      const Index node = rest.front().to;
      const std::size_t count =
          std::ranges::find_if(rest, [&](const Edge& edge) { return edge.to != node; }) - rest.begin();
      visit(node, rest.first(count));
      rest = rest.subspan(count);
    }
  }

  Index source_of(const Edge& edge) const { return draft_.sources[&edge - draft_.edges.data()]; }
  Nanoseconds source_end(const Edge& edge) const { return draft_.end_of(source_of(edge)); }
  Nanoseconds slack(const Edge& edge) const { return draft_.nodes[edge.to].recorded.start - source_end(edge); }

  // Marks the ops that were ready but had to wait for a copy engine or the GPU. Returns the typical turnaround.
  Nanoseconds find_held_up() {
    const std::vector<Interval> held = find_resource_waits(draft_);
    std::vector<ShortTime> turnarounds;
    for_each_node([&](Index index, std::span<const Edge> causes) {
      const Node& node = draft_.nodes[index];
      if (!node.is_op() || held[node.op] == empty_hull) return;
      Nanoseconds ready = Nanoseconds::min();
      for (const Edge& edge : causes) ready = std::max(ready, source_end(edge));
      held_up_[index] = held[node.op].start <= ready + program::reaction_time && held[node.op].end > ready;
      if (node.on_link) turnarounds.push_back(node.turnaround);
    });
    return quantile<ShortTime>(std::move(turnarounds), 0.5, usual_lag);
  }

  std::size_t kind_of(const Edge& edge) const {
    return changes_engine(draft_, source_of(edge), edge) ? engine_change : static_cast<std::size_t>(edge.cause);
  }

  // The lower quartile: stalls and waits that went unexplained only ever lengthen a lag.
  void find_typical_lags() {
    std::array<std::vector<Nanoseconds>, std::tuple_size_v<decltype(typical_)>> observed;
    for_each_node([&](Index /*node*/, std::span<const Edge> causes) {
      if (const Edge* last = deciding_edge(causes)) observed[kind_of(*last)].push_back(slack(*last));
    });
    std::ranges::transform(observed, typical_.begin(), [](std::vector<Nanoseconds>& lags) {
      return std::min(quantile(std::move(lags), 0.25, usual_lag), program::reaction_time);
    });
  }

  // Null if the node was waiting for a copy engine or the GPU, or if all its lags are known.
  const Edge* deciding_edge(std::span<const Edge> causes) const {
    if (held_up_[causes.front().to]) return nullptr;
    const Edge* last = nullptr;
    for (const Edge& edge : causes) {
      if (edge.lag == Draft::unsettled && (last == nullptr || source_end(edge) > source_end(*last))) last = &edge;
    }
    if (last == nullptr || slack(*last) <= program::reaction_time || !is_pageable_upload(draft_.nodes[last->to]))
      return last;
    // Its call was filling the first staging buffer, whatever else happened to end meanwhile.
    const auto launch = std::ranges::find(causes, Cause::launch, [](const Edge& edge) { return edge.cause; });
    return launch != causes.end() && launch->lag == Draft::unsettled ? &*launch : last;
  }

  bool is_pageable_upload(const Node& node) const {
    if (!node.is_transfer()) return false;
    const traces::Op& copy = draft_.program.trace.ops[node.op];
    return copy.copy == traces::CopyKind::h2d && copy.memory == traces::HostMemory::pageable;
  }

  void settle(Edge& edge, bool decides) const {
    // A loader's times come from its schedule, which a what-if may have changed.
    if (edge.cause == Cause::production) return edge.set_profiler_cost(cost_.of_batch(edge));
    if (edge.lag == Draft::unsettled && !decides) edge.lag = typical_[kind_of(edge)];
    edge.lag = std::min(edge.lag, slack(edge));
    // An engine does not stand by for a copy that came much later.
    edge.continues = edge.continues && edge.lag <= program::reaction_time;
    const bool on_host = !draft_.nodes[edge.to].is_op() && edge.lag > 0ns;
    const Nanoseconds stall = on_host ? stalls_.during({source_end(edge), source_end(edge) + edge.lag}) : 0ns;
    edge.stalled = stall > 0ns;
    edge.set_profiler_cost(cost_.of(source_of(edge), edge, edge.lag - stall));
  }

  Draft& draft_;
  const BusyTime& stalls_;
  ProfilerCost cost_{draft_};
  std::vector<bool> held_up_;
  static constexpr std::size_t engine_change = static_cast<std::size_t>(Cause::window_end) + 1;
  std::array<Nanoseconds, engine_change + 1> typical_{};  // by kind_of()
};

}  // namespace

bool changes_engine(const Draft& draft, Index from, const Edge& edge) {
  if (edge.cause != Cause::stream_order && edge.cause != Cause::event_wait) return false;
  return draft.nodes[from].is_transfer() != draft.nodes[edge.to].is_transfer();
}

BusyTime profiler_stalls(const traces::Trace& trace) {
  BusyTime stalls;
  for (const traces::Range& range : trace.ranges) {
    if (range.kind == traces::RangeKind::profiler_stall) stalls.add(range.time);
  }
  return stalls;
}

WorkGraph settle_lags(Draft draft) {
  BusyTime stalls = profiler_stalls(draft.program.trace);
  Settler(draft, stalls).settle();
  draft.node_of_op = std::vector<Index>();
  draft.thread_of_node = std::vector<Index>();
  return {std::move(draft.nodes), std::move(draft.sources), std::move(draft.edges), std::move(stalls)};
}

}  // namespace linkcast::graph
