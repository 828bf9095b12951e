#include "sim/placement/graph_setup.hpp"

#include "models/base/errors.hpp"
#include "models/base/rounding.hpp"
#include "models/base/units.hpp"
#include "models/base/words.hpp"
#include "models/yaml/catalog.hpp"
#include "sim/placement/bisection.hpp"
#include "sim/placement/graph_file.hpp"
#include "sim/placement/joined_nodes.hpp"
#include "sim/placement/task_changes.hpp"
#include "sim/what_if/knobs.hpp"

namespace linkcast::placement {
namespace {

// Each of recorded_node()'s copies has four parts, and the cluster adds a switch and a file server.
constexpr std::size_t most_recorded_nodes = (models::most_nodes - 2) / 4;

void set_processor_kinds(GraphSetup& setup, std::string_view text) {
  const std::string word = to_lower(text);
  if (word != "cpu" && word != "gpu" && word != "both") {
    throw ValueError(quote(text) + " is no kind of processor; write cpu, gpu or both");
  }
  setup.platform.uses_cpus = word != "gpu";
  setup.platform.uses_gpus = word != "cpu";
}

void set_home_of_data(GraphSetup& setup, std::string_view text) {
  const std::string word = to_lower(text);
  const bool names_kind = word.find_first_of("0123456789") == std::string::npos;
  if (!models::is_home(models::node_kind(names_kind ? word + "0" : word))) {
    throw ValueError(quote(text) + " is no home of data; write numa, cxl, drive or remote");
  }
  setup.data_on = word;
}

void set_gpu_tasks(GraphSetup& setup, std::string_view text) {
  setup.gpu_tasks.clear();
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find_first_of(",: ", start), text.size());
    if (end > start) setup.gpu_tasks.emplace_back(text.substr(start, end - start));
  }
  if (setup.gpu_tasks.empty()) throw ValueError("no task is named; give the start of a name");
}

// A recording says how many nodes, cores and GPUs it had, and nothing about their links.
models::System recorded_node(const RecordedRun& run) {
  models::System node = yaml::load_system("nvme");
  for (std::size_t gpu = 1; gpu < std::min<std::size_t>(run.gpus, most_placed_gpus) / run.nodes; ++gpu) {
    node.topology.push_back({std::string(models::host_link_key), "cpu0", models::gpu_name(gpu)});
  }
  return node;
}

void change_tasks(TaskGraph& graph, const GraphSetup& setup) {
  if (setup.gpu_speedup) port_to_gpu(graph, *setup.gpu_speedup, setup.gpu_tasks);
  if (graph.recording && !setup.platform.uses_cpus) {
    for (TaskGraph::Vertex& task : graph.tasks) {
      // A machine with GPUs still has a core for the main program.
      if (task.is_main_program) task.gpu = task.cpu;
      if (task.gpu || setup.gpu_speedup) continue;
      throw UnanswerableError(fmt::format("{} has no GPU time for {}; say how much faster a GPU is with --gpu-speedup",
                                          graph.name, quote(task.name)));
    }
  }
  if (setup.block_scale != 1) graph = with_block_scale(graph, setup.block_scale);
  const Duration recorded = graph.recording ? graph.recording->task_overhead : Duration(0);
  if (const Duration overhead = setup.task_overhead.value_or(recorded); overhead > Duration(0)) {
    add_task_overhead(graph, overhead);
  }
}

void speed_up_kernels(TaskGraph& graph, double speed) {
  graph.source += fmt::format("{}GPU times divided by {:g}", graph.source.empty() ? "" : "; ", speed);
  for (TaskGraph::Vertex& task : graph.tasks) {
    if (!task.gpu) continue;
    task.gpu = std::max(scaled(*task.gpu, 1 / speed), Nanoseconds(1));
    if (speed < 1 && task.gpu > longest_task)
      throw InputError("a task would take over 10 h; give a higher --kernel-speed");
  }
}

