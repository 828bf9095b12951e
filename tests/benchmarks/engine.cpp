// Times the engine against SimGrid on one scenario, and checks the solver by SimGrid's answer. Eight GPUs on 55 GB/s
// links behind a shared 100 GB/s root each alternate a copy of 1 to 16 MiB and a kernel, a million operations in all.
// A graph is built once and replayed many times, so the time to build ours is shown beside the engine's.
//
// Equal links never need more than one round of filling, so a short run on unequal ones is compared too.
//
// Exits with 1 if the engine is not 20 times as fast, or any finish times differ by over 0.1%.

#include "sim/engine/engine.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <random>
#include <simgrid/s4u.hpp>
#include <utility>

#include "models/base/rounding.hpp"

namespace {

using namespace linkcast;
using Seconds = std::chrono::duration<double>;
namespace s4u = simgrid::s4u;

constexpr Index gpus = 8;

constexpr double root_rate = 100e9;
constexpr int usual_rounds = 7;

struct Chunk {
  std::uint64_t bytes = 0;
  Nanoseconds kernel{};
};

struct Scenario {
  Index operations = 0;
  std::array<double, gpus> link_rates{};
  std::array<std::vector<Chunk>, gpus> chunks;
};

struct Outcome {
  Seconds finish{};  // simulated
  Seconds setting_up{};
  Seconds running{};
};

class Stopwatch {
 public:
  Seconds lap() {
    const auto now = std::chrono::steady_clock::now();
    return now - std::exchange(since_, now);
  }

 private:
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

// Kernels take 0.1 to 1 ms, so that the root is sometimes full and sometimes not.
Scenario make_scenario(Index operations, double slowest_link_rate) {
  constexpr double fastest_link_rate = 55e9;
  std::mt19937_64 random(1);
  Scenario scenario{operations};
  for (Index gpu = 0; gpu < gpus; ++gpu) {
    scenario.link_rates[gpu] = std::lerp(fastest_link_rate, slowest_link_rate, gpu / (gpus - 1.0));
    std::vector<Chunk>& chunks = scenario.chunks[gpu];
    chunks.resize(operations / 2 / gpus);
    for (Chunk& chunk : chunks) chunk = {(1 << 20) + random() % (15 << 20), Nanoseconds(100'000 + random() % 900'000)};
  }
  return scenario;
}

// Node 0 is the start. Then come one GPU's copies and kernels, in turn, and then the next one's.
class ScenarioCosts final : public engine::Costs {
 public:
  explicit ScenarioCosts(const Scenario& scenario) : scenario_(scenario) {}

  engine::Task task(Index node) const override {
    const Index nodes_per_gpu = scenario_.operations / gpus;
    const Index gpu = (node - 1) / nodes_per_gpu;
    const double link_rate = scenario_.link_rates[gpu];
    const Chunk& chunk = scenario_.chunks[gpu][(node - 1) % nodes_per_gpu / 2];
    if (node % 2 == 0) return {.kind = engine::Task::Kind::kernel, .resource = gpu, .alone = chunk.kernel, .demand = 1};
    const Nanoseconds alone = rounded(Seconds(static_cast<double>(chunk.bytes) / link_rate));
    return {.kind = engine::Task::Kind::transfer, .resource = gpu, .alone = alone, .demand = link_rate};
  }
  Nanoseconds turnaround(Index /*node*/) const override { return {}; }

