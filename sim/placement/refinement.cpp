#include "sim/placement/refinement.hpp"

#include <cmath>
#include <mutex>

#include "models/base/parallel.hpp"
#include "sim/placement/graph_dice.hpp"
#include "sim/placement/list_scheduler.hpp"
#include "sim/placement/slot_swaps.hpp"

namespace linkcast::placement {
namespace {

// The weight of traffic against time: halving the bytes is worth 7% more time.
constexpr double traffic_exponent = 0.1;
// Lateness is penalised heavily, because a search seldom recovers more than a few thousandths of the time.
constexpr double lateness_weight = 10;

// Moves stop when this many in a row gain less than a thousandth of the time, or a hundredth of the bytes.
constexpr std::size_t patient_attempts = 150;
constexpr double least_gain = 0.001;

class MoveSearch {
 public:
  MoveSearch(const PlacementProblem& problem, Execution start)
      : problem_(problem), graph_(problem.graph), current_(std::move(start)) {
    study();
  }

  Execution run(const Objective& objective, std::size_t attempts, std::size_t patience) && {
    double promise = objective.promise(current_);
    for (std::size_t attempt = 0, gained_at = 0; attempt < std::min(attempts, gained_at + patience); ++attempt) {
      Schedule schedule = propose();
      if (schedule.mapping == current_.schedule.mapping) continue;
      if (dice_.pick(4) == 0) schedule = list_schedule(problem_, std::move(schedule.mapping));
      Execution tried = execute(problem_, std::move(schedule));
      if (objective.cost(tried) > objective.cost(current_)) continue;
      current_ = std::move(tried);
      study();
      if (objective.promise(current_) > promise - least_gain) continue;
      promise = objective.promise(current_);
      gained_at = attempt;
    }
    return std::move(current_);
  }

 private:
  void study() {
    const engine::Timeline& timeline = current_.run.timeline;
    times_.resize(graph_.tasks.size());
    for (Index action = 0; action < timeline.size(); ++action) {
      if (const Index task = current_.actions[action].task; task != none) times_[task] = timeline[action];
    }
    order_ = by_start(graph_, times_);
    critical_.clear();
    for (const Index action : current_.critical_path()) {
      const Execution::Action& step = current_.actions[action];
      const Index task = step.task != none ? step.task : dice_.pick_from(graph_.data[step.datum].readers);
      if (task != none) critical_.push_back(task);
    }
  }

  // The task, with some neighbours on its processor that pass their data only to it, or receive data only from it.
  std::vector<Index> chain_through(Index task) {
    const Mapping& mapping = current_.schedule.mapping;
    std::vector<Index> chain{task};
    for (const bool forwards : {false, true}) {
      Index end = task;
      for (Index length = (1U << dice_.pick(5)) - 1; length > 0; --length) {
        std::vector<Index> links;
        for (const Index index : forwards ? graph_.tasks[end].writes : graph_.tasks[end].reads) {
          const TaskGraph::Datum& datum = graph_.data[index];
          if (datum.writer == none || datum.readers.size() != 1) continue;
          const Index other = forwards ? datum.readers.front() : datum.writer;
          if (mapping[other] == mapping[task]) links.push_back(other);
        }
        if (links.empty()) break;
        chain.push_back(end = dice_.pick_from(links));
      }
    }
    return chain;
  }

  Index nearest_in_time(Index task, Index processor) const {
    return std::ranges::min(order_, {}, [&](Index other) {
      const bool is_there = current_.schedule.mapping[other] == processor;
      return is_there ? abs(times_[other].start - times_[task].start) : Nanoseconds::max();
    });
  }

  // The cores of one memory are alike, so together they get one GPU's chance, and take turns.
  Index any_processor() {
    const Index gpus = problem_.platform.gpus();
    const Index alike = std::max<Index>(problem_.platform.cores_at_a_memory(), 1);
    const Index picked = dice_.pick(gpus + (problem_.platform.processors().size() - gpus) / alike);
    return picked < gpus ? picked : gpus + (picked - gpus) * alike + core_turn_++ % alike;
  }

