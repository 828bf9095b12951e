#include "sim/infer/gap_waits.hpp"

#include <boost/math/special_functions/gamma.hpp>

#include <algorithm>
#include <cmath>

#include "sim/infer/requests.hpp"
#include "sim/program/allocations.hpp"
#include "sim/program/places.hpp"
#include "traces/row_order.hpp"

namespace linkcast::infer {
namespace {

// The chance that some place is taken for a handoff and is none. Where the thread is known to have waited, `likely`
// needs no evidence, so `tight` asks for the usual level and covers the other reading.
double significance_level(Hypothesis hypothesis, bool known_blocked) {
  if (hypothesis == Hypothesis::loose) return 0.001;
  return hypothesis == Hypothesis::likely || known_blocked ? 0.05 : 0.5;
}

double ratio(Nanoseconds part, Nanoseconds whole) {
  constexpr Nanoseconds tick{1};
  return std::min(1.0, Duration(std::max(part, tick)) / std::max(whole, tick));
}

// The steps of the threads that drive the GPU, or of the others, by end.
class Activity {
 public:
  Activity(const program::Program& program, bool of_drivers)
      : program_(program), of_drivers_(of_drivers), of_thread_(program.trace.threads.size()) {
    for (Index step = 0; step < program.steps.size(); ++step) {
      if (program.drives_gpu[program.steps[step].thread] == of_drivers) all_.push_back(step);
    }
    const auto end_of = [&](Index step) { return program.time_of(step).end.count(); };
    if (!std::ranges::is_sorted(all_, {}, end_of)) traces::order_rows(all_, end_of);
    for (const Index step : all_) of_thread_[program.steps[step].thread].push_back(step);
  }

  // Null if none ended by then.
  const program::Step* latest_by(Nanoseconds time) const {
    const auto after = first_after(all_, time);
    return after == all_.begin() ? nullptr : &program_.steps[after[-1]];
  }

  // The chance that a gap which is independent of `other`'s thread fits around that thread's calls as closely.
  double chance_of_fit(Interval gap, const program::Step& other) const {
    const std::vector<Index>& steps = of_thread_[other.thread];
    const auto next = first_after(steps, gap.end);
    const Nanoseconds pause_ends = next == steps.end() ? program_.window.host.end : program_.time_of(*next).end;
    const Nanoseconds signalled = program_.time_of(other).end;
    const double at_end = ratio(gap.end - signalled, pause_ends - signalled);

    const auto first = first_after(steps, gap.start);
    const Nanoseconds started = program_.time_of(*first).start;
    // Only a driver's calls are replayed from their causes, so only its start can stand for its end.
    if (!of_drivers_ || started < gap.start) return at_end;
    const Nanoseconds pause_began =
        first == steps.begin() ? program_.window.host.start : program_.time_of(first[-1]).end;
    const double at_start = ratio(started - gap.start, started - pause_began);
    const double better = std::min(at_end, at_start);
    return better * (2 - better);  // of two tries
  }

 private:
  std::vector<Index>::const_iterator first_after(const std::vector<Index>& steps, Nanoseconds time) const {
    return std::ranges::upper_bound(steps, time, {}, [this](Index step) { return program_.time_of(step).end; });
  }

  const program::Program& program_;
  bool of_drivers_;
  std::vector<Index> all_;
  std::vector<std::vector<Index>> of_thread_;
};

bool holds_signalled_wait(const traces::Thread& thread, Interval gap) {
  const auto from = [&](Nanoseconds time) {
    return std::ranges::upper_bound(thread.waits, time, {}, [](const auto& wait) { return wait.time.end; });
  };
  return std::any_of(from(gap.start), from(gap.end), [](const traces::Thread::Wait& wait) {
    return wait.kind == traces::WaitKind::signal && wait.time.length() >= shortest_wait;
  });
}

// The gap up to where its thread was last seen waiting. Empty if the trace shows it at work or asleep instead. Where
// waits are recorded, only a gap without one is left to explain: its thread may have been polling.
Interval waiting_part(const program::Program& program, const program::Allocations& allocations, Index index) {
  const program::Step& step = program.steps[index];
  Interval gap = allocations.longest_free_part(step.thread, gap_before(program, index));
  const traces::Thread& thread = program.trace.threads[step.thread];
  if (program.trace.waits_recorded) return holds_signalled_wait(thread, gap) ? Interval{gap.end, gap.end} : gap;
  // A thread's time off the CPU is known from its first call on.
  if (!program.trace.blocking_known || step.previous == none) return gap;
  if (program.blocked_before(step) < shortest_wait || mostly_asleep(thread, gap)) return {gap.end, gap.end};
  const std::span inside = samples_in(thread, gap);
  for (std::size_t left = inside.size(); left > 0 && inside[left - 1].state == traces::ThreadState::running; --left) {
    gap.end = std::max(inside[left - 1].time, std::min(gap.end, gap.start + program.blocked_before(step)));
  }
  return gap;
}

// The gaps of one place, read as waits for the latest step of some set of threads.
struct Handoffs {
  std::vector<HostWait> waits;
  Nanoseconds time{};
  double evidence = 0;  // the sum of -ln(u)

