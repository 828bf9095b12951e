#include "sim/engine/engine.hpp"

#include <doctest/doctest.h>

#include <map>
#include <ostream>

#include "tests/sim/support/dice.hpp"

namespace linkcast::engine {

std::ostream& operator<<(std::ostream& out, const Interval& time) {
  return out << time.start.count() << " to " << time.end.count() << " ns";
}

namespace {

using namespace std::chrono_literals;

constexpr Index up = 0;
constexpr Index down = 1;

// Each direction carries 100 bytes a second, and both together `both_ways`.
Machine duplex(double both_ways = 200) { return {{100, 100, both_ways}, {{.route = {0, 2}}, {.route = {1, 2}}}, 2}; }

Task delay(Nanoseconds time) { return {.alone = time}; }
Task transfer(Index engine, Nanoseconds time, double rate = 100) {
  return {.kind = Task::Kind::transfer, .resource = engine, .alone = time, .demand = rate};
}
Task kernel(Nanoseconds time, double share, std::int16_t priority = 0, Index gpu = 0) {
  return {.kind = Task::Kind::kernel, .priority = priority, .resource = gpu, .alone = time, .demand = share};
}

// A work graph and its tasks, starting from an instant at time 0.
struct Plan final : Costs {
  Index after(Index cause, const Task& task, Nanoseconds lag = 0s) {
    tasks.push_back(task);
    turnarounds.emplace_back();
    return link(cause, static_cast<Index>(tasks.size() - 1), lag).to;
  }
  Index at(Nanoseconds ready, const Task& task) { return after(0, task, ready); }
  graph::Edge& link(Index from, Index to, Nanoseconds lag) {
    sources.push_back(from);
    return edges.emplace_back(graph::Edge{.lag = lag, .to = to});
  }

  Timeline run(const Machine& machine = duplex(), const ProgressObserver& observe = {}) const {
    return simulate({std::vector(tasks.size(), graph::Node{.kind = graph::Node::Kind::op}), sources, edges}, *this,
                    machine, observe);
  }

  Task task(Index node) const override { return tasks[node]; }
  Nanoseconds turnaround(Index node) const override { return turnarounds[node]; }
  bool lifts_any() const override { return without.has_value(); }
  bool lifts(const graph::Edge& edge) const override { return edge.cause == without; }

