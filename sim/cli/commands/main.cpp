#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "models/base/errors.hpp"
#include "models/base/large_tables.hpp"
#include "sim/cli/commands/advise_options.hpp"
#include "sim/cli/commands/analyze_options.hpp"
#include "sim/cli/commands/compare_options.hpp"
#include "sim/cli/commands/graph_options.hpp"
#include "sim/cli/commands/locality_options.hpp"
#include "sim/cli/commands/price_options.hpp"
#include "sim/cli/commands/report_options.hpp"
#include "sim/cli/commands/run_commands.hpp"
#include "sim/cli/commands/spark_options.hpp"
#include "sim/cli/commands/sweep_options.hpp"
#include "sim/cli/commands/system_commands.hpp"
#include "sim/cli/exit_status.hpp"
#include "sim/cli/installed_files.hpp"
#include "sim/cli/parse.hpp"
#include "sim/cli/print.hpp"
#include "sim/cli/what_if_options.hpp"
#include "sim/library/outputs.hpp"

namespace linkcast::cli {
namespace {

// Each of these commands is a separate program in the same folder, so that this one needs no CUDA library.
constexpr std::pair<const char*, const char*> gpu_commands[] = {
    {"calibrate", "Measure this machine's links, and write its system file"},
    {"capture", "Record an unmodified CUDA program as a trace"},
    {"validate", "Check a prediction against a real rerun"},
    {"execute", "Run a placed LU or wavefront graph for real, and check its prediction"},
};

constexpr std::string_view where_to_start =
    R"(linkcast predicts how long a GPU program would take on another interconnect.

Start with a trace that comes with it. These need no GPU:
  linkcast analyze sample:q6_scan               # is the link the bottleneck?
  linkcast advise sample:q6_scan                # what should change first?
  linkcast predict sample:q6_scan --to gh200    # how long would it take there?

Then give a trace of your own program: from PyTorch's profiler (export_chrome_trace), or from
  linkcast capture -o run.lct -- python train.py

linkcast --help lists all commands.
)";

// Replaces this process with the command's own program.
[[noreturn]] void hand_over(const std::string& command, char** arguments) {
  std::string helper = program_folder() / ("linkcast-" + command);
  arguments[0] = helper.data();
  execv(helper.c_str(), arguments);
  const char* cause = std::strerror(errno);
  throw NoGpuError(
      fmt::format("cannot start {}: {}; the GPU commands need a full build, made with a CUDA toolkit", helper, cause));
}

void add_trace_options(CLI::App& command, library::RunRequest& options) {
  command
      .add_option("trace", options.paths,
                  "A file from PyTorch's profiler, linkcast capture, Nsight Systems (SQLite), TensorFlow or JAX. "
                  "Several files, or a folder, are the processes of one run.")
      ->type_name("TRACE")
      ->transform(sample_traces)
      ->required();
  command
      .add_option_function<std::string>(
          "--range", [&](const std::string& name) { options.range = name; },
          "Use only the NVTX range or phase of this name. It lasts from its first start to its last end, pauses "
          "included.")
      ->type_name("NAME");
  command.add_option("--window", options.window, "Use only this time from the trace's start, such as 6.2s..6.7s")
      ->type_name("FROM..TO");
  command.add_option("--steps", options.steps, "Use only these steps of the program's outer loop, counted from 1")
      ->type_name("N..M");
}

void add_cost_options(CLI::App& command, library::CostRequest& options) {
  command.add_option("system", options.system, "The machine: a name from linkcast systems, or a YAML file")
      ->type_name("SYSTEM")
      ->required();
  const auto add = [&command](const char* name, const char* type, std::optional<std::string>& value, const char* help) {
    command
        .add_option_function<std::string>(
            name, [&value](const std::string& text) { value = text; }, help)
        ->type_name(type);
  };
  add("--op", "OP", options.operation,
      "h2d, d2h, p2p (GPU to GPU), or a collective such as all_reduce. The others are all_gather, reduce_scatter, "
      "broadcast, reduce, all_to_all, send_recv (each rank to the next) and send.");
  add("--bytes", "SIZE", options.bytes,
      "The size of each transfer, such as 64MiB. For a collective, give the size that nccl-tests prints.");
  add("--gpus", "N", options.gpus,
      "How many GPUs take part at once. For p2p they form pairs. A collective may span nodes, and by default uses one "
      "whole node.");
  command.add_flag("--both-ways", options.both_ways, "Run like transfers in the other direction at the same time");
  add("--method", "METHOD", options.method,
      "How the data moves; by default pinned. Takes the values of the what-if --method.");
  add("--data-on", "NODE", options.data_on, "Where the host data is kept, such as numa1, cxl0, drive0 or remote0");
  add("--gpu", "I", options.gpu, "The number of the GPU, or of the first of several; by default 0");
  add("--peer", "J", options.peer, "The GPU that every p2p transfer, or a send, goes to");
  add("--access-size", "SIZE", options.access_size,
      "Time a kernel that reads or writes host memory at random, in pieces of this size");
  add("--nvlink", "on|off", options.nvlink, "With off, a collective uses only PCIe");
  add("--gpudirect-rdma", "on|off", options.gpudirect_rdma, "With off, data between nodes passes through host memory");
  command
      .add_option("--against", options.against,
                  "Compare the model with output files of nccl-tests, in place of --op and --bytes")
      ->type_name("FILE");
}

int run(int argc, char** argv) {
  CLI::App app("Predict how long a GPU program would take on another interconnect.", "linkcast");
  for (const auto& [name, description] : gpu_commands) {
    if (argc > 1 && argv[1] == std::string_view(name)) hand_over(name, argv + 1);
    if (argc > 3 && argv[1] == completion_request && argv[2] == std::string_view(name)) {
      argv[2] = argv[1];
      hand_over(name, argv + 1);
    }
  }
  GraphOptions graph;
  const std::string_view verb = argc > 1 ? argv[1] : "";
  if ((verb == "analyze" || verb == "predict" || verb == "sweep") && mentions_spark_log({argv + 2, argv + argc})) {
    add_spark_forms(app);
    parse_command_line(app, argc, argv);
    return done;
  }
  if ((verb == "analyze" || verb == "sweep" || verb == "report") && mentions_task_graph({argv + 2, argv + argc})) {
    SweepOptions grid;
    add_graph_forms(app, graph, grid);
    parse_command_line(app, argc, argv);
    return done;
  }
  app.set_version_flag("--version", "linkcast " LINKCAST_VERSION);
  app.require_subcommand(0, 1);

  library::RunRequest traces;
  WhatIfOptions what_if;
  std::string system;
  std::string output;
  bool json = false;

  CLI::App* analyze = add_analyze(app, traces, what_if, json);
  add_trace_options(*analyze, traces);

  CLI::App* predict =
      app.add_subcommand("predict", "Predict how long a run would take on another machine, or after a change");
  add_trace_options(*predict, traces);
  what_if.add_to(*predict);
  bool quick = false;
  predict->add_flag("--quick", quick, "Skip the 90% range, which takes most of the time");
  predict->footer(
      "Examples:\n"
      "  linkcast predict sample:q6_scan --to pcie4-x16 --to gh200\n"
      "  linkcast predict trace.json.gz --scenario sample:links\n"
      "  linkcast predict run.lct --from host.yaml --range step --bandwidth-scale 2 --pinned");
  predict->callback([&] { run_predict(recorded_on(traces, what_if.from), what_if.what_ifs(), json, quick); });

  CLI::App* sweep = add_sweep(app, traces, what_if, json);
  add_trace_options(*sweep, traces);
  CLI::App* advise = add_advise(app, traces, json);
  add_trace_options(*advise, traces);
  ExitStatus status = done;
  CLI::App* compare = add_compare(app, what_if, json, status);
  CLI::App* report = app.add_subcommand("report", "Write one web page about a run, a system or a validation");
  add_trace_options(*report, traces);
  add_report(*report, traces, what_if, output);

  CLI::App* convert = app.add_subcommand(
      "convert", "Turn traces into one .lct file or a Perfetto timeline, or benchmark output into a system");
  convert
      ->add_option("-o,--output", output,
                   "The file to write: NAME.lct, NAME.pftrace for a timeline, or NAME.yaml for a system")
      ->type_name("OUT")
      ->required();
  add_trace_options(*convert, traces);
  what_if.add_to(*convert);
  const CLI::Option* base =
      convert->add_option("--base", system, "The system that supplies the figures that the benchmarks lack")
          ->type_name("SYSTEM");
  convert->footer(
      "--range and the what-if options apply to a timeline. Each --to or scenario adds a predicted run to it.\n"
      "For a system, give the output of nvbandwidth, nccl-tests, p2pBandwidthLatencyTest or nvidia-smi topo -m,\n"
      "Comm|Scope's JSON or NCCL's topology XML. The default base is the shipped system with the most similar host "
      "link.\n\n"
      "Examples:\n"
      "  linkcast convert ranks/ -o run.lct\n"
      "  linkcast convert sample:q6_scan --to gh200 -o run.pftrace\n"
      "  linkcast convert nvbandwidth.txt topo.txt -o machine.yaml");
  convert->callback([&] {
    if (library::names_yaml_file(output)) {
      if (traces.selection().is_set() || traces.counters || what_if.given())
        throw InputError(output + ": a system holds no run; leave out --range and the what-if options");
      return run_import(traces.paths, base->empty() ? std::nullopt : std::optional(system), output);
    }
    if (!base->empty()) throw InputError(output + ": --base applies to a system; leave it out, or write a .yaml");
    run_convert(recorded_on(traces, what_if.from),
                what_if.given() ? what_if.what_ifs() : std::vector<what_if::WhatIf>(), output);
  });

  CLI::App* systems = app.add_subcommand("systems", "List the shipped machines, or show one");
  systems->add_option("name", system, "A shipped name or a YAML file, to show with every figure and its source")
      ->type_name("SYSTEM");
  systems->footer(
      "Examples:\n"
      "  linkcast systems\n"
      "  linkcast systems dgx-h100 > mine.yaml");
  systems->callback([&] { run_systems(system, json); });

  library::CostRequest transfer;
  CLI::App* cost =
      app.add_subcommand("cost", "Simulate one transfer or collective on a machine, and say what limits it");
  add_cost_options(*cost, transfer);
  cost->footer(
      "Examples:\n"
      "  linkcast cost gh200 --op h2d --bytes 1GiB --both-ways\n"
      "  linkcast cost dgx-h100 --op p2p --bytes 64MiB --gpus 8\n"
      "  linkcast cost dgx-h100 --op all_reduce --bytes 512MiB --gpus 32");
  cost->callback([&] { run_cost(transfer, json); });

  add_place(app, graph);
  CLI::App* locality = add_locality(app, output, json);

  for (const auto& [name, description] : gpu_commands) app.add_subcommand(name, description)->group("Measure on a GPU");

  std::string shell;
  CLI::App* completion = app.add_subcommand("completion", "Print a shell's Tab-completion script");
  completion->add_option("shell", shell, "The shell")->type_name("bash|zsh")->required();
  completion->footer("For ~/.bashrc, or with zsh for ~/.zshrc after compinit:\n  source <(linkcast completion bash)");
  completion->callback([&] { print_result(completion_script(shell)); });

  for (CLI::App* command : {analyze, predict, sweep, advise, compare, report, convert})
    command->group("Ask about a trace (no GPU needed)");
  for (CLI::App* command : {systems, cost, app.get_subcommand("place"), locality})
    command->group("Ask about a machine (no GPU needed)");
  completion->group("Set up");
  // Last, because commands inherit the footer that is there when they are added.
  app.footer(
      "sample:q6_scan, sample:resnet_loader and sample:loaders are traces that come with linkcast.\n"
      "analyze, predict and sweep also take a Spark event log.\n"
      "For a command's options, add --help to it. --version prints the version.\n\n"
      "Examples:\n"
      "  linkcast analyze sample:q6_scan\n"
      "  linkcast predict trace.json.gz --to pcie4-x16 --to gh200\n"
      "  linkcast capture -o run.lct -- python train.py");

  for (CLI::App* command : {analyze, predict, advise, sweep, compare, systems, cost, locality})
    command->add_flag("--json", json, "Print one JSON object");
  for (CLI::App* command : {analyze, predict, advise, sweep, compare, report, convert})
    command->add_flag_callback("--verbose", show_all_warnings, "Also print the minor warnings");
  for (CLI::App* command : {analyze, predict, sweep, report, convert}) {
    command
        ->add_option_function<std::string>(
            "--counters", [&](const std::string& path) { traces.counters = path; },
            "A CSV file from Nsight Compute that counts what kernels read and write in host memory")
        ->type_name("FILE");
  }
  for (CLI::App* command : {predict, sweep, report}) add_price_options(*command, traces.prices);
  if (!parse_command_line(app, argc, argv) || !app.get_subcommands().empty()) return status;
  fmt::print(stderr, "{}", where_to_start);
  return bad_input;
}

}  // namespace
}  // namespace linkcast::cli

int main(int argc, char** argv) {
  linkcast::map_large_tables_apart();
  return linkcast::cli::exit_status_of(linkcast::cli::run, argc, argv);
}
