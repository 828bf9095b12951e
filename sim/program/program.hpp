#pragma once

#include <algorithm>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/program/window.hpp"

namespace linkcast::program {

// The most by which device and host timestamps disagree; 8 to 9 us has been reported on H200.
inline constexpr Nanoseconds clock_skew = std::chrono::microseconds(10);
// If one thing starts within this time of another's end, it may have been waiting for it. Wake-ups take 2 to 15 us on
// H100.
inline constexpr Nanoseconds reaction_time = std::chrono::microseconds(30);

// A bound on searches among concurrent ops, which keeps them linear in the trace. A GPU runs at most 128 kernels at
// once, so it leaves a wide margin.
inline constexpr std::ptrdiff_t most_at_once = 512;

// One action of a host thread: a CUDA call, or a whole polling loop of cudaEventQuery or cudaStreamQuery calls.
struct Step {
  Index call = 0;  // for a polling loop, its last query
  Index thread = 0;
  Index previous = none;  // the thread's step before this one
  Index first_op = 0;     // an index into Program::launched
  Index op_count = 0;
  traces::CallKind kind = traces::CallKind::other;  // a polling loop counts as an event or stream sync
  bool is_folded = false;                           // it stands for earlier calls too; see Program::folded
};

// A window of a trace, arranged as each host thread's steps in order, and the ops that each step launched. An op is a
// kernel, a copy or a memset.
struct Program {
  Program(const traces::Trace& source, const Window& part);

  std::span<const Index> ops_of(const Step& step) const {
    return std::span(launched).subspan(step.first_op, step.op_count);
  }
  const traces::Call& call_of(const Step& step) const { return trace.calls[step.call]; }
  Interval time_of(const Step& step) const {
    return {step.is_folded ? folded.at(step.call).start : call_of(step).time.start, call_of(step).time.end};
  }
  Interval time_of(Index step) const { return time_of(steps[step]); }
  // The time that its thread is known to have spent off the CPU since its previous step.
  Nanoseconds blocked_before(const Step& step) const {
    return step.is_folded ? folded.at(step.call).blocked_before : call_of(step).blocked_before;
  }
  // The latest op for which `accept` is true that ended at most `reaction_time` before `time`, or none.
  template <class Accept>
  Index op_ending_before(Nanoseconds time, Accept accept) const;

  const traces::Trace& trace;
  Window window;
  Interval span;                // recorded_span() of the window
  std::vector<Step> steps;      // in the order of their calls
  std::vector<Index> launched;  // ops, grouped by step
  std::vector<Index> backlog;   // ops launched before the window or by an unknown call, sorted by start
  std::vector<Index> by_end;    // `launched` and `backlog` together, sorted by end
  std::vector<Index> faults;    // on-demand migrations, sorted by start. They count in what waited, and get no nodes
  // By thread: whether it launches or synchronizes GPU work. Other threads, such as a loader's pinning thread, do not
  // set the run's length.
  std::vector<bool> drives_gpu;

  // The times of a step that differ from those of its call.
  struct Folded {
    Nanoseconds start{};
    Nanoseconds blocked_before{};
  };
  std::unordered_map<Index, Folded> folded;  // by call
};

template <class Accept>
Index Program::op_ending_before(Nanoseconds time, Accept accept) const {
  auto op = std::partition_point(by_end.begin(), by_end.end(), [&](Index i) { return trace.ops[i].time.end <= time; });
  const auto first = op - std::min(op - by_end.begin(), most_at_once);
  while (op != first && time - trace.ops[*--op].time.end <= reaction_time) {
    if (accept(*op)) return *op;
  }
  return none;
}

}  // namespace linkcast::program
