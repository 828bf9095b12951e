#include "sim/placement/execution.hpp"

#include <algorithm>
#include <cassert>
#include <deque>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "models/base/errors.hpp"
#include "models/base/progress.hpp"
#include "models/base/rounding.hpp"

namespace linkcast::placement {
namespace {

class ActionCosts final : public engine::Costs {
 public:
  std::vector<engine::Task> tasks;

  engine::Task task(Index node) const override { return tasks[node]; }
  Nanoseconds turnaround(Index) const override { return {}; }
};

// Walks the schedule, and keeps track of which store holds what.
class ExecutionBuilder {
 public:
  ExecutionBuilder(const PlacementProblem& problem, Schedule schedule)
      : problem_(problem),
        graph_(problem.graph),
        platform_(problem.platform),
        execution_{std::move(schedule)},
        action_of_task_(graph_.tasks.size()),
        latest_on_(platform_.processors().size(), none),
        states_(graph_.data.size()),
        rooms_(platform_.gpus()) {
    list_uses();
    const std::size_t likely = graph_.tasks.size() + graph_.data.size();
    execution_.actions.reserve(likely);
    costs_.tasks.reserve(likely);
    holdings_.reserve(2 * graph_.data.size());
    for (Room& room : rooms_) room.unused = room.free = platform_.gpu_memory().value_or(UINT64_MAX);
  }

  Execution run(bool with_peaks) && {
    for (; position_ < graph_.tasks.size(); ++position_) add_task(execution_.schedule.order[position_]);
    execution_.graph = make_graph();
    const engine::Machine machine = machine_in_use();
    execution_.run = engine::explain(*execution_.graph, costs_, machine);
    execution_.time = std::ranges::max(execution_.run.timeline, {}, &Interval::end).end;
    if (execution_.time >= longest_time) throw UnanswerableError("the run would take decades; check the graph's units");
    if (with_peaks) find_peaks();
    return std::move(execution_);
  }

 private:
  // A datum in one store, or a task's scratch memory.
  struct Holding {
    Index datum = none;
    Index store = 0;
    std::uint64_t bytes = 0;
    Index filled_by = 0;     // an action, as are the next three
    Index last_task = none;  // the last task that uses it there
    Index last_copy = none;  // that reads it; `earlier_copy_` leads to the others
    Index next_use = none;   // by a task there, as an index into the schedule
    Index sibling = none;    // an earlier holding of the same datum
    bool is_held = true;
  };
  struct DatumState {
    Index latest = none;  // the datum's latest holding
    Index source = none;  // the holding that others are copied from; none for an input
    std::size_t unread = 0;
    std::ptrdiff_t first_use = 0;  // in `uses_`
  };
  struct Room {
    std::uint64_t free = 0;
    std::uint64_t unused = 0;                           // the part of `free` that was never allocated
    std::deque<std::pair<Index, std::uint64_t>> freed;  // the rest: released holdings, and the bytes left of each
    // Next uses and holdings, some of them out of date. Most GPUs never fill up, so the heap is made only when needed.
    std::vector<std::pair<Index, Index>> by_next_use;
    std::ptrdiff_t in_heap = 0;
  };

  Index next_action() const { return static_cast<Index>(execution_.actions.size()); }
  void wait_for(Index action) {
    if (action == none) return;
    waits_.emplace_back(action, next_action());
  }

  // WorkGraph need not move edges that are in order already.
  std::shared_ptr<const graph::WorkGraph> make_graph() const {
    std::vector<Index> rows(execution_.actions.size() + 1);
    for (const auto& [from, to] : waits_) ++rows[from + 1];
    std::partial_sum(rows.begin(), rows.end(), rows.begin());
    std::vector<Index> sources(waits_.size());
    std::vector<graph::Edge> edges(waits_.size(), {.cause = graph::Cause::event_wait});
    for (const auto& [from, to] : waits_) {
      sources[rows[from]] = from;
      edges[rows[from]++].to = to;
    }
    return std::make_shared<const graph::WorkGraph>(
        std::vector(execution_.actions.size(), graph::Node{.kind = graph::Node::Kind::op}), std::move(sources),
        std::move(edges));
  }

  // A platform has an engine for each pair of stores, and a run uses few of them. This keeps those, and renumbers them.
  engine::Machine machine_in_use() {
    const engine::Machine& whole = platform_.machine();
    engine::Machine machine{whole.link_bytes_per_second};
    std::vector<Index> engines(whole.engines.size(), none);
    std::unordered_map<Index, Index> queues;
    for (engine::Task& task : costs_.tasks) {
      if (task.kind != engine::Task::Kind::transfer) continue;
      Index& used = engines[task.resource];
      if (used == none) {
        used = static_cast<Index>(machine.engines.size());
        Index& queue = machine.engines.emplace_back(whole.engines[task.resource]).queue;
        if (queue != none) queue = queues.try_emplace(queue, used).first->second;
      }
      task.resource = used;
    }
    return machine;
  }

