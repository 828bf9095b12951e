#include "sim/engine/engine.hpp"

#include <deque>
#include <queue>
#include <unordered_map>

#include "models/base/large_tables.hpp"
#include "models/base/progress.hpp"
#include "models/base/rounding.hpp"

namespace linkcast::engine {
namespace {

constexpr Nanoseconds never = Nanoseconds::max();
constexpr Nanoseconds long_ago = -longest_time;

// A kernel below this speed counts as waiting for the kernels ahead of it.
constexpr double waiting_speed = 0.5;

// A few milliseconds of work.
constexpr std::size_t events_between_checkpoints = 1 << 16;

// What a simulation keeps of each node.
enum class Keeps : std::uint8_t { end, interval, reason };

template <Keeps Kept>
class Simulation {
  static constexpr bool explains = Kept == Keeps::reason;
  using Time = std::conditional_t<Kept == Keeps::end, Nanoseconds, Interval>;

 public:
  Simulation(const graph::WorkGraph& graph, const Costs& costs, const Machine& machine, const ProgressObserver& observe)
      : graph_(graph),
        costs_(costs),
        machine_(machine),
        lifts_any_(costs.lifts_any()),
        sharing_(machine, observe),
        timeline_(make_table(graph.nodes().size(), unreached())),
        unfinished_causes_(make_table<std::uint32_t>(graph.nodes().size())),
        engines_(machine.engines.size()),
        reasons_(explains ? timeline_.size() : 0),
        awaits_room_(reasons_.size()) {
    for (const graph::Edge& edge : graph.edges()) unfinished_causes_[edge.to] += is_lifted(edge) ? 0 : 1;
    for (Index index = 0; index < engines_.size(); ++index) {
      engines_[index].free = machine.engines[index].at_once;
      queue_of_.push_back(machine.engines[index].queue == none ? index : machine.engines[index].queue);
    }
  }

  std::pair<std::vector<Time>, std::vector<Reason>> run() && {
    for (Index node = 0; node < timeline_.size(); ++node) {
      if (unfinished_causes_[node] > 0) continue;
      start_of(timeline_[node]) = Nanoseconds(0);
      released_.push_back(node);
    }
    dispatch_released();

    for (std::size_t turn = 1;; ++turn) {
      // Also in the first turn, since a search may run millions of short simulations.
      if (turn % events_between_checkpoints == 1) checkpoint();
      const Nanoseconds end = sharing_.next_end();
      // On a tie, the ending task goes first, since it may free what the starting one needs.
      if (!events_.empty() && events_.top().time < end) {
        const Event event = events_.top();
        events_.pop();
        now_ = event.time;
        const Task task = costs_.task(event.node);
        event.is_served ? start(event.node, task) : arrive(event.node, task);
      } else if (end != never) {
        now_ = end;
        finish(sharing_.stop(sharing_.next_to_end(), now_));
      } else {
        return {std::move(timeline_), std::move(reasons_)};
      }
    }
  }

 private:
  struct Event {
    Event(Nanoseconds when, Index what, bool served) : time(when), node(what), is_served(served) {}

    Nanoseconds time;
    Index node;
    bool is_served;  // true: the transfer has its engine and can start. False: the node has just become ready

    bool operator>(const Event& other) const { return time != other.time ? time > other.time : node > other.node; }
  };
  struct Engine {
    std::deque<Index> waiting;
    int free = 1;
    Nanoseconds free_since = long_ago;
    Index freed_by = none;
  };

  // A node's start is not needed once it has ended, so one time can serve as both.
  static Nanoseconds& start_of(Nanoseconds& time) { return time; }
  static Nanoseconds& end_of(Nanoseconds& time) { return time; }
  static Nanoseconds& start_of(Interval& time) { return time.start; }
  static Nanoseconds& end_of(Interval& time) { return time.end; }
  static Time unreached() {
    Time time{};
    start_of(time) = end_of(time) = long_ago;
    return time;
  }

  bool is_lifted(const graph::Edge& edge) const { return lifts_any_ && costs_.lifts(edge); }
  Index engine_of(const Task& task) const {
    return task.kind == Task::Kind::transfer ? queue_of_[task.resource] : none;
  }

  // Until a node starts, its timeline entry holds the time at which it is ready. `engine` is the node's, if it has one.
  void release_successors(Index node, Index engine = none) {
    const Nanoseconds ended = end_of(timeline_[node]);
    for (const graph::Edge& edge : graph_.edges_from(node)) {
      if (is_lifted(edge)) continue;
      const Nanoseconds due = later(ended, costs_.lag(edge));
      Nanoseconds& ready = start_of(timeline_[edge.to]);
      if constexpr (explains) {
        if (due >= ready) reasons_[edge.to] = {node, static_cast<Index>(&edge - graph_.edges().data())};
      }
      ready = std::max(ready, due);
      if (--unfinished_causes_[edge.to] > 0) continue;

      if (edge.continues && due == ready && engine != none && engine_of(costs_.task(edge.to)) == engine) {
        engines_[engine].waiting.push_front(edge.to);
        continue;
      }
      released_.push_back(edge.to);
    }
  }

