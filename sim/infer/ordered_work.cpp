#include "sim/infer/ordered_work.hpp"

#include <algorithm>

#include "models/base/statistics.hpp"
#include "sim/infer/workers.hpp"

namespace linkcast::infer {
namespace {

struct Start {
  Nanoseconds ordered{};
  Nanoseconds begun{};
};

std::vector<Start> starts_of(const traces::Trace& trace, Index worker, std::uint32_t consumer) {
  std::vector<Start> starts;
  for (const traces::Thread::Wait& wait : trace.threads[worker].waits) {
    // A worker polls its pipe before it reads.
    const bool on_pipe = wait.on == traces::WaitOn::stream || wait.on == traces::WaitOn::poll;
    const bool is_order = on_pipe && wait.waker != none && trace.threads[wait.waker].process == consumer;
    if (is_order) starts.push_back({wait.signalled, wait.time.end});
  }
  if (trace.waits_recorded) return starts;
  for (const traces::Thread::Burst& burst : trace.threads[worker].bursts)
    starts.push_back({burst.begun_by, burst.time.start});
  return starts;
}

std::size_t nearest_take(std::span<const RecordedLoader::Ask> asks, Nanoseconds time) {
  auto nearest = std::ranges::lower_bound(asks.first(asks.size() - 1), time, {}, &RecordedLoader::Ask::taken);
  if (nearest != asks.begin() && time - nearest[-1].taken() < nearest->taken() - time) --nearest;
  return nearest - asks.begin();
}

// By ask, when the worker began its order. An order travels through another thread, so it may be nearer to the next
// take than to its own. The worker's turn in the round is the one that it is nearest to most often.
std::map<std::size_t, Nanoseconds> line_up(std::span<const Start> starts, std::size_t round,
                                           std::span<const RecordedLoader::Ask> asks) {
  std::map<std::size_t, Nanoseconds> nearest;
  for (const Start& start : starts) {
    const bool in_window =
        start.ordered >= asks.front().asked - longest_dequeue && start.ordered <= asks.back().taken();
    if (in_window) nearest.try_emplace(nearest_take(asks, start.ordered), start.begun);
  }
  std::vector<std::size_t> votes(round);
  for (const auto& [ask, begun] : nearest) ++votes[ask % round];
  const std::size_t turn = std::ranges::max_element(votes) - votes.begin();
  std::map<std::size_t, Nanoseconds> begun_by_ask;
  for (const auto& [ask, begun] : nearest) {
    const std::size_t own = (ask + round + round / 2 - turn) / round * round + turn;
    if (own >= round) begun_by_ask.try_emplace(own - round, begun);
  }
  return begun_by_ask;
}

}  // namespace

void add_ordered_work(const program::Program& program, std::span<const Index> workers, std::size_t round,
                      RecordedLoader& loader) {
  struct Run {
    std::size_t first_ask = 0;
    std::int64_t orders = 0;
    Nanoseconds work{};
  };
  const traces::Trace& trace = program.trace;
  const std::span asks(loader.asks);
  if (trace.waits_recorded) loader.backlogs.resize(round);
  const std::uint32_t consumer = trace.threads[program.steps[asks.front().step].thread].process;
  std::vector<Run> runs;
  std::vector<Nanoseconds> alone;
  for (const Index worker : workers) {
    const std::map<std::size_t, Nanoseconds> begun = line_up(starts_of(trace, worker, consumer), round, asks);
    if (!begun.empty() && begun.begin()->first < loader.backlogs.size()) {
      const Interval before_order{asks.front().asked, std::max(asks.front().asked, begun.begin()->second)};
      loader.backlogs[begun.begin()->first] = work_of(trace, {&worker, 1}, before_order).total;
    }
    for (auto one = begun.begin(); one != begun.end() && std::next(one) != begun.end(); ++one) {
      const auto& [next_ask, next_begun] = *std::next(one);
      runs.push_back({one->first, static_cast<std::int64_t>((next_ask - one->first) / round),
                      work_of(trace, {&worker, 1}, {one->second, next_begun}).total});
      if (runs.back().orders == 1) alone.push_back(runs.back().work);
    }
  }
  if (alone.empty()) return;
  const Nanoseconds typical = median(std::move(alone));
  for (const Run& run : runs) {
    const Nanoseconds queued = std::min(typical, run.work / run.orders);
    for (std::int64_t order = 0; order < run.orders; ++order) {
      asks[run.first_ask + order * round].ordered_work = order == 0 ? run.work - (run.orders - 1) * queued : queued;
    }
  }
}

}  // namespace linkcast::infer
