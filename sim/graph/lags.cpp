#include "sim/graph/lags.hpp"

#include <map>

#include "sim/graph/busy_time.hpp"
#include "sim/graph/occupancy.hpp"
#include "sim/graph/statistics.hpp"

namespace linkcast {
namespace {

using namespace std::chrono_literals;
using Links = std::span<const Draft::Link>;

// For a kind of lag that the trace never shows. A copy and its sync take 6 to 7 us on H100, over three such lags.
constexpr Nanoseconds usual_lag = 2us;

// Between two kernels of a stream without a profiler. Copies follow each other with no gap (docs/model.md).
constexpr Nanoseconds untraced_gap = 1us;

// What tracing adds to a launch, measured on loops of tiny kernels (docs/model.md). The time follows the host's speed,
// while the share of a traced launch has been the same on every host.
struct LaunchCost {
  Nanoseconds time;
  double share;
};

LaunchCost tracing_cost(Profiler profiler) {
  return profiler == Profiler::pytorch ? LaunchCost{4700ns, 0.41} : LaunchCost{2000ns, 0.28};
}

// For each op that starts as its copy engine or GPU comes free, the unbroken time for which others had held it.
// Also sets the nodes' `queued` and `turnaround`.
std::vector<std::optional<Interval>> find_resource_waits(Draft& draft) {
  const Trace& trace = draft.program.trace;
  std::vector<std::optional<Interval>> held(draft.nodes.size());
  const auto follow = [&](Index waiter, Index holder) {
    const Interval time{held[holder] ? held[holder]->start : draft.nodes[holder].recorded.start,
                        std::min(draft.end_of(holder), draft.nodes[waiter].recorded.start)};
    held[waiter] = hull(held[waiter].value_or(time), time);
  };
  std::map<CopyQueue, Index> last_in_queue;
  std::vector<Index> recent_kernels;
  for (Index op = 0; op < trace.ops.size(); ++op) {
    const Index index = draft.node_of_op[op];
    if (index == none) continue;
    Node& node = draft.nodes[index];
    if (trace.ops[op].crosses_host_link()) {
      const auto [last, is_first] = last_in_queue.try_emplace(copy_queue(trace, trace.ops[op]), index);
      const Nanoseconds engine_free = draft.end_of(last->second);
      node.queued = is_first || engine_free < node.recorded.end;
      if (is_first || !node.queued) continue;
      node.recorded.start = std::max(node.recorded.start, engine_free);
      node.turnaround = node.recorded.start - engine_free;
      if (node.turnaround <= reaction_time) follow(index, last->second);
      last->second = index;
    } else if (trace.ops[op].kind == OpKind::kernel) {
      std::erase_if(recent_kernels,
                    [&](Index other) { return draft.end_of(other) < node.recorded.start - reaction_time; });
      for (const Index other : recent_kernels) {
        const Op& rival = trace.ops[draft.nodes[other].op];
        if (rival.stream == trace.ops[op].stream || !holds_up(trace, rival, trace.ops[op])) continue;
        if (draft.end_of(other) < node.recorded.end) follow(index, other);
      }
      recent_kernels.push_back(index);
    }
  }
  return held;
}

BusyTime profiler_stalls(const Trace& trace) {
  BusyTime stalls;
  for (const Range& range : trace.ranges) {
    if (range.kind == RangeKind::profiler_stall) stalls.add(range.time);
  }
  return stalls;
}

class Settler {
 public:
  explicit Settler(Draft& draft)
      : draft_(draft), held_(find_resource_waits(draft)), stalls_(profiler_stalls(draft.program.trace)) {
    std::ranges::stable_sort(draft.links, {}, &Draft::Link::to);
  }

