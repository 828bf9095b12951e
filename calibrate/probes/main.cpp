#include <fmt/chrono.h>
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <new>

#include "calibrate/probes/counted_overhead.hpp"
#include "calibrate/probes/cuda12.hpp"
#include "calibrate/probes/full/run.hpp"
#include "calibrate/probes/gpu_instrument.hpp"
#include "calibrate/probes/report.hpp"
#include "models/base/errors.hpp"
#include "models/yaml/system_file.hpp"
#include "sim/cli/exit_status.hpp"
#include "sim/cli/parse.hpp"
#include "sim/cli/print.hpp"
#include "traces/output_file.hpp"

namespace linkcast::probes {
namespace {

using namespace std::chrono_literals;

// Counted from the start of the program. With the check and CUDA's shutdown, a run stays under 10 s.
constexpr Duration calibration_time = 7s;
constexpr Duration check_time = 1s;
// A whole --full run can spare more, which a host that is slow to start needs.
constexpr Duration unhurried_calibration_time = 14s;

struct Options {
  std::string output = "host.yaml";
  int device = 0;
  bool json = false;
  bool check = false;
  bool full = false;
  FullOptions of_full;
};

// Ctrl-C is noted and acted on between rounds, so that unwinding removes the draft of the output file.
volatile std::sig_atomic_t caught_signal = 0;

void catch_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, [](int caught) { caught_signal = caught; }) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted; nothing was written") {}
};

void stop_if_interrupted(int /*round*/ = 0) {
  if (caught_signal != 0) throw Interrupted();
}

Duration time_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

CalibrationReport measure_host_link(const Options& options, const OpenedGpu& gpu, Duration start,
                                    const std::string& source) {
  fmt::print(stderr, "Warming up {} and checking its copies\n", gpu.name);
  auto overhead = measure_protocol_overhead(source);
  GpuInstrument instrument(gpu);
  const std::uint64_t largest = instrument.largest_copy();

  const bool unhurried = options.full && options.of_full.cases.empty();
  const Duration deadline = start + (unhurried ? unhurried_calibration_time : calibration_time);
  fmt::print(stderr, "Measuring for up to {:.0f} s\n", std::max(0.0, (deadline - instrument.now()) / 1s));
  CalibrationReport report{.warnings = instrument.warnings(), .output_path = options.output};
  report.survey = run_survey(instrument, calibration_plan(largest), deadline, stop_if_interrupted);
  for (const std::string& gap : gaps_in(report.survey)) report.warnings.push_back(gap);

  models::System& system = report.system;
  system = fit_system(report.survey, source);
  system.host_link.overhead = std::move(overhead);
  system.name = std::filesystem::path(options.output).stem().string();
  system.description = gpu.name + " and its host, as calibrated";
  system.gpu = gpu.name;

  if (options.check) {
    fmt::print(stderr, "Checking the curves at other sizes\n");
    const Survey fresh =
        run_survey(instrument, check_plan(largest), instrument.now() + check_time, stop_if_interrupted);
    report.check = check_link(system.host_link, fresh);
  }
  return report;
}

CalibrationReport measure(const Options& options) {
  const Duration start = time_now();
  std::optional<FullRun> full_run;
  if (options.full) full_run.emplace(options.of_full);
  const OpenedGpu gpu = open_gpu(options.device);
  const std::string source = fmt::format("linkcast calibrate {} on {:%F}, with a driver for CUDA {}", LINKCAST_VERSION,
                                         fmt::gmtime(std::time(nullptr)), gpu.cuda_version);
  CalibrationReport report = measure_host_link(options, gpu, start, source);
  if (full_run) {
    full_run->extend(report, options.device, start, source, [] { stop_if_interrupted(); });
    report.system.copy_engines = gpu.copies_both_ways ? 2 : 1;
  }
  report.elapsed = time_now() - start;
  return report;
}

void calibrate(const Options& options) {
  catch_signals();
  traces::OutputFile output(options.output);
  const CalibrationReport report = measure(options);
  stop_if_interrupted();
  output.write(yaml::to_yaml(report.system));
  output.publish();
  for (const std::string& warning : report.warnings) fmt::print(stderr, "linkcast: warning: {}\n", warning);
  cli::print_result(options.json ? to_json(report) : to_table(report));
}

int run(int argc, char** argv) {
  Options options;
  CLI::App app("Measure the link between a GPU and its host, and write a system file.", "linkcast calibrate");
  app.add_option("-o,--output", options.output, "The system file to write")->type_name("FILE")->capture_default_str();
  app.add_option("--device", options.device, "The GPU, as CUDA numbers them")->type_name("N")->capture_default_str();
  app.add_flag("--check", options.check, "Afterwards, test the fitted curves on copies of other sizes");
  app.add_flag("--json", options.json, "Print one JSON object, with every sample");
  CLI::Option* full =
      app.add_flag("--full", options.full,
                   "Also measure every transfer method, NUMA node and GPU. That takes up to 90 s for one GPU.");
  std::vector<std::string> only;
  app.add_option("--only", only, "With --full: measure only these cases, such as zero_copy,peers")
      ->type_name("CASE")
      ->delimiter(',')
      ->needs(full);
  app.add_option("--folder", options.of_full.folder,
                 "With --full: also time reading a temporary file of 512 MiB in this folder")
      ->type_name("FOLDER")
      ->needs(full);
  // For tests, and so not in the help.
  app.add_flag("--own-peer", options.of_full.own_peer)->group("")->needs(full);
  app.footer(
      "Examples:\n"
      "  linkcast calibrate -o host.yaml\n"
      "  linkcast calibrate --full --folder datasets/ -o host.yaml");
  if (!cli::parse_command_line(app, argc, argv)) return cli::done;
  for (const std::string& word : only) options.of_full.cases.insert(parse_case(word));
  if (options.device < 0) throw InputError("--device is negative; GPUs are numbered from 0");
  if (options.output.empty()) throw InputError("--output is empty; give a path such as host.yaml");
  hand_over_to_cuda12_if_needed(options.device, argv);
  try {
    calibrate(options);
  } catch (const std::bad_alloc&) {
    throw NoGpuError("out of host memory; calibration needs a little over 2 GiB");
  }
  return cli::done;
}

}  // namespace
}  // namespace linkcast::probes

int main(int argc, char** argv) {
  using namespace linkcast;
  const int status = cli::exit_status_of(probes::run, argc, argv);
  if (status != cli::done && probes::caught_signal != 0) {
    // Ending by the signal itself tells a calling shell to stop too.
    std::signal(probes::caught_signal, SIG_DFL);
    std::raise(probes::caught_signal);
  }
  return status;
}
