#include "sim/engine/machine.hpp"

#include <algorithm>

#include "sim/engine/max_min.hpp"

namespace linkcast {

std::vector<double> share_machine(const Machine& machine, std::span<const Task* const> running) {
  std::vector<double> speeds(running.size(), 1);
  std::vector<Flow> flows;
  for (std::size_t index = 0; index < running.size(); ++index) {
    const Task& task = *running[index];
    if (task.kind == Task::Kind::transfer) {
      const CopyEngine& engine = machine.engines[task.resource];
      flows.push_back({engine.route, task.demand, engine.weight});
      continue;
    }
    double left = 1;
    for (std::size_t other = 0; other < running.size(); ++other) {
      const Task& rival = *running[other];
      const bool goes_first = rival.priority < task.priority || (rival.priority == task.priority && other < index);
      if (rival.kind == Task::Kind::kernel && rival.resource == task.resource && goes_first) left -= rival.demand;
    }
    if (left < task.demand) speeds[index] = std::max(left, 0.0) / task.demand;
  }
  if (flows.empty()) return speeds;

  const std::vector<double> rates = max_min_rates(machine.link_bytes_per_second, flows, 1e-9);
  for (std::size_t index = 0, flow = 0; index < running.size(); ++index) {
    if (running[index]->kind != Task::Kind::transfer) continue;
    if (rates[flow] < flows[flow].demand) speeds[index] = rates[flow] / flows[flow].demand;
    ++flow;
  }
  return speeds;
}

}  // namespace linkcast
