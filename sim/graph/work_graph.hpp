#pragma once

#include <memory>
#include <span>
#include <vector>

#include "traces/trace.hpp"

namespace linkcast {

// Why one node follows another.
enum class Cause : std::uint8_t {
  host_order,  // a thread's own time between two of its steps
  call_cost,   // what a waiting call takes when there is nothing to wait for
  launch,
  stream_order,
  event_wait,
  host_sync,   // a sync, a polling loop or a blocking copy returns
  staging,     // a copy call blocks only because its memory is pageable
  queue_full,  // a launch waits for room in its stream's queue
  handoff,     // a thread waits for another thread or for a loader
  window_end,
};

constexpr bool is_host_work(Cause cause) { return cause == Cause::host_order || cause == Cause::handoff; }

// `to` starts no earlier than `lag` after `from` ends. Skewed clocks can make a lag negative.
struct Edge {
  Index from = 0;
  Index to = 0;
  Nanoseconds lag{};
  Nanoseconds profiler_cost{};   // the part of the lag that tracing is estimated to have added
  Nanoseconds profiler_stall{};  // and the part in which the profiler is known to have held the thread up
  Cause cause = Cause::host_order;
  bool inferred = false;
};

// A device op, or an instant on the host.
struct Node {
  Interval recorded;
  Index op = none;
  Index issues = none;       // of an instant: the first op that a call hands over then, without waiting for it
  Index continues = none;    // of a copy: the copy that it follows directly in its stream
  Nanoseconds turnaround{};  // of a copy: its recorded distance from the previous copy on its engine, less any waiting
  bool queued = true;        // false if the recording shows it running where the model has no room for it
};

// What must happen before what. Edges lead from lower to higher nodes, so there are no cycles.
// The first node is the start of the window, and the last is its end.
class WorkGraph {
 public:
  WorkGraph(std::vector<Node> nodes, std::vector<Edge> edges);
  WorkGraph(WorkGraph&&) noexcept;
  ~WorkGraph();

  std::span<const Node> nodes() const { return nodes_; }
  std::span<const Edge> edges() const;
  std::span<const Edge> edges_from(Index node) const;

 private:
  struct Storage;

  std::vector<Node> nodes_;
  std::unique_ptr<Storage> storage_;
};

}  // namespace linkcast
