#include "sim/library/op_times.hpp"

#include <algorithm>

namespace linkcast::library {
namespace {

using Timed = replay::SimulatedRun::Timed;

replay::SimulatedRun recorded_op_times(const Run& run) {
  const traces::Trace& trace = run.trace();
  const Interval span = program::recorded_span(run.window(), trace);
  replay::SimulatedRun times{.length = span.length()};
  for (Index index = 0; index < trace.ops.size(); ++index) {
    const traces::Op& op = trace.ops[index];
    if (contains(run.window(), trace, op))
      times.ops.push_back({index, {op.time.start - span.start, op.time.end - span.start}});
  }
  return times;
}

}  // namespace

replay::SimulatedRun op_times(const Run& run, const std::optional<what_if::WhatIf>& what_if) {
  if (!what_if) return recorded_op_times(run);
  what_if::check_has_timeline(*what_if);
  const std::shared_ptr<const predict::Predictor> predictor = run.predictor();
  const std::shared_ptr<const replay::Replayer> replayer = predictor->replayer().under(*what_if);
  const program::Program& program = replayer->recording().program;
  replay::SimulatedRun simulated = replay::lay_out_run(
      *replayer, replayer->timeline(replayer->target_of(predictor->source().system, *what_if), *what_if));
  std::erase_if(simulated.ops,
                [&](const Timed& op) { return !contains(program.window, program.trace, program.trace.ops[op.index]); });
  std::ranges::stable_sort(simulated.ops, {}, [](const Timed& op) { return op.time.start; });
  return simulated;
}

std::string_view kind_of(const traces::Op& op) {
  if (op.kind == traces::OpKind::kernel) return op.is_nccl ? "collective" : "kernel";
  if (op.kind == traces::OpKind::memset) return "memset";
  switch (op.copy) {
    case traces::CopyKind::h2d: return "h2d";
    case traces::CopyKind::d2h: return "d2h";
    case traces::CopyKind::d2d: return "d2d";
    case traces::CopyKind::peer: return "peer";
    case traces::CopyKind::h2h: return "h2h";
    case traces::CopyKind::other: break;
  }
  return "copy";
}

}  // namespace linkcast::library
