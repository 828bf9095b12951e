#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "models/base/busy_time.hpp"
#include "traces/trace.hpp"

// A launch takes two nodes and four edges, so the sizes of Node and Edge decide how long a trace fits in memory.

namespace linkcast::graph {

// Up to 65 us.
using ShortTime = std::chrono::duration<std::uint16_t, std::nano>;

// Why one node follows another.
enum class Cause : std::uint8_t {
  host_order,  // a thread's own time between two of its steps
  call_cost,   // the time of a blocking call when there is nothing to wait for
  launch,
  stream_order,
  event_wait,
  host_sync,   // a sync, a polling loop or a blocking copy returns
  staging,     // a copy call blocks only because its memory is pageable
  queue_full,  // a launch waits for room in its stream's queue
  handoff,     // from the thread that ends a wait, with its work up to then
  production,  // a loader makes a batch
  host_copy,   // a library copies between a pageable array and its own pinned buffer
  meeting,     // an NCCL kernel waits for its peers
  window_end,
};

constexpr bool is_host_work(Cause cause) {
  return cause == Cause::host_order || cause == Cause::handoff || cause == Cause::production ||
         cause == Cause::host_copy;
}

// `to` starts no earlier than `lag` after the edge's source ends. Skewed clocks can make a lag negative.
struct Edge {
  Nanoseconds lag{};
  Index to = 0;
  std::uint16_t cost_digits = 0;  // the profiler's cost is cost_digits << 2 * cost_shift
  Cause cause = Cause::host_order;
  bool inferred : 1 = false;
  bool continues : 1 = false;  // from a copy to the one that directly follows it in its stream
  bool stalled : 1 = false;    // the profiler held the thread up during the lag
  bool to_link : 1 = false;    // `to` is on_link; WorkGraph sets it, to spare replays a look at a distant node
  std::uint8_t cost_shift : 4 = 0;

  // The part of the lag that tracing is estimated to have added. It keeps 15 binary digits, and is rounded down.
  Nanoseconds profiler_cost() const { return Nanoseconds(std::int64_t{cost_digits} << 2 * cost_shift); }
  void set_profiler_cost(Nanoseconds cost) {
    constexpr std::int64_t largest = std::int64_t{0xffff} << 30;  // 19 hours
    const auto time = static_cast<std::uint64_t>(std::clamp<std::int64_t>(cost.count(), 0, largest));
    cost_shift = (std::bit_width(time >> 16) + 1) / 2 & 15U;
    cost_digits = static_cast<std::uint16_t>(time >> 2 * cost_shift);
  }
};
static_assert(sizeof(Edge) == 16);

// A device op (a kernel, a copy or a memset), or an instant on the host.
struct Node {
  enum class Kind : std::uint8_t {
    instant,  // with an `op`: a call returns from that pageable copy, or a library has staged that copy
    issue,    // an instant at which a call hands `op` over, and any after it, without waiting for them
    arrival,  // the instant at which the NCCL kernel `op` starts; its op node begins when its waiting is over
    op,
  };

  Interval recorded;
  Index op = none;
  ShortTime turnaround{};  // for a copy: the recorded gap after the previous copy on its engine, less any waiting
  Kind kind = Kind::instant;
  bool on_link : 1 = false;  // `op` crosses the host link
  bool queued : 1 = true;    // false if the recording shows it running when the model says that it would have to queue
  bool is_nccl : 1 = false;
  bool loads : 1 = false;  // an instant in the work of a loader

  bool is_op() const { return kind == Kind::op; }
  bool is_transfer() const { return is_op() && on_link; }
  bool is_on_gpu() const { return is_op() || kind == Kind::arrival; }
};
static_assert(sizeof(Node) == 24);

// The dependency graph of a recorded program. Edges lead from lower to higher nodes, so there are no cycles. The first
// node is the start of the window, and the last is its end.
class WorkGraph {
 public:
  // `sources` has an entry for each edge. `stalls` are the times in which the profiler held threads up.
  WorkGraph(std::vector<Node> nodes, std::vector<Index> sources, std::vector<Edge> edges, BusyTime stalls = {});
  WorkGraph(WorkGraph&&) noexcept = default;

  std::span<const Node> nodes() const { return nodes_; }
  std::span<const Edge> edges() const { return edges_; }
  std::span<const Edge> edges_from(Index node) const {
    return {edges_.data() + rows_[node], edges_.data() + rows_[node + 1]};
  }

  // The part of the lag in which the profiler is known to have held the thread up.
  // `edge` is one of edges(), not a copy.
  Nanoseconds profiler_stall(const Edge& edge) const {
    if (!edge.stalled) return {};
    const auto source = std::ranges::upper_bound(rows_, static_cast<Index>(&edge - edges_.data())) - rows_.begin() - 1;
    const Nanoseconds start = nodes_[source].recorded.end;
    return stalls_.during({start, start + edge.lag});
  }

 private:
  std::vector<Node> nodes_;
  std::vector<Edge> edges_;  // by source
  std::vector<Index> rows_;  // by node, into edges_
  BusyTime stalls_;
};

}  // namespace linkcast::graph
