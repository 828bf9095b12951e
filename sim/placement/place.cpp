#include "sim/placement/place.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "models/base/parallel.hpp"
#include "models/base/progress.hpp"
#include "sim/placement/baselines.hpp"
#include "sim/placement/list_scheduler.hpp"
#include "sim/placement/refinement.hpp"

namespace linkcast::placement {
namespace {

// The search is bounded by counts and not by time, so that it is reproducible.
constexpr std::size_t tasks_and_edges_in_rounds = 25'000;
constexpr std::size_t most_rounds_of_passes = 4;
constexpr std::size_t tasks_and_edges_in_moves = 3'000'000;
constexpr std::size_t most_moves_per_task = 40;
constexpr std::size_t most_bisections_refined = 4;
// Simulating one task or edge takes about as long as visiting this many edges in swap_slots().
constexpr std::size_t edges_in_swaps_per_simulated = 8;

constexpr int stretches_to_finish = 8;

struct Contender {
  Strategy strategy = Strategy::bisection;
  Execution execution;
};

// The best few bisections, and then the best mapping of each baseline.
std::vector<Contender> starting_field(const PlacementProblem& problem, const std::vector<Mapping>& bisections) {
  std::vector<std::pair<Strategy, Mapping>> starts{{Strategy::heft, {}}, {Strategy::round_robin, round_robin(problem)}};
  for (Mapping& mapping : block_cyclic(problem)) starts.emplace_back(Strategy::block_cyclic, std::move(mapping));
  for (const Mapping& mapping : bisections) starts.emplace_back(Strategy::bisection, mapping);
  std::map<Strategy, std::map<std::pair<Nanoseconds, std::size_t>, Execution>> fastest;
  std::mutex comparing;
  parallel_for("placing", starts.size(), usable_cores(), [&](std::size_t at) {
    auto& [strategy, mapping] = starts[at];
    Execution tried =
        execute(problem, strategy == Strategy::heft ? heft(problem) : list_schedule(problem, std::move(mapping)));
    const std::pair key(tried.time, at);
    const std::lock_guard lock(comparing);
    auto& kept = fastest[strategy];
    kept.emplace(key, std::move(tried));
    if (kept.size() > (strategy == Strategy::bisection ? most_bisections_refined : 1))
      kept.erase(std::prev(kept.end()));
  });
  std::vector<Contender> field;
  for (auto& [strategy, kept] : fastest) {
    for (auto& [key, execution] : kept) field.push_back({strategy, std::move(execution)});
  }
  return field;
}

// Refines a field of contenders side by side, and remembers the best that it has seen.
class Tournament {
 public:
  Tournament(const PlacementProblem& problem, std::vector<Contender> field, const Objective& objective)
      : problem_(problem), objective_(objective), field_(std::move(field)), best_(field_.front()) {
    for (const Contender& contender : field_) note(contender);
  }

  void run_passes(std::size_t rounds) {
    refine_each([&](Execution from) { return refine_by_passes(problem_, std::move(from), objective_, rounds); });
  }

  // For a graph too large for every contender to try every list of prices: the leader does, and the others try its
  // best.
  void run_leaders_pass() {
    keep_best(field_.size());
    Contender leader = std::move(field_.front());
    field_.erase(field_.begin());
    std::pair found = best_pass(problem_, leader.execution.schedule.mapping, objective_);
    leader.execution = more_promising(std::move(leader.execution), std::move(found.first));
    note(leader);
    refine_each([&](Execution from) {
      Execution tried = make_pass(problem_, from.schedule.mapping, found.second);
      return more_promising(std::move(from), std::move(tried));
    });
    field_.insert(field_.begin(), std::move(leader));
  }

  // The best `left` contenders share the swaps and the moves.
  void run_round(std::size_t left, std::size_t edges, std::size_t moves, bool may_stop_early) {
    keep_best(left);
    refine_each([&](Execution from) { return refine_by_swaps(problem_, std::move(from), objective_, edges / left); });
    refine_each([&](Execution from) {
      return refine_by_moves(problem_, std::move(from), objective_, moves / left, may_stop_early);
    });
  }

  Contender winner() && { return std::move(best_); }

 private:
  Execution more_promising(Execution kept, Execution tried) const {
    return objective_.promise(tried) < objective_.promise(kept) ? std::move(tried) : std::move(kept);
  }
  void note(const Contender& contender) {
    if (objective_.cost(contender.execution) < objective_.cost(best_.execution)) best_ = contender;
  }
  void keep_best(std::size_t count) {
    std::ranges::stable_sort(field_, {}, [this](const Contender& one) { return objective_.promise(one.execution); });
    field_.resize(std::min(count, field_.size()));
  }
  void refine_each(const std::function<Execution(Execution)>& refine) {
    parallel_for("placing", field_.size(), usable_cores(),
                 [&](std::size_t at) { field_[at].execution = refine(std::move(field_[at].execution)); });
    for (const Contender& contender : field_) note(contender);
    advance_stage(1);
  }

  const PlacementProblem& problem_;
  const Objective& objective_;
  std::vector<Contender> field_;
  Contender best_;
};

}  // namespace

std::string_view to_string(Strategy strategy) {
  constexpr std::array<std::string_view, 4> names{"bisection", "round-robin", "block-cyclic", "HEFT"};
  return names[static_cast<std::size_t>(strategy)];
}

Placement place(const PlacementProblem& problem, const std::vector<Mapping>& bisections,
                std::optional<std::size_t> moves) {
  const std::size_t rounds = std::min(tasks_and_edges_in_rounds / problem.size, most_rounds_of_passes);
  const bool is_large = rounds == 0;
  const bool is_brief = is_large && !moves;
  // The starts, the passes, the swaps and the moves of each round, and the last swaps.
  ProgressStage stage("placing", 2 + 2 * (is_brief ? 1 : 3) + 1);
  Placement placement;
  Objective objective;
  std::vector<Contender> field = starting_field(problem, bisections);
  stage.advance();
  for (const auto& [strategy, execution] : field) {
    if (std::ranges::count(placement.rivals, strategy, &Placement::Rival::strategy) > 0) continue;
    placement.rivals.push_back({strategy, execution.time, execution.bytes});
    objective.deadline = std::min(objective.deadline, execution.time);
  }

  Tournament tournament(problem, std::move(field), objective);
  is_large ? tournament.run_leaders_pass() : tournament.run_passes(rounds);

  // Successive halving: each round keeps half of the candidates, and divides the same number of moves among them. A
  // large graph gains little from the few moves that it can afford, so by default it gets one round.
  const std::size_t usual_moves =
      std::min(tasks_and_edges_in_moves / problem.size, most_moves_per_task * problem.graph.tasks.size());
  const std::size_t in_a_round = moves.value_or(usual_moves) / 3;
  const std::size_t edges_in_a_round = in_a_round * problem.size * edges_in_swaps_per_simulated;
  for (const std::size_t left : {4, 2, 1}) {
    if (!is_brief || left == 2) tournament.run_round(left, edges_in_a_round, in_a_round, !moves);
  }
  Contender best = std::move(tournament).winner();
  best.execution = finish_by_swaps(problem, std::move(best.execution), objective, edges_in_a_round / (is_brief ? 2 : 1),
                                   is_brief ? 2 : stretches_to_finish);
  placement.refined_from = best.strategy;
  placement.best = execute(problem, std::move(best.execution.schedule), true);
  return placement;
}

}  // namespace linkcast::placement