  Index holding_in(Index datum, Index store) const {
    Index at = states_[datum].latest;
    while (at != none && (holdings_[at].store != store || !holdings_[at].is_held)) at = holdings_[at].sibling;
    return at;
  }

  void list_uses() {
    const auto& [mapping, order] = execution_.schedule;
    std::vector<Index> positions(order.size());
    for (Index at = 0; at < order.size(); ++at) positions[order[at]] = at;
    for (Index datum = 0; datum < states_.size(); ++datum) {
      const std::vector<Index>& readers = graph_.data[datum].readers;
      states_[datum] = {.unread = readers.size(), .first_use = std::ssize(uses_)};
      for (const Index reader : readers) uses_.emplace_back(mapping[reader], positions[reader]);
      std::sort(uses_.begin() + states_[datum].first_use, uses_.end());
    }
  }

  Index first_use_from(Index position, Index datum, Index store) const {
    if (store >= platform_.gpus() || datum == none) return none;
    const auto first = uses_.begin() + states_[datum].first_use;
    const auto end = first + std::ssize(graph_.data[datum].readers);
    const auto use = std::lower_bound(first, end, std::pair(store, position));
    return use != end && use->first == store ? use->second : none;
  }

  Index hold(Index datum, Index store, std::uint64_t bytes) {
    const auto index = static_cast<Index>(holdings_.size());
    holdings_.push_back({.datum = datum,
                         .store = store,
                         .bytes = bytes,
                         .filled_by = next_action(),
                         .sibling = datum == none ? none : std::exchange(states_[datum].latest, index)});
    note_next_use(index, position_);
    return index;
  }

  void note_next_use(Index index, Index position) {
    Holding& holding = holdings_[index];
    holding.next_use = first_use_from(position, holding.datum, holding.store);
    if (holding.store >= platform_.gpus() || !platform_.gpu_memory()) return;
    rooms_[holding.store].by_next_use.emplace_back(holding.next_use, index);
  }

  void release(Index index) {
    Holding& holding = holdings_[index];
    if (!holding.is_held || holding.store >= platform_.gpus()) return;
    holding.is_held = false;
    rooms_[holding.store].free += holding.bytes;
    rooms_[holding.store].freed.emplace_back(index, holding.bytes);
  }

  void evict_from(Index gpu) {
    // A holding's next use only grows, so its latest entry comes first.
    auto& candidates = rooms_[gpu].by_next_use;
    std::ptrdiff_t& in_heap = rooms_[gpu].in_heap;
    while (in_heap < std::ssize(candidates)) std::push_heap(candidates.begin(), candidates.begin() + ++in_heap);
    for (; !holdings_[candidates.front().second].is_held; --in_heap) {
      std::ranges::pop_heap(candidates);
      candidates.pop_back();
    }
    const Index victim = candidates.front().second;
    assert(holdings_[victim].next_use > position_);
    const Index datum = holdings_[victim].datum;
    if (states_[datum].source == victim) {
      Index other = states_[datum].latest;
      while (other != none && (other == victim || !holdings_[other].is_held)) other = holdings_[other].sibling;
      states_[datum].source = other != none ? other : add_copy(datum, gpu, platform_.stores()[gpu].host);
    }
    release(victim);
  }

  // Allocates memory for the next action, which then waits for that memory's last users.
  void allocate(Index store, std::uint64_t bytes) {
    if (store >= platform_.gpus()) return;
    Room& room = rooms_[store];
    while (room.free < bytes) evict_from(store);
    room.free -= bytes;
    const auto take = [&bytes](std::uint64_t& available) {
      const std::uint64_t taken = std::min(bytes, available);
      bytes -= taken;
      available -= taken;
    };
    take(room.unused);
    while (bytes > 0) {
      auto& [index, left] = room.freed.front();
      wait_for(holdings_[index].last_task);
      for (Index copy = holdings_[index].last_copy; copy != none; copy = earlier_copy_[copy]) wait_for(copy);
      take(left);
      if (left == 0) room.freed.pop_front();
    }
  }

  Index add_copy(Index datum, Index from, Index to) {
    const std::uint64_t bytes = graph_.data[datum].bytes;
    allocate(to, bytes);
    if (const Index source = holding_in(datum, from); source != none) {
      wait_for(holdings_[source].filled_by);
      earlier_copy_.resize(next_action() + 1);
      earlier_copy_.back() = std::exchange(holdings_[source].last_copy, next_action());
    }
    const Index holding = hold(datum, to, bytes);
    const Platform::StoreRoute& store_route = platform_.store_route(from, to);
    const Duration alone = std::max(problem_.copy_time(datum, from, to), Duration(1));
    costs_.tasks.push_back(
        {.kind = engine::Task::Kind::transfer,
         .resource = store_route.engine,
         .alone = rounded(alone),
         .demand = std::min(store_route.capacity, 1e9 * static_cast<double>(bytes) / alone.count())});
    execution_.actions.push_back({.datum = datum, .from = from, .to = to});
    execution_.bytes += bytes;
    return holding;
  }

