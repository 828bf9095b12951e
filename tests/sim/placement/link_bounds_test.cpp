#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>

#include "sim/placement/graph_analysis.hpp"
#include "sim/placement/graph_file.hpp"
#include "sim/placement/graph_sweep.hpp"
#include "sim/placement/least_time.hpp"
#include "sim/placement/list_scheduler.hpp"
#include "tests/models/two_sockets.hpp"
#include "tests/sim/support/dice.hpp"
#include "tests/support/scratch_folder.hpp"

namespace linkcast::placement {
namespace {

std::string random_dot(Dice& dice, std::uint32_t tasks, std::uint32_t most_megabytes) {
  std::string text = "digraph {\n";
  for (std::uint32_t task = 0; task < tasks; ++task) {
    const std::uint32_t kinds = dice.below(6);
    const std::string gpu = kinds == 0 ? "" : fmt::format(R"(gpu="{}us")", dice.between(100, 900));
    const std::string cpu = kinds > 3 ? "" : fmt::format(R"(cpu="{}us")", dice.between(100, 3000));
    text += fmt::format("t{} [{} {}]\n", task, gpu, cpu);
    for (std::uint32_t edges = dice.below(3); edges > 0; --edges) {
      const std::string from = task == 0 || dice.one_in(3) ? "home" : fmt::format("t{}", dice.below(task));
      text += fmt::format("{} -> t{} [bytes=\"{}MB\"]\n", from, task, dice.below(most_megabytes + 1));
    }
  }
  return text + "}";
}

GraphSetup short_search() { return {.system = two_sockets(), .cores = 1, .moves = 12}; }

double least_milliseconds(const std::string& body, const PlatformChoice& choice) {
  const TaskGraph graph = parse_task_graph("digraph {" + body + "}", "test.dot");
  const Platform platform(two_sockets(), choice);
  return Duration(least_possible_time({graph, platform}, std::chrono::seconds(1))).count() / 1e6;
}

TEST_CASE("the least possible time counts chains, whole tasks, narrow ends and both kinds of processor") {
  CHECK(least_milliseconds(R"(node [gpu="1ms"] edge [bytes="1GB"] a -> b -> c)", {}) == 3);
  CHECK(least_milliseconds(R"(node [gpu="1ms"] a b c d e)", {}) == 2);
  CHECK(least_milliseconds(R"(node [gpu="1ms"] edge [bytes=0] a -> {b c d e} -> f)", {.gpus = 2}) == 1 + 2 + 1);
  // One GPU does a task in a millisecond, and two cores do another.
  CHECK(least_milliseconds(R"(node [gpu="1ms" cpu="2ms"] a b c d e f g h)", {.gpus = 1}) == doctest::Approx(4));
}

TEST_CASE("no mapping of a random graph beats its least possible time, even without copies") {
  const Platform platform(two_sockets(), {.gpus = 2});
  constexpr Index tasks = 5;
  constexpr Index processors = 4;
  for (std::uint32_t seed = 0; seed < seeds(12); ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const TaskGraph graph = parse_task_graph(random_dot(dice, tasks, 0), "test.dot");
    const PlacementProblem problem(graph, platform);
    Nanoseconds fastest = Nanoseconds::max();
    Nanoseconds slowest{};
    for (Index code = 0; code < 1U << (2 * tasks); ++code) {
      Mapping mapping;
      for (Index task = 0; task < tasks; ++task) {
        if (const Index at = (code >> (2 * task)) % processors; problem.time(task, at)) mapping.push_back(at);
      }
      if (mapping.size() < tasks) continue;
      const Nanoseconds time = execute(problem, list_schedule(problem, mapping)).time;
      fastest = std::min(fastest, time);
      slowest = std::max(slowest, time);
    }
    CHECK(least_possible_time(problem, slowest) <= fastest);
    CHECK(least_possible_time(problem, fastest + Nanoseconds(1)) <= fastest);
  }
}

TEST_CASE("on faster links a random graph is placed no worse, and saves no more than its analysis allows") {
  const testing::ScratchFolder folder;
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const GraphSource source(folder.write("graph.dot", random_dot(dice, 20, 12)));
    const PlacedGraph usual(source, short_search());
    const GraphAnalysis analysis = analyze(usual);
    CHECK(analysis.least_possible <= analysis.placed_on_endless_links);
    CHECK(analysis.placed_on_endless_links <= analysis.with_endless_links);

    const GraphSweep swept =
        sweep_graph(source, short_search(), parse_graph_factors({"bandwidth_scale=1,1.1,2,4,100"}, {}), {});
    Nanoseconds before = usual.placement.best.time;
    for (const sweep::SweepPoint& point : swept.grid.points) {
      CHECK(point.time <= before);
      CHECK(point.time >= analysis.least_possible);
      before = point.time;
    }

    GraphSetup faster = short_search();
    faster.change.bandwidth_scale = 1.1;
    CHECK(place_graph(source, faster)->placement.best.time <= usual.placement.best.time);
  }
}

}  // namespace
}  // namespace linkcast::placement