  // A delay uses no resource, so its end is known as soon as it is ready, and it skips the event queue.
  void dispatch_released() {
    while (!released_.empty()) {
      const Index node = released_.back();
      released_.pop_back();
      const Task task = graph_.nodes()[node].is_op() ? costs_.task(node) : Task{};
      if (task.kind == Task::Kind::delay) {
        end_of(timeline_[node]) = later(start_of(timeline_[node]), task.alone);
        release_successors(node);
      } else if (start_of(timeline_[node]) <= now_ && is_all_that_happens_now()) {
        arrive(node, task);
      } else {
        events_.emplace(std::max(start_of(timeline_[node]), now_), node, false);
      }
    }
  }

  // Whether nothing else happens at this instant. If so, a node can skip the event queue without changing the order.
  bool is_all_that_happens_now() const {
    return released_.empty() && (events_.empty() || events_.top().time > now_) && sharing_.next_end() > now_;
  }

  void arrive(Index node, const Task& task) {
    if (task.kind != Task::Kind::transfer) return start(node, task);
    Engine& engine = engines_[engine_of(task)];
    if (engine.free == 0) return engine.waiting.push_back(node);
    const Nanoseconds time = occupy(engine, node);
    time == now_ ? start(node, task) : events_.emplace(time, node, true);
  }

  // Returns when the transfer can start.
  Nanoseconds occupy(Engine& engine, Index node) {
    --engine.free;
    const Nanoseconds available = engine.free_since + costs_.turnaround(node);
    if constexpr (explains) {
      const bool waited = available > start_of(timeline_[node]) && engine.freed_by != none;
      if (waited && reasons_[node].node != engine.freed_by) reasons_[node] = {engine.freed_by};
    }
    return std::max({now_, start_of(timeline_[node]), available});
  }

  void start(Index node, const Task& task) {
    start_of(timeline_[node]) = now_;
    for_each_part(machine_, task, [&](const Task& part) {
      sharing_.start(node, part, now_);
      if (task.has_parts()) ++parts_running_[node];
    });
    if constexpr (explains) {
      const Sharing::Running& started = sharing_.running_with(task)[sharing_.find(node, task).position];
      awaits_room_[node] = task.kind == Task::Kind::kernel && started.speed < waiting_speed;
    }
    // Nodes are stored roughly in the order in which they run, but the CPU's prefetcher cannot follow many CUDA
    // streams.
    const auto ahead = static_cast<Index>(std::min<std::size_t>(node + 8, timeline_.size() - 1));
    __builtin_prefetch(&timeline_[ahead]);
    __builtin_prefetch(&graph_.nodes()[ahead]);
    __builtin_prefetch(graph_.edges_from(ahead).data());
  }

  void finish(const Sharing::Running& ended) {
    if (ended.task.has_parts()) {
      if (--parts_running_[ended.node] > 0) return;
      parts_running_.erase(ended.node);
    }
    const Index engine = engine_of(ended.task);
    end_of(timeline_[ended.node]) = now_;
    if constexpr (explains) note_freed(ended, engine);
    release_successors(ended.node, engine);
    if (engine != none) serve_next(engines_[engine]);
    dispatch_released();
  }

  void note_freed(const Sharing::Running& ended, Index engine) {
    if (engine != none) engines_[engine].freed_by = ended.node;
    // A kernel may end with its part on the link.
    const Task whole = ended.task.kind == Task::Kind::collective ? costs_.task(ended.node) : ended.task;
    for (const Sharing::Running& other : sharing_.running_with(whole)) {
      if (!awaits_room_[other.node] || other.speed < waiting_speed) continue;
      awaits_room_[other.node] = false;
      reasons_[other.node] = {ended.node};
    }
  }

  void serve_next(Engine& engine) {
    ++engine.free;
    engine.free_since = now_;
    if (engine.waiting.empty()) return;
    const Index node = engine.waiting.front();
    engine.waiting.pop_front();
    events_.emplace(occupy(engine, node), node, true);
  }

  const graph::WorkGraph& graph_;
  const Costs& costs_;
  const Machine& machine_;
  bool lifts_any_;

  Nanoseconds now_ = long_ago;
  Sharing sharing_;
  std::vector<Time> timeline_;
  std::vector<std::uint32_t> unfinished_causes_;
  std::vector<Index> released_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<Engine> engines_;
  std::vector<Index> queue_of_;                   // by engine
  std::unordered_map<Index, int> parts_running_;  // by task of several parts
  std::vector<Reason> reasons_;
  std::vector<bool> awaits_room_;
};

}  // namespace

Timeline simulate(const graph::WorkGraph& graph, const Costs& costs, const Machine& machine,
                  const ProgressObserver& observe) {
  return Simulation<Keeps::interval>(graph, costs, machine, observe).run().first;
}

std::vector<Nanoseconds> end_times(const graph::WorkGraph& graph, const Costs& costs, const Machine& machine) {
  return Simulation<Keeps::end>(graph, costs, machine, {}).run().first;
}

ExplainedTimeline explain(const graph::WorkGraph& graph, const Costs& costs, const Machine& machine) {
  auto [timeline, reasons] = Simulation<Keeps::reason>(graph, costs, machine, {}).run();
  return {std::move(timeline), std::move(reasons)};
}

}  // namespace linkcast::engine