  Schedule propose() {
    const Mapping& mapping = current_.schedule.mapping;
    Schedule schedule{mapping, order_};
    Index task = 0;
    Index target = mapping[task];
    for (int tries = 0; tries < 16 && target == mapping[task]; ++tries) {
      task = dice_.pick(2) == 0 ? dice_.pick_from(critical_) : dice_.pick(mapping.size());
      target = dice_.pick(4) == 0 ? any_processor() : mapping[dice_.neighbour_of(graph_, task)];
    }
    const auto move = [&](const std::vector<Index>& tasks, Index processor) {
      for (const Index moved : tasks) {
        if (problem_.time(moved, processor)) schedule.mapping[moved] = processor;
      }
    };
    move(chain_through(task), target);
    if (dice_.pick(2) == 0) move(chain_through(nearest_in_time(task, target)), mapping[task]);
    return schedule;
  }

  const PlacementProblem& problem_;
  const TaskGraph& graph_;
  Execution current_;
  std::vector<Interval> times_;  // by task
  std::vector<Index> order_;     // by those
  std::vector<Index> critical_;
  GraphDice dice_;
  Index core_turn_ = 0;
};

// The prices for list_schedule(), by task. Some lists are uniform. Others are highest where the graph is widest: there
// a task can wait for the processor that has its data, while in a narrow part every delay leaves the other processors
// idle.
std::vector<double> prices_of(const TaskGraph& graph, std::size_t list) {
  constexpr std::size_t uniform_lists = 3;
  constexpr std::array<double, price_lists> highest{0.25, 1, 4, 4, 6, 8, 12, 16};
  std::vector<double> prices(graph.tasks.size(), highest[list]);
  if (list < uniform_lists) return prices;
  std::vector<double> widths(graph.tasks.size());  // by depth
  for (const Index depth : graph.depths) ++widths[depth];
  const double widest = std::ranges::max(widths);
  for (Index task = 0; task < prices.size(); ++task) prices[task] *= std::pow(widths[graph.depths[task]] / widest, 2);
  return prices;
}

}  // namespace

double Objective::promise(const Execution& execution) const {
  const double lateness = std::max(0.0, std::log(Duration(execution.time) / deadline));
  return std::log(Duration(execution.time).count()) + lateness_weight * lateness +
         traffic_exponent * std::log(static_cast<double>(execution.bytes) + 1);
}

Execution make_pass(const PlacementProblem& problem, const Mapping& guide, std::size_t price_list) {
  return execute(problem, list_schedule(problem, guide, prices_of(problem.graph, price_list)));
}

std::pair<Execution, std::size_t> best_pass(const PlacementProblem& problem, const Mapping& guide,
                                            const Objective& objective) {
  std::optional<std::pair<Execution, std::size_t>> best;
  std::mutex comparing;
  parallel_for(price_lists, usable_cores(), {}, [&](std::size_t list) {
    Execution tried = make_pass(problem, guide, list);
    const std::lock_guard lock(comparing);
    if (!best || std::pair(objective.promise(tried), list) < std::pair(objective.promise(best->first), best->second)) {
      best.emplace(std::move(tried), list);
    }
  });
  return std::move(*best);
}

Execution refine_by_passes(const PlacementProblem& problem, Execution best, const Objective& objective,
                           std::size_t most_rounds) {
  for (std::size_t round = 0; round < most_rounds; ++round) {
    const Mapping guide = best.schedule.mapping;
    Execution tried = best_pass(problem, guide, objective).first;
    if (objective.promise(tried) < objective.promise(best)) best = std::move(tried);
    if (best.schedule.mapping == guide) break;
  }
  return best;
}

Execution refine_by_swaps(const PlacementProblem& problem, Execution best, const Objective& objective,
                          std::size_t edges) {
  if (edges == 0) return best;
  Execution tried = execute(problem, swap_slots(problem, best, {{}, best.time}, edges));
  return objective.promise(tried) < objective.promise(best) ? std::move(tried) : std::move(best);
}

Execution finish_by_swaps(const PlacementProblem& problem, Execution best, const Objective& objective,
                          std::size_t edges, int stretches) {
  for (int at = 0; edges > 0 && at < stretches; ++at) {
    const Nanoseconds length = best.time / stretches;
    Execution tried = execute(problem, swap_slots(problem, best, {at * length, (at + 1) * length}, edges / stretches));
    if (objective.cost(tried) < objective.cost(best)) best = std::move(tried);
  }
  return best;
}

Execution refine_by_moves(const PlacementProblem& problem, Execution best, const Objective& objective,
                          std::size_t attempts, bool may_stop_early) {
  if (attempts == 0) return best;
  return MoveSearch(problem, std::move(best)).run(objective, attempts, may_stop_early ? patient_attempts : attempts);
}

}  // namespace linkcast::placement
