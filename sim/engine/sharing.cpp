#include "sim/engine/sharing.hpp"

#include <bit>
#include <boost/pending/disjoint_sets.hpp>
#include <limits>
#include <numeric>
#include <utility>

#include "models/base/rounding.hpp"
#include "sim/engine/crowd.hpp"

namespace linkcast::engine {
namespace {

// Up to this many kernels on a GPU, visiting them all at each start and end is quicker than keeping them in order.
constexpr std::size_t most_kernels_visited = 48;

}  // namespace

Sharing::Islands::Islands(const Machine& machine) {
  const std::vector<double>& links = machine.link_bytes_per_second;
  boost::disjoint_sets_with_storage<> joined(links.size() + 1);  // the extra set is for engines with an empty route
  for (const CopyEngine& engine : machine.engines) {
    for (const std::uint32_t link : engine.route) joined.union_set(link, engine.route.front());
  }
  std::vector<Index> island_of_set(links.size() + 1, none);
  std::vector<Index> position(links.size(), none);
  for (const CopyEngine& engine : machine.engines) {
    Index& island = island_of_set[joined.find_set(engine.route.empty() ? links.size() : engine.route.front())];
    if (island == none) {
      island = static_cast<Index>(capacities.size());
      capacities.emplace_back();
    }
    of_engine.push_back(island);
    for (std::uint32_t& link : routes.emplace_back(engine.route)) {
      if (position[link] == none) {
        position[link] = static_cast<Index>(capacities[island].size());
        capacities[island].push_back(links[link]);
      }
      link = position[link];
    }
  }
}

Sharing::Sharing(const Machine& machine, ProgressObserver observe)
    : machine_(machine),
      observe_(std::move(observe)),
      islands_(machine),
      first_gpu_(static_cast<Index>(islands_.capacities.size())),
      groups_(std::bit_ceil(first_gpu_ + machine.gpus)),
      ends_(groups_.size(), Nanoseconds::max()),
      earliest_(2 * groups_.size()) {
  for (const std::vector<double>& capacities : islands_.capacities) rates_.emplace_back(capacities, 1e-9);
  std::iota(earliest_.begin() + std::ssize(groups_), earliest_.end(), 0);
  for (std::size_t entry = groups_.size() - 1; entry > 0; --entry) earliest_[entry] = earliest_[2 * entry];
}

Sharing::~Sharing() = default;

void Sharing::start(Index node, const Task& task, Nanoseconds now) {
  Group& group = groups_[group_of(task)];
  advance(group, now);
  if (!task.is_on_links()) set_aside(group);
  group.running.push_back({task, node, starts_++, static_cast<double>(task.alone.count())});
  if (task.is_on_links()) {
    const CopyEngine& engine = machine_.engines[task.resource];
    rates_[group_of(task)].add({.route = islands_.routes[task.resource],
                                .demand = task.demand,
                                .weight = engine.weight * task.weight * Task::weight_unit,
                                .loads = engine.loads.empty() ? nullptr : engine.loads.data()});
  } else {
    // Priority decides which block is scheduled next, and preempts none. So a kernel overtakes only those that still
    // have blocks waiting.
    const auto gives_way = [&](const Running& other) {
      return other.task.priority > task.priority && (other.task.demand > 1 || other.speed < 1);
    };
    for (auto at = group.running.end() - 1; at != group.running.begin() && gives_way(at[-1]); --at) {
      std::swap(at[-1], at[0]);
    }
  }
  reshare(group_of(task));
}

Sharing::Running Sharing::stop(Place place, Nanoseconds now) {
  Group& group = groups_[place.group];
  advance(group, now);
  std::vector<Running>& running = group.running;
  const Running stopped = place.position != none
                              ? running[place.position]
                              : group.crowd->remove(place.node == none ? group.crowd->next_to_end() : place.node, now);
  if (place.group < first_gpu_) {
    rates_[place.group].remove(place.position);
    running[place.position] = running.back();
    running.pop_back();
  } else {
    if (place.position != none) running.erase(running.begin() + place.position);
    set_aside(group);
    if (group.crowd) group.crowd->fill(running, now);
  }
  reshare(place.group);
  return stopped;
}

Sharing::Place Sharing::find(Index node, const Task& task) const {
  const std::vector<Running>& running = groups_[group_of(task)].running;
  const auto found = std::ranges::find(running, node, &Running::node);
  return {group_of(task), found == running.end() ? none : static_cast<Index>(found - running.begin()), node};
}

inline void Sharing::set_aside(Group& group) const {
  if (group.crowd && group.crowd->empty()) group.crowd.reset();
  if (!group.crowd && group.running.size() > most_kernels_visited) group.crowd = std::make_unique<Crowd>(observe_);
  if (group.crowd) group.crowd->take_from(group.running, group.since);
}

inline void Sharing::advance(Group& group, Nanoseconds now) const {
  const Interval time{std::exchange(group.since, now), now};
  for (Running& running : group.running) running.left_ns -= running.speed * static_cast<double>(time.length().count());
  if (!observe_ || time.length() == Nanoseconds(0)) return;
  for (const Running& running : group.running) observe_(running.node, time, running.speed);
}

// Work is kept in fractions of a nanosecond, so rounding does not add up over a task's many changes of speed.
inline void Sharing::reshare(Index index) {
  constexpr double endless = std::numeric_limits<double>::infinity();
  Group& group = groups_[index];
  double soonest_ns = endless;
  double gpu_left = group.crowd ? group.crowd->room() : 1;
  Index first = 0;
  Index position = 0;
  for (Running& running : group.running) {
    const double demand = index < first_gpu_ ? running.task.demand : std::min(running.task.demand, 1.0);
    const double granted = index < first_gpu_ ? rates_[index].flows()[position].rate : std::max(gpu_left, 0.0);
    gpu_left -= demand;
    running.speed = demand == 0 ? 1 : std::min(granted, demand) / demand;
    const double to_go_ns = running.speed < stalled_speed ? endless : running.left_ns / running.speed;
    first += (position++ - first) * static_cast<Index>(to_go_ns < soonest_ns);
    soonest_ns = std::min(soonest_ns, to_go_ns);
  }
  group.first_to_end = first;
  const std::chrono::duration<double, std::nano> to_go(std::max(soonest_ns, 0.0));
  const Nanoseconds end = soonest_ns == endless ? Nanoseconds::max() : later(group.since, rounded(to_go));
  if (!group.crowd || end < group.crowd->next_end()) return set_end(index, end);
  group.first_to_end = none;
  set_end(index, group.crowd->next_end());
}

// Which group ends first is unpredictable, so the comparisons here and in reshare() are written to compile without
// branches.
inline void Sharing::set_end(Index group, Nanoseconds time) {
  ends_[group] = time;
  for (std::size_t entry = groups_.size() + group; entry > 1; entry /= 2) {
    const Index rival = earliest_[entry ^ 1];
    group += (rival - group) * static_cast<Index>(ends_[rival] < time);
    time = Nanoseconds(std::min(time.count(), ends_[rival].count()));
    earliest_[entry / 2] = group;
  }
}

}  // namespace linkcast::engine