std::vector<GraphSetting> list_graph_settings() {
  using Typed = std::string_view;
  constexpr int most = 1 << 30;
  std::vector<GraphSetting> settings{
      {"system", "SYSTEM", "The machine: a name from linkcast systems, or a YAML file",
       [](GraphSetup& s, Typed text) { s.system = yaml::load_system(std::string(text)); }},
      {"nodes", "N", "Use a cluster of this many such machines, with a file server as remote0",
       [](GraphSetup& s, Typed text) { s.nodes = parse_count(text, 1, most_placed_gpus); }, true},
      {"processors", "cpu|gpu|both", "The kinds of processor to use", set_processor_kinds},
      {"gpus", "N", "Use only the first N GPUs of all nodes together. Takes up to 256.",
       [](GraphSetup& s, Typed text) { s.platform.gpus = parse_count(text, 0, most_placed_gpus); }, true},
      {"cores", "N", "CPU cores in each NUMA node; by default the system's",
       [](GraphSetup& s, Typed text) { s.cores = parse_count(text, 0, most_processors); }, true},
      {"gpu_memory", "SIZE", "Each GPU's memory; by default that of the system's GPU",
       [](GraphSetup& s, Typed text) { s.platform.gpu_memory = parse_bytes(text); }},
      {"data_on", "NODE",
       "Where inputs and results are kept, such as numa1. numa, cxl, drive or remote means the nearest of that kind.",
       set_home_of_data},
      {"size", "N", "A built-in graph's size: the side of its matrix or grid, or its number of points",
       [](GraphSetup& s, Typed text) { s.shape.size = parse_count(text, 1, most); }, true},
      {"block", "N", "The size of each of its tasks, in the same unit",
       [](GraphSetup& s, Typed text) { s.shape.block = parse_count(text, 1, most); }, true},
      {"times", "FILE", "A built-in graph's task times, from linkcast execute -o",
       [](GraphSetup& s, Typed text) { s.times = load_task_times(std::string(text)); }},
      {"moves", "N", "How many improvements to the placement to try; by default fewer for a larger graph",
       [](GraphSetup& s, Typed text) { s.moves = parse_count(text, 0, most); }, true},
      {"network_bandwidth", "RATE", "The rate of each network link, such as 10Gb/s",
       [](GraphSetup& s, Typed text) { s.network_bandwidth = parse_bandwidth(text); }},
      {"storage_bandwidth", "RATE", "The rate of each drive, and of the file server's storage",
       [](GraphSetup& s, Typed text) { s.storage_bandwidth = parse_bandwidth(text); }},
      {"task_overhead", "TIME", "Add this to each task; by default nothing, or a recorded workflow's own",
       [](GraphSetup& s, Typed text) { s.task_overhead = parse_duration(text); }},
      {"block_scale", "X", "Merge or split the tasks of each stage, so that each has X times the work",
       [](GraphSetup& s, Typed text) { s.block_scale = parse_block_scale(text); }},
      {"gpu_speedup", "X", "Assume that tasks timed only on a core can run X times as fast on a GPU",
       [](GraphSetup& s, Typed text) { s.gpu_speedup = parse_factor(text); }},
      {"gpu_tasks", "LIST", "Apply --gpu-speedup only to tasks whose names start with one of these words",
       set_gpu_tasks},
      {"link", "NAME", "The link that --bandwidth-scale and --latency-scale change; by default host_link",
       [](GraphSetup& s, Typed text) { s.change.link = to_lower(text); }}};
  for (const Typed key :
       {"bandwidth_scale", "latency_scale", "gpudirect", "peer_access", "copy_engines", "gpu", "kernel_speed"}) {
    const what_if::Knob& knob = *std::ranges::find(what_if::knobs(), key, &what_if::Knob::key);
    settings.push_back({key, knob.placeholder, knob.help,
                        [&knob](GraphSetup& s, Typed text) { knob.set(s.change, text); }, key == "copy_engines"});
  }
  return settings;
}

}  // namespace

models::System GraphSetup::machine() const {
  if (!system) throw InputError("a task graph needs a machine; add --system, such as --system dgx1-v100");
  if (!nodes && system->topology.empty() && change.needs_topology()) {
    throw InputError("of " + system->name + " only the host link is known; give a --system with a topology");
  }
  models::System changed = nodes ? join_nodes(*system, *nodes) : *system;
  if (has_recorded_nodes)
    changed.name = fmt::format("{} node{} like the recorded ones", *nodes, nodes == 1U ? "" : "s");
  if (network_bandwidth) set_network_rate(changed, *network_bandwidth);
  if (storage_bandwidth) set_storage_rate(changed, *storage_bandwidth);
  changed = what_if::target_system(changed, change);
  if (change.gpu != nullptr) changed.gpu = change.gpu->name;
  return changed;
}

std::string GraphSetting::option() const { return what_if::Knob{.key = key}.option(); }

std::span<const GraphSetting> graph_settings() {
  static const std::vector<GraphSetting> settings = list_graph_settings();
  return settings;
}

