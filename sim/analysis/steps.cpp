#include "sim/analysis/steps.hpp"

#include "models/base/statistics.hpp"

namespace linkcast::analysis {

Nanoseconds Steps::median_time() const {
  std::vector<Nanoseconds> times(each.size());
  std::ranges::transform(each, times.begin(), [](const One& step) { return step.time.length(); });
  return median(std::move(times));
}

Nanoseconds Steps::period() const {
  // The first step starts with its own work, and so lacks the wait before it.
  const std::size_t first = std::min(std::max<std::size_t>(warm_up, 1), each.size() - 1);
  return (each.back().time.end - each[first].time.start) / static_cast<std::int64_t>(each.size() - first);
}

double Steps::per_second() const {
  const std::chrono::duration<double> length = time().length();
  return length.count() > 0 ? static_cast<double>(each.size()) / length.count() : 0;
}

std::uint64_t Steps::mean_bytes(models::Direction direction) const {
  std::uint64_t sum = 0;
  for (const One& step : each) sum += step.bytes[direction];
  return sum / each.size();
}

Steps time_steps(const program::Program& program, const program::MainLoop& loop, const replay::SimulatedRun& run) {
  const traces::Trace& trace = program.trace;
  Steps steps{loop.name, std::vector<Steps::One>(loop.steps.size(), {empty_hull, {}}), loop.warm_up};
  for (const auto& [index, time] : run.ops) {
    const traces::Op& op = trace.ops[index];
    if (op.call == none || !contains(program.window, trace, op)) continue;
    const traces::Call& call = trace.calls[op.call];
    const auto step = std::ranges::upper_bound(loop.steps, call.time.start, {}, &Interval::end);
    if (trace.threads[call.thread].process != loop.process || step == loop.steps.end() || call.time.start < step->start)
      continue;
    Steps::One& own = steps.each[step - loop.steps.begin()];
    own.time = hull(own.time, time);
    if (op.crosses_host_link()) own.bytes[program::direction_of(op)] += op.bytes;
  }
  std::erase_if(steps.each, [](const Steps::One& step) { return step.time == empty_hull; });
  for (std::size_t step = 1; step < steps.each.size(); ++step) {
    const Nanoseconds start = steps.each[step - 1].time.end;
    steps.each[step].time = {start, std::max(start, steps.each[step].time.end)};
  }
  return steps;
}

predict::StepTimer step_timer(const program::MainLoop& loop) {
  if (loop.steps.empty()) return {};
  return [&loop](const replay::Replayer& replayer, const engine::Timeline& timeline) {
    const program::Program& program = replayer.recording().program;
    const Steps steps = time_steps(program, loop,
                                   program.faults.empty() ? replay::lay_out_ops(replayer, timeline, loop.process)
                                                          : replay::lay_out_run(replayer, timeline));
    return steps.each.empty() ? std::nullopt : std::optional(steps.period());
  };
}

}  // namespace linkcast::analysis