  void fetch(Index datum, Index store) {
    if (graph_.data[datum].bytes == 0 || holding_in(datum, store) != none) return;
    const Index source = states_[datum].source;
    const Index from = source == none ? platform_.stores()[store].home : holdings_[source].store;
    if (from == store) return;
    add_copy(datum, from, store);
    if (source == none) execution_.home_bytes += graph_.data[datum].bytes;
  }

  void add_task(Index index) {
    const TaskGraph::Vertex& task = graph_.tasks[index];
    const Index processor = execution_.schedule.mapping[index];
    const Index store = problem_.store_of(processor);
    for (const Index datum : task.reads) fetch(datum, store);
    std::uint64_t written = task.scratch_bytes;
    for (const Index datum : task.writes) written += graph_.data[datum].bytes;
    allocate(store, written);

    const Index action = action_of_task_[index] = next_action();
    wait_for(std::exchange(latest_on_[processor], action));
    for (const Index datum : task.reads) read(datum, store);
    for (const Index datum : task.writes) {
      if (graph_.data[datum].bytes == 0) continue;
      states_[datum].source = hold(datum, store, graph_.data[datum].bytes);
      holdings_.back().last_task = action;
    }
    if (task.scratch_bytes > 0) {
      release(hold(none, store, task.scratch_bytes));
      holdings_.back().last_task = action;
    }
    costs_.tasks.push_back({.alone = *problem_.time(index, processor)});
    execution_.actions.push_back({.task = index});
    for (const Index datum : task.writes) send_home(datum, store);
  }

  void read(Index datum, Index store) {
    DatumState& state = states_[datum];
    const Index index = holding_in(datum, store);
    if (index != none) {
      Holding& holding = holdings_[index];
      wait_for(holding.filled_by);
      holding.last_task = next_action();
      note_next_use(index, position_ + 1);
      if (holding.next_use == none && index != state.source) release(index);
    } else if (graph_.data[datum].writer != none) {
      wait_for(action_of_task_[graph_.data[datum].writer]);
    }
    if (--state.unread == 0 && state.source != none) release(state.source);
  }

  void send_home(Index datum, Index store) {
    const TaskGraph::Datum& data = graph_.data[datum];
    const Index home = platform_.stores()[store].home;
    if (!data.is_result || data.bytes == 0) return;
    if (home != store) {
      const Index copy = add_copy(datum, store, home);
      // Only stores with processors are sure to have a route to all others.
      holdings_[copy].is_held = platform_.stores()[home].home != none;
      execution_.home_bytes += data.bytes;
    }
    if (data.readers.empty()) release(states_[datum].source);
  }

  void find_peaks() {
    const engine::Timeline& timeline = execution_.run.timeline;
    std::vector<std::vector<std::pair<Nanoseconds, std::int64_t>>> changes(platform_.gpus());
    for (const Holding& holding : holdings_) {
      if (holding.store >= platform_.gpus()) continue;
      Nanoseconds end = timeline[holding.last_task].end;
      for (Index copy = holding.last_copy; copy != none; copy = earlier_copy_[copy])
        end = std::max(end, timeline[copy].end);
      changes[holding.store].emplace_back(timeline[holding.filled_by].start, holding.bytes);
      changes[holding.store].emplace_back(end, -static_cast<std::int64_t>(holding.bytes));
    }
    for (auto& on_gpu : changes) {
      std::ranges::sort(on_gpu);
      std::uint64_t& peak = execution_.peak_bytes.emplace_back();
      std::uint64_t held = 0;
      for (const auto& [time, bytes] : on_gpu) peak = std::max(peak, held += bytes);
    }
  }

  const PlacementProblem& problem_;
  const TaskGraph& graph_;
  const Platform& platform_;
  Execution execution_;
  ActionCosts costs_;
  std::vector<std::pair<Index, Index>> waits_;  // an action, and one that waits for it
  std::vector<Index> earlier_copy_;             // by copy: the one that read the same holding before it

  Index position_ = 0;                         // in the schedule, of the task at hand
  std::vector<std::pair<Index, Index>> uses_;  // processors and positions, in order for each datum in turn
  std::vector<Index> action_of_task_;
  std::vector<Index> latest_on_;  // by processor: an action
  std::vector<Holding> holdings_;
  std::vector<DatumState> states_;
  std::vector<Room> rooms_;  // by GPU
};

}  // namespace

std::vector<Index> Execution::critical_path() const {
  std::vector<Index> path;
  auto action = static_cast<Index>(std::ranges::max_element(run.timeline, {}, &Interval::end) - run.timeline.begin());
  for (; action != none; action = run.reasons[action].node) path.push_back(action);
  return {path.rbegin(), path.rend()};
}

Execution execute(const PlacementProblem& problem, Schedule schedule, bool with_peaks) {
  checkpoint();
  return ExecutionBuilder(problem, std::move(schedule)).run(with_peaks);
}

}  // namespace linkcast::placement
