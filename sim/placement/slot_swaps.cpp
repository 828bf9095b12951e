#include "sim/placement/slot_swaps.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/progress.hpp"
#include "models/base/rounding.hpp"
#include "sim/placement/graph_dice.hpp"
#include "sim/placement/list_scheduler.hpp"

namespace linkcast::placement {
namespace {

// Slots are annealed this many at a time, in the order of the schedule, so that their tasks stay in the CPU's cache.
constexpr std::size_t slots_in_a_window = 2048;

class SlotAnnealer {
 public:
  SlotAnnealer(const PlacementProblem& problem, const Execution& execution)
      : problem_(problem),
        graph_(problem.graph),
        platform_(problem.platform),
        execution_(execution),
        slots_on_(platform_.processors().size()),
        starts_on_(slots_on_.size()),
        slot_of_(graph_.tasks.size()),
        counted_at_(platform_.stores().size()) {
    for (Index action = 0; action < execution.actions.size(); ++action) {
      const Index task = execution.actions[action].task;
      if (task == none) continue;
      const Index processor = execution.schedule.mapping[task];
      const Nanoseconds start = execution.run.timeline[action].start;
      if (!slots_on_[processor].empty()) slots_[slots_on_[processor].back()].time.end = start;
      slots_on_[processor].push_back(slot_of_[task] = static_cast<Index>(slots_.size()));
      starts_on_[processor].push_back(start);
      slots_.push_back({{start, execution.time}, processor, task});
    }
  }

  Schedule run(Interval stretch, std::size_t edges) && {
    std::vector<Index> within;  // slots
    for (Index at = 0; at < slots_.size(); ++at) {
      if (slots_[at].time.start >= stretch.start && slots_[at].time.start < stretch.end) within.push_back(at);
    }
    const std::size_t windows = (within.size() + slots_in_a_window - 1) / slots_in_a_window;
    for (std::size_t at = 0; at < windows; ++at) {
      checkpoint();
      const std::size_t first = at * within.size() / windows;
      anneal(std::span(within).subspan(first, (at + 1) * within.size() / windows - first), edges / windows);
    }
    Mapping mapping(slots_.size());
    std::vector<Interval> times(slots_.size());
    for (const Slot& slot : slots_) {
      mapping[slot.task] = slot.processor;
      times[slot.task] = slot.time;
    }
    return {std::move(mapping), by_start(graph_, times)};
  }

 private:
  struct Slot {
    Interval time;  // until the processor's next slot
    Index processor = 0;
    Index task = 0;
  };

  const Slot& slot(Index task) const { return slots_[slot_of_[task]]; }
  Index store(Index task) const { return problem_.store_of(slot(task).processor); }
  Index home(Index task) const { return platform_.stores()[store(task)].home; }
  Nanoseconds start(Index task) const { return slot(task).time.start; }
  Nanoseconds end(Index task) const {
    return start(task) + problem_.time(task, slot(task).processor).value_or(longest_time);
  }

  // The temperature falls linearly, from the bytes of an average copy to zero.
  void anneal(std::span<const Index> slots, std::size_t edges) {
    const auto copies = static_cast<double>(execution_.actions.size() - slots_.size());
    const std::size_t before = edges_seen_;
    while (copies > 0 && ++edges_seen_ - before < edges) {
      const double left = 1 - static_cast<double>(edges_seen_ - before) / static_cast<double>(edges);
      const Index task = slots_[slots[dice_.pick(slots.size())]].task;
      try_swap(task, partner_for(task), left * static_cast<double>(execution_.bytes) / copies);
    }
  }

  // A random task to swap with: one of the four that start nearest in time, on the processor of a neighbour in the
  // graph.
  Index partner_for(Index task) {
    const Index processor = slot(dice_.neighbour_of(graph_, task)).processor;
    const std::vector<Index>& there = slots_on_[processor];
    const std::vector<Nanoseconds>& starts = starts_on_[processor];
    const std::ptrdiff_t chosen =
        std::lower_bound(starts.begin(), starts.end(), start(task)) - starts.begin() + dice_.pick(4) - 2;
    return chosen < 0 || chosen >= std::ssize(there) ? task : slots_[there[chosen]].task;
  }

  void try_swap(Index one, Index other, double heat) {
    if (one == other) return;
    const auto exchange = [&] {
      std::swap(slots_[slot_of_[one]].task, slots_[slot_of_[other]].task);
      std::swap(slot_of_[one], slot_of_[other]);
    };
    exchange();
    if (!is_in_time(one) || !is_in_time(other)) return exchange();
    const double swapped = bytes_around(one) + bytes_around(other);
    exchange();
    if (bytes_around(one) + bytes_around(other) - swapped >= heat * std::log(dice_.share())) exchange();
  }

  bool is_in_time(Index task) {
    const auto arrives = [this](Index datum, Index from, Nanoseconds ready, Index to, Nanoseconds due) {
      ++edges_seen_;
      return ready <= due && problem_.copy_time(datum, from, to) <= due - ready + Nanoseconds(1);
    };
    const auto is_received = [&](Index datum) {
      const Index writer = graph_.data[datum].writer;
      if (writer == none) return arrives(datum, home(task), {}, store(task), start(task));
      return arrives(datum, store(writer), end(writer), store(task), start(task));
    };
    const auto is_delivered = [&](Index datum) {
      const auto reaches = [&](Index reader) {
        return arrives(datum, store(task), end(task), store(reader), start(reader));
      };
      return (!graph_.data[datum].is_result || arrives(datum, store(task), end(task), home(task), execution_.time)) &&
             std::ranges::all_of(graph_.data[datum].readers, reaches);
    };
    return end(task) <= slot(task).time.end && std::ranges::all_of(graph_.tasks[task].reads, is_received) &&
           std::ranges::all_of(graph_.tasks[task].writes, is_delivered);
  }

  // A datum goes once to each store that needs it.
  double bytes_copied(const TaskGraph::Datum& datum) {
    edges_seen_ += datum.readers.size() + 1;
    int copies = 0;
    const auto count = [&](Index to) { copies += std::exchange(counted_at_[to], edges_seen_) == edges_seen_ ? 0 : 1; };
    if (datum.writer != none) counted_at_[store(datum.writer)] = edges_seen_;
    if (datum.is_result) count(home(datum.writer));
    for (const Index reader : datum.readers) {
      if (datum.writer != none || store(reader) != home(reader)) count(store(reader));
    }
    return static_cast<double>(datum.bytes) * copies;
  }

  double bytes_around(Index task) {
    double bytes = 0;
    for (const Index datum : graph_.tasks[task].reads) bytes += bytes_copied(graph_.data[datum]);
    for (const Index datum : graph_.tasks[task].writes) bytes += bytes_copied(graph_.data[datum]);
    return bytes;
  }

  const PlacementProblem& problem_;
  const TaskGraph& graph_;
  const Platform& platform_;
  const Execution& execution_;
  std::vector<Slot> slots_;
  std::vector<std::vector<Index>> slots_on_;         // by processor, in order
  std::vector<std::vector<Nanoseconds>> starts_on_;  // of those
  std::vector<Index> slot_of_;                       // by task
  std::size_t edges_seen_ = 0;
  std::vector<std::size_t> counted_at_;  // by store: `edges_seen_` when a datum was last counted there
  GraphDice dice_;
};

}  // namespace

Schedule swap_slots(const PlacementProblem& problem, const Execution& execution, Interval stretch, std::size_t edges) {
  return SlotAnnealer(problem, execution).run(stretch, edges);
}

}  // namespace linkcast::placement
