#include "sim/engine/engine.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <deque>
#include <queue>

namespace linkcast {
namespace {

constexpr Nanoseconds never = Nanoseconds::max();
// Far enough below every real time, and from overflow, to stand for "no constraint yet".
constexpr Nanoseconds long_ago = Nanoseconds::min() / 2;

class Simulation {
 public:
  Simulation(const WorkGraph& graph, std::span<const Task> tasks, const Machine& machine, const LagOf& lag_of,
             const ProgressObserver& observe)
      : graph_(graph),
        tasks_(tasks),
        machine_(machine),
        lag_of_(lag_of),
        observe_(observe),
        timeline_(tasks.size(), {long_ago, long_ago}),
        unfinished_causes_(tasks.size()),
        engines_(machine.engines.size()) {
    for (const Edge& edge : graph.edges()) unfinished_causes_[edge.to] += lag_of(edge) ? 1 : 0;
  }

  Timeline run() && {
    for (Index node = 0; node < tasks_.size(); ++node) {
      if (unfinished_causes_[node] > 0) continue;
      timeline_[node].start = Nanoseconds(0);
      released_.push_back(node);
    }
    dispatch_released();

    while (!events_.empty() || !running_.empty()) {
      const auto first = std::ranges::min_element(running_, {}, &Running::ends);
      // On a tie the end goes first, and frees what the other may need.
      if (first != running_.end() && (events_.empty() || first->ends <= events_.top().time)) {
        finish(first - running_.begin());
      } else {
        const Event event = events_.top();
        events_.pop();
        advance_to(event.time);
        event.starts ? start(event.node) : enqueue(event.node);
      }
    }
    return std::move(timeline_);
  }

 private:
  struct Event {
    Nanoseconds time;
    Index node;
    bool starts;  // else it joins its engine's queue

    bool operator>(const Event& other) const { return time != other.time ? time > other.time : node > other.node; }
  };
  struct Running {
    Index node;
    double work_left_ns;
    double speed = 0;
    Nanoseconds ends = never;
  };
  struct Engine {
    std::deque<Index> waiting;
    bool busy = false;
    Nanoseconds free_since = long_ago;
  };

  // Until a node starts, its timeline entry holds the time at which it is ready.
  void release_successors(Index node) {
    for (const Edge& edge : graph_.edges_from(node)) {
      const std::optional<Nanoseconds> lag = lag_of_(edge);
      if (!lag) continue;
      Nanoseconds& ready = timeline_[edge.to].start;
      const bool decides = timeline_[node].end + *lag >= ready;
      if (decides) ready = timeline_[node].end + *lag;
      if (--unfinished_causes_[edge.to] > 0) continue;

      const Task& from = tasks_[node];
      const Task& to = tasks_[edge.to];
      const bool same_engine =
          from.kind == Task::Kind::transfer && to.kind == from.kind && to.resource == from.resource;
      if (decides && same_engine && graph_.nodes()[edge.to].continues == node) {
        engines_[to.resource].waiting.push_front(edge.to);
      } else {
        released_.push_back(edge.to);
      }
    }
  }

  // A delay needs no clock: its end is known as soon as it is ready.
  void dispatch_released() {
    while (!released_.empty()) {
      const Index node = released_.back();
      released_.pop_back();
      if (tasks_[node].kind == Task::Kind::delay) {
        timeline_[node].end = timeline_[node].start + tasks_[node].alone;
        release_successors(node);
      } else {
        events_.push({std::max(timeline_[node].start, now_), node, tasks_[node].kind == Task::Kind::kernel});
      }
    }
  }

  void enqueue(Index node) {
    Engine& engine = engines_[tasks_[node].resource];
    engine.waiting.push_back(node);
    serve(engine);
  }

  void serve(Engine& engine) {
    if (engine.busy || engine.waiting.empty()) return;
    const Index node = engine.waiting.front();
    engine.waiting.pop_front();
    engine.busy = true;
    events_.push({std::max({now_, timeline_[node].start, engine.free_since + tasks_[node].turnaround}), node, true});
  }

  void start(Index node) {
    timeline_[node].start = now_;
    running_.push_back({node, static_cast<double>(tasks_[node].alone.count())});
    reshare();
  }

  void finish(std::ptrdiff_t position) {
    assert(running_[position].ends != never);
    advance_to(running_[position].ends);
    const Index node = running_[position].node;
    running_.erase(running_.begin() + position);
    reshare();

    timeline_[node].end = now_;
    release_successors(node);
    dispatch_released();
    if (tasks_[node].kind == Task::Kind::transfer) {
      Engine& engine = engines_[tasks_[node].resource];
      engine.busy = false;
      engine.free_since = now_;
      serve(engine);
    }
  }

  void advance_to(Nanoseconds time) {
    for (Running& task : running_) {
      task.work_left_ns -= task.speed * static_cast<double>((time - now_).count());
      if (observe_ && time > now_) observe_(task.node, {now_, time}, task.speed);
    }
    now_ = time;
  }

  // An end moves only when its speed does, so rounding does not add up over a task that nothing disturbs.
  void reshare() {
    running_tasks_.clear();
    for (const Running& task : running_) running_tasks_.push_back(&tasks_[task.node]);
    const std::vector<double> speeds = share_machine(machine_, running_tasks_);
    for (std::size_t index = 0; index < running_.size(); ++index) {
      Running& task = running_[index];
      if (speeds[index] == task.speed) continue;
      task.speed = speeds[index];
      task.ends = task.speed < stalled_speed
                      ? never
                      : now_ + Nanoseconds(std::llround(std::max(task.work_left_ns, 0.0) / task.speed));
    }
  }

  const WorkGraph& graph_;
  std::span<const Task> tasks_;
  const Machine& machine_;
  const LagOf& lag_of_;
  const ProgressObserver& observe_;

  Nanoseconds now_ = long_ago;
  Timeline timeline_;
  std::vector<std::uint32_t> unfinished_causes_;
  std::vector<Index> released_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<Running> running_;  // in order of start
  std::vector<const Task*> running_tasks_;
  std::vector<Engine> engines_;
};

}  // namespace

Timeline simulate(const WorkGraph& graph, std::span<const Task> tasks, const Machine& machine, const LagOf& lag_of,
                  const ProgressObserver& observe) {
  assert(tasks.size() == graph.nodes().size());
  return Simulation(graph, tasks, machine, lag_of, observe).run();
}

}  // namespace linkcast
