#include <cstdio>

#include "calibrate/capture/command_line.hpp"
#include "calibrate/capture/gpu_check.hpp"
#include "models/base/command_files.hpp"
#include "sim/cli/exit_status.hpp"
#include "sim/cli/parse.hpp"

namespace {

using namespace linkcast;

int run(int argc, char** argv) {
  CLI::App app("Record an unmodified CUDA program and its child processes.", "linkcast capture");
  std::string output = "run.lct";
  capture::Launch launch;
  app.add_option("-o,--output", output, "The trace to write")->type_name("FILE")->capture_default_str();
  capture::add_extent_options(app, launch.extent);
  app.add_flag("--stop", launch.stop_after_window,
               "End the program once the capture is over. It gets SIGTERM, and SIGKILL 10 s later.");
  app.add_flag_callback(
      "--no-waits", [&] { launch.record_waits = false; },
      "Do not preload the library that records threads' waits; they are then inferred");
  app.add_option("command", launch.command, "The program and its arguments, after --")
      ->type_name("PROGRAM")
      ->required();
  app.footer(
      "Examples:\n"
      "  linkcast capture -o run.lct --range step -- python train.py\n"
      "  linkcast capture --delay 2min --duration 10s --stop -- ./server");
  if (!cli::parse_command_line(app, argc, argv)) return 0;

  // The program may be a script, and its arguments may name its data.
  for (const std::string& word : launch.command) note_input(word);
  note_output(output);
  launch.library = capture::require_capture_support();
  traces::OutputFile file(output);
  const capture::Outcome outcome = capture::record_run(launch, file);
  if (outcome.why_empty.empty()) return outcome.exit_status;
  std::fprintf(stderr, "linkcast: %s was not written: %s\n", output.c_str(), outcome.why_empty.c_str());
  if (outcome.exit_status != 0) return outcome.exit_status;
  return outcome.failure.empty() ? cli::bad_input : cli::no_gpu;
}

}  // namespace

int main(int argc, char** argv) { return cli::exit_status_of(run, argc, argv); }
