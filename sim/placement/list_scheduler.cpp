#include "sim/placement/list_scheduler.hpp"

#include <utility>

#include "models/base/rounding.hpp"
#include "sim/placement/busy_slots.hpp"

namespace linkcast::placement {
namespace {

class ListScheduler {
 public:
  ListScheduler(const PlacementProblem& problem, Mapping mapping)
      : problem_(problem),
        graph_(problem.graph),
        platform_(problem.platform),
        mapping_(std::move(mapping)),
        planned_(graph_.tasks.size()),
        arrivals_(graph_.data.size()),
        processors_(platform_.processors().size()),
        links_(platform_.machine().link_bytes_per_second.size()),
        seen_at_(platform_.stores().size()) {}

  Schedule run(std::span<const double> prices) && {
    const auto task_time = [this](Index task) { return Duration(*problem_.time(task, mapping_[task])); };
    const auto edge_time = [this](Index datum, Index reader) {
      return problem_.copy_time(datum, store_of(graph_.data[datum].writer), store_of(reader));
    };
    for (const Index task : by_upward_rank(graph_, task_time, edge_time)) {
      if (!prices.empty()) mapping_[task] = cheapest_processor(task, prices[task]);
      commit(task);
    }
    return {std::move(mapping_), by_start(graph_, planned_)};
  }

 private:
  using Arrival = std::pair<Index, Nanoseconds>;  // a store, and when a datum is there
  // A copy that a task needs in one store.
  struct Fetch {
    Index datum = 0;
    Index from = 0;
    Nanoseconds written{};
    Index read = 0;  // its position among the task's reads
  };
  // When a task's data could be in one store if no link were busy, and the copies that bring it there.
  struct Supply {
    Nanoseconds ready{};
    Duration copying{};
  };
  // When a limit would be done with one of a task's reads. That is the same for every store whose route crosses it.
  struct Booking {
    Index task = none;
    Index read = none;
    Nanoseconds end{};
  };
  static constexpr Index booked_reads = 4;

  Index store_of(Index task) const { return problem_.store_of(mapping_[task]); }
  const std::vector<std::uint32_t>& route_of(const Fetch& fetch, Index store) const {
    return platform_.machine().engines[platform_.store_route(fetch.from, store).engine].route;
  }

  // Each limit on a copy's route is reserved separately, in its first free gap, which approximates fair sharing.
  Interval first_gap(const Fetch& fetch, std::uint32_t limit) {
    const Bandwidth rate{platform_.machine().link_bytes_per_second[limit]};
    const Nanoseconds length = rounded(rate.time_for(static_cast<double>(graph_.data[fetch.datum].bytes)));
    const Nanoseconds start = links_[limit].first_fit(fetch.written, length);
    return {start, later(start, length)};
  }

  // Lists the copies in `fetches_`.
  Supply supply(Index task, Index store) {
    Supply found;
    fetches_.clear();
    for (Index read = 0; const Index index : graph_.tasks[task].reads) {
      const TaskGraph::Datum& datum = graph_.data[index];
      const Index from = datum.writer == none ? platform_.stores()[store].home : store_of(datum.writer);
      Nanoseconds there = datum.writer == none ? Nanoseconds(0) : planned_[datum.writer].end;
      if (from != store && datum.bytes > 0) {
        const auto sent = std::ranges::find(arrivals_[index], store, &Arrival::first);
        if (sent != arrivals_[index].end()) {
          there = sent->second;
        } else {
          const Duration alone = problem_.copy_time(index, from, store);
          fetches_.push_back({index, from, there, read});
          there = later(there, rounded(alone));
          found.copying += alone;
        }
      }
      found.ready = std::max(found.ready, there);
      ++read;
    }
    return found;
  }

  void commit(Index task) {
    const Index store = store_of(task);
    Nanoseconds ready = supply(task, store).ready;
    for (const Fetch& fetch : fetches_) {
      Nanoseconds there = later(fetch.written, rounded(problem_.copy_time(fetch.datum, fetch.from, store)));
      for (const std::uint32_t limit : route_of(fetch, store)) {
        const Interval gap = first_gap(fetch, limit);
        if (gap.end > gap.start) links_[limit].reserve(gap);
        there = std::max(there, gap.end);
      }
      if (graph_.data[fetch.datum].readers.size() > 1) arrivals_[fetch.datum].emplace_back(store, there);
      ready = std::max(ready, there);
    }
    const Nanoseconds length = *problem_.time(task, mapping_[task]);
    const Nanoseconds start = processors_[mapping_[task]].first_fit(ready, length);
    processors_[mapping_[task]].reserve(planned_[task] = {start, start + length});
  }