  // Of Fisher's method, over the place's share of all places' time (weighted Bonferroni). So thousands of short gaps
  // add no false handoffs.
  double p_value(Nanoseconds total) const {
    return boost::math::gamma_q(static_cast<double>(waits.size()), evidence) / ratio(time, total);
  }
};

struct Gaps {
  bool may_hold_wait = false;  // one is longer than picking an item up ever takes
  std::vector<Index> steps;    // that follow them, under `loose` and if so
  Handoffs from_drivers;
  Handoffs from_others;  // such as a loader's pinning thread, which keep their recorded pace
};

// How much of the gap before a step its thread is known to have waited.
std::optional<Nanoseconds> known_blocked(const program::Program& program, const program::Step& step, Interval gap) {
  if (!program.trace.blocking_known || program.trace.waits_recorded || step.previous == none) return std::nullopt;
  return std::min(program.blocked_before(step), gap.length());
}

void add_handoff(const program::Program& program, const program::Step& step, Interval gap, const Activity& activity,
                 Handoffs& handoffs) {
  const program::Step* other = activity.latest_by(gap.end);
  if (other == nullptr || other->thread == step.thread) return;
  const Nanoseconds signalled = program.time_of(*other).end;
  if (signalled <= gap.start) return;
  const std::optional<Nanoseconds> blocked = known_blocked(program, step, gap);
  const Nanoseconds woke = std::max(signalled, gap.start + blocked.value_or(Nanoseconds(0)));
  const Interval time{blocked ? woke - *blocked : gap.start, woke};
  handoffs.waits.push_back({step.thread, time, HostWait::For::thread, other->thread, signalled});
  handoffs.time += time.length();
  handoffs.evidence -= std::log(activity.chance_of_fit(gap, *other));
}

void add_clock_waits(const program::Program& program, const program::Allocations& allocations,
                     std::span<const Index> steps, std::vector<HostWait>& waits) {
  if (steps.size() < 2) return;
  std::vector<Request> gaps(steps.size());
  std::ranges::transform(steps, gaps.begin(), [&](Index step) {
    const Interval gap = waiting_part(program, allocations, step);
    const std::optional<Nanoseconds> blocked = known_blocked(program, program.steps[step], gap);
    return Request{step, {gap.end - blocked.value_or(gap.length()), gap.end}, blocked.has_value()};
  });
  const RequestSplitter splitter(gaps);
  for (const Request& gap : gaps) {
    if (const RecordedLoader::Ask ask = splitter.split(gap); ask.wait > Nanoseconds(0))
      waits.push_back({program.steps[ask.step].thread, {ask.asked, ask.taken()}, HostWait::For::clock});
  }
}

// Captures of release 0.1.0 show when each thread worked, and not for whom. The latest step is taken to have asked.
void add_burst_waits(const program::Program& program, const Activity& activity, Index thread,
                     std::vector<HostWait>& waits) {
  Nanoseconds idle_since = program.window.host.start;
  for (const traces::Thread::Burst& burst : program.trace.threads[thread].bursts) {
    const Nanoseconds begun = std::max(idle_since, std::min(burst.begun_by, burst.time.end - burst.work));
    const program::Step* order = activity.latest_by(begun);
    if (order == nullptr || begun > program.window.host.end) continue;
    waits.push_back({thread, {idle_since, begun}, HostWait::For::thread, order->thread, program.time_of(*order).end});
    idle_since = begun + burst.work;
  }
}

// Whether the GPU's only two drivers are PyTorch's autograd thread and its caller, which waits while the other runs.
// A trace of one step has too few gaps to show that by their timing.
bool drivers_take_turns(const program::Program& program) {
  std::size_t drivers = 0;
  std::size_t with_gradients = 0;
  for (Index thread = 0; thread < program.drives_gpu.size(); ++thread) {
    if (!program.drives_gpu[thread]) continue;
    ++drivers;
    const auto is_gradient = [](const auto& logged) { return logged.role == traces::OperatorRole::gradient; };
    with_gradients += std::ranges::any_of(program.trace.threads[thread].operators, is_gradient) ? 1 : 0;
  }
  return drivers == 2 && with_gradients > 0;
}

}  // namespace

std::vector<HostWait> infer_gap_waits(const program::Program& program, std::span<const RecordedLoader> loaders,
                                      const std::vector<bool>& loads, Hypothesis hypothesis) {
  std::vector<HostWait> waits;
  const auto is_first_thread = [&](const program::Step& step) { return step.thread == program.steps.front().thread; };
  if (hypothesis == Hypothesis::likely && std::ranges::all_of(program.steps, is_first_thread)) return waits;
  std::vector<bool> is_request(program.steps.size());
  for (const RecordedLoader& loader : loaders) {
    for (const RecordedLoader::Ask& ask : loader.asks) is_request[ask.step] = true;
  }
  const Activity drivers(program, true);
  const Activity others(program, false);
  const program::Allocations allocations(program);
  program::ByPlace<Gaps> places;
  const auto may_wait = [&](Index step) { return program.drives_gpu[program.steps[step].thread] && !is_request[step]; };
  bool any_may_hold_wait = false;
  for (Index index = 0; index < program.steps.size(); ++index) {
    if (!may_wait(index) || gap_before(program, index).length() < shortest_wait) continue;
    const Interval gap = waiting_part(program, allocations, index);
    if (gap.length() < shortest_wait) continue;
    Gaps& gaps = places[program::place_of_gap(program, index)];
    any_may_hold_wait |= gaps.may_hold_wait |= gap.length() > longest_dequeue;
    add_handoff(program, program.steps[index], gap, drivers, gaps.from_drivers);
    add_handoff(program, program.steps[index], gap, others, gaps.from_others);
  }
  // What is a wait depends on all the gaps of a place, the short ones too.
  for (Index index = 0; index < program.steps.size() && any_may_hold_wait && hypothesis == Hypothesis::loose; ++index) {
    const auto place = may_wait(index) ? places.find(program::place_of_gap(program, index)) : places.end();
    if (place != places.end() && place->second.may_hold_wait) place->second.steps.push_back(index);
  }

  const bool is_known_to_wait = program.trace.blocking_known || drivers_take_turns(program);
  Nanoseconds total{};
  for (const auto& [place, gaps] : places) total += std::max(gaps.from_drivers.time, gaps.from_others.time);
  for (const auto& [place, gaps] : places) {
    const auto is_significant = [&](const Handoffs& handoffs) {
      return !handoffs.waits.empty() &&
             handoffs.p_value(total) <= significance_level(hypothesis, program.trace.blocking_known);
    };
    // A thread that is known to have waited was woken by something, and most likely by another driver.
    const bool by_default = is_known_to_wait && hypothesis == Hypothesis::likely;
    const bool by_others = !is_significant(gaps.from_drivers) && is_significant(gaps.from_others);
    const Handoffs& chosen = by_others ? gaps.from_others : gaps.from_drivers;
    if (by_default || is_significant(chosen)) {
      waits.insert(waits.end(), chosen.waits.begin(), chosen.waits.end());
    } else if (hypothesis == Hypothesis::loose) {
      add_clock_waits(program, allocations, gaps.steps, waits);
    }
  }
  for (Index thread = 0; thread < loads.size() && hypothesis == Hypothesis::tight && !program.trace.waits_recorded;
       ++thread) {
    if (!program.drives_gpu[thread] && !(loads[thread] && !loaders.empty()))
      add_burst_waits(program, drivers, thread, waits);
  }
  return waits;
}

}  // namespace linkcast::infer
