#include <fmt/core.h>

#include "calibrate/capture/extent_options.hpp"
#include "calibrate/capture/gpu_check.hpp"

namespace {

using namespace linkcast;

int run(int argc, char** argv) {
  CLI::App app("Record an unmodified CUDA program and its child processes.", "linkcast capture");
  std::string output = "run.lct";
  capture::Launch launch;
  app.add_option("-o,--output", output, "The trace to write")->type_name("FILE")->capture_default_str();
  capture::add_extent_options(app, launch.extent);
  app.add_flag("--stop", launch.stop_after_window, "End the program once the capture is over");
  app.add_option("command", launch.command, "The program and its arguments, after --")->required();
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw std::runtime_error(fmt::format("{}; see 'linkcast capture --help'", error.what()));
  }

  launch.library = capture::require_capture_support();
  OutputFile file(output);
  const capture::Outcome outcome = capture::record_run(launch, file);
  if (outcome.why_empty.empty()) return outcome.exit_status;
  fmt::print(stderr, "linkcast: {} was not written: {}\n", output, outcome.why_empty);
  if (outcome.exit_status != 0) return outcome.exit_status;
  return outcome.failure.empty() ? 2 : 3;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "linkcast: %s\n", error.what());
    return dynamic_cast<const capture::NoGpuError*>(&error) != nullptr ? 3 : 2;
  }
}
