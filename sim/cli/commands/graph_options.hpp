#pragma once

#include <CLI/CLI.hpp>

#include "sim/cli/commands/graph_commands.hpp"
#include "sim/placement/graph_setup.hpp"

namespace linkcast::cli {

inline CLI::App* add_graph_command(CLI::App& app, const char* name, const char* description, GraphOptions& options) {
  CLI::App* command = app.add_subcommand(name, description);
  command
      ->add_option("graph", options.request.graph,
                   "A task graph in DOT or YAML, a WfCommons instance, a PyCOMPSs run's folder, or a built-in graph: "
                   "lu, wavefront, matmul or kmeans")
      ->type_name("GRAPH")
      ->required();
  for (const placement::GraphSetting& setting : placement::graph_settings()) {
    const auto note = [&options, &setting](const std::string& text) { options.request.settings[setting.key] = text; };
    command->add_option_function<std::string>(setting.option(), note, std::string(setting.help))
        ->type_name(std::string(setting.placeholder));
  }
  return command;
}

inline void add_place(CLI::App& app, GraphOptions& options) {
  CLI::App* place = add_graph_command(app, "place", "Assign a task graph's tasks to GPUs and CPU cores", options);
  place->add_option("-o,--output", options.output, "Also write the graph with each task's processor: NAME.dot")
      ->type_name("OUT");
  place->add_flag("--json", options.json, "Print one JSON object");
  place->footer(
      "Given --system, analyze, sweep and report take a task graph and these options too. A recorded\n"
      "workflow needs no --system.\n\n"
      "Examples:\n"
      "  linkcast place wavefront --system dgx1-v100\n"
      "  linkcast place lu --size 8192 --block 1024 --system pcie4-8gpu --gpus 4 -o lu.dot\n"
      "  linkcast place lu.dot --system dgx-h100 --gpu-memory 64MiB --json");
  place->callback([&options] { run_place(options); });
}

// `analyze`, `report` and `sweep` for a task graph. They share few options with the commands of those names for traces,
// so the command line is parsed with one set or the other.
inline void add_graph_forms(CLI::App& app, GraphOptions& options, SweepOptions& grid) {
  CLI::App* analyze = add_graph_command(app, "analyze", "Place a task graph, and say what limits it", options);
  analyze->callback([&options] { run_graph_analyze(options); });

  CLI::App* report = add_graph_command(app, "report", "Place a task graph, and write one web page about it", options);
  report->add_option("-o,--output", options.output, "The file to write: NAME.html")->type_name("OUT")->required();
  report->callback([&options] { run_graph_report(options); });

  CLI::App* sweep = add_graph_command(app, "sweep", "Place a task graph at each point of a grid", options);
  sweep->add_option("--vary", grid.request.vary, "Any option above, and its values; repeat it for a grid")
      ->type_name("NAME=VALUES")
      ->allow_extra_args(false);
  sweep->add_option("-o,--output", grid.outputs, "Also write NAME.csv, NAME.json or the plot NAME.svg; repeatable")
      ->type_name("OUT")
      ->allow_extra_args(false);
  const auto note_threads = [&grid](const std::string& text) { grid.request.threads = text; };
  sweep->add_option_function<std::string>("--threads", note_threads, "Points at once; by default one for each core")
      ->type_name("N");
  sweep->callback([&] { run_graph_sweep(options, grid); });
  for (CLI::App* command : {analyze, sweep}) command->add_flag("--json", options.json, "Print one JSON object");
}

}  // namespace linkcast::cli
