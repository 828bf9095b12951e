#include "sim/program/program.hpp"

#include <map>
#include <set>
#include <utility>

#include "models/base/rounding.hpp"
#include "sim/program/places.hpp"
#include "traces/row_order.hpp"

namespace linkcast::program {
namespace {

// Consecutive queries of one thread.
struct QueryRun {
  std::vector<Index> steps;
  Place place;
};

std::vector<QueryRun> find_query_runs(const Program& program) {
  std::vector<QueryRun> runs;
  std::vector<Index> open_run(program.trace.threads.size(), none);
  std::vector<traces::NameId> last_launched(program.trace.threads.size());
  for (Index index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    if (step.op_count > 0) last_launched[step.thread] = program.trace.ops[program.ops_of(step).back()].name;
    if (!traces::is_query(step.kind)) {
      open_run[step.thread] = none;
      continue;
    }
    if (open_run[step.thread] == none) {
      open_run[step.thread] = static_cast<Index>(runs.size());
      runs.push_back({.place = {.thread = step.thread, .before = last_launched[step.thread]}});
    }
    runs[open_run[step.thread]].steps.push_back(index);
  }
  return runs;
}

// The steps from `first` to `last` repeat a query until it succeeds.
struct PollingLoop {
  Index first = 0;
  Index last = 0;
};

// Finds loops from the queries' results: cudaErrorNotReady for an event or a stream, and later success for the same
// one. Allocators also query, but they move on if it is not ready.
std::vector<PollingLoop> loops_by_answers(const Program& program, const QueryRun& run) {
  std::vector<PollingLoop> loops;
  std::map<std::pair<Index, Index>, Index> first_no;  // by event and stream
  for (const Index step : run.steps) {
    const traces::Call& query = program.call_of(program.steps[step]);
    if (query.not_ready) {
      first_no.try_emplace({query.awaited, query.stream}, step);
    } else if (const auto no = first_no.extract({query.awaited, query.stream})) {
      loops.push_back({no.mapped(), step});
    }
  }
  return loops;
}

// Finds loops in a trace without the results: three or more queries, with some op ending around the last two.
std::vector<PollingLoop> loops_by_timing(const Program& program, const QueryRun& run) {
  if (run.steps.size() < 3) return {};
  const Interval last_two{program.time_of(run.steps[run.steps.size() - 2]).start,
                          program.time_of(run.steps.back()).end};
  const auto ended = std::ranges::partition_point(
      program.by_end, [&](Index op) { return program.trace.ops[op].time.end < last_two.start - reaction_time; });
  if (ended == program.by_end.end() || program.trace.ops[*ended].time.end > last_two.end) return {};
  return {{run.steps.front(), run.steps.back()}};
}

void set_times(Program& program, Step& step, Program::Folded times) {
  const traces::Call& call = program.call_of(step);
  step.is_folded = times.start != call.time.start || times.blocked_before != call.blocked_before;
  if (step.is_folded) program.folded[step.call] = times;
}

void turn_into_sync(Program& program, Step& query, Nanoseconds since) {
  query.kind =
      query.kind == traces::CallKind::event_query ? traces::CallKind::event_sync : traces::CallKind::stream_sync;
  set_times(program, query, {since, program.blocked_before(query)});
}

void fold_polling_loops(Program& program) {
  if (std::ranges::none_of(program.steps, traces::is_query, &Step::kind)) return;
  const bool answers_known = program.trace.recorder.records_query_answers ||
                             std::ranges::any_of(program.trace.calls, &traces::Call::not_ready);
  std::vector<QueryRun> runs = find_query_runs(program);
  std::erase_if(runs,
                [&](const QueryRun& run) { return !program.drives_gpu[program.steps[run.steps.front()].thread]; });

  std::set<Place> polling_places;
  for (const QueryRun& run : runs) {
    Nanoseconds free_from{};
    for (const PollingLoop loop : answers_known ? loops_by_answers(program, run) : loops_by_timing(program, run)) {
      turn_into_sync(program, program.steps[loop.last], std::max(free_from, program.time_of(loop.first).start));
      free_from = program.time_of(loop.last).end;
      polling_places.insert(run.place);
    }
  }
  // A call site that polls once always polls, even when its first query happens to succeed.
  for (const QueryRun& run : runs) {
    Step& last = program.steps[run.steps.back()];
    const bool answered_yes = traces::is_query(last.kind) && !program.call_of(last).not_ready;
    if (answered_yes && polling_places.contains(run.place)) turn_into_sync(program, last, program.time_of(last).start);
  }
  // Other queries become plain host time. A successful one outside any loop stays: it may be a loop that never had to
  // wait.
  for (const QueryRun& run : runs) {
    Nanoseconds loop_start = Nanoseconds::max();
    for (std::size_t left = run.steps.size(); left > 0; --left) {
      Step& step = program.steps[run.steps[left - 1]];
      if (!traces::is_query(step.kind)) {
        loop_start = program.time_of(step).start;
      } else if (!answers_known || program.call_of(step).not_ready || program.time_of(step).start >= loop_start) {
        step.call = none;
      }
    }
  }
  std::erase_if(program.steps, [](const Step& step) { return step.call == none; });
}

// A reused or damaged id can tie an op to a call that launches nothing.
bool can_launch(const traces::Call& call) {
  return !traces::is_sync(call.kind) && !traces::is_query(call.kind) && call.kind != traces::CallKind::deallocation;
}

// Which of a Program's lists holds an op.
enum class OpRole : std::uint8_t { outside, launched, backlog, fault };

OpRole role_of(const traces::Trace& trace, const Window& window, const traces::Op& op) {
  if (op.migration != traces::Migration::none && op.migration != traces::Migration::prefetch) {
    return contains(window, trace, op) ? OpRole::fault : OpRole::outside;
  }
  if (contains(window, trace, op))
    return op.call != none && can_launch(trace.calls[op.call]) ? OpRole::launched : OpRole::backlog;
  const bool earlier_launch = op.call != none && trace.calls[op.call].time.start < window.host.start;
  return earlier_launch && op.time.end > window.host.start ? OpRole::backlog : OpRole::outside;
}

}  // namespace

Program::Program(const traces::Trace& source, const Window& part)
    : trace(source), window(part), span(recorded_span(part, source)), drives_gpu(source.threads.size()) {
  // In a job of many ranks, each look at an op's call misses the cache.
  std::vector<OpRole> roles(trace.ops.size());
  for_each_row(roles.size(), [&](std::size_t op) { roles[op] = role_of(trace, window, trace.ops[op]); });
  reserve_table(launched, roles.size());
  reserve_table(by_end, roles.size());
  std::vector<Index> op_counts(trace.calls.size());
  for (Index op = 0; op < roles.size(); ++op) {
    if (roles[op] == OpRole::fault) faults.push_back(op);
    if (roles[op] == OpRole::backlog) backlog.push_back(op);
    if (roles[op] == OpRole::backlog || roles[op] == OpRole::launched) by_end.push_back(op);
    if (roles[op] != OpRole::launched) continue;
    launched.push_back(op);
    ++op_counts[trace.ops[op].call];
  }
  traces::order_rows(launched, [this](Index op) { return trace.ops[op].call; });
  traces::order_rows(by_end, [this](Index op) { return trace.ops[op].time.end.count(); });

  for (Index index = 0; index < trace.calls.size(); ++index) {
    const traces::Call& call = trace.calls[index];
    if (op_counts[index] > 0 || (traces::is_sync(call.kind) && contains(window, call))) drives_gpu[call.thread] = true;
  }

  reserve_table(steps, trace.calls.size());
  Index next_op = 0;
  std::vector<Nanoseconds> blocked(trace.threads.size());
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const traces::Call& call = trace.calls[index];
    Step step{.call = index, .thread = call.thread, .first_op = next_op, .kind = call.kind};
    next_op += step.op_count = op_counts[index];
    const bool orders_work =
        step.op_count > 0 || (call.kind != traces::CallKind::other && call.kind != traces::CallKind::allocation);
    blocked[call.thread] = later(blocked[call.thread], call.blocked_before);
    if (!contains(window, call) || (!orders_work && drives_gpu[call.thread])) continue;
    set_times(*this, step, {call.time.start, std::exchange(blocked[call.thread], {})});
    steps.push_back(step);
  }
  fold_polling_loops(*this);

  std::vector<Index> latest(trace.threads.size(), none);
  for (Index index = 0; index < steps.size(); ++index) {
    steps[index].previous = std::exchange(latest[steps[index].thread], index);
  }
}

}  // namespace linkcast::program
