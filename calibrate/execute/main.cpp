#include <fmt/core.h>

#include "calibrate/execute/cuda_device.hpp"
#include "calibrate/execute/host_device.hpp"
#include "calibrate/execute/kmeans_trial.hpp"
#include "calibrate/execute/trial.hpp"
#include "models/base/errors.hpp"
#include "models/base/parallel.hpp"
#include "models/base/words.hpp"
#include "models/yaml/catalog.hpp"
#include "models/yaml/gpu_catalog.hpp"
#include "sim/cli/exit_status.hpp"
#include "sim/cli/parse.hpp"
#include "sim/cli/print.hpp"
#include "sim/library/outputs.hpp"
#include "sim/library/settings.hpp"
#include "sim/placement/platform.hpp"

namespace {

using namespace linkcast;

constexpr std::array runnable_kinds{placement::WorkflowKind::lu, placement::WorkflowKind::wavefront,
                                    placement::WorkflowKind::kmeans};

execute::Devices open_devices(std::optional<std::size_t> gpus) {
  execute::Devices devices{std::make_shared<execute::HostDevice>()};
  if (gpus == 0U) return devices;
#ifdef LINKCAST_CUBLAS
  devices.gpus = execute::open_gpus(gpus);
  return devices;
#else
  throw NoGpuError("this build cannot use a GPU; build with a CUDA toolkit, or give --gpus 0");
#endif
}

// Without --system and --gpus, a machine with no usable GPU runs on its cores.
execute::Devices open_any_devices() {
  try {
    return open_devices(std::nullopt);
  } catch (const NoGpuError&) {
    return open_devices(0);
  }
}

// For a machine that was not calibrated: each GPU has a host link of its own, of the kind that its model usually has.
models::System guess_system(const execute::Devices& devices) {
  const models::Gpu* gpu = devices.gpus.empty() ? nullptr : yaml::find_gpu(devices.gpus.front()->description());
  const std::vector<models::System>& shipped = yaml::shipped_systems();
  const std::string link = gpu == nullptr || gpu->host_links.empty() ? "" : gpu->host_links.front().name;
  const auto known = std::ranges::find(shipped, link, &models::System::name);
  models::System system = known == shipped.end() ? yaml::load_system("pcie4-x16") : *known;
  system.topology.clear();
  if (!devices.gpus.empty()) {
    fmt::print(stderr,
               "linkcast: warning: the links are assumed to be those of {}; give --system, with the file of `linkcast "
               "calibrate`\n",
               system.name);
  }
  return system;
}

// Each GPU needs a thread for its kernels, and one for each direction of its copies.
std::size_t free_cores_at_a_memory(const models::System& system, std::size_t gpus) {
  const std::size_t threads = std::min<std::size_t>(allowed_cores(), placement::most_processors);
  const std::size_t taken = std::min(threads, (1 + models::directions.size()) * gpus);
  return std::max<std::size_t>(1, (threads - taken) / models::Topology(system).nodes(models::NodeKind::numa).size());
}

void warn_of_too_few_cores(std::size_t threads) {
  const std::size_t cores = allowed_cores();
  if (threads <= cores) return;
  fmt::print(stderr,
             "linkcast: warning: {} threads took turns on {} cores, which spoils the prediction and the tasks' times; "
             "give fewer --cores\n",
             threads, cores);
}

template <class Count>
void add_count(CLI::App& app, const char* name, Count& count, int least, int most, const char* help) {
  const auto set = [=, &count](const std::string& text) {
    count = library::parse_option(name, text, [=](std::string_view typed) { return parse_count(typed, least, most); });
  };
  app.add_option_function<std::string>(name, set, help)->type_name("N");
}

int run(int argc, char** argv) {
  CLI::App app(
      "Time the tasks of LU or a wavefront, place them, run them for real, and check the result and the prediction.",
      "linkcast execute");
  execute::TrialSettings settings;
  std::string kind;
  std::string system;
  std::string output;
  std::optional<std::size_t> gpus;
  std::optional<std::size_t> cores;
  bool json = false;
  app.add_option("graph", kind, "The built-in task graph to run. Of kmeans, only the kernels are timed and checked.")
      ->type_name("lu|wavefront|kmeans")
      ->required();
  add_count(app, "--size", settings.size, 1, 1 << 30, "The side of the matrix or grid; by default 4096");
  add_count(app, "--block", settings.block, 1, 1 << 30,
            "The side of one task; by default 512. For kmeans, its points.");
  app.add_option("--system", system, "This machine, as calibrate wrote it; without it, the links are assumed")
      ->type_name("SYSTEM");
  add_count(app, "--gpus", gpus, 0, placement::most_placed_gpus, "Use only the first N GPUs");
  add_count(app, "--cores", cores, 0, placement::most_processors,
            "CPU cores in each NUMA node; by default all that the GPUs leave free");
  app.add_option("--mapping", settings.mapping, "Run the placement that linkcast place --json printed")
      ->type_name("FILE");
  add_count(app, "--runs", settings.runs, 1, 1000, "How many runs to take the median of; by default 3");
  app.add_option("-o,--output", output, "Write the tasks' times, for linkcast place --times")->type_name("FILE");
  app.add_flag("--json", json, "Print one JSON object");
  app.footer(
      "Examples:\n"
      "  linkcast execute wavefront --size 512 --block 128 --cores 2\n"
      "  linkcast execute lu --size 16384 --block 1024 --system host.yaml -o times.yaml");
  if (!cli::parse_command_line(app, argc, argv)) return cli::done;

  settings.kind = parse_choice<runnable_kinds>(kind);
  for (const char* option : {"--size", "--cores", "--mapping", "--runs"}) {
    if (settings.kind != placement::WorkflowKind::kmeans || app.count(option) == 0) continue;
    throw InputError(fmt::format("of kmeans only one block is timed; leave out {}", option));
  }
  const std::optional<models::System> given = system.empty() ? std::nullopt : std::optional(yaml::load_system(system));
  if (!output.empty()) library::check_output(output, {settings.mapping});
  const execute::Devices devices = given || gpus ? open_devices(gpus) : open_any_devices();
  if (settings.kind == placement::WorkflowKind::kmeans) {
    const execute::KmeansTrial timed =
        execute::time_kmeans(devices, app.count("--block") > 0 ? settings.block : placement::kmeans_usual_block);
    if (!output.empty() && timed.is_right()) library::write_output(output, placement::to_yaml(timed.times));
    cli::print_result(json ? execute::to_json_text(timed) : execute::to_text(timed));
    return timed.is_right() ? cli::done : cli::check_failed;
  }
  const models::System links = given ? *given : guess_system(devices);
  settings.cores = cores.value_or(free_cores_at_a_memory(links, devices.gpus.size()));
  const execute::Trial trial = execute::run_trial(settings, links, devices);
  warn_of_too_few_cores(trial.tasks.size() + models::directions.size() * devices.gpus.size());
  if (!output.empty() && trial.is_right()) library::write_output(output, placement::to_yaml(trial.times));
  cli::print_result(json ? execute::to_json_text(trial) : execute::to_text(trial));
  return trial.is_right() ? cli::done : cli::check_failed;
}

}  // namespace

int main(int argc, char** argv) { return cli::exit_status_of(run, argc, argv); }