GraphSetup read_graph_setup(const std::map<std::string_view, std::string>& typed,
                            std::span<const sweep::Factor> varied) {
  const auto is_given = [&](std::string_view key) {
    return typed.contains(key) || std::ranges::count(varied, key, &sweep::Factor::name) > 0;
  };
  if (is_given("link") && !is_given("bandwidth_scale") && !is_given("latency_scale")) {
    throw InputError("--link changes nothing by itself; add --bandwidth-scale or --latency-scale");
  }
  if (is_given("gpu_tasks") && !is_given("gpu_speedup")) {
    throw InputError("--gpu-tasks changes nothing by itself; add --gpu-speedup");
  }
  GraphSetup setup;
  for (const GraphSetting& setting : graph_settings()) {
    try {
      if (typed.contains(setting.key)) setting.set(setup, typed.at(setting.key));
    } catch (const ValueError& error) {
      throw InputError(fmt::format("{}: {}", setting.option(), error.what()));
    }
  }
  return setup;
}

GraphSource::GraphSource(const std::string& name_or_path) : generator_(workflow_called(name_or_path)) {
  if (!generator_) from_file_ = load_task_graph(name_or_path);
}

GraphSetup GraphSource::completed(GraphSetup setup) const {
  if (!recording()) return setup;
  const RecordedRun& run = *recording();
  setup.cores_for_a_task = run.cores_for_a_task;
  // A workflow manager places tasks in one pass, so a long search would promise more than it can give.
  setup.moves = setup.moves.value_or(0);
  if (setup.platform.uses_cpus && run.gpus == 0 && !setup.gpu_speedup) setup.platform.uses_gpus = false;
  if (setup.system) return setup;
  if (!setup.nodes && run.nodes > most_recorded_nodes) {
    throw InputError(fmt::format("{} ran on {} nodes, over the limit of {}; give fewer --nodes", from_file_.name,
                                 run.nodes, most_recorded_nodes));
  }
  setup.system = recorded_node(run);
  setup.has_recorded_nodes = true;
  setup.nodes = setup.nodes.value_or(run.nodes);
  if (!setup.cores && run.cores > 0) setup.cores = std::min(run.cores, most_processors * run.cores_for_a_task);
  return setup;
}

TaskGraph GraphSource::graph_for(const GraphSetup& setup, const models::System& system) const {
  if (!generator_ && (setup.shape.size || setup.shape.block || setup.times)) {
    throw InputError(from_file_.name +
                     " has its own tasks and times; leave out --size, --block and --times, or use --block-scale");
  }
  if (setup.change.gpu != nullptr && (!generator_ || (setup.times && !setup.times->gpu.is_shipped))) {
    throw InputError("--gpu re-times only the shipped task times; for your own, use --kernel-speed and --gpu-memory");
  }
  const TaskTimes times = as_times_of(system, setup.times.value_or(shipped_task_times()));
  TaskGraph graph = generator_ ? generate_workflow(*generator_, setup.shape, times).graph : from_file_;
  if (setup.change.kernel_speed != 1) speed_up_kernels(graph, setup.change.kernel_speed);
  change_tasks(graph, setup);
  return graph;
}

PlacedGraph::PlacedGraph(const GraphSource& source, GraphSetup chosen, const Schedule* known)
    : setup(source.completed(std::move(chosen))),
      system(setup.machine()),
      graph(source.graph_for(setup, system)),
      platform(system, setup.choice()),
      problem(graph, platform),
      placement(known != nullptr ? Placement{execute(problem, *known, true)}
                                 : place(problem, bisections(problem), setup.moves)) {}

bool PlacedGraph::adopt_if_faster(const PortableSchedule& other) {
  Schedule schedule = other.schedule;
  for (Index task = 0; task < graph.tasks.size(); ++task) {
    Index& processor = schedule.mapping[task];
    const bool on_gpu = processor < other.gpus;
    if (!on_gpu) processor = processor - other.gpus + platform.gpus();
    const bool exists = processor < (on_gpu ? platform.gpus() : platform.processors().size());
    if (!exists || !problem.time(task, processor)) return false;
  }
  Execution tried = execute(problem, std::move(schedule), true);
  if (tried.time >= placement.best.time) return false;
  placement.best = std::move(tried);
  return true;
}

std::unique_ptr<PlacedGraph> place_graph(const GraphSource& source, GraphSetup setup) {
  auto placed = std::make_unique<PlacedGraph>(source, setup);
  what_if::WhatIf& change = setup.change;
  if (change.bandwidth_scale <= 1 && change.latency_scale >= 1) return placed;
  change.bandwidth_scale = std::min(change.bandwidth_scale, 1.0);
  change.latency_scale = std::max(change.latency_scale, 1.0);
  const PlacedGraph unchanged(source, std::move(setup));
  if (placed->adopt_if_faster(unchanged.portable())) placed->placement.refined_from = unchanged.placement.refined_from;
  return placed;
}

}  // namespace linkcast::placement
