#include "sim/graph/profiler_cost.hpp"

#include <boost/sort/spinsort/spinsort.hpp>

#include "models/base/rounding.hpp"
#include "models/base/statistics.hpp"
#include "sim/graph/lags.hpp"

namespace linkcast::graph {
namespace {

using namespace std::chrono_literals;

// Gaps in a stream without a profiler, from tests/gpu/programs/handoffs.cpp. Copies of one direction have none.
constexpr Nanoseconds untraced_kernel_gap = 1us;
constexpr Nanoseconds untraced_reversal_gap = 2us;
// A hand-off between a copy engine and the multiprocessors takes microseconds untraced too. Tracing adds this to each.
constexpr Nanoseconds traced_handoff_cost = 800ns;

// These three are from tests/benchmarks/tracing_cost.py.
// A traced launch in a tight loop. It stands in where a window has no launches.
constexpr Nanoseconds usual_launch = 4200ns;
// After this much other work, the tracer has left the CPU's caches, and a launch costs no more for a longer gap.
constexpr Nanoseconds cooling_time = 25us;
// The most that tracing took of any loop: one of empty Python functions, with stacks.
constexpr double largest_share = 0.85;

}  // namespace

// One that took longer than a wake-up was waiting for something.
Nanoseconds launch_time(const program::Program& program) {
  std::vector<ShortTime> times;
  for (const program::Step& step : program.steps) {
    const Nanoseconds time = program.time_of(step).length();
    if (step.kind == traces::CallKind::launch && time <= program::reaction_time) times.emplace_back(time);
  }
  return quantile<ShortTime>(std::move(times), 0.5, usual_launch);
}

ProfilerCost::ProfilerCost(const Draft& draft)
    : draft_(draft), trace_(draft.program.trace), charges_(trace_.threads.size()), searched_to_(charges_.size()) {
  if (!trace_.recorder.is_traced) return;
  const Nanoseconds unit = launch_time(draft.program);
  charge_calls(unit);
  charge_other_records(unit);
  for (std::vector<Charge>& charges : charges_) {
    // Each kind of record is nearly in order, which this sort makes use of.
    const auto by_time = [](const Charge& a, const Charge& b) { return a.time < b.time; };
    if (!std::ranges::is_sorted(charges, by_time)) boost::sort::spinsort(charges.begin(), charges.end(), by_time);
    Nanoseconds sum{};
    for (Charge& charge : charges) charge.cost = sum = later(sum, charge.cost);
  }
}

// The time inside a call that blocks is no part of any stretch of work. So a call is charged just before it starts, and
// a sync as it returns, where its cost holds the thread up however long it waited.
void ProfilerCost::charge_calls(Nanoseconds unit) {
  const traces::TracingCosts& costs = trace_.recorder.costs;
  std::vector<Nanoseconds> returned(trace_.threads.size());
  for (const traces::Call& call : trace_.calls) {
    const Nanoseconds gap = call.time.start - returned[call.thread];
    returned[call.thread] = std::max(returned[call.thread], call.time.end);
    if (!contains(draft_.program.window, call)) continue;
    const double cold = std::min(1.0, std::chrono::duration<double>(gap) / cooling_time);
    // A driver call inside a runtime call is the same launch.
    const bool launches = traces::gives_work(call.kind) && gap >= 0ns;
    const double own = launches ? std::lerp(costs.warm_launch, costs.cold_launch, cold) : costs.call;
    const Nanoseconds time = traces::is_sync(call.kind) ? call.time.end : call.time.start - std::clamp(gap, 0ns, 1ns);
    charges_[call.thread].push_back({time, scaled(unit, own + call.unrecorded_before * costs.unrecorded_call)});
  }
}

void ProfilerCost::charge_other_records(Nanoseconds unit) {
  const traces::TracingCosts& costs = trace_.recorder.costs;
  const Interval window = draft_.program.window.host;
  const auto charge = [&](Index thread, Nanoseconds time, double cost) {
    if (time >= window.start && time < window.end) charges_[thread].push_back({time, scaled(unit, cost)});
  };
  for (const traces::Range& range : trace_.ranges) {
    if (range.kind == traces::RangeKind::annotation) charge(range.thread, range.time.start, costs.range);
  }
  for (Index thread = 0; thread < trace_.threads.size(); ++thread) {
    for (const traces::HostEvents& events : trace_.threads[thread].events) {
      charge(thread, events.time, events.count * costs.host_event[static_cast<std::size_t>(events.kind)]);
    }
    for (const traces::Thread::Wait& wait : trace_.threads[thread].waits) {
      if (wait.time.length() > 0ns) charge(thread, wait.time.end, costs.wait);
    }
  }
}

Nanoseconds ProfilerCost::of(Index from, const Edge& edge, Nanoseconds lag) const {
  if (lag <= 0ns || !trace_.recorder.is_traced) return 0ns;
  return draft_.nodes[edge.to].is_op() ? on_gpu(from, edge, lag) : on_host(from, edge, lag);
}

// The lag is work of the source's thread, from the source on. The window's start belongs to every thread.
Nanoseconds ProfilerCost::on_host(Index from, const Edge& edge, Nanoseconds lag) const {
  const Index waiter = draft_.thread_of_node[edge.to];
  const bool is_own = edge.cause == Cause::host_order;
  const bool is_work = is_own || edge.cause == Cause::window_end || (edge.cause == Cause::handoff && waiter != none);
  const Index thread = is_own ? waiter : draft_.thread_of_node[from];
  if (!is_work || thread == none) return 0ns;
  const Nanoseconds start = draft_.end_of(from);
  return std::min(during(thread, {start, start + edge.lag}), scaled(lag, largest_share));
}

Nanoseconds ProfilerCost::of_batch(const Edge& edge) const {
  const auto batch = draft_.traced_batches.find(edge.to);
  if (batch == draft_.traced_batches.end()) return 0ns;
  const auto& [thread, time] = batch->second;
  return scaled(edge.lag, std::min(largest_share, Duration(during(thread, time)) / std::max(time.length(), 1ns)));
}

Nanoseconds ProfilerCost::during(Index thread, Interval time) const {
  const std::vector<Charge>& charges = charges_[thread];
  // A thread's edges come in order of time, so the next search nearly always ends close behind the latest.
  const auto sum_before = [&](Nanoseconds end) {
    constexpr std::size_t nearby = 16;
    std::size_t& next = searched_to_[thread];
    const std::size_t last = std::min(next + nearby, charges.size());
    while (next < last && charges[next].time < end) ++next;
    if (next == last || (next > 0 && charges[next - 1].time >= end)) {
      next = std::ranges::lower_bound(charges, end, {}, &Charge::time) - charges.begin();
    }
    return next == 0 ? 0ns : charges[next - 1].cost;
  };
  const Nanoseconds before = sum_before(time.start);
  return sum_before(time.end) - before;
}

// The GPU writes a timestamp to the host on either side of an op, which takes longer the busier the link is.
Nanoseconds ProfilerCost::on_gpu(Index from, const Edge& edge, Nanoseconds lag) const {
  if (edge.cause == Cause::launch || lag > program::reaction_time) return 0ns;
  const std::vector<traces::Op>& ops = trace_.ops;
  const Node& before = draft_.nodes[from];
  const Node& after = draft_.nodes[edge.to];
  // The driver times migrations itself, and the gaps between them are its own work.
  if (after.on_link && ops[after.op].migration != traces::Migration::none) return 0ns;
  const auto beyond = [&](Nanoseconds untraced) { return std::max(0ns, lag - untraced); };
  if (changes_engine(draft_, from, edge)) return std::min(beyond(untraced_kernel_gap), traced_handoff_cost);
  if (!before.is_transfer() || !after.is_transfer()) return beyond(untraced_kernel_gap);
  if (ops[before.op].copy != ops[after.op].copy) return beyond(untraced_reversal_gap);
  return edge.cause == Cause::stream_order ? lag : beyond(untraced_kernel_gap);
}

}  // namespace linkcast::graph
