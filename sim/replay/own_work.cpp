#include "sim/replay/own_work.hpp"

#include <limits>
#include <queue>

#include "models/base/rounding.hpp"
#include "sim/engine/sharing.hpp"
#include "traces/row_order.hpp"

namespace linkcast::replay {
namespace {

// Runs the recorded starts and ends through Sharing, and sets each task's `alone` to the work done. Returns the ops
// that ended while stalled.
std::vector<Index> integrate_speeds(std::span<const graph::Node> nodes, std::span<const Index> by_start,
                                    const engine::Machine& machine, std::span<engine::Task> tasks) {
  std::vector<Index> ended_stalled;
  std::vector<bool> stood_still(tasks.size());  // by op: stalled in its latest interval
  engine::Sharing sharing(
      machine, [&](Index op, Interval /*time*/, double speed) { stood_still[op] = speed < engine::stalled_speed; });
  using End = std::pair<Nanoseconds, Index>;
  std::priority_queue<End, std::vector<End>, std::greater<>> ends;
  const auto stop_until = [&](Nanoseconds time) {
    for (; !ends.empty() && ends.top().first <= time; ends.pop()) {
      const auto [end, op] = ends.top();
      double left_ns = std::numeric_limits<double>::lowest();  // of the slowest part
      bool stalled = false;
      engine::for_each_part(machine, tasks[op], [&, end = end, op = op](const engine::Task& part) {
        left_ns = std::max(left_ns, sharing.stop(sharing.find(op, part), end).left_ns);
        stalled |= stood_still[op];
      });
      tasks[op].alone -= rounded(std::chrono::duration<double, std::nano>(left_ns));
      if (stalled) ended_stalled.push_back(op);
    }
  };
  // Counted from the window's start, as in a replay.
  const Nanoseconds origin = nodes.front().recorded.start;
  for (const Index index : by_start) {
    const graph::Node& node = nodes[index];
    if (tasks[node.op].kind == engine::Task::Kind::delay) continue;
    stop_until(node.recorded.start - origin);
    engine::for_each_part(machine, tasks[node.op], [&](const engine::Task& part) {
      sharing.start(node.op, part, node.recorded.start - origin);
    });
    ends.emplace(node.recorded.end - origin, node.op);
  }
  stop_until(Nanoseconds::max());
  return ended_stalled;
}

}  // namespace

void recover_own_work(const graph::WorkGraph& graph, const engine::Machine& machine, std::span<engine::Task> tasks) {
  const std::span<const graph::Node> nodes = graph.nodes();
  std::vector<Index> by_start;
  reserve_table(by_start, tasks.size());
  for (Index node = 0; node < nodes.size(); ++node) {
    if (!nodes[node].is_op()) continue;
    engine::Task& task = tasks[nodes[node].op];
    if (task.kind == engine::Task::Kind::delay) {
      task.alone = nodes[node].recorded.length();
    } else {
      by_start.push_back(node);
    }
  }
  traces::order_rows(by_start, [&](Index node) { return nodes[node].recorded.start.count(); });

  const std::vector<Index> found_room = integrate_speeds(nodes, by_start, machine, tasks);
  for (const Index op : found_room) tasks[op].kind = engine::Task::Kind::delay;
  if (!found_room.empty()) integrate_speeds(nodes, by_start, machine, tasks);
  for (const Index index : by_start) {
    const graph::Node& node = nodes[index];
    if (tasks[node.op].kind == engine::Task::Kind::delay) tasks[node.op].alone = node.recorded.length();
  }
}

}  // namespace linkcast::replay
