#pragma once

#include <vector>

#include "sim/graph/draft.hpp"

namespace linkcast::graph {

// The median time of the window's kernel launches.
Nanoseconds launch_time(const program::Program& program);

// Estimates how much of each lag the profiler added. tests/benchmarks/tracing_cost has the measurements.
//
// On the host, each thing that was logged has a price, and a stretch of a thread's time costs the sum of those in it.
// On the GPU, tracing widens the gaps between ops.
class ProfilerCost {
 public:
  explicit ProfilerCost(const Draft& draft);

  // `lag` is the edge's, less the profiler's recorded stalls.
  Nanoseconds of(Index from, const Edge& edge, Nanoseconds lag) const;
  // Of a loader's edge. Workers are not traced, so only a batch that the program made itself has one.
  Nanoseconds of_batch(const Edge& edge) const;

 private:
  struct Charge {
    Nanoseconds time{};
    Nanoseconds cost{};  // once all are added: of this one and all before it
  };

  void charge_calls(Nanoseconds unit);
  void charge_other_records(Nanoseconds unit);
  Nanoseconds during(Index thread, Interval time) const;
  Nanoseconds on_host(Index from, const Edge& edge, Nanoseconds lag) const;
  Nanoseconds on_gpu(Index from, const Edge& edge, Nanoseconds lag) const;

  const Draft& draft_;
  const traces::Trace& trace_;
  std::vector<std::vector<Charge>> charges_;      // by thread, then by time
  mutable std::vector<std::size_t> searched_to_;  // by thread: where among its charges the latest search ended
};

}  // namespace linkcast::graph