  std::vector<Task> tasks{engine::delay(0s)};
  std::vector<Nanoseconds> turnarounds{0s};
  std::vector<Index> sources;
  std::vector<graph::Edge> edges;
  std::optional<graph::Cause> without;
};

TEST_CASE("a node starts after the last of its causes, lag included") {
  Plan plan;
  const Index early = plan.at(0s, kernel(2s, 0.1));
  const Index late = plan.at(0s, transfer(up, 5s));
  const Index joined = plan.after(late, delay(1s));
  plan.link(early, joined, 4s).cause = graph::Cause::staging;

  CHECK(plan.run()[joined] == Interval{6s, 7s});

  SUBCASE("unless that edge does not apply") {
    plan.without = graph::Cause::staging;
    CHECK(plan.run()[joined] == Interval{5s, 6s});
  }
}

TEST_CASE("copies of one direction queue in order of readiness, not of issue") {
  Plan plan;
  const Index ready_last = plan.at(2s, transfer(up, 1s));
  const Index ready_second = plan.at(1s, transfer(up, 3s));
  const Index ready_first = plan.at(0s, transfer(up, 10s));
  const Index opposite = plan.at(1s, transfer(down, 4s));

  const Timeline timeline = plan.run();
  CHECK(timeline[ready_first] == Interval{0s, 10s});
  CHECK(timeline[ready_second] == Interval{10s, 13s});
  CHECK(timeline[ready_last] == Interval{13s, 14s});
  CHECK(timeline[opposite] == Interval{1s, 5s});
}

TEST_CASE("an engine's turnaround shows only between copies that come back to back") {
  Plan plan;
  plan.at(0s, transfer(up, 4s));
  const Index queued = plan.at(1s, transfer(up, 4s));
  const Index later = plan.at(20s, transfer(up, 4s));
  plan.turnarounds.assign(plan.tasks.size(), 1s);

  CHECK(plan.run()[queued] == Interval{5s, 9s});
  CHECK(plan.run()[later] == Interval{20s, 24s});
}

TEST_CASE("an engine stays with a stream whose next copy is ready") {
  Plan plan;
  const Index first = plan.at(0s, transfer(up, 4s));
  const Index rival = plan.at(1s, transfer(up, 2s));
  const Index next = plan.after(first, transfer(up, 4s));
  CHECK(plan.run()[rival] == Interval{4s, 6s});

  plan.edges.back().continues = true;
  CHECK(plan.run()[rival] == Interval{8s, 10s});

  SUBCASE("but does not wait for one that has yet to be issued") {
    plan.link(0, next, 5s);
    CHECK(plan.run()[rival] == Interval{4s, 6s});
  }
}

TEST_CASE("opposite directions share the limit on both while they overlap") {
  Plan plan;
  const Index upload = plan.at(0s, transfer(up, 10s));
  const Index download = plan.at(2s, transfer(down, 3s));
  Machine machine = duplex(150);

  SUBCASE("evenly") {
    // At 75 each the download takes 3 / 0.75 = 4, in which the upload loses 1.
    CHECK(plan.run(machine)[download] == Interval{2s, 6s});
    CHECK(plan.run(machine)[upload] == Interval{0s, 11s});
  }
  SUBCASE("by weight") {
    // The download keeps its 100, and the upload runs at 50 for those 3.
    machine.engines[down].weight = 2;
    CHECK(plan.run(machine)[download] == Interval{2s, 5s});
    CHECK(plan.run(machine)[upload] == Interval{0s, 11500ms});
  }
  SUBCASE("but not if one of them needs little") {
    plan.tasks[download].demand = 50;
    CHECK(plan.run(machine)[upload] == Interval{0s, 10s});
  }
}

TEST_CASE("a kernel gets what those before it leave of the GPU") {
  const auto ends = [](const Task& first, const Task& second) {
    Plan plan;
    plan.at(0s, first);
    plan.at(2s, second);
    const Timeline timeline = plan.run();
    return std::vector{timeline[1].end / 1s, timeline[2].end / 1s};
  };
  using Seconds = std::vector<Nanoseconds::rep>;

  CHECK(ends(kernel(10s, 0.5), kernel(6s, 0.5)) == Seconds{10, 2 + 6});
  CHECK(ends(kernel(10s, 1), kernel(6s, 1)) == Seconds{10, 10 + 6});
  // A quarter is half of what the second needs: it does 4 of its 6 by 10.
  CHECK(ends(kernel(10s, 0.75), kernel(6s, 0.5)) == Seconds{10, 10 + 2});
  // A higher priority goes first. The other runs at half speed for 6, and so loses 3.
  CHECK(ends(kernel(10s, 30), kernel(6s, 0.5, -1)) == Seconds{10 + 3, 2 + 6});
  // It cannot push aside a kernel whose blocks are all on the GPU already.
  CHECK(ends(kernel(10s, 1), kernel(6s, 0.5, -1)) == Seconds{10, 10 + 6});
  // Another GPU is no rival.
  CHECK(ends(kernel(10s, 1), kernel(6s, 1, 0, 1)) == Seconds{10, 2 + 6});
}

Machine random_machine(Dice& dice) {
  Machine machine{std::vector<double>(dice.between(1, 5)), std::vector<CopyEngine>(dice.between(1, 5))};
  for (double& capacity : machine.link_bytes_per_second) capacity = 1e9 * dice.between(1, 20);
  for (CopyEngine& engine : machine.engines) {
    engine.weight = dice.between(1, 4);
    for (std::uint32_t link = 0; link < machine.link_bytes_per_second.size(); ++link) {
      if (dice.one_in(2)) engine.route.push_back(link);
    }
  }
  return machine;
}

// Times are coarse, so that many things happen at the same instant.
Plan random_plan(Dice& dice, const Machine& machine) {
  Plan plan;
  for (Index node = 1; node < 50; ++node) {
    const Nanoseconds time = dice.below(8) * 1ms;
    const Index engine = dice.below(machine.engines.size());
    const double demand = dice.between(1, 10);
    const auto priority = static_cast<std::int16_t>(dice.below(2));
    const std::vector choices{delay(time), transfer(engine, time, 1e9 * demand), kernel(time, demand / 10, priority)};
    const Index cause = dice.below(node);
    plan.after(cause, choices[dice.below(choices.size())]);
    plan.edges.back().continues = dice.one_in(2);
    if (dice.one_in(2)) plan.link(dice.below(node), node, dice.below(3) * 1ms);
    plan.turnarounds[node] = dice.below(2) * 1ms;
  }
  return plan;
}

// A random plan, run on a random machine.
struct Trial {
  explicit Trial(std::uint32_t seed) : dice(seed), machine(random_machine(dice)), plan(random_plan(dice, machine)) {
    timeline = plan.run(machine, [this](Index node, Interval time, double speed) {
      stretches.push_back({node, time, speed});
      work_ns[node] += speed * static_cast<double>(time.length().count());
    });
  }

