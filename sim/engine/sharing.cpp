#include "sim/engine/sharing.hpp"

#include "sim/graph/rounding.hpp"

namespace linkcast {

Sharing::Sharing(const Machine& machine, ProgressObserver observe)
    : machine_(machine),
      observe_(std::move(observe)),
      groups_(1 + machine.gpus),
      earliest_(2 * groups_.size()),
      solver_(machine.link_bytes_per_second, 1e-9) {}

void Sharing::start(Index node, const Task& task, Nanoseconds now) {
  std::vector<Running>& group = groups_[group_of(task)];
  auto position = group.end();
  if (task.kind == Task::Kind::transfer) {
    const CopyEngine& engine = machine_.engines[task.resource];
    flows_.push_back({engine.route, task.demand, engine.weight});
  } else {
    while (position != group.begin() && position[-1].task.priority > task.priority) --position;
  }
  group.insert(position, {.task = task, .node = node, .since = now});
  reshare(group_of(task), now);
}

Sharing::Running Sharing::stop(Place place, Nanoseconds now) {
  std::vector<Running>& group = groups_[place.group];
  const Running stopped = group[place.position];
  if (observe_ && now > stopped.since) observe_(stopped.node, {stopped.since, now}, stopped.speed);
  if (place.group == transfers) {
    // Their order means nothing.
    flows_[place.position] = flows_.back();
    flows_.pop_back();
    group[place.position] = group.back();
    group.pop_back();
  } else {
    group.erase(group.begin() + place.position);
  }
  reshare(place.group, now);
  return stopped;
}

Sharing::Place Sharing::find(Index node, const Task& task) const {
  const std::vector<Running>& group = groups_[group_of(task)];
  return {group_of(task), static_cast<Index>(std::ranges::find(group, node, &Running::node) - group.begin())};
}

void Sharing::reshare(Index group, Nanoseconds now) {
  if (group == transfers) solver_.solve(flows_);
  End next{.place = {group}};
  double gpu_left = 1;
  Index position = 0;
  for (Running& running : groups_[group]) {
    const double demand = running.task.demand;
    const double granted = group == transfers ? flows_[position].rate : std::max(gpu_left, 0.0);
    gpu_left -= demand;
    set_speed(running, granted < demand ? granted / demand : 1, now);
    next.place.position = running.ends < next.time ? position : next.place.position;
    next.time = std::min(next.time, running.ends);
    ++position;
  }
  std::size_t entry = groups_.size() + group;
  for (earliest_[entry] = next; entry > 1; entry /= 2) {
    const End& rival = earliest_[entry ^ 1];
    next.place = rival.time < next.time ? rival.place : next.place;
    next.time = std::min(next.time, rival.time);
    earliest_[entry / 2] = next;
  }
}

// An end moves only when its speed does, so rounding does not add up over a task that nothing disturbs.
void Sharing::set_speed(Running& running, double speed, Nanoseconds now) const {
  if (speed == running.speed) return;
  if (observe_ && now > running.since) observe_(running.node, {running.since, now}, running.speed);
  running.done_ns = running.done_by(now);
  running.since = now;
  running.speed = speed;
  const std::chrono::duration<double, std::nano> left(static_cast<double>(running.task.alone.count()) -
                                                      running.done_ns);
  running.ends =
      speed < stalled_speed ? Nanoseconds::max() : later(now, std::max(rounded(left / speed), Nanoseconds(0)));
}

}  // namespace linkcast
