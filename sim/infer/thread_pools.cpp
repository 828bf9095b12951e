#include "sim/infer/thread_pools.hpp"

#include <map>

namespace linkcast::infer {
namespace {

// How far a process had come with one of its steps.
struct Progress {
  Index step = none;
  Index last_op = none;  // of those launched so far, the one that ends last
};

// Calls that overlap come from threads that run side by side, so each follows what had ended before it.
Progress progress_by(const program::Program& program, std::span<const Progress> history, Nanoseconds time) {
  history = history.last(std::min<std::size_t>(history.size(), program::most_at_once));
  const auto ended = [&](const Progress& progress) { return program.time_of(progress.step).end <= time; };
  const auto found = std::find_if(history.rbegin(), history.rend(), ended);
  return found == history.rend() ? Progress{} : *found;
}

bool waited_for(const program::Program& program, Hypothesis hypothesis, const program::Step& step,
                const Progress& before) {
  if (before.last_op == none) return false;
  const traces::Op& op = program.trace.ops[before.last_op];
  if (op.time.end <= program.time_of(before.step).end || op.time.end > program.time_of(step).start) return false;
  return program.trace.calls[op.call].thread != step.thread || op.copy == traces::CopyKind::d2h ||
         (hypothesis == Hypothesis::tight && op.crosses_host_link());
}

// `resumed` is when the step's thread took the work over.
void add_handoff(const program::Program& program, Hypothesis hypothesis, Index index, const Progress& before,
                 Nanoseconds resumed, std::vector<HostWait>& waits) {
  const program::Step& step = program.steps[index];
  const program::Step& other = program.steps[before.step];
  const bool after_op =
      waited_for(program, hypothesis, step, before) && program.trace.ops[before.last_op].time.end <= resumed;
  if (!after_op && other.thread == step.thread) return;
  const Nanoseconds released =
      std::min(resumed, after_op ? program.trace.ops[before.last_op].time.end : program.time_of(other).end);
  const Nanoseconds idle_since = std::min(gap_before(program, index).start, released);
  waits.push_back({step.thread,
                   {idle_since, released},
                   HostWait::For::thread,
                   other.thread,
                   std::min(program.time_of(other).end, released),
                   after_op ? before.last_op : none});
}

}  // namespace

std::vector<HostWait> pool_handoffs(const program::Program& program, std::span<const RecordedLoader> loaders,
                                    Hypothesis hypothesis) {
  std::vector<HostWait> waits;
  if (hypothesis == Hypothesis::loose) return waits;
  std::map<Index, Nanoseconds> asked;  // by step
  for (const RecordedLoader& loader : loaders) {
    for (const RecordedLoader::Ask& ask : loader.asks) asked.try_emplace(ask.step, ask.asked);
  }
  const traces::Trace& trace = program.trace;
  std::map<std::uint32_t, std::vector<Progress>> histories;  // by process
  for (Index index = 0; index < program.steps.size(); ++index) {
    const program::Step& step = program.steps[index];
    std::vector<Progress>& history = histories[trace.threads[step.thread].process];
    if (const Progress before = progress_by(program, history, program.time_of(step).start); before.step != none) {
      const auto ask = asked.find(index);
      add_handoff(program, hypothesis, index, before, ask == asked.end() ? program.time_of(step).start : ask->second,
                  waits);
    }
    Index last_op = history.empty() ? none : history.back().last_op;
    for (const Index op : program.ops_of(step)) {
      if (last_op == none || trace.ops[op].time.end > trace.ops[last_op].time.end) last_op = op;
    }
    history.push_back({index, last_op});
  }
  return waits;
}

}  // namespace linkcast::infer
