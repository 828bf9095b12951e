#include "sim/program/phases.hpp"

#include <algorithm>

namespace linkcast::program {
namespace {

constexpr double least_share_named = 0.01;  // of the run, for a phase; a convention that changes no figure
// Creating a context, loading a module or reading a file takes at least this long. A shorter pause is part of the work.
constexpr Nanoseconds least_unsteady_time = std::chrono::milliseconds(10);
// Conventions: a pause can end start-up if it takes this share of the run, and this many times any later pause.
constexpr double least_pause_share = 0.05;
constexpr double pause_factor = 3;

// A time in which the GPU has nothing to do and nothing queued.
struct Pause {
  Interval time;
  Nanoseconds kernels_before{};
};

// The last pause ends with the window, and so has all kernels before it.
std::vector<Pause> find_pauses(const traces::Trace& trace, const Window& window) {
  std::vector<std::pair<Nanoseconds, Index>> queued;
  for (Index index = 0; index < trace.ops.size(); ++index) {
    const traces::Op& op = trace.ops[index];
    if (!contains(window, trace, op)) continue;
    queued.emplace_back(op.call == none ? op.time.start : trace.calls[op.call].time.start, index);
  }
  std::ranges::sort(queued);
  std::vector<Pause> pauses;
  Nanoseconds busy_until = window.host.start;
  Nanoseconds kernels{};
  for (const auto& [time, index] : queued) {
    const traces::Op& op = trace.ops[index];
    if (time > busy_until) pauses.push_back({{busy_until, time}, kernels});
    busy_until = std::max({busy_until, op.time.end, op.call == none ? time : trace.calls[op.call].time.end});
    if (op.kind == traces::OpKind::kernel) kernels += op.time.length();
  }
  pauses.push_back({{busy_until, std::max(busy_until, window.host.end)}, kernels});
  return pauses;
}

// For a program without a loop.
Interval between_pauses(const traces::Trace& trace, const Window& window) {
  const std::vector<Pause> pauses = find_pauses(trace, window);
  const Nanoseconds kernels = pauses.back().kernels_before;
  Interval steady = window.host;
  if (kernels == Nanoseconds(0)) return steady;
  const auto is_long = [&](const Pause& pause) {
    return pause.time.length() >= least_pause_share * Duration(window.host.length());
  };
  auto pause =
      std::ranges::find_if(pauses, [&](const Pause& one) { return one.kernels_before == kernels && is_long(one); });
  if (pause != pauses.end()) steady.end = pause->time.start;
  for (Nanoseconds longest{}; pause != pauses.begin();) {
    --pause;
    const bool stands_out = is_long(*pause) && pause->time.length() > pause_factor * Duration(longest);
    if (stands_out && pause->kernels_before < kernels / 2) return {pause->time.end, steady.end};
    longest = std::max(longest, pause->time.length());
  }
  return steady;
}

Window warm_steps(const Window& window, const MainLoop& loop) {
  return cut_from(window, {loop.steps[loop.warm_up].start, loop.steps.back().end});
}

Phases phases_around(const traces::Trace& trace, const Window& window, const Window& steady) {
  return {.whole = recorded_span(window, trace), .steady = steady, .steady_end = recorded_span(steady, trace).end};
}

Window find_steady(const traces::Trace& trace, const Window& window, const MainLoop& loop) {
  if (const std::optional<Window> marked = find_range(trace, steady_phase)) return *marked;
  return loop.steps.empty() ? cut_from(window, between_pauses(trace, window)) : warm_steps(window, loop);
}

}  // namespace

std::vector<Phases::Named> Phases::named() const {
  std::vector<Named> all{{"start-up", {whole.start, steady.host.start}},
                         {steady_phase, {steady.host.start, steady_end}},
                         {"wind-down", {steady_end, whole.end}}};
  std::erase_if(all, [this](const Named& phase) {
    return phase.name != steady_phase && phase.time.length() < least_share_named * whole.length();
  });
  return all;
}

std::optional<Phases> find_phases(const traces::Trace& trace, const Window& window) {
  return find_phases(trace, window, find_main_loop(trace, window));
}

std::optional<Phases> find_phases(const traces::Trace& trace, const Window& window, const MainLoop& loop) {
  const Phases phases = phases_around(trace, window, find_steady(trace, window, loop));
  const Nanoseconds unsteady = phases.start_up() + phases.wind_down();
  const bool matters =
      unsteady >= least_unsteady_time && unsteady >= least_unsteady_share * Duration(phases.whole.length());
  return matters && has_work(phases.steady, trace) ? std::optional(phases) : std::nullopt;
}

std::optional<Phases> find_warm_steps(const traces::Trace& trace, const Window& window, const MainLoop& loop) {
  if (loop.steps.empty()) return std::nullopt;
  const Phases phases = phases_around(trace, window, warm_steps(window, loop));
  const bool is_all = phases.start_up() + phases.wind_down() < least_share_named * phases.whole.length();
  return is_all || !has_work(phases.steady, trace) ? std::nullopt : std::optional(phases);
}

}  // namespace linkcast::program
