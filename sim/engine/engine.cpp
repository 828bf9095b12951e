#include "sim/engine/engine.hpp"

#include <deque>
#include <queue>

#include "sim/graph/rounding.hpp"

namespace linkcast {
namespace {

constexpr Nanoseconds never = Nanoseconds::max();
constexpr Nanoseconds long_ago = -longest_time;

class Simulation {
 public:
  Simulation(const WorkGraph& graph, const Costs& costs, const Machine& machine, const ProgressObserver& observe)
      : graph_(graph),
        costs_(costs),
        lifted_(costs.lifted()),
        sharing_(machine, observe),
        timeline_(graph.nodes().size(), {long_ago, long_ago}),
        unfinished_causes_(graph.nodes().size()),
        engines_(machine.engines.size()) {
    for (const Edge& edge : graph.edges()) unfinished_causes_[edge.to] += edge.cause == lifted_ ? 0 : 1;
  }

  Timeline run() && {
    for (Index node = 0; node < timeline_.size(); ++node) {
      if (unfinished_causes_[node] > 0) continue;
      timeline_[node].start = Nanoseconds(0);
      released_.push_back(node);
    }
    dispatch_released();

    while (true) {
      const Sharing::End end = sharing_.next_end();
      // On a tie the end goes first, and frees what the other may need.
      if (!events_.empty() && events_.top().time < end.time) {
        const Event event = events_.top();
        events_.pop();
        now_ = event.time;
        event.starts ? start(event.job) : enqueue(event.job);
      } else if (end.time != never) {
        now_ = end.time;
        finish(sharing_.stop(end.place, now_));
      } else {
        return std::move(timeline_);
      }
    }
  }

 private:
  struct Job {
    Task task;
    Index node = 0;
  };
  struct Event {
    Nanoseconds time;
    Job job;
    bool starts;  // else it joins its engine's queue

    bool operator>(const Event& other) const {
      return time != other.time ? time > other.time : job.node > other.job.node;
    }
  };
  struct Engine {
    std::deque<Job> waiting;
    bool busy = false;
    Nanoseconds free_since = long_ago;
  };

  // Until a node starts, its timeline entry holds the time at which it is ready. `engine` is the node's, if it has one.
  void release_successors(Index node, Index engine = none) {
    const Nanoseconds ended = timeline_[node].end;
    for (const Edge& edge : graph_.edges_from(node)) {
      if (edge.cause == lifted_) continue;
      const Nanoseconds due = later(ended, costs_.lag(edge));
      Nanoseconds& ready = timeline_[edge.to].start;
      ready = std::max(ready, due);
      if (--unfinished_causes_[edge.to] > 0) continue;

      if (edge.continues && due == ready) {
        if (const Task next = costs_.task(edge.to); next.kind == Task::Kind::transfer && next.resource == engine) {
          engines_[engine].waiting.push_front({next, edge.to});
          continue;
        }
      }
      released_.push_back(edge.to);
    }
  }

  // A delay needs no clock: its end is known as soon as it is ready.
  void dispatch_released() {
    while (!released_.empty()) {
      const Index node = released_.back();
      released_.pop_back();
      const Task task = graph_.nodes()[node].is_op() ? costs_.task(node) : Task{};
      if (task.kind == Task::Kind::delay) {
        timeline_[node].end = later(timeline_[node].start, task.alone);
        release_successors(node);
      } else {
        events_.push({std::max(timeline_[node].start, now_), {task, node}, task.kind == Task::Kind::kernel});
      }
    }
  }

  void enqueue(const Job& job) {
    Engine& engine = engines_[job.task.resource];
    engine.busy ? engine.waiting.push_back(job) : serve(engine, job);
  }

  void serve(Engine& engine, const Job& job) {
    engine.busy = true;
    const Nanoseconds time =
        std::max({now_, timeline_[job.node].start, engine.free_since + costs_.turnaround(job.node)});
    time == now_ ? start(job) : events_.push({time, job, true});
  }

  void start(const Job& job) {
    timeline_[job.node].start = now_;
    sharing_.start(job.node, job.task, now_);
  }

  void finish(const Sharing::Running& ended) {
    const Index engine_index = ended.task.kind == Task::Kind::transfer ? ended.task.resource : none;
    timeline_[ended.node].end = now_;
    release_successors(ended.node, engine_index);
    dispatch_released();
    if (engine_index == none) return;

    Engine& engine = engines_[engine_index];
    engine.busy = false;
    engine.free_since = now_;
    if (engine.waiting.empty()) return;
    serve(engine, engine.waiting.front());
    engine.waiting.pop_front();
  }

  const WorkGraph& graph_;
  const Costs& costs_;
  std::optional<Cause> lifted_;

  Nanoseconds now_ = long_ago;
  Sharing sharing_;
  Timeline timeline_;
  std::vector<std::uint32_t> unfinished_causes_;
  std::vector<Index> released_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<Engine> engines_;
};

}  // namespace

Timeline simulate(const WorkGraph& graph, const Costs& costs, const Machine& machine, const ProgressObserver& observe) {
  return Simulation(graph, costs, machine, observe).run();
}

}  // namespace linkcast
