#include "sim/graph/program.hpp"

#include <set>
#include <utility>

namespace linkcast {
namespace {

// Consecutive queries of one thread.
struct QueryRun {
  std::vector<Index> steps;
  std::uint64_t site = 0;  // the thread and the last op it launched: the same place in every iteration
};

std::vector<QueryRun> find_query_runs(const Program& program) {
  std::vector<QueryRun> runs;
  std::vector<Index> open_run(program.trace.threads.size(), none);
  std::vector<NameId> last_launched(program.trace.threads.size());
  for (Index index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    if (step.op_count > 0) last_launched[step.thread] = program.trace.ops[program.ops_of(step).back()].name;
    if (!is_query(step.kind)) {
      open_run[step.thread] = none;
      continue;
    }
    if (open_run[step.thread] == none) {
      open_run[step.thread] = static_cast<Index>(runs.size());
      runs.push_back({.site = std::uint64_t{step.thread} << 32 | last_launched[step.thread]});
    }
    runs[open_run[step.thread]].steps.push_back(index);
  }
  return runs;
}

// A loop that asks until the answer is yes. Allocators also query, but once per event, and move on after a no.
bool is_polling(const Program& program, const QueryRun& run) {
  const Call& last = program.call_of(program.steps[run.steps.back()]);
  if (run.steps.size() < 2 || last.not_ready) return false;
  const Call& before = program.call_of(program.steps[run.steps[run.steps.size() - 2]]);
  if (before.not_ready) return before.awaited == last.awaited && before.stream == last.stream;
  if (program.trace.profiler == Profiler::linkcast || run.steps.size() < 3) return false;

  // Without the answers: some work ended between the last two questions.
  const auto ended = std::partition_point(program.by_end.begin(), program.by_end.end(), [&](Index op) {
    return program.trace.ops[op].time.end < before.time.start - reaction_time;
  });
  return ended != program.by_end.end() && program.trace.ops[*ended].time.end <= last.time.end;
}

// Where a program polls once it polls every time, also when the first answer happens to be yes.
void fold_polling_loops(Program& program) {
  const std::vector<QueryRun> runs = find_query_runs(program);
  std::set<std::uint64_t> polling_sites;
  for (const QueryRun& run : runs) {
    if (program.drives_gpu[program.steps[run.steps.front()].thread] && is_polling(program, run))
      polling_sites.insert(run.site);
  }
  for (const QueryRun& run : runs) {
    Step& last = program.steps[run.steps.back()];
    if (!polling_sites.contains(run.site) || program.call_of(last).not_ready) continue;
    last.kind = last.kind == CallKind::event_query ? CallKind::event_sync : CallKind::stream_sync;
    for (const Index step : run.steps) program.steps[step].time.start = program.steps[run.steps.front()].time.start;
  }
  // On a launching thread, what is left of the queries is plain host time.
  std::erase_if(program.steps,
                [&](const Step& step) { return is_query(step.kind) && program.drives_gpu[step.thread]; });
}

}  // namespace

Program::Program(const Trace& source, const Window& part)
    : trace(source), window(part), drives_gpu(source.threads.size()) {
  for (Index index = 0; index < trace.ops.size(); ++index) {
    const Op& op = trace.ops[index];
    const bool earlier_launch = op.call != none && trace.calls[op.call].time.start < window.host.start;
    if (op.call != none && contains(window, trace.calls[op.call])) {
      launched.push_back(index);
      drives_gpu[trace.calls[op.call].thread] = true;
    } else if (contains(window, trace, op) || (earlier_launch && op.time.end > window.host.start)) {
      backlog.push_back(index);
    } else {
      continue;
    }
    by_end.push_back(index);
  }
  std::ranges::stable_sort(launched, {}, [this](Index op) { return trace.ops[op].call; });
  std::ranges::stable_sort(by_end, {}, [this](Index op) { return trace.ops[op].time.end; });

  for (const Call& call : trace.calls) {
    if (is_sync(call.kind) && contains(window, call)) drives_gpu[call.thread] = true;
  }

  Index next_op = 0;
  std::vector<Nanoseconds> blocked(trace.threads.size());
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    Step step{.time = call.time, .call = index, .thread = call.thread, .kind = call.kind, .first_op = next_op};
    for (; next_op < launched.size() && trace.ops[launched[next_op]].call == index; ++next_op) ++step.op_count;
    const bool orders_work = step.op_count > 0 || (call.kind != CallKind::other && call.kind != CallKind::allocation);
    blocked[call.thread] += call.blocked_before;
    if (!contains(window, call) || (!orders_work && drives_gpu[call.thread])) continue;
    step.blocked_before = std::exchange(blocked[call.thread], {});
    steps.push_back(step);
  }
  fold_polling_loops(*this);

  std::vector<Index> latest(trace.threads.size(), none);
  for (Index index = 0; index < steps.size(); ++index)
    steps[index].previous = std::exchange(latest[steps[index].thread], index);
}

}  // namespace linkcast
