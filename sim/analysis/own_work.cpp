#include "sim/analysis/own_work.hpp"

#include <algorithm>
#include <cmath>

namespace linkcast {
namespace {

struct Progress {
  std::vector<double> work_ns;
  std::vector<bool> ended_stalled;
};

Progress integrate_speeds(std::span<const Node> nodes, const Machine& machine, std::span<const Task> tasks) {
  std::vector<Index> by_start;
  for (Index node = 0; node < nodes.size(); ++node) {
    if (tasks[node].kind != Task::Kind::delay) by_start.push_back(node);
  }
  std::ranges::stable_sort(by_start, {}, [&](Index node) { return nodes[node].recorded.start; });

  Progress progress{std::vector<double>(nodes.size()), std::vector<bool>(nodes.size())};
  std::vector<Index> running;
  std::vector<const Task*> running_tasks;
  Nanoseconds now{};
  for (auto next = by_start.begin(); next != by_start.end() || !running.empty();) {
    Nanoseconds until = next == by_start.end() ? Nanoseconds::max() : nodes[*next].recorded.start;
    running_tasks.clear();
    for (const Index node : running) {
      until = std::min(until, nodes[node].recorded.end);
      running_tasks.push_back(&tasks[node]);
    }
    const std::vector<double> speeds = share_machine(machine, running_tasks);
    for (std::size_t index = 0; index < running.size(); ++index) {
      progress.work_ns[running[index]] += speeds[index] * static_cast<double>((until - now).count());
      progress.ended_stalled[running[index]] = speeds[index] < stalled_speed;
    }
    now = until;
    std::erase_if(running, [&](Index node) { return nodes[node].recorded.end <= now; });
    if (next != by_start.end() && nodes[*next].recorded.start == now) running.push_back(*next++);
  }
  return progress;
}

}  // namespace

void recover_own_work(const WorkGraph& graph, const Machine& machine, std::span<Task> tasks) {
  const std::span<const Node> nodes = graph.nodes();
  Progress progress = integrate_speeds(nodes, machine, tasks);
  if (std::ranges::find(progress.ended_stalled, true) != progress.ended_stalled.end()) {
    for (Index node = 0; node < nodes.size(); ++node) {
      if (progress.ended_stalled[node]) tasks[node].kind = Task::Kind::delay;
    }
    progress = integrate_speeds(nodes, machine, tasks);
  }
  for (Index node = 0; node < nodes.size(); ++node) {
    const bool shares = tasks[node].kind != Task::Kind::delay;
    tasks[node].alone = shares ? Nanoseconds(std::llround(progress.work_ns[node])) : nodes[node].recorded.length();
  }
}

}  // namespace linkcast