  // When the copies of `fetches_` would end, or else some time from `too_late` on.
  Nanoseconds end_of_fetches(Index task, Index store, Nanoseconds end, Duration too_late) {
    for (const Fetch& fetch : fetches_) {
      for (const std::uint32_t limit : route_of(fetch, store)) {
        Booking& booking = bookings_[limit * booked_reads + fetch.read % booked_reads];
        if (booking.task != task || booking.read != fetch.read)
          booking = {task, fetch.read, first_gap(fetch, limit).end};
        if (booking.end <= end) continue;
        end = booking.end;
        if (end >= too_late) return end;
      }
    }
    return end;
  }

  // Lists what the task writes in `deliveries_`, once for each store that reads it.
  void list_deliveries(Index task) {
    deliveries_.clear();
    for (const Index datum : graph_.tasks[task].writes) {
      for (const Index reader : graph_.data[datum].readers) {
        const Index store = store_of(reader);
        if (std::exchange(seen_at_[store], datum + 1) != datum + 1) deliveries_.emplace_back(datum, store);
      }
    }
  }

  // Tries the processors from `first` to `end`, which share a store. Each step only adds to the cost, and the cheap
  // steps come first, so most stores are ruled out before their links are looked at.
  void try_processors(Index task, Index first, Index end, double price, std::pair<Duration, Index>& best) {
    const Index store = problem_.store_of(first);
    const Nanoseconds length = *problem_.time(task, first);
    auto [ready, copying] = supply(task, store);
    if (ready + length + price * copying >= best.first) return;
    for (const auto& [datum, to] : deliveries_) copying += problem_.copy_time(datum, store, to);
    const Duration paid = price * copying;
    if (ready + length + paid >= best.first) return;
    if (end == first + 1 && processors_[first].first_fit(ready, length) + length + paid >= best.first) return;
    // The margin keeps rounding from cutting a winner's copies short.
    ready = end_of_fetches(task, store, ready, best.first - length - paid + Nanoseconds(1));
    for (Index processor = first; processor < end && ready + length + paid < best.first; ++processor) {
      const Duration cost = processors_[processor].first_fit(ready, length) + length + paid;
      if (cost < best.first) best = {cost, processor};
    }
  }

  Index cheapest_processor(Index task, double price) {
    bookings_.resize(links_.size() * booked_reads);
    list_deliveries(task);
    Nanoseconds written{};
    for (const Index datum : graph_.tasks[task].reads) {
      if (const Index writer = graph_.data[datum].writer; writer != none)
        written = std::max(written, planned_[writer].end);
    }
    std::pair best(Duration::max(), mapping_[task]);
    try_processors(task, mapping_[task], mapping_[task] + 1, price, best);
    for (Index first = 0, end = 0; first < processors_.size(); first = end) {
      end = first + (first < platform_.gpus() ? 1 : platform_.cores_at_a_memory());
      const std::optional<Nanoseconds> time = problem_.time(task, first);
      const bool is_tried = first == mapping_[task] && end == first + 1;
      if (time && written + *time < best.first && !is_tried) try_processors(task, first, end, price, best);
    }
    return best.second;
  }

  const PlacementProblem& problem_;
  const TaskGraph& graph_;
  const Platform& platform_;
  Mapping mapping_;
  std::vector<Interval> planned_;               // by task
  std::vector<std::vector<Arrival>> arrivals_;  // by datum
  std::vector<BusySlots> processors_;
  std::vector<BusySlots> links_;

  // For the task at hand.
  std::vector<Fetch> fetches_;
  std::vector<std::pair<Index, Index>> deliveries_;  // data and stores
  std::vector<Index> seen_at_;                       // by store: one more than the datum last listed for it
  std::vector<Booking> bookings_;                    // by limit, and by read modulo booked_reads
};

}  // namespace

std::vector<Index> by_key(const TaskGraph& graph, std::span<const Duration> keys) {
  struct Keyed {
    double key = 0;
    Index task = 0;
  };
  std::vector<Keyed> keyed;
  keyed.reserve(keys.size());
  for (const Index task : graph.order) keyed.push_back({keys[task].count(), task});
  std::stable_sort(keyed.begin(), keyed.end(),
                   [](const Keyed& one, const Keyed& other) { return one.key < other.key; });
  std::vector<Index> order(keyed.size());
  std::ranges::transform(keyed, order.begin(), &Keyed::task);
  return order;
}

std::vector<Index> by_start(const TaskGraph& graph, std::span<const Interval> times) {
  std::vector<Duration> starts(times.size());
  std::ranges::transform(times, starts.begin(), &Interval::start);
  return by_key(graph, starts);
}

Schedule list_schedule(const PlacementProblem& problem, Mapping mapping, std::span<const double> prices) {
  return ListScheduler(problem, std::move(mapping)).run(prices);
}

}  // namespace linkcast::placement