  std::vector<Edge> settle() {
    std::map<Cause, std::vector<Nanoseconds>> observed;
    std::vector<Nanoseconds> turnarounds;
    for_each_node([&](Index node, Links links) {
      if (const Draft::Link* last = deciding_link(links)) observed[last->cause].push_back(slack(*last));
      if (is_copy(node) && held_[node]) turnarounds.push_back(draft_.nodes[node].turnaround);
    });
    // The lower quartile: stalls and waits that went unexplained only ever lengthen a lag.
    for (auto& [cause, lags] : observed) typical_[cause] = std::min(quantile(std::move(lags), 0.25), reaction_time);
    const Nanoseconds typical_turnaround = median(std::move(turnarounds), usual_lag);

    std::vector<Edge> edges;
    edges.reserve(draft_.links.size());
    for_each_node([&](Index node, Links links) {
      const Draft::Link* last = deciding_link(links);
      for (const Draft::Link& link : links) edges.push_back(settle(link, last));
      Nanoseconds& turnaround = draft_.nodes[node].turnaround;
      if (last != nullptr) turnaround = std::min(turnaround, typical_turnaround);
    });
    return edges;
  }

 private:
  template <class Visit>
  void for_each_node(Visit visit) const {
    for (Links rest = draft_.links; !rest.empty();) {
      const Index node = rest.front().to;
      const std::size_t count =
          std::ranges::find_if(rest, [&](const Draft::Link& link) { return link.to != node; }) - rest.begin();
      visit(node, rest.first(count));
      rest = rest.subspan(count);
    }
  }

  bool is_copy(Index node) const {
    const Index op = draft_.nodes[node].op;
    return op != none && draft_.program.trace.ops[op].crosses_host_link();
  }

  Nanoseconds slack(const Draft::Link& link) const {
    return draft_.nodes[link.to].recorded.start - draft_.end_of(link.from);
  }

  Nanoseconds ready_time(Links links) const {
    Nanoseconds ready = Nanoseconds::min();
    for (const Draft::Link& link : links) ready = std::max(ready, draft_.end_of(link.from));
    return ready;
  }

  // Null if the node was waiting for a copy engine or the GPU.
  const Draft::Link* deciding_link(Links links) const {
    const Nanoseconds ready = ready_time(links);
    const std::optional<Interval>& held = held_[links.front().to];
    if (held && held->start <= ready + reaction_time && held->end > ready) return nullptr;
    const Draft::Link* last = nullptr;
    for (const Draft::Link& link : links) {
      if (!link.lag && (last == nullptr || draft_.end_of(link.from) > draft_.end_of(last->from))) last = &link;
    }
    return last;
  }

  Edge settle(const Draft::Link& link, const Draft::Link* last) const {
    const auto typical = typical_.find(link.cause);
    Nanoseconds lag = typical == typical_.end() ? usual_lag : typical->second;

    if (&link == last) lag = slack(link);
    lag = std::min(link.lag.value_or(lag), slack(link));
    const Node& to = draft_.nodes[link.to];
    const Nanoseconds stall =
        to.op == none && lag > 0ns ? stalls_.during({to.recorded.start - lag, to.recorded.start}) : 0ns;
    return {link.from, link.to, lag, profiler_cost(link, lag - stall), stall, link.cause, link.inferred};
  }

  // The GPU writes a timestamp to the host on either side of an op, which takes longer the busier the link is.
  Nanoseconds device_profiler_cost(const Draft::Link& link, Nanoseconds lag) const {
    if (link.cause == Cause::launch || lag > reaction_time) return 0ns;
    return std::max(
        0ns, lag - (is_copy(link.from) && is_copy(link.to) && link.cause == Cause::stream_order ? 0ns : untraced_gap));
  }

  Nanoseconds profiler_cost(const Draft::Link& link, Nanoseconds lag) const {
    const Node& to = draft_.nodes[link.to];
    if (lag <= 0ns || draft_.program.trace.profiler == Profiler::unknown) return 0ns;
    if (to.op != none) return device_profiler_cost(link, lag);
    if (to.issues == none || link.cause != Cause::host_order) return 0ns;
    const LaunchCost cost = tracing_cost(draft_.program.trace.profiler);
    return std::min(cost.time, std::chrono::round<Nanoseconds>(lag * cost.share));
  }

  Draft& draft_;
  std::vector<std::optional<Interval>> held_;
  BusyTime stalls_;
  std::map<Cause, Nanoseconds> typical_;
};

}  // namespace

WorkGraph settle_lags(Draft draft) {
  std::vector<Edge> edges = Settler(draft).settle();
  return {std::move(draft.nodes), std::move(edges)};
}

}  // namespace linkcast