  Dice dice;
  Machine machine;
  Plan plan;
  Timeline timeline;
  std::vector<std::tuple<Index, Interval, double>> stretches;
  std::map<Index, double> work_ns;
};

template <class Check>
void for_random_trials(Check check) {
  for (std::uint32_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Trial trial(seed);
    check(trial);
  }
}

TEST_CASE("the same plan always gives the same timeline") {
  for_random_trials([](Trial& trial) { CHECK(trial.plan.run(trial.machine) == trial.timeline); });
}

TEST_CASE("nothing starts before its causes") {
  for_random_trials([](Trial& trial) {
    for (std::size_t index = 0; index < trial.plan.edges.size(); ++index) {
      const graph::Edge& edge = trial.plan.edges[index];
      REQUIRE(trial.timeline[edge.to].start >= trial.timeline[trial.plan.sources[index]].end + edge.lag);
    }
  });
}

TEST_CASE("every byte is moved and all work is done, to the nanosecond") {
  for_random_trials([](Trial& trial) {
    for (Index node = 0; node < trial.plan.tasks.size(); ++node) {
      const Task& task = trial.plan.tasks[node];
      if (task.kind == Task::Kind::delay) continue;
      REQUIRE(std::abs(trial.work_ns[node] - static_cast<double>(task.alone.count())) <= 1);
    }
  });
}

TEST_CASE("no link or GPU runs over capacity, and an engine moves one transfer at a time") {
  for_random_trials([](Trial& trial) {
    for (const auto& stretch : trial.stretches) {
      const Nanoseconds now = std::get<Interval>(stretch).start;
      std::map<Index, double> link_use;
      std::map<Index, int> transfers;
      double gpu_use = 0;
      for (const auto& [node, time, speed] : trial.stretches) {
        if (time.start > now || time.end <= now) continue;
        const Task& task = trial.plan.tasks[node];
        if (task.kind == Task::Kind::kernel) {
          gpu_use += speed * task.demand;
          continue;
        }
        REQUIRE(++transfers[task.resource] == 1);
        for (const Index link : trial.machine.engines[task.resource].route) {
          link_use[link] += speed * task.demand / trial.machine.link_bytes_per_second[link];
        }
      }
      REQUIRE(gpu_use <= 1 + 1e-6);
      for (const auto& [link, use] : link_use) REQUIRE(use <= 1 + 1e-6);
    }
  });
}

}  // namespace
}  // namespace linkcast::engine