 private:
  const Scenario& scenario_;
};

Outcome run_linkcast(const Scenario& scenario) {
  Stopwatch watch;
  engine::Machine machine{.link_bytes_per_second = {root_rate}, .gpus = gpus};
  for (Index gpu = 0; gpu < gpus; ++gpu) {
    machine.link_bytes_per_second.push_back(scenario.link_rates[gpu]);
    machine.engines.push_back({{0, gpu + 1}});
  }
  const Index operations = scenario.operations;
  std::vector<graph::Node> nodes(operations + 1, {.kind = graph::Node::Kind::op});
  nodes.front() = {};
  std::vector<Index> sources(operations);
  std::vector<graph::Edge> edges(operations);
  for (Index node = 1; node <= operations; ++node) {
    sources[node - 1] = (node - 1) % (operations / gpus) == 0 ? 0 : node - 1;
    edges[node - 1] = {.to = node, .cause = graph::Cause::stream_order};
  }
  const graph::WorkGraph graph(std::move(nodes), std::move(sources), std::move(edges));
  const Seconds setting_up = watch.lap();
  const engine::Timeline timeline = engine::simulate(graph, ScenarioCosts(scenario), machine);
  const Seconds running = watch.lap();
  return {std::ranges::max(timeline, {}, &Interval::end).end, setting_up, running};
}

// CM02 without its TCP window and acknowledgements is plain max-min sharing.
Outcome run_simgrid(const Scenario& scenario) {
  Stopwatch watch;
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
    const s4u::Link* link = zone->create_link(fmt::format("link{}", gpu), scenario.link_rates[gpu])->seal();
    zone->add_route(host->get_netpoint(), devices.back()->get_netpoint(), nullptr, nullptr,
                    {s4u::LinkInRoute(root), s4u::LinkInRoute(link)}, false);
  }
  zone->seal();
  for (Index gpu = 0; gpu < gpus; ++gpu) {
    s4u::Actor::create("stream", devices[gpu], [&, gpu] {
      for (const Chunk& chunk : scenario.chunks[gpu]) {
        s4u::Comm::sendto(host, devices[gpu], chunk.bytes);
        s4u::this_actor::execute(Seconds(chunk.kernel).count() * flops_per_second);
      }
    });
  }
  const Seconds setting_up = watch.lap();
  engine.run();
  return {Seconds(s4u::Engine::get_clock()), setting_up, watch.lap()};
}

// In a process of its own, because SimGrid runs once per process.
Outcome measure(Outcome (*run)(const Scenario&), const Scenario& scenario) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("cannot open a pipe");
  Outcome outcome;

  std::fflush(stdout);
  if (fork() == 0) {
    outcome = run(scenario);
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

// The argument is the number of rounds.
int main(int count, char** arguments) try {
  const int rounds = count > 1 ? std::max(1, std::stoi(arguments[1])) : usual_rounds;
  const Scenario scenario = make_scenario(1'000'000, 55e9);
  // Other users of the machine only ever slow a round down, so each side's quickest counts.
  std::vector<Outcome> their_rounds(rounds);
  std::vector<Outcome> our_rounds(rounds);
  for (int round = 0; round < rounds; ++round) {
    their_rounds[round] = measure(run_simgrid, scenario);
    our_rounds[round] = measure(run_linkcast, scenario);
  }
  const Outcome theirs = std::ranges::min(their_rounds, {}, &Outcome::running);
  const Outcome ours = std::ranges::min(our_rounds, {}, &Outcome::running);

  fmt::print("{:10}{:>12}{:>12}{:>20}\n", "", "Setting up", "Running", "Simulated finish");
  for (const auto& [name, outcome] : {std::pair("SimGrid", theirs), std::pair("linkcast", ours)}) {
    fmt::print("{:10}{:>10.3f} s{:>10.3f} s{:>18.6f} s\n", name, outcome.setting_up.count(), outcome.running.count(),
               outcome.finish.count());
  }
  const double ratio = theirs.running / ours.running;
  const double disagreement = std::abs(ours.finish / theirs.finish - 1);
  fmt::print("\n{:.1f} times as fast, or {:.1f} with setting up; the finish times differ by {:.4f}%\n", ratio,
             (theirs.setting_up + theirs.running) / (ours.setting_up + ours.running), 100 * disagreement);

  const Scenario unequal = make_scenario(320, 20e9);
  const double unequal_disagreement =
      std::abs(measure(run_linkcast, unequal).finish / measure(run_simgrid, unequal).finish - 1);
  fmt::print("On links of 20 to 55 GB/s they differ by {:.4f}%\n", 100 * unequal_disagreement);
  return ratio >= 20 && std::max(disagreement, unequal_disagreement) <= 0.001 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "engine: %s\n", error.what());
  return 2;
}
