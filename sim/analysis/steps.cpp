#include "sim/analysis/steps.hpp"

#include "models/base/statistics.hpp"
#include "sim/program/phases.hpp"

namespace linkcast::analysis {
namespace {

// Gives each op to the step that launched it.
class StepTimes {
 public:
  StepTimes(const program::Program& program, const program::MainLoop& loop)
      : program_(program),
        loop_(loop),
        steps_{loop.name, std::vector<Steps::One>(loop.steps.size(), {empty_hull, {}}), loop.warm_up} {}

  void add(const replay::SimulatedRun::Timed& timed) {
    const traces::Trace& trace = program_.trace;
    const traces::Op& op = trace.ops[timed.index];
    if (op.call == none || !contains(program_.window, trace, op)) return;
    const traces::Call& call = trace.calls[op.call];
    const auto step = std::ranges::upper_bound(loop_.steps, call.time.start, {}, &Interval::end);
    if (trace.threads[call.thread].process != loop_.process || step == loop_.steps.end() ||
        call.time.start < step->start)
      return;
    Steps::One& own = steps_.each[step - loop_.steps.begin()];
    own.time = hull(own.time, timed.time);
    if (op.crosses_host_link()) own.bytes[program::direction_of(op)] += op.bytes;
  }

  Steps finish() && {
    std::vector<Steps::One>& each = steps_.each;
    std::erase_if(each, [](const Steps::One& step) { return step.time == empty_hull; });
    for (std::size_t step = 1; step < each.size(); ++step) {
      const Nanoseconds start = each[step - 1].time.end;
      each[step].time = {start, std::max(start, each[step].time.end)};
    }
    return std::move(steps_);
  }

 private:
  const program::Program& program_;
  const program::MainLoop& loop_;
  Steps steps_;
};

Steps time_steps_in(const program::MainLoop& loop, const replay::Replayer& replayer, const engine::Timeline& timeline) {
  const program::Program& program = replayer.recording().program;
  if (!program.faults.empty()) return time_steps(program, loop, replay::lay_out_run(replayer, timeline));
  StepTimes times(program, loop);
  replay::for_each_op(replayer, timeline, loop.process, [&](const auto& op) { times.add(op); });
  return std::move(times).finish();
}

}  // namespace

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
  StepTimes times(program, loop);
  for (const replay::SimulatedRun::Timed& op : run.ops) times.add(op);
  return std::move(times).finish();
}

predict::StepTimer step_timer(const program::MainLoop& loop) {
  if (loop.steps.empty()) return {};
  return [&loop](const replay::Replayer& replayer, const engine::Timeline& timeline, predict::Prediction& prediction) {
    const Steps steps = time_steps_in(loop, replayer, timeline);
    if (steps.each.empty()) return;
    prediction.step = steps.period();
    const Nanoseconds all_warm = steps.period() * std::ssize(steps.each);
    if (all_warm >= (1 - program::least_unsteady_share) * Duration(prediction.predicted)) return;
    prediction.notes.emplace_back(
        "Steps/s leaves out the first step, the warm-up and work outside the loop. Time counts them.");
  };
}

}  // namespace linkcast::analysis
