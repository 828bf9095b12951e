#include "calibrate/probes/full/run.hpp"

#include <fmt/core.h>

#include "calibrate/probes/full/gpu_bench.hpp"
#include "calibrate/probes/full/plan.hpp"
#include "models/base/errors.hpp"

namespace linkcast::probes {
namespace {

using namespace std::chrono_literals;

// Counted from the start of the program. It leaves a run on one GPU 15 s for a last slow probe and for shutting down.
constexpr Duration time_per_gpu = 75s;
// A GPU as its own peer only shows that the probes run, so their figures need not settle.
constexpr Duration own_peer_time = 20s;

}  // namespace

FullRun::FullRun(FullOptions options) : options_(std::move(options)) {
  if (!options_.folder) return;
  if (options_.folder->empty()) throw InputError("--folder is empty; give a folder on the drive to measure");
  file_.emplace(*options_.folder);
}

void FullRun::extend(CalibrationReport& report, int device, Duration start, const std::string& source,
                     const std::function<void()>& checkpoint) {
  auto& [machine, readings] = report.full.emplace();
  machine.gpus = list_gpus(options_.own_peer ? std::optional(device) : std::nullopt);
  machine.reference = options_.own_peer ? 0 : device;
  if (options_.own_peer) report.warnings.emplace_back("gpu0 and gpu1 are one GPU, so this system is of no use");
  if (!ask_nvml(machine.gpus)) {
    report.warnings.emplace_back("NVML is missing, so the system has no NVLinks and slow links go unnoticed");
  }
  machine.layout = topology_.lay_out(machine.gpus);
  std::set<int> cores;  // several NUMA nodes may be near one core
  for (const models::Layout::NumaNode& node : machine.layout.numa_nodes) {
    for (const int core : topology_.cores_of(node.id)) cores.insert(core);
  }
  machine.cores = static_cast<int>(cores.size());
  const Place home = Place::numa(machine.node_of(machine.reference));
  readings = readings_of(report.survey, Movement::between(home, machine.reference, models::Direction::h2d));

  // A source and a destination fit where the survey's buffer did.
  const std::uint64_t largest = report.system.host_link.pinned.h2d.points.back().bytes / 2;
  GpuBench bench(machine, topology_, largest, file_ ? &*file_ : nullptr);
  const Duration allowed = options_.own_peer ? own_peer_time : time_per_gpu * machine.gpu_count();
  std::string shown;
  const auto show_progress = [&](int round, const Probe& probe) {
    checkpoint();
    const std::string step = round == 0 ? fmt::format("Measuring {}", to_string(probe.name))
                                        : fmt::format("Repeating what has not settled: round {} of at most {}",
                                                      round + 1, most_probe_rounds);
    if (step != shown)
      fmt::print(stderr, "{} ({:.0f} s elapsed, of at most {:.0f} s)\n", step, (bench.now() - start) / 1s,
                 allowed / 1s);
    shown = step;
  };
  for (Reading& reading :
       run_probes(bench, full_plan(machine, largest, options_.cases), start + allowed, show_progress)) {
    readings.push_back(std::move(reading));
  }
  for (const auto& lines : {warnings_about(*report.full), complete_system(*report.full, source, report.system)}) {
    report.warnings.insert(report.warnings.end(), lines.begin(), lines.end());
  }
}

}  // namespace linkcast::probes
