#include "sim/engine/condensed_graph.hpp"

#include <doctest/doctest.h>

#include "tests/sim/support/dice.hpp"

namespace linkcast::engine {
namespace {

// Delays, with a few transfers and kernels among them. Times are small multiples of 10 ns, so that ties are common.
class MostlyDelays final : public Costs {
 public:
  static constexpr Index size = 400;

  // With a `queue_depth`, some nodes also have a launch queue's edges, from at least that many nodes earlier. Times are
  // then in milliseconds, which is the slack that those need.
  explicit MostlyDelays(std::uint32_t seed, Index queue_depth = size) : dice_(seed), work(make_graph(queue_depth)) {}

  Task task(Index node) const override {
    Task task = tasks_[node];
    if (task.kind != Task::Kind::delay) task.alone *= slowdown;
    return task;
  }
  Nanoseconds turnaround(Index /*node*/) const override { return Nanoseconds(10); }
  Nanoseconds lag(const graph::Edge& edge) const override {
    return variability[edge.to] == Variability::task_and_in ? edge.lag * slowdown : edge.lag;
  }
  bool lifts_any() const override { return slowdown == 2; }
  bool lifts(const graph::Edge& edge) const override { return edge.cause == graph::Cause::staging; }

  int slowdown = 1;  // of all that may vary
  std::vector<Variability> variability = std::vector(size, Variability::fixed);

 private:
  graph::WorkGraph make_graph(Index queue_depth) {
    const Nanoseconds unit = queue_depth < size ? std::chrono::milliseconds(1) : Nanoseconds(10);
    std::vector<Index> sources;
    std::vector<graph::Edge> edges;
    for (Index node = 0; node < size; ++node) {
      Task& task = tasks_.emplace_back(Task{.alone = unit * dice_.below(10)});
      if (dice_.one_in(30)) {
        task = {.kind = Task::Kind::kernel, .alone = 20 * task.alone, .demand = 0.75};
        variability[node] = Variability::task;
      } else if (dice_.one_in(20)) {
        task = {.kind = Task::Kind::transfer, .resource = dice_.below(2), .alone = 20 * task.alone, .demand = 1e9};
        variability[node] = Variability::task_and_in;
      }
      const bool is_transfer = task.kind == Task::Kind::transfer;
      for (std::uint32_t causes = node == 0 ? 0 : node + 1 == size ? 40 : dice_.between(1, 2); causes > 0; --causes) {
        sources.push_back(node - 1 - dice_.below(std::min<Index>(node, 30)));
        edges.push_back({.lag = unit * dice_.below(6) - Nanoseconds(20),
                         .to = node,
                         .cause = is_transfer && dice_.one_in(4) ? graph::Cause::staging : graph::Cause::launch,
                         .continues = is_transfer && dice_.one_in(2)});
      }
      while (node > queue_depth && dice_.one_in(5)) {
        sources.push_back(dice_.below(node - queue_depth));
        edges.push_back({.to = node, .cause = graph::Cause::queue_full});
      }
    }
    return {std::vector<graph::Node>(size, {.kind = graph::Node::Kind::op}), std::move(sources), std::move(edges)};
  }

  Dice dice_;
  std::vector<Task> tasks_;

 public:
  graph::WorkGraph work;
};

TEST_CASE("a condensed graph ends exactly when the whole one does, whatever its varying costs") {
  const Machine machine{.link_bytes_per_second = {1e9}, .engines = {{.route = {0}}, {.route = {0}}}};
  for (std::uint32_t seed = 0; seed < seeds(200); ++seed) {
    CAPTURE(seed);
    MostlyDelays costs(seed);
    mark_kept_nodes(costs.work, costs.variability);
    const CondensedGraph condensed(costs.work, costs.variability);
    const CondensedGraph::Sums sums = condensed.add_up(costs);
    CHECK(condensed.graph().nodes().size() < MostlyDelays::size / 2);
    for (costs.slowdown = 1; costs.slowdown <= 3; ++costs.slowdown) {
      CHECK(condensed.length(sums, costs, machine).value() == simulate(costs.work, costs, machine).back().end);
    }
  }
}

TEST_CASE("with launch queues, a condensed graph ends when the whole one does or gives no answer") {
  const Machine machine{.link_bytes_per_second = {1e9}, .engines = {{.route = {0}}, {.route = {0}}}};
  int answered = 0;
  int refused = 0;
  for (std::uint32_t seed = 0; seed < seeds(200); ++seed) {
    CAPTURE(seed);
    MostlyDelays costs(seed, 1 + seed * 37 % 300);
    mark_kept_nodes(costs.work, costs.variability);
    const CondensedGraph condensed(costs.work, costs.variability);
    const std::optional<Nanoseconds> length = condensed.length(condensed.add_up(costs), costs, machine);
    ++(length ? answered : refused);
    if (length) CHECK(*length == simulate(costs.work, costs, machine).back().end);
  }
  CHECK(answered > 0);
  CHECK(refused > 0);
}

TEST_CASE("a condensed graph gives no answer if a launch would have waited for room in its queue") {
  // A kernel of 4 ms, and a thread that launches another after 10 ms, for which the first must have made room.
  struct TwoKernels final : Costs {
    Task task(Index node) const override {
      return {.kind = node == 1 ? Task::Kind::kernel : Task::Kind::delay, .alone = node == 1 ? first : Nanoseconds(1)};
    }
    Nanoseconds turnaround(Index /*node*/) const override { return {}; }
    Nanoseconds first = std::chrono::milliseconds(4);
  } costs;
  const graph::Node op{.kind = graph::Node::Kind::op};
  const graph::WorkGraph work({{}, op, {}, op}, {0, 0, 1, 2},
                              {{.to = 1},
                               {.lag = std::chrono::milliseconds(10), .to = 2},
                               {.to = 2, .cause = graph::Cause::queue_full},
                               {.to = 3}});
  const std::array variability{Variability::fixed, Variability::task, Variability::fixed, Variability::fixed};
  const CondensedGraph condensed(work, variability);
  const CondensedGraph::Sums sums = condensed.add_up(costs);
  CHECK(condensed.length(sums, costs, {}).value().count() == 10'000'001);
  costs.first = std::chrono::milliseconds(11);
  CHECK_FALSE(condensed.length(sums, costs, {}).has_value());
}

}  // namespace
}  // namespace linkcast::engine
