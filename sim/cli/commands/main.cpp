#include <fmt/core.h>
#include <unistd.h>

#include <cstring>

#include "models/base/errors.hpp"
#include "sim/cli/commands/advise_options.hpp"
#include "sim/cli/commands/analyze_options.hpp"
#include "sim/cli/commands/compare_options.hpp"
#include "sim/cli/commands/graph_options.hpp"
#include "sim/cli/commands/price_options.hpp"
#include "sim/cli/commands/report_options.hpp"
#include "sim/cli/commands/run_commands.hpp"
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
    {"calibrate", "Measure this machine's link"},
    {"capture", "Record an unmodified CUDA program"},
    {"validate", "Predict, rerun for real, and compare"},
    {"execute", "Run a placed LU or wavefront for real"},
};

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
                  "A linkcast capture, PyTorch profiler trace, Nsight Systems SQLite export or XPlane file; "
                  "several, or a folder, are one run's processes")
      ->type_name("TRACE")
      ->transform(sample_traces)
      ->required();
  command
      .add_option_function<std::string>(
          "--range", [&](const std::string& name) { options.range = name; },
          "Only the range or phase of this name, from its first start to its last end")
      ->type_name("NAME");
  command.add_option("--window", options.window, "Only this time from the trace's start, such as 6.2s..6.7s")
      ->type_name("FROM..TO");
  command.add_option("--steps", options.steps, "Only these steps of the program's outer loop, counted from 1")
      ->type_name("N..M");
}

void add_cost_options(CLI::App& command, library::CostRequest& options) {
  command.add_option("system", options.system, "A shipped name or a YAML file")->type_name("SYSTEM")->required();
  const auto add = [&command](const char* name, const char* type, std::optional<std::string>& value, const char* help) {
    command
        .add_option_function<std::string>(
            name, [&value](const std::string& text) { value = text; }, help)
        ->type_name(type);
  };
  add("--op", "OP", options.operation,
      "h2d, d2h, p2p (one GPU writes to another), or NCCL's all_reduce, all_gather, reduce_scatter, broadcast, reduce, "
      "all_to_all, send_recv or send");
  add("--bytes", "SIZE", options.bytes,
      "The size of each transfer, such as 64MiB; of a collective, as nccl-tests prints it");
  add("--gpus", "N", options.gpus, "This many GPUs at once; for p2p they form pairs, and a collective may span nodes");
  command.add_flag("--both-ways", options.both_ways, "Keep the other direction busy throughout");
  add("--method", "METHOD", options.method,
      "pinned (the default), pageable, staged, pin_on_the_fly, prefetch, migration, zero_copy or coherent");
  add("--data-on", "NODE", options.data_on, "Where the data lies, such as numa1, cxl0, drive0 or remote0");
  add("--gpu", "I", options.gpu, "The GPU, or the first of several");
  add("--peer", "J", options.peer, "The GPU that every p2p transfer, or a send, goes to");
  add("--access-size", "SIZE", options.access_size, "A kernel reads or writes at random, in pieces of this size");
  add("--nvlink", "on|off", options.nvlink, "With off, a collective has PCIe only");
  add("--gpudirect-rdma", "on|off", options.gpudirect_rdma,
      "With off, a collective between nodes stops in host memory");
  command
      .add_option("--against", options.against, "Compare with the output of nccl-tests, in place of --op and --bytes")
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
    app.add_subcommand(name, description);
  }
  GraphOptions graph;
  const std::string_view verb = argc > 1 ? argv[1] : "";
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

  CLI::App* predict = app.add_subcommand("predict", "Replay a recorded run on another machine");
  add_trace_options(*predict, traces);
  what_if.add_to(*predict);
  bool quick = false;
  predict->add_flag("--quick", quick, "Leave out the range, which takes dozens of replays");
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

  CLI::App* convert =
      app.add_subcommand("convert", "Write traces as one file or a timeline, or benchmarks as a system");
  convert
      ->add_option("-o,--output", output,
                   "The file to write: NAME.lct, NAME.pftrace for a timeline, or NAME.yaml for a system")
      ->type_name("OUT")
      ->required();
  add_trace_options(*convert, traces);
  what_if.add_to(*convert);
  const CLI::Option* base =
      convert->add_option("--base", system, "The system that gives what the imported files do not")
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
  systems->add_option("name", system, "A shipped name or a YAML file")->type_name("SYSTEM");
  systems->footer(
      "Examples:\n"
      "  linkcast systems\n"
      "  linkcast systems dgx-h100 > mine.yaml");
  systems->callback([&] { run_systems(system, json); });

  library::CostRequest transfer;
  CLI::App* cost = app.add_subcommand("cost", "Price one transfer or collective on a machine");
  add_cost_options(*cost, transfer);
  cost->footer(
      "Examples:\n"
      "  linkcast cost gh200 --op h2d --bytes 1GiB --both-ways\n"
      "  linkcast cost dgx-h100 --op p2p --bytes 64MiB --gpus 8\n"
      "  linkcast cost dgx-h100 --op all_reduce --bytes 512MiB --gpus 32");
  cost->callback([&] { run_cost(transfer, json); });

  add_place(app, graph);

  std::string shell;
  CLI::App* completion = app.add_subcommand("completion", "Print the script that completes these commands in a shell");
  completion->add_option("shell", shell, "The shell")->type_name("bash|zsh")->required();
  completion->footer("For ~/.bashrc, or with zsh for ~/.zshrc after compinit:\n  source <(linkcast completion bash)");
  completion->callback([&] { print_result(completion_script(shell)); });

  // Last, because commands inherit the footer that is there when they are added.
  app.footer(
      "sample:q6_scan and sample:resnet_loader are recordings that come with linkcast.\n\n"
      "Examples:\n"
      "  linkcast analyze sample:q6_scan\n"
      "  linkcast predict trace.json.gz --to pcie4-x16 --to gh200\n"
      "  linkcast capture -o run.lct -- python train.py\n"
      "  linkcast predict --help");

  for (CLI::App* command : {analyze, predict, advise, sweep, compare, systems, cost})
    command->add_flag("--json", json, "Print one JSON object");
  for (CLI::App* command : {analyze, predict, advise, sweep, compare, report, convert})
    command->add_flag_callback("--verbose", show_all_warnings, "Also print the minor warnings");
  for (CLI::App* command : {analyze, predict, sweep, report, convert}) {
    command
        ->add_option_function<std::string>(
            "--counters", [&](const std::string& path) { traces.counters = path; },
            "Kernels' accesses to host memory, as a CSV file of Nsight Compute")
        ->type_name("FILE");
  }
  for (CLI::App* command : {predict, sweep, report}) add_price_options(*command, traces.prices);
  if (!parse_command_line(app, argc, argv) || !app.get_subcommands().empty()) return status;
  fmt::print(stderr, "{}", app.help());
  return bad_input;
}

}  // namespace
}  // namespace linkcast::cli

int main(int argc, char** argv) { return linkcast::cli::exit_status_of(linkcast::cli::run, argc, argv); }
