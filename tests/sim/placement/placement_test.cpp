#include <set>
#include <utility>

#include "models/yaml/catalog.hpp"
#include "sim/placement/baselines.hpp"
#include "sim/placement/bisection.hpp"
#include "sim/placement/busy_slots.hpp"
#include "sim/placement/graph_file.hpp"
#include "sim/placement/joined_nodes.hpp"
#include "sim/placement/list_scheduler.hpp"
#include "sim/placement/place.hpp"
#include "sim/placement/slot_swaps.hpp"
#include "sim/placement/workflows.hpp"
#include "tests/models/complaint.hpp"
#include "tests/models/two_sockets.hpp"
#include "tests/sim/support/dice.hpp"

namespace linkcast::placement {
namespace {

using std::chrono::microseconds;

constexpr std::uint64_t megabyte = 1'000'000;

TaskGraph dot(const std::string& body) { return parse_task_graph("digraph {" + body + "}", "test.dot"); }

// On two_sockets.yaml, whose processors are gpu0 to gpu3 and a core at each socket. Tasks go in the graph's order.
Execution run_as(const TaskGraph& graph, Mapping mapping, const PlatformChoice& choice = {}) {
  const Platform platform(two_sockets(), choice);
  return execute({graph, platform}, {std::move(mapping), graph.order}, true);
}

doctest::Approx about_us(double count) { return doctest::Approx(count * 1e3).epsilon(1e-5); }

TaskGraph random_graph(Dice& dice) {
  TaskGraph graph;
  for (Index task = 0; task < 24; ++task) {
    TaskGraph::Vertex& added = graph.tasks.emplace_back();
    added.gpu = microseconds(dice.between(10, 900));
    if (dice.one_in(2)) added.cpu = microseconds(dice.between(10, 9000));
    added.scratch_bytes = dice.below(2) * megabyte;
    graph.data.push_back({dice.one_in(6) ? none : task, {}, dice.below(4) * megabyte});
    graph.data.back().is_result = graph.data.back().writer != none && dice.one_in(4);
    for (int read = 0; task > 0 && read < 2; ++read) graph.data[dice.below(task)].readers.push_back(task);
  }
  link_tasks(graph);
  return graph;
}

// No task starts before those that it reads from have ended, nor while its processor runs another.
void check_order(const TaskGraph& graph, const Execution& execution) {
  std::vector<Interval> times(graph.tasks.size());
  std::map<Index, Nanoseconds> free_from;
  for (Index action = 0; action < execution.actions.size(); ++action) {
    const Index task = execution.actions[action].task;
    if (task == none) continue;
    times[task] = execution.run.timeline[action];
    CHECK(times[task].start >= std::exchange(free_from[execution.schedule.mapping[task]], times[task].end));
  }
  for (const TaskGraph::Datum& datum : graph.data) {
    for (const Index reader : datum.readers) {
      if (datum.writer != none) CHECK(times[reader].start >= times[datum.writer].end);
    }
  }
}

TEST_CASE("an edge costs its route's time, and nothing within one memory") {
  const TaskGraph graph = dot(R"(node [gpu="1ms"] home -> a -> b -> home [bytes="20MB"])");
  CHECK(run_as(graph, {0, 0}).time.count() == about_us(1002 + 1000 + 1000 + 1002));
  const Execution apart = run_as(graph, {0, 1});
  CHECK(apart.time.count() == about_us(1002 + 1000 + 2003 + 1000 + 1002));
  CHECK(apart.bytes == 60 * megabyte);
  CHECK(apart.home_bytes == 40 * megabyte);
  CHECK(run_as(graph, {0, 0}, {.data_on = "drive"}).time.count() == about_us(5082 + 2000 + 5082));
}

TEST_CASE("copies share a link, and a datum goes to a memory once") {
  // The switch of gpu0 and gpu1 carries 25 GB/s in all, and gpu2 has a link of 20 to itself.
  const TaskGraph two_inputs = dot(R"(node [gpu="1ms"] home -> {a b} [bytes="250MB"])");
  CHECK(run_as(two_inputs, {0, 1}).time.count() == doctest::Approx(21e6).epsilon(1e-3));
  CHECK(run_as(two_inputs, {0, 2}).time.count() == about_us(12'502 + 1000));
  CHECK(run_as(two_inputs, {0, 0}).bytes == 500 * megabyte);
  CHECK(run_as(dot(R"(node [gpu="1ms"] home -> {a b} [bytes="250MB" data=x])"), {0, 0}).bytes == 250 * megabyte);
}

TEST_CASE("a full GPU writes to the host what it needs last") {
  const TaskGraph graph = dot(R"(node [gpu="1ms"] a b [memory="20MB"] c
                                 a -> c [bytes="20MB"] a -> b -> c [bytes=0])");
  CHECK(run_as(graph, {0, 0, 0}).bytes == 0);
  const Execution tight = run_as(graph, {0, 0, 0}, {.gpu_memory = 30 * megabyte});
  CHECK(tight.bytes == 40 * megabyte);
  CHECK(tight.time.count() == about_us(3000 + 2 * 1002));
  CHECK(tight.peak_bytes[0] == 20 * megabyte);
  check_complaint<std::runtime_error>([&] { run_as(graph, {0, 0, 0}, {.gpu_memory = megabyte}); }, "a GPU has");
}

TEST_CASE("a GPU's memory is that of the system's GPU") {
  const auto memory_of = [](const char* name) { return Platform(yaml::load_system(name), {.gpus = 1}).gpu_memory(); };
  CHECK(memory_of("dgx1-v100") == std::uint64_t{32} << 30);
  CHECK(memory_of("h100-pcie5") == std::uint64_t{80} << 30);
  CHECK(memory_of("gh200") == std::uint64_t{96} << 30);
  CHECK(!memory_of("pcie4-x16"));
}

TEST_CASE("round-robin deals tasks out, and block-cyclic deals tiles") {
  const Platform platform(two_sockets(), {});
  const TaskGraph graph = dot(R"(node [gpu="1ms"] a [tile="0,0"] b [tile="0,1"] c [tile="1,0"] d [tile="3,3"]
                                 e [tile="2,2"] f [cpu="1us"])");
  CHECK(round_robin({graph, platform}) == Mapping{0, 1, 2, 3, 0, 4});
  CHECK(std::ranges::count(block_cyclic({graph, platform}), Mapping{0, 1, 2, 3, 0, 4}) == 1);
  CHECK(block_cyclic({graph, platform}).front() == Mapping{0, 1, 0, 3, 2, 5});
}

TEST_CASE("HEFT moves a task only if that ends it sooner, and fills gaps") {
  const Platform platform(two_sockets(), {.gpus = 2, .uses_cpus = false});
  const auto fork = [&](const std::string& bytes) {
    return heft({dot(R"(node [gpu="1ms"] a b c d [gpu="0.5ms"] a -> {b c} [bytes=")" + bytes + "\"]"), platform});
  };
  CHECK(fork("100MB").mapping == Mapping{0, 0, 0, 1});
  CHECK(fork("1MB").mapping == Mapping{0, 0, 1, 1});
  CHECK(fork("1MB").order == std::vector<Index>{0, 3, 1, 2});
}

TEST_CASE("bisection keeps the tasks that exchange most on the GPUs that are closest") {
  // Only gpu0 and gpu2 share a socket, and gpu1 and gpu3.
  const Platform platform(two_sockets("topology:\n"
                                      "  - {link: memory, from: numa0, to: cpu0}\n"
                                      "  - {link: socket, from: cpu0, to: cpu1}\n"
                                      "  - {link: host_link, from: cpu0, to: [gpu0, gpu2]}\n"
                                      "  - {link: host_link, from: cpu1, to: [gpu1, gpu3]}\n"),
                          {});
  const TaskGraph graph = dot(R"(node [gpu="1ms"] a b c d edge [bytes="1GB"] a -> b c -> d b -> c [bytes=1])");
  const Mapping mapping = bisect({graph, platform}, {});
  CHECK(std::set(mapping.begin(), mapping.end()).size() == 4);
  CHECK(mapping[0] % 2 == mapping[1] % 2);
  CHECK(mapping[2] % 2 == mapping[3] % 2);
}

TEST_CASE("swaps bring tasks to their data, unless that would make one late") {
  const Platform platform(two_sockets(), {.gpus = 2, .uses_cpus = false});
  const auto swapped = [&](const std::string& edges) {
    const TaskGraph graph = dot(R"(node [gpu="1ms"] a b c d edge [bytes="1MB"] )" + edges);
    const PlacementProblem problem(graph, platform);
    const Execution crossed = execute(problem, {{0, 1, 1, 0}, graph.order});
    const Execution result = execute(problem, swap_slots(problem, crossed, {{}, crossed.time}, 1000));
    CHECK(result.time <= crossed.time);
    return result.bytes;
  };
  CHECK(swapped("a -> c b -> d") == 0);
  // Only with b after them could a, c and d share a GPU, and that takes 3 ms.
  CHECK(swapped("a -> {c d} [data=x]") == megabyte);
}

TEST_CASE("random graphs keep their order and the GPUs' memory, and are never placed worse than by a rival") {
  constexpr std::uint64_t room = 10 * megabyte;  // the most that one task can need
  for (const char* home : {"numa", "drive"}) {
    const Platform platform(two_sockets(), {.gpus = 2, .gpu_memory = room, .data_on = home});
    for (std::uint32_t seed = 0; seed < 4; ++seed) {
      CAPTURE(seed);
      Dice dice(seed);
      const TaskGraph graph = random_graph(dice);
      const PlacementProblem problem(graph, platform);
      const Placement placement = place(problem, bisections(problem), 24);
      for (const Placement::Rival& rival : placement.rivals) CHECK(placement.best.time <= rival.time);
      const Execution crowded = execute(problem, list_schedule(problem, Mapping(graph.tasks.size())), true);
      for (const Execution* execution : {&placement.best, &crowded}) {
        check_order(graph, *execution);
        CHECK(std::ranges::max(execution->peak_bytes) <= room);
      }
    }
  }
}

TEST_CASE("busy slots find the gap that a scan of every instant finds") {
  Dice dice(1);
  BusySlots slots;
  std::vector<bool> is_busy(20'000);
  for (int change = 0; change < 1000; ++change) {
    const std::uint32_t ready = dice.below(4000);
    const std::uint32_t length = dice.between(1, dice.one_in(4) ? 12 : 3);
    std::uint32_t start = ready;
    for (std::uint32_t at = ready; at < start + length; ++at) start = is_busy[at] ? at + 1 : start;
    REQUIRE(slots.first_fit(Nanoseconds(ready), Nanoseconds(length)).count() == start);
    slots.reserve({Nanoseconds(start), Nanoseconds(start + length)});
    std::fill_n(is_busy.begin() + start, length, true);
  }
}

TEST_CASE("bisection shares the work of one memory among its cores") {
  const Platform platform(two_sockets(), {.cores = 3, .uses_gpus = false});
  const TaskGraph graph = dot(R"(node [cpu="1ms"] a b c d e f)");
  const Mapping mapping = bisect({graph, platform}, {});
  CHECK(std::set(mapping.begin(), mapping.end()).size() == 6);
}

TEST_CASE("the generators have the tasks of their algorithms, timed by their work") {
  const KernelTable table{.overhead = microseconds(1), .rows = {{2, {microseconds(2), {}, {}, microseconds(3)}}}};
  const KernelTable kmeans{.rows = {{2, {microseconds(5), microseconds(kmeans_timed_blocks)}}}};
  const auto graph_of = [&](WorkflowKind kind) {
    return generate_workflow(kind, {16, 4}, {table, table, kmeans, kmeans}).graph;
  };
  const TaskGraph lu = graph_of(WorkflowKind::lu);
  CHECK(lu.tasks.size() == 16 + 9 + 4 + 1);
  CHECK(std::ranges::max(lu.depths) == 3 * 3);
  CHECK(lu.tasks.front().cpu == microseconds(1 + 8));
  CHECK(std::ranges::max(graph_of(WorkflowKind::wavefront).depths) == 3 + 3);
  const TaskGraph product = graph_of(WorkflowKind::matmul);
  CHECK(product.tasks.size() == 64);
  CHECK(product.tasks.front().gpu == microseconds(1 + 2 * 8));
  CHECK(std::ranges::count(product.data, none, &TaskGraph::Datum::writer) == 3 * 16);
  CHECK(std::ranges::count(product.data, true, &TaskGraph::Datum::is_result) == 16);
  const TaskGraph clustering = graph_of(WorkflowKind::kmeans);
  CHECK(clustering.tasks.size() == 5 * (4 + 1));
  CHECK(clustering.tasks.front().cpu == microseconds(2 * 5));
  CHECK(clustering.tasks.back().cpu == microseconds(4));
}

TEST_CASE("a task's time follows a power law between measured blocks, and its work beyond them") {
  const KernelTable table{.overhead = microseconds(2), .rows = {{4, {microseconds(10)}}, {16, {microseconds(90)}}}};
  const auto us_at = [&](double side) { return table.time(BlockKernel::factor, side * side * side).count() / 1000; };
  CHECK(us_at(2) == doctest::Approx(2 + 8.0 / 8));
  CHECK(us_at(4) == doctest::Approx(10));
  CHECK(us_at(8) == doctest::Approx(30));
  CHECK(us_at(32) == doctest::Approx(2 + 88 * 8));
}

TEST_CASE("joined nodes have their own drives, and share the file server's link") {
  const TaskGraph graph = dot(R"(node [gpu="1ns"] home -> {a b} [bytes="100GB"])");
  const models::System cluster = join_nodes(yaml::load_system("nvme-gds"), 2);
  const auto seconds_from = [&](const char* home) {
    const Platform platform(cluster, {.data_on = home});
    return Duration(execute({graph, platform}, {{0, 1}, graph.order}).time).count() / 1e9;
  };
  CHECK(seconds_from("drive") == doctest::Approx(100e9 / (6.62 * (1 << 30))).epsilon(1e-3));
  CHECK(seconds_from("remote") == doctest::Approx(200 / 24.76).epsilon(1e-3));
}

}  // namespace
}  // namespace linkcast::placement
