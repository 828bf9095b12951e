// Times the engine against SimGrid on one scenario, and checks the solver by SimGrid's answer. Eight GPUs on 55 GB/s
// links behind a shared 100 GB/s root each alternate a copy of 1 to 16 MiB and a kernel, a million operations in all.
// Each side is timed from the list of sizes and lengths to its answer, so ours includes building the graph.
//
// Exits with 1 if the engine is not 20 times as fast, or the finish times differ by over 0.1%.

#include "sim/engine/engine.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>
#include <simgrid/s4u.hpp>

#include "sim/graph/rounding.hpp"
#include "sim/graph/statistics.hpp"

namespace {

using namespace linkcast;
using Seconds = std::chrono::duration<double>;
namespace s4u = simgrid::s4u;

constexpr Index gpus = 8;
constexpr std::size_t operations = 1'000'000;
constexpr double link_rate = 55e9;
constexpr double root_rate = 100e9;
constexpr int rounds = 5;

struct Chunk {
  std::uint64_t bytes = 0;
  Nanoseconds kernel{};
};
using Scenario = std::array<std::vector<Chunk>, gpus>;

// Kernels take 0.1 to 1 ms, so that the root is sometimes full and sometimes not.
Scenario make_scenario() {
  std::mt19937_64 random(1);
  Scenario scenario;
  for (std::vector<Chunk>& chunks : scenario) {
    chunks.resize(operations / 2 / gpus);
    for (Chunk& chunk : chunks) chunk = {(1 << 20) + random() % (15 << 20), Nanoseconds(100'000 + random() % 900'000)};
  }
  return scenario;
}

constexpr Index nodes_per_gpu = operations / gpus;

// Node 0 is the start. Then come one GPU's copies and kernels, in turn, and then the next one's.
class ScenarioCosts final : public Costs {
 public:
  explicit ScenarioCosts(const Scenario& scenario) : scenario_(scenario) {}

  Task task(Index node) const override {
    const Index gpu = (node - 1) / nodes_per_gpu;
    const Chunk& chunk = scenario_[gpu][(node - 1) % nodes_per_gpu / 2];
    if (node % 2 == 0) return {.kind = Task::Kind::kernel, .resource = gpu, .alone = chunk.kernel, .demand = 1};
    const Nanoseconds alone = rounded(Seconds(static_cast<double>(chunk.bytes) / link_rate));
    return {.kind = Task::Kind::transfer, .resource = gpu, .alone = alone, .demand = link_rate};
  }
  Nanoseconds turnaround(Index /*node*/) const override { return {}; }

 private:
  const Scenario& scenario_;
};

Seconds run_linkcast(const Scenario& scenario) {
  Machine machine{.link_bytes_per_second = {root_rate}, .gpus = gpus};
  for (Index gpu = 0; gpu < gpus; ++gpu) {
    machine.link_bytes_per_second.push_back(link_rate);
    machine.engines.push_back({{0, gpu + 1}});
  }
  std::vector<Node> nodes(operations + 1, {.kind = Node::Kind::op});
  nodes.front() = {};
  std::vector<Index> sources(operations);
  std::vector<Edge> edges(operations);
  for (Index node = 1; node <= operations; ++node) {
    sources[node - 1] = (node - 1) % nodes_per_gpu == 0 ? 0 : node - 1;
    edges[node - 1] = {.to = node, .cause = Cause::stream_order};
  }
  const WorkGraph graph(std::move(nodes), std::move(sources), std::move(edges));
  return std::ranges::max(simulate(graph, ScenarioCosts(scenario), machine), {}, &Interval::end).end;
}

// CM02 without its TCP window and acknowledgements is plain max-min sharing.
Seconds run_simgrid(const Scenario& scenario) {
  const s4u::Engine engine("benchmark");
  xbt_log_control_set("root.threshold:error");
  for (const char* setting : {"network/model:CM02", "network/TCP-gamma:0", "network/crosstraffic:0"}) {
    s4u::Engine::set_config(setting);
  }
  constexpr double flops_per_second = 1e9;
  s4u::NetZone* zone = s4u::create_full_zone("machine");
  s4u::Host* host = zone->create_host("host", flops_per_second)->seal();
  const s4u::Link* root = zone->create_link("root", root_rate)->seal();
  std::vector<s4u::Host*> devices;
  for (Index gpu = 0; gpu < gpus; ++gpu) {
    devices.push_back(zone->create_host(fmt::format("gpu{}", gpu), flops_per_second)->seal());
    const s4u::Link* link = zone->create_link(fmt::format("link{}", gpu), link_rate)->seal();
    zone->add_route(host->get_netpoint(), devices.back()->get_netpoint(), nullptr, nullptr,
                    {s4u::LinkInRoute(root), s4u::LinkInRoute(link)}, false);
  }
  zone->seal();
  for (Index gpu = 0; gpu < gpus; ++gpu) {
    s4u::Actor::create("stream", devices[gpu], [&, gpu] {
      for (const Chunk& chunk : scenario[gpu]) {
        s4u::Comm::sendto(host, devices[gpu], chunk.bytes);
        s4u::this_actor::execute(Seconds(chunk.kernel).count() * flops_per_second);
      }
    });
  }
  engine.run();
  return Seconds(s4u::Engine::get_clock());
}

struct Outcome {
  Seconds finish{};
  Seconds took{};
};

// In a process of its own, because SimGrid runs once per process.
Outcome measure(Seconds (*run)(const Scenario&), const Scenario& scenario) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("cannot open a pipe");
  Outcome outcome;
  std::fflush(stdout);
  if (fork() == 0) {
    const auto started = std::chrono::steady_clock::now();
    outcome.finish = run(scenario);
    outcome.took = std::chrono::steady_clock::now() - started;
    _exit(write(ends[1], &outcome, sizeof outcome) == sizeof outcome ? 0 : 1);
  }
  close(ends[1]);
  const bool answered = read(ends[0], &outcome, sizeof outcome) == sizeof outcome;
  close(ends[0]);
  wait(nullptr);
  if (!answered) throw std::runtime_error("a simulation failed");
  return outcome;
}

}  // namespace

int main() try {
  const Scenario scenario = make_scenario();
  std::vector<double> ratios;
  double disagreement = 0;
  fmt::print("{:>12}{:>12}{:>8}{:>20}{:>20}\n", "SimGrid", "linkcast", "ratio", "SimGrid's finish",
             "linkcast's finish");
  for (int round = 0; round < rounds; ++round) {
    const Outcome theirs = measure(run_simgrid, scenario);
    const Outcome ours = measure(run_linkcast, scenario);
    ratios.push_back(theirs.took / ours.took);
    disagreement = std::abs(ours.finish / theirs.finish - 1);
    fmt::print("{:>10.3f} s{:>10.3f} s{:>8.1f}{:>18.6f} s{:>18.6f} s\n", theirs.took.count(), ours.took.count(),
               ratios.back(), theirs.finish.count(), ours.finish.count());
  }
  fmt::print("{:.1f} times as fast in the median round; the finish times differ by {:.4f}%\n", median(ratios),
             100 * disagreement);
  return median(ratios) >= 20 && disagreement <= 0.001 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "engine: %s\n", error.what());
  return 2;
}
