#pragma once

#include <map>
#include <memory>

#include "sim/placement/place.hpp"
#include "sim/placement/workflows.hpp"
#include "sim/sweep/sweep_grid.hpp"
#include "sim/what_if/what_if.hpp"

namespace linkcast::placement {

// The user's settings for a placement: everything but the graph's file.
struct GraphSetup {
  std::optional<models::System> system;
  std::optional<std::size_t> nodes;
  what_if::WhatIf change;              // to the links and the GPUs' speed
  PlatformChoice platform;             // but for its cores and its data
  std::optional<std::size_t> cores;    // at each host memory; by default the system's
  std::optional<std::string> data_on;  // by default the system's
  WorkflowShape shape;
  std::optional<TaskTimes> times;
  std::optional<std::size_t> moves;
  std::optional<Bandwidth> network_bandwidth;
  std::optional<Bandwidth> storage_bandwidth;
  std::optional<Duration> task_overhead;  // by default a recording's
  std::optional<double> gpu_speedup;
  std::vector<std::string> gpu_tasks;  // the kinds of task that it is for; empty for all
  double block_scale = 1;

  // Set by GraphSource::completed().
  std::size_t cores_for_a_task = 1;
  bool has_recorded_nodes = false;  // no system was given

  // The system, with its `nodes` joined and `change` applied.
  models::System machine() const;
  // `platform`, with its cores and the home of its data filled in.
  PlatformChoice choice() const;
  // Whether neither the user nor the system says how many cores there are.
  bool assumes_cores() const { return !cores && !system->host.cores; }
};

// One setting of a GraphSetup. The table graph_settings() generates the command-line options and a sweep's factors.
struct GraphSetting {
  std::string_view key;
  std::string_view placeholder;
  std::string_view help;
  // Parses the user's text, and stores the value. Throws ValueError.
  std::function<void(GraphSetup&, std::string_view)> set;
  bool is_count = false;

  std::string option() const;  // --gpu-memory for gpu_memory
};
std::span<const GraphSetting> graph_settings();

// Parses the settings. `typed` holds the text for each key, and `varied` the factors that a sweep will set. Throws an
// InputError that names the option.
GraphSetup read_graph_setup(const std::map<std::string_view, std::string>& typed,
                            std::span<const sweep::Factor> varied = {});

// Where a task graph comes from: a built-in generator such as lu, or a file, which is read once. Throws InputError.
class GraphSource {
 public:
  explicit GraphSource(const std::string& name_or_path);

  // For a recorded workflow, fills in what `setup` leaves open from the recording.
  GraphSetup completed(GraphSetup setup) const;
  const std::optional<RecordedRun>& recording() const { return from_file_.recording; }
  TaskGraph graph_for(const GraphSetup& setup, const models::System& system) const;

 private:
  std::optional<WorkflowKind> generator_;
  TaskGraph from_file_;
};

// A schedule, to be tried on another machine.
struct PortableSchedule {
  Schedule schedule;
  Index gpus = 0;  // of its own machine, whose cores are numbered from there
};

// A graph with its best placement.
struct PlacedGraph {
  // Searches for the placement, or takes `known`, which must be for this graph and machine.
  PlacedGraph(const GraphSource& source, GraphSetup chosen, const Schedule* known = nullptr);
  PlacedGraph(const PlacedGraph&) = delete;

  PortableSchedule portable() const { return {placement.best.schedule, platform.gpus()}; }
  // Takes a schedule of the same graph if it can run here, and is faster than the best so far.
  bool adopt_if_faster(const PortableSchedule& other);

  GraphSetup setup;
  models::System system;
  TaskGraph graph;
  Platform platform;
  PlacementProblem problem;
  Placement placement;
};

// Places a graph. If `setup` makes a link faster, the placement for the unchanged link competes too, so that the noise
// of the search cannot make the faster link look slower.
std::unique_ptr<PlacedGraph> place_graph(const GraphSource& source, GraphSetup setup);

}  // namespace linkcast::placement
