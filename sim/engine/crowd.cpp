#include "sim/engine/crowd.hpp"

#include <algorithm>

#include "models/base/rounding.hpp"

namespace linkcast::engine {

Sharing::Crowd::Key Sharing::Crowd::key_of(const Member& member) {
  const Running& running = member.running;
  const Nanoseconds end = later(member.since, rounded(Duration(std::max(running.left_ns, 0.0))));
  return {running.speed == 0 ? running.task.priority : end.count(), running.turn, running.node};
}

void Sharing::Crowd::take_from(std::vector<Running>& running, Nanoseconds now) {
  std::erase_if(running, [&](Running kernel) {
    const bool is_steady = kernel.speed == 1 && kernel.task.demand <= 1;
    if (!is_steady && kernel.speed >= stalled_speed) return false;
    if (!is_steady) kernel.speed = 0;
    (is_steady ? steady_ : stalled_).insert(key_of(members_[kernel.node] = {kernel, now}));
    if (is_steady) steady_demand_ += kernel.task.demand;
    return true;
  });
}

void Sharing::Crowd::fill(std::vector<Running>& running, Nanoseconds now) {
  double left = room();
  for (const Running& kernel : running) left -= std::min(kernel.task.demand, 1.0);
  while (left > 0 && !stalled_.empty()) {
    left -= std::min(running.emplace_back(remove(std::get<2>(*stalled_.begin()), now)).task.demand, 1.0);
  }
}

Sharing::Running Sharing::Crowd::remove(Index node, Nanoseconds now) {
  const Member member = members_.extract(node).mapped();
  Running running = member.running;
  (running.speed == 0 ? stalled_ : steady_).erase(key_of(member));
  // Starting again from zero keeps rounding errors from adding up.
  steady_demand_ = steady_.empty() ? 0 : steady_demand_ - running.speed * running.task.demand;
  running.left_ns -= running.speed * static_cast<double>((now - member.since).count());
  if (observe_ && now > member.since) observe_(node, {member.since, now}, running.speed);
  return running;
}

}  // namespace linkcast::engine
