#pragma once

#include "sim/placement/execution.hpp"

namespace linkcast::placement {

// Ranks executions. One that meets `deadline` beats any that does not. Beyond that, both less time and fewer bytes
// count, because real links also carry traffic that the graph leaves out.
struct Objective {
  Nanoseconds deadline = Nanoseconds::max();

  // Lower is better. cost() treats the deadline as hard. promise() only penalises lateness, so that an execution that
  // is slightly late but moves far fewer bytes is still refined.
  double promise(const Execution& execution) const;
  std::pair<bool, double> cost(const Execution& execution) const {
    return {execution.time > deadline, promise(execution)};
  }
};

// A pass reschedules all tasks with list_schedule(), at one of this many lists of prices.
inline constexpr std::size_t price_lists = 8;
Execution make_pass(const PlacementProblem& problem, const Mapping& guide, std::size_t price_list);
// The most promising pass of all, and its list of prices.
std::pair<Execution, std::size_t> best_pass(const PlacementProblem& problem, const Mapping& guide,
                                            const Objective& objective);

// Repeats best_pass() while the simulated result improves.
Execution refine_by_passes(const PlacementProblem& problem, Execution best, const Objective& objective,
                           std::size_t most_rounds);

// Runs swap_slots(), and keeps the result if simulation shows that it is better.
Execution refine_by_swaps(const PlacementProblem& problem, Execution best, const Objective& objective,
                          std::size_t edges);

// The same for one interval of the run at a time, and never missing the deadline. Contention that makes one interval
// late then does not cost the gains in the others.
Execution finish_by_swaps(const PlacementProblem& problem, Execution best, const Objective& objective,
                          std::size_t edges, int stretches);

// Tries `attempts` small moves, mostly of tasks on the critical path or at a partition's boundary, and keeps those that
// make nothing worse. It `may_stop_early`, once they gain next to nothing.
Execution refine_by_moves(const PlacementProblem& problem, Execution best, const Objective& objective,
                          std::size_t attempts, bool may_stop_early);

}  // namespace linkcast::placement
