#include "sim/placement/recorded_replay.hpp"

#include <algorithm>

#include "models/yaml/catalog.hpp"
#include "sim/placement/baselines.hpp"
#include "sim/placement/execution.hpp"
#include "sim/placement/task_changes.hpp"

namespace linkcast::placement {
namespace {

// The time grows with the overhead in nearly straight pieces, so a few steps get within the tolerance.
constexpr int most_fitting_steps = 8;
constexpr double fitting_tolerance = 0.002;

Platform recorded_platform(const RecordedRun& run) {
  const std::size_t gpus = std::min<std::size_t>(run.gpus, most_placed_gpus);
  const std::size_t slots = run.nodes * std::max<std::size_t>(run.cores / run.cores_for_a_task, 1);
  // A system without a topology has one memory, and a link to each GPU.
  return {yaml::load_system("pcie5-x16"), {.gpus = gpus, .cores = std::min(slots, most_processors - gpus)}};
}

}  // namespace

void replay_recording(TaskGraph& graph) {
  RecordedRun& run = *graph.recording;
  if (run.makespan == Nanoseconds(0) || run.cores == 0) return;
  const Platform platform = recorded_platform(run);
  const auto replay = [&](Duration overhead) {
    TaskGraph slowed = graph;
    add_task_overhead(slowed, overhead);
    const PlacementProblem problem(slowed, platform);
    return execute(problem, heft(problem)).time;
  };
  run.tasks_alone = run.replayed = replay({});
  if (run.is_overhead_measured) {
    run.replayed = replay(run.task_overhead);
    return;
  }

  // The secant method. The longest chain pays the overhead once for each task, so the first guess is not too small.
  Duration overhead = Duration(run.makespan - run.tasks_alone) / (std::ranges::max(graph.depths) + 1);
  overhead = std::min(overhead, most_task_overhead(graph));
  std::pair<Duration, Nanoseconds> last({}, run.tasks_alone);
  for (int step = 0; step < most_fitting_steps && overhead > Duration(0); ++step) {
    if (abs(run.replayed - run.makespan) <= fitting_tolerance * run.makespan) break;
    const Nanoseconds time = replay(overhead);
    if (abs(time - run.makespan) < abs(run.replayed - run.makespan)) {
      run.replayed = time;
      run.task_overhead = overhead;
    }
    if (time == last.second) break;
    const Duration change = (overhead - last.first) * (Duration(run.makespan - time) / (time - last.second));
    last = {overhead, time};
    overhead = std::min(std::max(overhead + change, overhead / 100), most_task_overhead(graph));
  }
}

}  // namespace linkcast::placement
