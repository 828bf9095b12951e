#include "sim/infer/recorded_waits.hpp"

#include <algorithm>
#include <optional>

namespace linkcast::infer {
namespace {

using Wait = traces::Thread::Wait;

bool is_own_delay(const Wait& wait) { return wait.on == traces::WaitOn::timer || wait.on == traces::WaitOn::file; }

class WaitClassifier {
 public:
  WaitClassifier(const program::Program& program, Hypothesis hypothesis)
      : program_(program),
        threads_(program.trace.threads),
        hypothesis_(hypothesis),
        acts_(threads_.size()),
        relays_callbacks_(threads_.size()) {
    std::vector<std::vector<Interval>> callbacks(threads_.size());
    for (const program::Step& step : program.steps) {
      acts_[step.thread].push_back(program.time_of(step).start);
      if (step.kind == traces::CallKind::host_function) callbacks[step.thread].push_back(program.time_of(step));
    }
    for (Index thread = 0; thread < threads_.size(); ++thread) {
      for (const Wait& wait : threads_[thread].waits) {
        if (wait.waker == none || wait.kind != traces::WaitKind::signal) continue;
        acts_[wait.waker].push_back(wait.signalled);
        const auto call = std::ranges::lower_bound(callbacks[wait.waker], wait.signalled, {}, &Interval::end);
        const bool inside_call = call != callbacks[wait.waker].end() && call->start <= wait.signalled;
        if (inside_call && wait.on != traces::WaitOn::start) relays_callbacks_[thread] = true;
      }
    }
    for (std::vector<Nanoseconds>& times : acts_) std::ranges::sort(times);
  }

  void add_waits_of(Index thread, std::vector<HostWait>& waits) const {
    if (relays_callbacks_[thread]) return;
    const Interval window = program_.window.host;
    const std::vector<Wait>& all = threads_[thread].waits;
    const std::vector<bool> idle = find_idle_wakeups(thread);
    for (auto wait = all.begin(); wait != all.end() && wait->time.end <= window.end; ++wait) {
      if (wait->time.end <= window.start || wait->unfinished) continue;
      if (const std::optional<HostWait::For> what = cause_of(thread, *wait, idle[wait - all.begin()])) {
        waits.push_back({.thread = thread,
                         .time = {std::max(wait->time.start, window.start), wait->time.end},
                         .what = *what,
                         .source = wait->waker,
                         .signalled = wait->signalled,
                         .inferred = what == HostWait::For::clock});
      }
    }
  }

 private:
  // Nothing if the wait counts as work.
  std::optional<HostWait::For> cause_of(Index thread, const Wait& wait, bool is_idle) const {
    if (wait.kind == traces::WaitKind::lock) {
      // Two threads that drive the GPU and share a lock pass work through it, as with a queue or a future.
      const bool hands_over = wait.waker != none && program_.drives_gpu[wait.waker] && program_.drives_gpu[thread];
      return hands_over && hypothesis_ != Hypothesis::loose ? std::optional(HostWait::For::thread) : std::nullopt;
    }
    if (wait.waker != none) return relays_callbacks_[wait.waker] ? HostWait::For::host_function : HostWait::For::thread;
    if (is_own_delay(wait)) return std::nullopt;
    if (is_idle) return HostWait::For::nothing;
    const bool may_be_paced = hypothesis_ == Hypothesis::loose && wait.time.length() >= shortest_wait;
    return may_be_paced ? std::optional(HostWait::For::clock) : std::nullopt;
  }

  // By wait: the thread woke from it, made no call, woke nobody, and stayed blocked until another thread had something
  // for it. An idle worker does so after each time-out. A wake-up from outside the program is idle only if the thread
  // goes back to the same object, since it may otherwise have brought data.
  std::vector<bool> find_idle_wakeups(Index thread) const {
    const std::vector<Wait>& waits = threads_[thread].waits;
    std::vector<bool> idle(waits.size());
    const Wait* next = nullptr;
    bool next_ends_idling = false;
    for (std::size_t index = waits.size(); index-- > 0;) {
      const Wait& wait = waits[index];
      if (wait.kind == traces::WaitKind::lock || is_own_delay(wait)) continue;
      const auto act = std::ranges::lower_bound(acts_[thread], wait.time.end);
      idle[index] = next_ends_idling && (act == acts_[thread].end() || *act > next->time.start) &&
                    (wait.kind == traces::WaitKind::sleep || wait.object == next->object);
      next = &wait;
      next_ends_idling = wait.waker == none ? wait.unfinished || idle[index] : wait.signalled >= wait.time.start;
    }
    return idle;
  }

  const program::Program& program_;
  const std::vector<traces::Thread>& threads_;
  Hypothesis hypothesis_;
  std::vector<std::vector<Nanoseconds>> acts_;  // by thread: when it began a step or woke another thread
  // By thread: it is the CUDA driver's own, which cuLaunchHostFunc wakes. The GPU's interrupts wake it too, and those
  // are not recorded, so its signals are traced to the callbacks instead.
  std::vector<bool> relays_callbacks_;
};

}  // namespace

std::vector<HostWait> recorded_waits(const program::Program& program, Hypothesis hypothesis) {
  const WaitClassifier classifier(program, hypothesis);
  std::vector<HostWait> waits;
  for (Index thread = 0; thread < program.trace.threads.size(); ++thread) classifier.add_waits_of(thread, waits);
  return waits;
}

}  // namespace linkcast::infer
